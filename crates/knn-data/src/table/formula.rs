//! Text that a spreadsheet would run as a formula, such as `=A1`, `-ve` or `+44 20`.
//!
//! In CSV, such text is written behind an apostrophe, which the reader takes off again. Text that
//! already has apostrophes there gets one more, so that it too comes back as it was.

use super::amount::Amount;

/// Whether `text` is written behind an apostrophe.
pub(crate) fn needs_apostrophe(text: &str) -> bool {
    let bare = text.trim_start_matches('\'').trim();
    let is_number = || {
        bare.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite)
            || bare.starts_with('-') && Amount::parse_either(bare).is_some()
    };
    bare.len() > 1 && bare.starts_with(['=', '+', '-', '@']) && !is_number()
}

/// The text that `field` stands for.
#[inline]
pub(crate) fn without_apostrophe(field: &str) -> &str {
    field.strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(field)
}
