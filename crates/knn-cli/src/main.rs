#![doc = include_str!("../README.md")]

mod commands;
mod options;
mod report;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use knn_data::Problem;

use crate::commands::Command;

/// Exact k-nearest-neighbour search, classification and regression.
#[derive(Parser)]
#[command(name = "knn", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The number of threads [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    // Whoever closed the pipe has read all that they wanted.
    if error.downcast_ref().is_some_and(|io: &io::Error| io.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    terminal::note(format_args!("error: {error:#}"));
    if let Some(hint) = error.downcast_ref().and_then(hint) {
        terminal::note(format_args!("hint: {hint}"));
    }
    ExitCode::FAILURE
}

fn run(cli: Cli) -> anyhow::Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    cli.command.run()
}

/// The option that settles a problem with a file.
fn hint(error: &knn_data::Error) -> Option<&'static str> {
    Some(match error.problem {
        Problem::UnclearHeader { .. } => "say which with --header or --no-header",
        Problem::NotANumber { .. } => {
            "features must be numbers; choose the columns with --features or --ignore"
        }
        Problem::NotATarget { .. } => "if the labels are classes, give --task classify",
        Problem::Missing => "fill it in or remove its row; --ignore leaves a feature out",
        _ => return None,
    })
}
