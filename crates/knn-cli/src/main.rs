#![doc = include_str!("../README.md")]

mod commands;
mod explanation;
mod files;
mod options;
mod plot;
mod progress;
mod report;
mod saved;
mod study;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::anyhow;
use clap::Parser;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use knn_data::Problem;

use crate::commands::Cli;

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    let error = match error.downcast::<clap::Error>() {
        Ok(help) if !help.use_stderr() => help.exit(),
        Ok(usage) => {
            terminal::note_usage(with_tip(usage));
            return ExitCode::from(2);
        }
        Err(error) => error,
    };
    // Whoever closed the pipe has read all that they wanted.
    if error.downcast_ref().is_some_and(|io: &io::Error| io.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    // A saved file's error already ends with the message of its source.
    let mut messages = Vec::from_iter(error.chain().map(ToString::to_string));
    messages.dedup_by(|source, message| message.ends_with(source.as_str()));
    terminal::note(format_args!("error: {}", messages.join(": ")));
    if let Some(hint) = error.downcast_ref().and_then(hint) {
        terminal::note(format_args!("hint: {hint}"));
    }
    ExitCode::FAILURE
}

fn run() -> anyhow::Result<()> {
    let cli = parse()?;
    // To rayon, no threads means all cores.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from));
    pool.build_global().map_err(|error| anyhow!("cannot start the threads: {error}"))?;
    cli.command.run()
}

/// A word after `--time-ordered` or `--scale` is its value, unless DATA is missing without it.
fn parse() -> Result<Cli, clap::Error> {
    Cli::try_parse().or_else(|error| {
        let bare =
            |word: OsString| if word == "--time-ordered" { "--time-ordered=".into() } else { word };
        let mut words = Vec::from_iter(std::env::args_os().map(bare));
        Cli::try_parse_from(&words).or_else(|_| {
            // At the end, the option has no word after it.
            words.sort_by_key(|word| word == "--scale");
            Cli::try_parse_from(words).map_err(|_| error)
        })
    })
}

/// Shows the right call to someone who gave `--trigrams` with `--features`.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let names_trigrams = error.context().any(|(_, value)| value.to_string() == "--trigrams");
    if names_trigrams && error.kind() == ErrorKind::ArgumentConflict {
        let tip = "to compare a column by its trigrams, give --text COLUMN --trigrams";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// The option that settles a problem with a file.
fn hint(error: &knn_data::Error) -> Option<&'static str> {
    Some(match error.problem {
        Problem::Encoding => "name its encoding, as in --encoding windows-1252",
        Problem::UnclearHeader { .. } => "say which with --header or --no-header",
        Problem::Ragged { .. } => {
            "remove any note from the table, or give --delimiter if that is wrong"
        }
        Problem::StrayWord { .. } | Problem::UnreadAmount { .. } => {
            "correct such cells, name them in --missing, or --ignore the column; a model can also take it as --categories"
        }
        Problem::UnclearDecimal { .. } | Problem::ChangedDecimal => {
            "say which mark comes before a fraction, with --decimal point or --decimal comma"
        }
        Problem::OtherList { .. } => "correct the list, or --ignore its column",
        Problem::SwallowedRows => {
            "remove the quote or write it twice inside a pair of quotes; if the text really has several lines, give --all-rows"
        }
        Problem::Totals { .. } => "if it is an ordinary row, give --all-rows",
        Problem::StoredText { .. } => {
            "to read such text as numbers, give --decimal point or --decimal comma"
        }
        Problem::MergedIntegers { .. } => {
            "subtract a common offset from the column, or --ignore it"
        }
        Problem::SeveralLists { .. } => "choose one with --features",
        Problem::SeveralDates { .. } => "name the one to go by after --time-ordered",
        Problem::NotATarget { .. } => "if the labels are classes, give --task classify",
        Problem::NotANumber { .. } => {
            "search and index take a feature of text as categories with --scale, or by its words with --text COLUMN"
        }
        Problem::SparseVectors => {
            "save them as arrays, as Spark's vector_to_array does, or --ignore the column"
        }
        Problem::Missing => {
            "fill it in or remove its row; --ignore leaves a feature out, and search and index fill its gaps with --scale"
        }
        Problem::InvalidPoint => {
            "remove such points first, as PCL's removeNaNFromPointCloud and Open3D's remove_non_finite_points do"
        }
        Problem::NoFeatures { .. } => "--features uses a column whatever it holds",
        Problem::NotASweep { .. } => "--from takes what knn compare --csv prints",
        Problem::OnlyLabel => "if there should be more, give --delimiter",
        _ => return None,
    })
}
