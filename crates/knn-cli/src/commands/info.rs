use std::path::PathBuf;

use clap::Args;
use knn_data::LabelSource;
use knn_data::columns::titles;
use knn_data::lookup::Shards;
use knn_index::Euclidean;

use crate::files;
use crate::options::{Labelling, Reading};
use crate::terminal::{print, printable, table_with};

#[derive(Args)]
#[command(after_help = "Examples:
  knn info passengers.csv --label Survived
  knn info flowers.knn")]
pub struct Info {
    /// A table, an array, a folder of shards, or a saved index or model
    file: PathBuf,

    #[command(flatten)]
    labelling: Labelling,

    #[command(flatten)]
    reading: Reading,
}

impl Info {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check(self.labelling.labels.iter().chain([&self.file]), [])?;
        if knn_index::file::is_saved(&self.file) {
            return print(crate::saved::describe(&self.file)?);
        }
        if self.file.is_dir() {
            return self.describe_shards();
        }
        let table = self.reading.dialect.table(&self.file)?;
        let mut selection = self.labelling.selection(&self.reading);
        if !(self.labelling.is_given() || !table.holds_points() && table.width() > 1) {
            selection.label = LabelSource::None;
        }
        let account = table.account(&selection)?;

        let mut rows = vec![["Column", "Name", "Read as", "Missing", "Values"].map(String::from)];
        let names =
            Vec::from_iter(account.columns.iter().map(|it| it.name.clone().unwrap_or_default()));
        for (title, range) in titles(&names) {
            let (numbers, columns) = (range.start + 1..=range.end, &account.columns[range]);
            let role = match columns[0].role {
                Some(role) if role.is_left_out() => format!("left out: {role}"),
                Some(role) => role.to_string(),
                None => "refused".into(),
            };
            let (number, values) = match columns {
                [column] => (numbers.start().to_string(), column.values.clone()),
                _ => (format!("{}-{}", numbers.start(), numbers.end()), "a list".into()),
            };
            let missing: usize = columns.iter().map(|column| column.missing).sum();
            rows.push([number, title, role, missing.to_string(), values]);
        }
        let mut lines: Vec<_> = account.summary.iter().map(printable).collect();
        lines.push(format!("\n{}", table_with(&rows, |column| column != 0 && column != 3)));
        let warnings = account.warnings.iter().map(|warning| format!("warning: {warning}"));
        let faults = account.faults.iter().map(|fault| format!("refused: {fault}"));
        let remarks: Vec<_> = warnings.chain(faults).map(printable).collect();
        lines.extend((!remarks.is_empty()).then(|| format!("\n{}", remarks.join("\n"))));
        print(lines.join("\n"))
    }

    /// Says how `search` reads the folder.
    fn describe_shards(&self) -> anyhow::Result<()> {
        let (options, selection) = (self.reading.dialect.options(), self.reading.selection());
        let shards = Shards::open(&self.file, options, &selection, &Euclidean)?;
        let mut lines = Vec::from_iter(shards.to_string().lines().map(printable));
        lines.extend(shards.warnings().iter().map(|it| printable(format!("warning: {it}"))));
        print(lines.join("\n"))
    }
}
