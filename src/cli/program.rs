//! How this program was called.

use crate::text;

/// This process's command, as it could be typed again.
pub fn command_line() -> String {
    let words = std::env::args_os().skip(1).map(|word| text::shell_word(&word.to_string_lossy()));
    words.fold(program(), |line, word| format!("{line} {word}"))
}

/// The name by which this program is typed; a crate with protocols of its own has another.
pub fn program() -> String {
    let path = std::env::args_os().next().map(std::path::PathBuf::from);
    path.as_deref()
        .and_then(|path| path.file_stem())
        .map_or("ringlab".into(), |name| text::shell_word(&name.to_string_lossy()))
}
