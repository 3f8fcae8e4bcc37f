//! From the arguments to a command, and from its result to an exit status.

use super::commands::{Cli, Command};
use super::output::{self, tell};
use super::program::program;
use super::{
    allocator, check, compare, exact, fit, list, merge, rare, report, run, show, signals, tail, trace, verify,
    verify_own, worst,
};
use crate::{Catalog, Error, Result};
use clap::{CommandFactory, Parser};
use std::{io::ErrorKind, process::ExitCode};

/// Runs the `ringlab` command line on this process's arguments, with the protocols of `catalog`.
///
/// The status is 0 when done, 2 for bad arguments or input, 1 for any other failure, and 130 or 143 when interrupted.
pub fn main(catalog: Catalog) -> ExitCode {
    allocator::spare_address_space();
    signals::install();
    match dispatch(Cli::parse().command, catalog) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(Error::Interrupted) => ExitCode::from(signals::farewell()),
        Err(error) => {
            tell(format!("error: {error}"));
            ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
        }
    }
}

fn dispatch(command: Command, catalog: Catalog) -> Result<()> {
    match command {
        Command::Verify(args) if args.protocol.is_some() => verify_own::verify(args, catalog),
        Command::Verify(args) => verify::verify(args, catalog),
        Command::Run(args) => run::run(args, catalog),
        Command::Compare(args) => compare::compare(args, catalog),
        Command::Rare(args) => rare::rare(args, catalog),
        Command::Fit(args) => fit::fit(args, &catalog),
        Command::Exact(args) => exact::exact(args, catalog),
        Command::Check(args) => check::check(args, &catalog),
        Command::Show { name } => show::show(&name, &catalog),
        Command::Worst(args) => worst::worst(args, catalog),
        Command::Trace(args) => trace::trace(args, &catalog),
        Command::Report(args) => report::report(args, &catalog),
        Command::Tail(args) => tail::tail(args),
        Command::Merge(args) => merge::merge(args),
        Command::List(args) => list::list(args, &catalog),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), program(), &mut script);
            output::write(|out| out.write_all(&script))
        }
        Command::Man { command } => {
            let mut cli = Cli::command();
            cli.build();
            let page = command.map_or(Some(&cli), |name| cli.find_subcommand(name)).cloned();
            let page = page.ok_or_else(|| crate::error::bad!("there is no such command; see `ringlab --help`"))?;
            output::write(|out| clap_mangen::Man::new(page).render(out))
        }
    }
}
