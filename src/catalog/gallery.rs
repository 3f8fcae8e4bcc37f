//! The ring files of `protocols/`, which every catalog has.

macro_rules! files {
    ($($stem:literal),*) => { [$(($stem, include_str!(concat!("../../protocols/", $stem, ".ring")))),*] };
}

/// Each file's name without `.ring`, and its text.
pub const GALLERY: &[(&str, &str)] = &files![
    "herman",
    "johnen",
    "dijkstra",
    "dijkstra-3",
    "dijkstra-4",
    "burns-pachl",
    "labels",
    "labels-lazy",
    "labels-bounded",
    "bgj-bounded",
    "unison",
    "async-unison",
    "colouring",
    "mis",
    "higham-myers",
    "chang-roberts"
];
