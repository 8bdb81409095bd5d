//! What a column's name says, and what a word looks like: a date, an amount or a misspelling.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use unicode_normalization::UnicodeNormalization;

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

/// The words of a column's name, in lower case. `userId`, `user_id` and `User ID` have the same two.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    runs(&spaced, char::is_alphabetic).map(str::to_lowercase).collect()
}

/// Whether `list`, which has spaces between its words, has this one.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == word.as_bytes())
}

/// Whether a label's name says that it holds classes, as `class` and `category_id` do.
pub(super) fn names_classes(name: &str) -> bool {
    const CLASSES: &str = "class classes label labels category cluster type kind species";
    let words = words_of(name);
    let noun = words.iter().rfind(|word| !is_among(word, "id code no nr num number index"));
    noun.is_some_and(|noun| is_among(noun, CLASSES))
}

/// Whether a label's name says that its values have an order.
pub(super) fn names_scale(name: &str) -> bool {
    const SCALES: &str = "grade mark rating score stars quality level rank count age";
    words_of(name).last().is_some_and(|noun| is_among(noun, SCALES))
}

const LATITUDES: &str = "lat latitude latitud breite breitengrad";
const LONGITUDES: &str = "lon long lng longitude longitud länge längengrad";

/// 1 if a column's name says that it is a longitude, -1 for a latitude, and otherwise 0. In names
/// such as `long_lat_1`, both words occur and neither says anything.
pub(super) fn angle_of(name: &str) -> i8 {
    let says = |list| words_of(name).iter().any(|word| is_among(word, list));
    i8::from(says(LONGITUDES)) - i8::from(says(LATITUDES))
}

/// The same for the names that maps use: X runs east, and so is the longitude.
pub(super) fn axis_of(name: &str) -> i8 {
    let says = |axis| words_of(name).iter().any(|word| word == axis);
    i8::from(says("x")) - i8::from(says("y"))
}

/// Whether two columns' names say that the first is a longitude, or the second a latitude.
pub(super) fn is_longitude_first(first: &str, second: &str) -> bool {
    (angle_of(first), axis_of(first)) > (angle_of(second), axis_of(second))
}

/// Whether two names are those of one latitude or longitude, as `start_lat` and `StartLatitude` are.
pub(super) fn is_same_angle(first: &str, second: &str) -> bool {
    let other_words = |name| {
        let is_angle = |word: &String| is_among(word, LATITUDES) || is_among(word, LONGITUDES);
        words_of(name).into_iter().filter(move |word| !is_angle(word))
    };
    angle_of(first) != 0
        && angle_of(first) == angle_of(second)
        && other_words(first).eq(other_words(second))
        && runs(first, char::is_numeric).eq(runs(second, char::is_numeric))
}

/// Whether a word is a date or a time of day, in digits or with an English month. Its numbers must
/// be possible too, which those of codes such as `51-4033` are not.
pub(crate) fn is_date(word: &str) -> bool {
    let is_month = |part: &str| is_within(part, 2, 1..=12);
    let is_day = |part: &str| is_within(part, 2, 1..=31);
    // Databases write "never" as a day of 9999.
    let is_year = |part: &str| part.len() == 4 && is_within(part, 4, 1000..=2999) || part == "9999";
    let is_recent = |part: &str| is_within(part, 4, 1800..=2100);
    let is_sixtieth = |part: &str| part.len() == 2 && is_within(part, 2, 0..=60);
    let start = word.split([' ', 'T']).next().unwrap_or_default();
    let fits = |mark: char| {
        let mut parts = start.split(mark);
        match (mark, [(); 4].map(|()| parts.next())) {
            (':', [Some(hour), Some(minute), second, None]) => {
                is_within(hour, 2, 0..=99) && is_sixtieth(minute) && second.is_none_or(is_sixtieth)
            }
            (':', _) => false,
            (_, [Some(a), Some(b), Some(c), None]) => {
                let is_short = |part: &str| part.len() == 2 && is_within(part, 2, 0..=99);
                // Some instruments write the time of day as 18.00.00.
                mark == '.' && is_within(a, 2, 0..=24) && is_sixtieth(b) && is_sixtieth(c)
                    || (is_year(a) || is_short(a)) && is_month(b) && is_day(c)
                    || (is_year(c) || is_short(c))
                        && (is_day(a) && is_month(b) || is_month(a) && is_day(b))
            }
            ('-' | '/', [Some(a), Some(b), None, _]) => {
                is_recent(a) && b.len() == 2 && is_month(b) || is_month(a) && is_recent(b)
            }
            _ => false,
        }
    };
    let with_month = || {
        let is_month = |run: &str| {
            let run = run.to_lowercase();
            run.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(&run))
        };
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        digits >= 3
            && runs(word, char::is_alphabetic).take(2).any(is_month)
            && runs(word, char::is_numeric).take(2).all(|run| run.len() <= 2 || is_recent(run))
    };
    ['-', '/', '.', ':'].into_iter().any(fits) || word.len() <= 40 && with_month()
}

/// Whether `part` is at most this many digits, whose value is in `range`.
fn is_within(part: &str, digits: usize, range: RangeInclusive<u32>) -> bool {
    part.len() <= digits
        && !part.starts_with('+')
        && part.parse().is_ok_and(|value| range.contains(&value))
}

/// What stands before and after the number in a word that looks like a measurement, such as `3 mm`.
/// This accepts more than can be read, so that such words are refused and not taken for text.
pub(crate) fn affixes(word: &str) -> Option<(&str, &str)> {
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

/// The positions of the first two words that are probably one, spelt in two ways. Single letters are
/// codes, whose case may matter.
pub(crate) fn lookalikes<'a>(words: impl Iterator<Item = &'a str>) -> Option<(usize, usize)> {
    let mut seen = HashMap::new();
    let mut words = words.enumerate().filter(|(_, word)| word.len() > 1);
    words.find_map(|(at, word)| Some((seen.insert(folded(word), at)?, at)))
}

fn runs(text: &str, within: fn(char) -> bool) -> impl Iterator<Item = &str> {
    text.split(move |letter| !within(letter)).filter(|run| !run.is_empty())
}
