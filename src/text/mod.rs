//! Text as people type, save and read it.

mod file;
mod numbers;
mod showing;

pub use file::{bytes_to_read, decode, plain, read, read_at_most};
pub use numbers::{count, listed_count, natural_orders, number};
pub use showing::{bytes, duration, grouped, listed, ranges, shell_word, significant, with_error};
