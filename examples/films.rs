//! Tells a film's genre from its counts of fights and kisses.

use knn_model::{Classifier, Error, Points};

const FILMS: [(&str, [f64; 2], &str); 6] = [
    ("Letters from Lisbon", [2.0, 96.0], "romance"),
    ("A Second Spring", [5.0, 88.0], "romance"),
    ("The Last Ferry Home", [1.0, 74.0], "romance"),
    ("Iron Harbour", [104.0, 9.0], "action"),
    ("Ninety Seconds", [92.0, 4.0], "action"),
    ("Cold Pursuit Squad", [85.0, 1.0], "action"),
];

/// The genre of a film with these counts, and the films that voted.
fn classify(counts: [f64; 2]) -> Result<(&'static str, Vec<&'static str>), Error> {
    let points = Points::from_rows(&FILMS.map(|(_, counts, _)| counts))?;
    let classifier = Classifier::params().k(3).fit(&points, &FILMS.map(|(_, _, genre)| genre))?;

    let neighbors = classifier.model().neighbors(&Points::from_rows(&[counts])?)?;
    let titles = neighbors.of(0).iter().map(|neighbor| FILMS[neighbor.row].0).collect();
    Ok((classifier.predict_one(&counts)?, titles))
}

fn main() -> Result<(), Error> {
    for [fights, kisses] in [[18.0, 90.0], [70.0, 25.0]] {
        let (genre, titles) = classify([fights, kisses])?;
        println!("{fights} fights and {kisses} kisses: {genre}, like {}", titles.join(", "));
    }
    Ok(())
}

#[test]
fn a_film_of_kisses_is_a_romance() {
    assert_eq!(classify([18.0, 90.0]).unwrap().0, "romance");
    assert_eq!(classify([70.0, 25.0]).unwrap().0, "action");
}
