//! Text files as people save them.

use crate::error::{Result, bad, require};
use crate::nfs::read_afresh;
use encoding_rs::Encoding;
use std::{fs::File, io::Read, path::Path};

/// The most that is read from a file that a user brings.
const LARGEST_FILE: u64 = 1 << 30;

/// Reads a user's text file, in UTF-8 or as its byte-order mark says. Lines end in `\n`, and bad bytes become `\u{fffd}`.
pub fn read(path: &Path) -> Result<String> {
    Ok(decode(path, None)?.0)
}

/// The memory that reading a file takes: its bytes, and two copies while its line ends are made alike.
pub fn bytes_to_read(path: &Path) -> u64 {
    3 * path.metadata().map_or(0, |file| file.len()).min(LARGEST_FILE)
}

/// As [`read`] does, for a file of at most so many bytes.
pub fn read_at_most(path: &Path, most: u64) -> Result<String> {
    Ok(decode_at_most(path, None, most)?.0)
}

/// The text without byte-order marks and end-of-file marks, and with `\n` for every kind of line end.
pub fn plain(text: &str) -> String {
    text.replace(['\u{feff}', '\u{1a}'], "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// As [`read`] does, for a file that may be in another `encoding`, with a warning if it has bad bytes.
pub fn decode(path: &Path, encoding: Option<&str>) -> Result<(String, Option<String>)> {
    decode_at_most(path, encoding, LARGEST_FILE)
}

/// The encoding of a name as browsers have it, or as Python does.
fn named(label: &str) -> Option<&'static Encoding> {
    let label = label.trim().to_lowercase().replace('_', "-");
    let standard = match label.as_str() {
        "utf-8-sig" => "utf-8",
        "utf-16-le" => "utf-16le",
        "utf-16-be" => "utf-16be",
        "cp932" => "shift-jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "mac-roman" => "macintosh",
        other => &other.replace("latin-", "latin"),
    };
    Encoding::for_label_no_replacement(standard.as_bytes())
}

fn decode_at_most(path: &Path, encoding: Option<&str>, most: u64) -> Result<(String, Option<String>)> {
    let label = encoding.unwrap_or("utf-8");
    let encoding = named(label)
        .ok_or_else(|| bad!("unknown encoding `{label}`; try utf-8, utf-16le, latin1, windows-1250 or shift_jis"))?;
    let read = || {
        let mut raw = Vec::new();
        File::open(path)?.take(most + 1).read_to_end(&mut raw).map(|_| raw)
    };
    let raw = read_afresh(read).map_err(|error| bad!("cannot read {}: {error}; check the path", path.display()))?;
    let limit = if most < 1 << 30 { format!("{} KiB", most >> 10) } else { format!("{} GiB", most >> 30) };
    require!(raw.len() as u64 <= most, "{} is larger than {limit}; give a smaller file", path.display());

    let (text, encoding, has_bad_bytes) = encoding.decode(&raw);
    require!(
        !text.contains('\0'),
        "{} is not a text file, or is UTF-16 without a byte-order mark; save it as UTF-8, or give `fit` --encoding utf-16le",
        path.display()
    );
    let text = plain(&text);
    let first_bad = text.lines().position(|line| has_bad_bytes && line.contains('\u{fffd}'));
    let warning = first_bad.map(|above| {
        let (line, name) = (above + 1, encoding.name());
        format!(
            "line {line} is the first with bytes that are not {name}; name the file's encoding, as in --encoding latin1"
        )
    });
    Ok((text, warning))
}
