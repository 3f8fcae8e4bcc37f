//! The ring language: from a `.ring` file to the IR. docs/language.md
//! defines it.
//!
//! The stages are: text, tokens, a syntax tree, a checked program, and the IR for one n. A checked program knows no ring size.
//! Its names are resolved, its `let`s and actions expanded, and its types right.

mod adversary;
mod checker;
mod constant;
mod context;
mod cursor;
mod declarations;
mod file;
mod items;
mod lexer;
mod lowering;
mod program;
mod reach;
mod scope;
mod syntax;
mod syntax_hints;
mod terms;
mod typing;

pub use adversary::{parse_adversary, readable_variables};
pub use constant::Fraction;
pub use file::RingFile;
pub use program::Wording;

#[cfg(test)]
pub mod random_programs;
#[cfg(test)]
mod tests;
