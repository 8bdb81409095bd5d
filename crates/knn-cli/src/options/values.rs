//! Parsers of options' values.

use std::ffi::OsStr;
use std::fmt::Display;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::str::FromStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use knn_data::columns::nearest_name;
use knn_data::read::Encoding;

/// The most values of k in a list.
const MOST_KS: usize = 10_000;

/// Parses a library's choice, lists its names in the help, and suggests one for a mistyped value.
#[derive(Clone)]
pub struct Named<C>(Vec<&'static str>, PhantomData<C>);

pub fn named<C>(names: &[&'static str]) -> Named<C> {
    Named(names.to_vec(), PhantomData)
}

impl<C> TypedValueParser for Named<C>
where
    C: FromStr<Err: Display> + Clone + Send + Sync + 'static,
{
    type Value = C;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<C, clap::Error> {
        let names = self.0.clone();
        let parse = move |text: String| {
            text.parse().map_err(|error| match nearest_name(&text, names.iter().copied()) {
                Some(name) if !text.contains([':', '=']) => {
                    format!("{error}; did you mean {name}?")
                }
                _ => format!("{error}"),
            })
        };
        StringValueParser::new().try_map(parse).parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}

/// Values of k, from numbers and inclusive ranges between commas.
#[derive(Clone)]
pub struct Ks(pub Vec<usize>);

pub fn ks(text: &str) -> Result<Ks, String> {
    let mut ks = Vec::new();
    for part in text.split(',') {
        let (first, last) = part.split_once("..").unwrap_or((part, part));
        match [first, last.trim_start_matches('=')].map(|end| end.trim().parse::<usize>()) {
            [Ok(first @ 1..), Ok(last)] if first <= last => {
                ks.extend((first..=last).take(MOST_KS + 1))
            }
            _ => return Err("expected whole numbers from 1, as in 1..30 or 1,3,5".into()),
        }
        if ks.len() > MOST_KS {
            return Err(format!("expected at most {MOST_KS} values"));
        }
    }
    Ok(Ks(ks))
}

/// The k that was given, or else the `usual` one. In a short table that would take in most of the
/// rows, near or far, so it is then a quarter of them.
pub fn k_or(given: Option<NonZeroUsize>, usual: usize, rows: usize) -> usize {
    given.map_or((rows / 4).clamp(1, usual), usize::from)
}

pub fn radius(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&radius| radius >= 0.0).ok_or("expected a number, zero or more")
}

/// A radius whose sign can only be checked once the metric is known.
pub fn signed_radius(text: &str) -> Result<f64, &'static str> {
    let radius = text.parse().ok().filter(|radius: &f64| !radius.is_nan());
    radius.ok_or("expected a number, which is zero or more except under inner-product")
}

/// Pairs of names, as in `lat=latitude,lon=longitude`.
#[derive(Clone)]
pub struct Pairs(pub Vec<(String, String)>);

pub fn pairs(text: &str) -> Result<Pairs, &'static str> {
    let pair = |part: &str| part.split_once('=').map(|(a, b)| (a.trim().into(), b.trim().into()));
    let is_one = text.matches('=').count() == 1;
    let pairs = text.split(|letter| letter == ',' && !is_one).map(pair).collect::<Option<_>>();
    pairs.map(Pairs).ok_or("expected pairs of names, as in east=x,north=y")
}

pub fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|&fraction| 0.0 < fraction && fraction < 1.0);
    fraction.ok_or("expected a number above 0 and below 1")
}

pub fn encoding(text: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(text.as_bytes())
        .ok_or("expected a name such as windows-1252, latin1, utf-16le, shift_jis or gbk")
}
