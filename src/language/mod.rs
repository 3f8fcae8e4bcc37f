//! The ring language: from a `.ring` file to the IR. docs/language.md
//! defines it.
//!
//! The stages are: text, tokens, a syntax tree, a checked program, and the IR for one n. A checked program knows no ring size.
//! Its names are resolved, its `let`s and actions expanded, and its types right.

mod blocks;
mod checker;
mod constant;
mod cursor;
mod declarations;
mod file;
mod fraction;
mod items;
mod lexer;
mod lowering;
mod program;
mod reach;
mod rules;
mod scope;
mod setting;
mod syntax;
mod syntax_hints;
mod terms;
mod to_ir;
mod typing;

pub use file::RingFile;

#[cfg(test)]
pub mod random_programs;
#[cfg(test)]
mod tests;
