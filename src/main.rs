//! The `ringlab` command.

#[global_allocator]
static ALLOCATOR: ringlab::cli::Allocator = ringlab::cli::Allocator;

fn main() -> std::process::ExitCode {
    ringlab::cli::main(ringlab::Catalog::default())
}
