//! What a word looks like: an identifier's name, a date, an amount, or another word misspelt.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// Names of identifiers, with only their letters left, in lower case.
const IDENTIFIERS: &[&str] = &[
    "",
    "identifier",
    "idx",
    "index",
    "key",
    "no",
    "nr",
    "row",
    "rowname",
    "rownames",
    "rownum",
    "rownumber",
    "unnamed",
];
/// Words that end as `userid` does.
const NOT_IDS: &[&str] =
    &["acid", "bid", "fluid", "grid", "humid", "lipid", "liquid", "paid", "solid", "valid"];
const MONTHS: &[&str] = &[
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Whether a column's name is empty, or says that it identifies rows.
pub(crate) fn names_identifier(name: &str) -> bool {
    let name = name.to_lowercase();
    let words: Vec<_> = runs(&name, char::is_alphabetic).collect();
    let is_id = |word: &&str| word.ends_with("id") && !NOT_IDS.iter().any(|w| word.ends_with(w));
    // A name of digits alone, such as a year, says nothing.
    let numbered = words.is_empty() && name.contains(char::is_numeric);
    IDENTIFIERS.contains(&&*words.concat()) && !numbered
        || words.first() == Some(&"id")
        || words.last().is_some_and(is_id)
}

/// Whether a word heads a line of totals.
pub(crate) fn is_total(word: &str) -> bool {
    ["total", "totals", "grand total", "sum"].contains(&folded(word).trim_end_matches(':'))
}

/// Whether a word is a date or a time of day, in digits or with an English month.
pub(crate) fn is_date(word: &str) -> bool {
    let start = word.split([' ', 'T']).next().unwrap_or_default();
    let fits = |mark: char| {
        let digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit()).then_some(part.len());
        let mut lengths = [0; 4];
        for (length, part) in lengths.iter_mut().zip(start.split(mark)) {
            *length = digits(part).filter(|&digits| digits > 0).unwrap_or(usize::MAX);
        }
        matches!(
            (mark, lengths),
            (':', [1 | 2, 2, 0 | 2, 0])
                | ('-' | '/' | '.', [4, 1 | 2, 1 | 2, 0] | [1 | 2, 1 | 2, 2 | 4, 0])
                | ('-' | '/', [4, 2, 0, 0] | [1 | 2, 4, 0, 0])
        )
    };
    let with_month = || {
        let is_month = |run: &str| {
            let run = run.to_lowercase();
            run.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(&run))
        };
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        digits >= 3 && runs(word, char::is_alphabetic).take(2).any(is_month)
    };
    ['-', '/', '.', ':'].into_iter().any(fits) || word.len() <= 40 && with_month()
}

/// What stands before and after a number that has a currency, a unit, thousands separators or
/// either decimal mark.
pub(crate) fn amount(word: &str) -> Option<(&str, &str)> {
    let (first, last) = (word.find(char::is_numeric)?, word.rfind(char::is_numeric)?);
    let end = last + word[last..].chars().next()?.len_utf8();
    let before = word[..first].trim_matches(['-', '+', ' ']);
    let groups: Vec<_> = word[first..end].split(['.', ',', '\'', ' ', '\u{202f}']).collect();
    let digits =
        groups.iter().all(|group| !group.is_empty() && group.chars().all(char::is_numeric));
    let thousands = groups.iter().skip(1).rev().skip(1).all(|group| group.len() == 3);
    let plain = digits && thousands && !before.contains(char::is_alphabetic);
    plain.then(|| (before, word[end..].trim()))
}

/// A form in which words differ neither by letter case or width, nor by a full stop at the end.
pub(crate) fn folded(word: &str) -> String {
    word.nfkc().collect::<String>().to_lowercase().trim_end_matches('.').to_owned()
}

/// The places of the first two words that are probably one, spelt in two ways. Single letters are
/// codes, whose case may matter.
pub(crate) fn lookalikes<'a>(words: impl Iterator<Item = &'a str>) -> Option<(usize, usize)> {
    let mut seen = HashMap::new();
    let mut words = words.enumerate().filter(|(_, word)| word.len() > 1);
    words.find_map(|(at, word)| Some((seen.insert(folded(word), at)?, at)))
}

fn runs(text: &str, within: fn(char) -> bool) -> impl Iterator<Item = &str> {
    text.split(move |letter| !within(letter)).filter(|run| !run.is_empty())
}
