use clap::Args;
use knn_data::write::Escaping;

use crate::terminal::note;

#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub struct Writing {
    /// Write text exactly as it is, even if a spreadsheet would run it as a formula
    #[arg(long)]
    raw_text: bool,
}

impl Writing {
    /// Has `write` make CSV, and then says how many values had to be escaped in it.
    pub fn escaped<R>(
        &self,
        write: impl FnOnce(Escaping) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        let escaping = if self.raw_text { Escaping::raw() } else { Escaping::default() };
        let result = write(escaping.clone())?;
        if let changed @ 1.. = escaping.changed() {
            note(format_args!(
                "{changed} value(s) got a leading apostrophe or an escape, so that no spreadsheet \
                 or terminal acts on them; --raw-text writes the exact text"
            ));
        }
        Ok(result)
    }
}
