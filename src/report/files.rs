//! Writing a report's files in place of an earlier report's, and of nothing else.

use super::markup::SIGNATURE;
use crate::base::error::{Error, Result, bad, require};
use crate::store::{remove_abandoned_files, replace};
use std::fs;
use std::path::{Path, PathBuf};

/// The signature is within so many bytes of a file's beginning.
const HEAD: usize = 400;

fn is_ours(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD)]).contains(SIGNATURE))
}

/// Writes the page, and each figure under its name. Gives the page's path.
pub fn write(folder: &Path, html: String, figures: Vec<(String, String)>) -> Result<PathBuf> {
    let (page, below) = (folder.join("report.html"), folder.join("figures"));
    let mut files: Vec<_> = figures.into_iter().map(|(name, svg)| (below.join(name), svg)).collect();
    files.push((page.clone(), html));
    for (path, _) in &files {
        require!(
            !path.exists() || is_ours(path),
            "{} is not from ringlab; move it, or give another folder with -o",
            path.display()
        );
    }
    fs::create_dir_all(&below)
        .map_err(|error| bad!("cannot write to {}: {error}; give another folder with -o", folder.display()))?;

    [folder, &below].into_iter().for_each(remove_abandoned_files);
    // The old page lists the figures that were its own; a copy that someone made under another name stays.
    let old = fs::read_to_string(&page).unwrap_or_default();
    let links = old.split("<a href=\"figures/").skip(1).filter_map(|rest| rest.split('"').next());
    for figure in links.filter_map(|link| Path::new(link).file_name()).map(|name| below.join(name)) {
        if is_ours(&figure) && files.iter().all(|(path, _)| *path != figure) {
            fs::remove_file(&figure).map_err(Error::io("remove", &figure))?;
        }
    }
    for (path, text) in &files {
        if !fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
            replace(path, |out| out.write_all(text.as_bytes()))?;
        }
    }
    Ok(page)
}
