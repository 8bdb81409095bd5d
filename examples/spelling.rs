//! Corrects spelling with an index of words under edit distance.
//!
//! `cargo run --release --example spelling /usr/share/dict/words recieve` takes a list of words, and
//! then the words to correct. With no arguments, it uses the words of this project's tutorial.

use std::collections::BTreeSet;
use std::error::Error;

use knn_index::items::ItemIndex;
use knn_index::{Rounding, Search};

const TUTORIAL: &str = include_str!("../docs/tutorial.md");

/// Levenshtein's distance: the fewest letters to insert, delete or replace.
fn edit_distance(a: &str, b: &str) -> f64 {
    // `row[j]` is the distance from the letters of `a` so far to the first j letters of `b`.
    let mut row = Vec::from_iter(0..=b.chars().count());
    for (i, from) in a.chars().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, to) in b.chars().enumerate() {
            let best = (diagonal + usize::from(from != to)).min(row[j] + 1).min(row[j + 1] + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[row.len() - 1] as f64
}

/// The different words of a text, in small letters.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
    Vec::from_iter(BTreeSet::from_iter(words.map(str::to_lowercase)))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (text, typed) = match arguments.next() {
        Some(path) => (std::fs::read_to_string(path)?, arguments.collect()),
        None => (TUTORIAL.into(), words("distanse neerest querry")),
    };
    // Edit distance counts, so it has no rounding error.
    let index = ItemIndex::vp_tree(words(&text), edit_distance, Rounding::EXACT)?;
    let (known, search) = (index.items(), Search::within(2.0).at_most(3));
    for word in typed.iter().map(|word| word.to_lowercase()) {
        let found = index.search(&word, search)?;
        let guesses = Vec::from_iter(found.iter().map(|neighbor| known[neighbor.row].as_str()));
        let guesses =
            if guesses.is_empty() { "no word is near".into() } else { guesses.join(", ") };
        let calls = index.profile(&word, search)?.calls();
        println!("{word}: {guesses} ({calls} distances, for {} words)", known.len());
    }
    Ok(())
}

#[test]
fn edit_distance_is_a_metric() {
    assert_eq!([edit_distance("kitten", "sitting"), edit_distance("", "née")], [3.0, 3.0]);
    let words = words(TUTORIAL);
    let words = Vec::from_iter(words.iter().map(String::as_str));
    knn_index::conformance::Suite::new(20).check_distance(&words, edit_distance, Rounding::EXACT);
}

#[test]
fn the_tree_corrects_as_the_scan_does() -> Result<(), knn_index::Error> {
    let tree = ItemIndex::vp_tree(words(TUTORIAL), edit_distance, Rounding::EXACT)?;
    let scan = ItemIndex::linear(words(TUTORIAL), edit_distance)?;
    let (typed, search) = (["distanse", "neerest", "querry", ""], Search::nearest(5));
    assert_eq!(tree.search_batch(typed, search)?, scan.search_batch(typed, search)?);
    assert_eq!(tree.items()[tree.nearest("neerest", 1)?[0].row], "nearest");
    Ok(())
}
