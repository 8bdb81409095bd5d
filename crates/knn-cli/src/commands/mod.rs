//! One module for each subcommand, with its arguments and a `run`.

mod demo;
mod eval;
mod search;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the whole method on built-in data
    Demo,
    /// Measure how well a table's label can be predicted
    Eval(Box<eval::Eval>),
    /// Find nearest neighbours, and print them as CSV
    Search(search::Search),
}

impl Command {
    pub fn run(&self) -> anyhow::Result<()> {
        match self {
            Self::Demo => demo::run(),
            Self::Eval(eval) => eval.run(),
            Self::Search(search) => search.run(),
        }
    }
}
