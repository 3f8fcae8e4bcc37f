//! The two papers: each one's rules in Rust, its adversaries, and the engines that only it can use.

pub mod higham_myers;
pub mod johnen;
