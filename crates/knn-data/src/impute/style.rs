//! Writes a filled cell as the file writes the rest of its column.

use super::Sheet;
use crate::table::amount::Amount;
use crate::table::cell::{Cell, Decimal};

/// A column with more decimal places than this was not rounded, so its filled numbers are not either.
const MOST_PLACES: usize = 12;

impl Sheet {
    /// How the file writes a feature.
    pub(super) fn style(&self, feature: usize) -> Style {
        let (table, schema) = (&self.data.table, self.data.schema());
        let column = self.data.features.positions[feature];
        if schema.columns[feature].categories.is_some() {
            let levels = table.levels(column).list.iter();
            return Style::Categories(
                levels.map(|it| self.text(it.first_row, column).trim().into()).collect(),
            );
        }
        let notation = schema.source.as_ref().and_then(|source| source.notations.get(feature));
        let decimal = Decimal::of(notation).unwrap_or(table.origin.marks.parsed);
        let (mut places, mut affixes) = (0, Default::default());
        let has_missing = table.tallies()[column].missing > 0;
        let mut needs_unit = notation.is_some_and(|notation| notation.unit.is_some());
        for row in (0..table.rows()).take_while(|_| has_missing) {
            if let Cell::Number(_) = table.cell(row, column) {
                let text = self.text(row, column).trim();
                places = places.max(places_of(text, decimal));
                if let Some(found) = needs_unit.then(|| unit_affixes(text, decimal)).flatten() {
                    (affixes, needs_unit) = (found, false);
                }
            }
        }
        Style::Numbers { places: (places <= MOST_PLACES).then_some(places as u8), decimal, affixes }
    }
}

/// The decimal places that a number needs. Zeros at its end do not count, since pandas writes whole
/// numbers as `3.0` in a column that has missing cells.
fn places_of(text: &str, decimal: Decimal) -> usize {
    if let Some(value) = text.contains(['e', 'E']).then(|| decimal.parse(text)).flatten() {
        return places_of(&value.to_string(), Decimal::Point);
    }
    let fraction = text.split_once(char::from(decimal.mark())).map_or("", |parts| parts.1);
    let digits = fraction.split(|letter: char| !letter.is_ascii_digit()).next();
    digits.unwrap_or_default().trim_end_matches('0').len()
}

/// What stands before and after the number in an amount that has a unit, such as `$5` or `5 %`.
fn unit_affixes(text: &str, decimal: Decimal) -> Option<(String, String)> {
    let unit = Amount::parse(text, decimal).map(|it| it.unit).filter(|unit| !unit.is_empty())?;
    let (before, after) = text.split_once(unit)?;
    let space = |is_there: bool| if is_there { " " } else { "" };
    Some(if before.contains(|letter: char| letter.is_ascii_digit()) {
        (String::new(), format!("{}{unit}", space(before.ends_with(char::is_whitespace))))
    } else {
        (format!("{unit}{}", space(after.starts_with(char::is_whitespace))), String::new())
    })
}

/// How a column's filled cells are written.
pub(super) enum Style {
    /// The first spelling of each category.
    Categories(Vec<String>),
    Numbers {
        places: Option<u8>,
        decimal: Decimal,
        affixes: (String, String),
    },
}

impl Style {
    pub fn places(&self) -> Option<u8> {
        match self {
            Self::Categories(_) => None,
            Self::Numbers { places, .. } => *places,
        }
    }

    pub fn spell(&self, value: f64) -> String {
        match self {
            Self::Categories(spellings) => spellings[value as usize].clone(),
            Self::Numbers { places, decimal, affixes: (before, after) } => {
                let sign = if value < 0.0 { "-" } else { "" };
                let digits = match places {
                    Some(_) => value.abs().to_string(),
                    None => zmij::Buffer::new().format(value.abs()).to_owned(),
                };
                let digits = digits.replace('.', char::from(decimal.mark()).encode_utf8(&mut [0]));
                format!("{sign}{before}{digits}{after}")
            }
        }
    }
}
