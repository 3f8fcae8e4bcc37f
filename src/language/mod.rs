//! The ring language: from a `.ring` file to a checked program, and from that to rules on a ring. docs/language.md
//! defines it.
//!
//! The way is: text, tokens, syntax, program, code for one n, and then `Rules` or `Handlers`.
//!
//! A program knows no ring size. Its names are resolved, its `let`s and actions expanded, and its types right.

mod blocks;
mod checker;
mod code;
mod constant;
mod cursor;
mod declarations;
mod file;
mod fraction;
mod items;
mod lexer;
mod lints;
mod lowering;
mod machine;
mod message_passing;
mod program;
mod reach;
mod ring;
mod roles;
mod rules;
mod scope;
mod setting;
mod shared_state;
mod source;
mod syntax;
mod syntax_hints;
mod terms;
mod typing;
mod watching;
mod wiring;

pub use file::RingFile;

#[cfg(test)]
pub mod random_programs;
#[cfg(test)]
mod tests;
