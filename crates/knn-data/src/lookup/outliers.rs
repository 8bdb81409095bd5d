//! A file's most unusual rows, in the file's own words.

use std::io::{self, Write};

use knn_model::outliers::{Method, Outliers};
use knn_model::{Float, Params};
use rayon::prelude::*;

use super::Rows;
use crate::error::{Error, Problem};
use crate::table::texts::Texts;
use crate::write::{Escaping, push_float, reporting};

/// At most this many columns are named for each row.
const NAMED: usize = 3;
/// The lines that a thread formats at a time.
const BLOCK: usize = 1 << 10;

/// The rows of a file, from the most unusual to the least.
#[derive(Debug)]
pub struct Ranking<T: Float> {
    outliers: Outliers<T>,
    order: Vec<usize>,
    features: Vec<String>,
    /// The columns that name the rows, and their cells.
    titles: Vec<String>,
    texts: Texts,
    escaping: Escaping,
}

/// One row of a [`Ranking`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Ranked<'a> {
    /// Its number, from 0.
    pub row: usize,
    /// How unusual it is.
    pub score: f64,
    /// Its cells in the columns that name the rows.
    pub names: Vec<&'a str>,
    /// Up to three columns that set it apart, each with its own value and then its neighbours', as
    /// in `age 93 (41); town Ayr (Bath)`.
    pub causes: String,
}

impl Rows {
    /// Scores the rows as [`Outliers::find`] does. They are named by the kept columns, or else by an
    /// identifier if there is one. `progress` is told what fraction of them is done.
    pub fn rank<T: Float>(
        self,
        params: &Params<T>,
        method: Method,
        k: usize,
        progress: impl Fn(f64) + Send + Sync + 'static,
    ) -> Result<Ranking<T>, Error> {
        let Self { data, kept, .. } = self;
        let (rows, features) = (data.rows(), data.feature_titles());
        if k >= rows {
            return Err(kept.origin.error(Problem::FewOthers { k, rows }));
        }
        let mut titles = Vec::from_iter((0..kept.shown.len()).map(|slot| kept.title(slot)));
        let mut texts = kept.texts;
        if let Some((title, names)) = titles.is_empty().then(|| data.row_names()).flatten() {
            titles.push(title);
            texts = Texts::of(1, names).map_err(|problem| kept.origin.error(problem))?;
        }
        let (table, locator) = data.into_table()?;
        let progress = reporting(rows, progress);
        let outliers = Outliers::find(table, params, method, k, &progress);
        let outliers = outliers.map_err(|error| locator.locate(error))?;
        Ok(Ranking {
            order: outliers.ranking(),
            outliers,
            features,
            titles,
            texts,
            escaping: Escaping::default(),
        })
    }
}

impl<T: Float> Ranking<T> {
    /// Chooses how the rows' names and causes are written.
    #[must_use]
    pub fn escaping(self, escaping: Escaping) -> Self {
        Self { escaping, ..self }
    }

    /// The titles of the columns that name the rows.
    pub fn titles(&self) -> &[String] {
        &self.titles
    }

    /// The row at this position, counted from 0, if there are that many.
    pub fn get(&self, position: usize) -> Option<Ranked<'_>> {
        let (&row, table) = (self.order.get(position)?, self.outliers.table());
        let causes = self.outliers.causes(row).into_iter().take(NAMED).map(|cause| {
            let [own, usual] =
                [table.row(row)[cause.column], cause.usual].map(|cell| {
                    match &table.schema().columns[cause.column].categories {
                        _ if cell.to_f64().is_nan() => "missing".into(),
                        Some(categories) => categories[cell.to_f64() as usize].to_string(),
                        None => short(cell),
                    }
                });
            format!("{} {own} ({usual})", self.features[cause.column])
        });
        Some(Ranked {
            row,
            score: self.outliers.score(row),
            names: (0..self.titles.len()).map(|slot| self.texts.get(row, slot)).collect(),
            causes: Vec::from_iter(causes).join("; "),
        })
    }

    /// Writes the `top` rows as CSV, under `rank,row,score`, the [`titles`](Self::titles) and
    /// `unusual`. Ranks count from 1.
    pub fn write(&self, top: usize, out: &mut dyn Write) -> io::Result<()> {
        let own = ["rank", "row", "score"].map(String::from);
        let titles = own.into_iter().chain(self.titles.iter().cloned()).chain(["unusual".into()]);
        out.write_all(&self.escaping.unique_titles(titles))?;
        let top = top.min(self.order.len());
        let starts = Vec::from_iter((0..top).step_by(BLOCK));
        for round in starts.chunks(4 * rayon::current_num_threads()) {
            let block = |&start: &usize| self.lines(start..top.min(start + BLOCK));
            let texts: Vec<_> = round.par_iter().map(block).collect();
            texts.iter().try_for_each(|text| out.write_all(text))?;
        }
        out.flush()
    }

    fn lines(&self, positions: std::ops::Range<usize>) -> Vec<u8> {
        let mut text = Vec::new();
        for (position, ranked) in
            positions.filter_map(|position| Some((position, self.get(position)?)))
        {
            text.extend(format!("{},{},", position + 1, ranked.row).bytes());
            push_float::<f64>(&mut text, ranked.score);
            for field in ranked.names.into_iter().chain([&*ranked.causes]) {
                text.push(b',');
                self.escaping.push(&mut text, field);
            }
            text.push(b'\n');
        }
        text
    }
}

/// A number as a file would have it, or to six digits if it has many more.
fn short<T: Float>(number: T) -> String {
    let (whole, value) = (number.to_string(), number.to_f64());
    let rounded = || format!("{value:.5e}").parse().unwrap_or(value);
    if whole.len() <= 12 { whole } else { zmij::Buffer::new().format::<f64>(rounded()).to_owned() }
}
