//! Decides what each column of a table is, and says why.
//!
//! [`Table::select`](crate::Table::select) takes a table through these steps, which `assign` runs:
//!
//! 1. `selection` gives the roles that the user asked for. `names` finds those columns.
//! 2. `cleaning` puts the cells in order. `numbers` settles each column's decimal mark and reads
//!    amounts, `totals` removes the rows that sum up others, and `missing` empties the cells whose
//!    value means that there is none. `markers` tells where `NA` is a word after all.
//! 3. `labels` reads the labels as classes or as numbers, and rows without one are left out. They
//!    may come from a `label_file`.
//! 4. `typing` gives every other column a [`Role`] by its cells. `identifiers` and `spelling` help
//!    it to recognize identifiers, dates and misspelt words. `codes` keeps the spelling of classes
//!    and categories that look like numbers.
//! 5. `leaks` finds the features that give the label away.
//!
//! The result is a `dataset`. `account` describes it to the user, `times` reads its dates, `groups`
//! finds the rows that belong together, and `features` turns its cells into points. `locator` traces
//! a later refusal back to the file. `queries` and `test_rows` read a second file with
//! the columns of the first.

pub(crate) mod account;
mod assign;
mod cleaning;
pub(crate) mod codes;
pub(crate) mod dataset;
mod features;
mod groups;
mod identifiers;
mod label_file;
mod labels;
mod leaks;
pub(crate) mod locator;
mod markers;
mod missing;
pub(crate) mod names;
mod numbers;
pub(crate) mod queries;
mod role;
pub(crate) mod selection;
mod spelling;
mod test_rows;
mod times;
mod totals;
mod typing;

pub use self::account::{Account, ColumnAccount};
pub use self::features::libsvm_schema;
pub use self::names::nearest_name;
pub use self::role::Role;
pub use crate::table::declared::titles;
