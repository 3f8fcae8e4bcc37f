//! The `ringlab` command.

fn main() -> std::process::ExitCode {
    ringlab::cli::main(ringlab::Catalog::default())
}
