//! The columns of a file whose spelling a look-up holds.

use crate::columns::names::{Names, nearest_name};
use crate::columns::queries::Queries;
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::origin::Origin;
use crate::table::texts::Texts;

#[derive(Clone, Debug, Default)]
pub(super) struct Kept {
    /// The file's name and header.
    pub origin: Origin,
    /// The file's columns that can be shown.
    pub shown: Vec<usize>,
    /// The file's column that divides the rows into groups.
    pub by: Option<usize>,
    /// The cells of the [`spelt_columns`](Self::spelt_columns).
    pub texts: Texts,
}

impl Kept {
    /// These columns, without their cells so far.
    pub fn new(origin: &Origin, shown: Vec<usize>, by: Option<usize>) -> Self {
        Self { origin: origin.clone(), shown, by, texts: Texts::default() }
    }

    /// Those that can be shown, and then that of the groups unless it is among them.
    pub fn spelt_columns(&self) -> Vec<usize> {
        let by = self.by.filter(|by| !self.shown.contains(by));
        self.shown.iter().copied().chain(by).collect()
    }

    /// The positions in `shown` of the columns in `keep`, or all positions if it is empty. A column that
    /// is not there must be one of the queries'.
    pub fn choose(&self, queries: Option<&Queries>, keep: &[String]) -> Result<Vec<usize>, Error> {
        if keep.is_empty() {
            return Ok((0..self.shown.len()).collect());
        }
        let theirs = queries.map(|queries| Names::new(queries.origin()));
        for list in keep.chunks(1) {
            let lacking = match &theirs {
                // A name of theirs may have a comma in it.
                Some(theirs) if theirs.lists(list).is_ok() => continue,
                Some(theirs) => theirs.some(&self.find(list)?.1)?.1,
                None => self.find(list)?.1,
            };
            if let Some(name) = lacking.into_iter().next() {
                let files = [&self.origin].into_iter().chain(queries.map(Queries::origin));
                let known = files.flat_map(|file| (0..file.width).filter_map(|at| file.name(at)));
                let nearest = nearest_name(&name, known).map(str::to_owned);
                return Err(self.origin.error(Problem::NothingToKeep { name, nearest }));
            }
        }
        Ok(self.find(keep)?.0)
    }

    /// Finds in a file of queries the column of the groups, and those in `keep` that it has. An
    /// empty `keep` stands for the names of those here. Its batches will keep their spelling.
    pub fn counterparts(&self, queries: &mut Queries, keep: &[String]) -> Result<Self, Error> {
        let ours = Vec::from_iter(self.shown.iter().map(|&at| self.origin.reference(at)));
        let shown =
            Names::new(queries.origin()).some(if keep.is_empty() { &ours } else { keep })?;
        let by = self.by_name().map(|name| queries.column(&name)).transpose()?;
        let theirs = Self::new(queries.origin(), shown.0, by);
        queries.spell(theirs.spelt_columns()).map(|()| theirs)
    }

    /// The positions in `shown` of those columns in `lists` that are there, and the others' names.
    fn find(&self, lists: &[String]) -> Result<(Vec<usize>, Vec<String>), Error> {
        let (columns, mut lacking) = Names::new(&self.origin).some(lists)?;
        let mut slots = Vec::new();
        for column in columns {
            match self.shown.iter().position(|&shown| shown == column) {
                Some(slot) => slots.push(slot),
                None => lacking.push(self.origin.reference(column)),
            }
        }
        Ok((slots, lacking))
    }

    /// Takes the cells of these columns from a batch that has kept their spelling.
    pub fn take_texts(&mut self, batch: &mut Table) -> Result<(), Error> {
        let texts = Texts::of(self.spelt_columns().len(), std::mem::take(&mut batch.spellings));
        self.texts = texts.map_err(|problem| batch.origin.error(problem))?;
        Ok(())
    }

    pub fn title(&self, slot: usize) -> String {
        self.origin.title(self.shown[slot])
    }

    pub fn by_name(&self) -> Option<String> {
        self.by.map(|column| self.origin.reference(column))
    }

    /// Each row's cell in the column of the groups, if there is one.
    pub fn by_texts(&self) -> Option<impl Iterator<Item = &str>> {
        let slot = self.spelt_columns().iter().position(|&column| Some(column) == self.by)?;
        Some((0..self.texts.rows()).map(move |row| self.texts.get(row, slot)))
    }
}
