//! Numbers as spreadsheets show them, such as `$1,234.50`, `1 234,5 €`, `(12)` and `7%`.

use unicode_normalization::UnicodeNormalization;

use super::cell::Decimal;

const CURRENCY_SIGNS: &str = "$¢£¤¥฿₡₦₩₪₫€₱₴₸₹₺₽￥";
const CURRENCY_NAMES: [&str; 11] =
    ["CHF", "EUR", "GBP", "USD", "Ft", "Kč", "kr", "kr.", "Rs", "Rs.", "zł"];
/// No amount takes more bytes than this. A whole line does, when it is tried with a wrong delimiter.
const LONGEST: usize = 400;
const MINUSES: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
/// What may separate thousands, besides the mark that is not the decimal one.
const SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '\u{2019}'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Amount<'a> {
    /// The number as it is shown, so `7%` is 7.
    pub value: f64,
    /// A currency, or `%`, or nothing.
    pub unit: &'a str,
    /// The digits after the decimal mark.
    pub places: usize,
}

impl<'a> Amount<'a> {
    /// Reads a word under whichever decimal mark fits it, trying the point first.
    pub fn parse_either(word: &'a str) -> Option<Self> {
        Decimal::BOTH.into_iter().find_map(|decimal| Self::parse(word, decimal))
    }

    pub fn parse(word: &'a str, decimal: Decimal) -> Option<Self> {
        // No currency has a name of four letters, or of one, so most words are ruled out here.
        let letters = word.bytes().take(4).take_while(u8::is_ascii_alphabetic).count();
        let is_code = letters == 1 && matches!(word.as_bytes(), [_, b'0'..=b'9' | b'_', ..]);
        if letters == 4 || is_code || word.len() > LONGEST {
            return None;
        }
        if word.contains(|letter| ('０'..='９').contains(&letter)) {
            // East Asian keyboards type digits and marks at full width.
            let narrow: String = word.nfkc().collect();
            let amount = Amount::parse(&narrow, decimal).filter(|amount| amount.unit.is_empty())?;
            return Some(Self { value: amount.value, unit: "", places: amount.places });
        }
        // The sign and the unit come in either order, so they are peeled off from the outside in.
        let (mut rest, mut is_negative, mut unit) = (word.trim(), false, "");
        loop {
            if !is_negative && let Some(inner) = without_minus(rest) {
                (rest, is_negative) = (inner.trim(), true);
            } else if unit.is_empty()
                && let Some((found, inner)) = split_unit(rest)
            {
                (rest, unit) = (inner.trim(), found);
            } else {
                break;
            }
        }
        // Accountants write zero as a dash beside the currency.
        if rest.is_empty() && is_negative && !unit.is_empty() {
            return Some(Self { value: 0.0, unit, places: 0 });
        }
        let rest = rest.strip_prefix('+').filter(|_| !unit.is_empty()).unwrap_or(rest);
        let (whole, fraction) = rest.split_once(char::from(decimal.mark())).unwrap_or((rest, ""));
        if rest.starts_with(['+', '-']) || rest.ends_with(',') {
            return None;
        }
        let plain = ungrouped(whole, decimal)? + &rest[whole.len()..];
        let size = decimal.parse(&plain.replace(MINUSES, "-"))?;
        Some(Self { value: if is_negative { -size } else { size }, unit, places: fraction.len() })
    }
}

fn without_minus(text: &str) -> Option<&str> {
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    bracketed.or_else(|| text.strip_prefix(MINUSES)).or_else(|| text.strip_suffix(MINUSES))
}

/// The unit at either end of `text`, and the rest.
fn split_unit(text: &str) -> Option<(&str, &str)> {
    let is_sign = |letter| CURRENCY_SIGNS.contains(letter);
    let is_currency = |unit: &str| {
        // Up to two capitals may say whose dollar it is, as in `R$`.
        let owner = unit.strip_suffix(is_sign).filter(|owner| owner.len() <= 2);
        owner.is_some_and(|owner| owner.bytes().all(|byte| byte.is_ascii_uppercase()))
            || CURRENCY_NAMES.contains(&unit)
    };
    let ends_unit = |c: char| c.is_ascii_digit() || c.is_whitespace() || "()+-\u{2212}".contains(c);
    let (before, after) = (text.split(ends_unit).next()?, text.rsplit(ends_unit).next()?);
    if is_currency(before) {
        Some((before, &text[before.len()..]))
    } else {
        (after == "%" || is_currency(after)).then(|| (after, &text[..text.len() - after.len()]))
    }
}

/// The whole part of a number without its thousands separators, if they stand where they should.
fn ungrouped(whole: &str, decimal: Decimal) -> Option<String> {
    let is_separator =
        |c: &char| SEPARATORS.contains(c) || *c == char::from(decimal.other().mark());
    let Some(separator) = whole.chars().find(is_separator) else { return Some(whole.to_owned()) };
    let groups: Vec<_> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    // In India, the groups before the last have two digits.
    let has_groups_of =
        |size| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size);
    let digits = groups.concat();
    let fits = last.len() == 3 && (has_groups_of(3) || has_groups_of(2)) && !first.starts_with('0');
    (fits && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}
