//! Rows that sum up other rows.

use knn_data::{Dataset, Selection};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{labelled, lines, table};

type Row = (String, [f64; 3]);

fn shops(seed: u64, count: usize) -> Vec<Row> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut cell = || f64::from(random.random_range(10..100));
    (0..count).map(|row| (format!("s{row}"), [cell(), cell(), cell()])).collect()
}

/// A row with the sum of each column over its divisor.
fn summary(name: &str, rows: &[Row], divisors: [f64; 3]) -> Vec<Row> {
    let cell = |at: usize| rows.iter().map(|row| row.1[at]).sum::<f64>() / divisors[at];
    vec![(name.into(), [0, 1, 2].map(|at| (cell(at) * 100.0).round() / 100.0))]
}

fn read(parts: &[&[Row]]) -> Dataset {
    let rows = parts.concat();
    let text = lines("shop,a,b,c", rows.len(), |at| {
        let (name, [a, b, c]) = &rows[at];
        format!("{name},{a},{b},{c}")
    });
    table(text).unwrap().select(&Selection::default()).unwrap()
}

/// The rows that are left out of the table that has these parts.
fn skipped(parts: &[&[Row]]) -> Vec<usize> {
    read(parts).schema().source.clone().unwrap().skipped
}

#[track_caller]
fn assert_kept_with_warning(parts: &[&[Row]], line: usize) {
    let warnings = read(parts).warnings().concat();
    assert!(warnings.contains(&format!("line {line}: this row is kept")), "{warnings}");
    assert_eq!(skipped(parts), [0; 0]);
}

#[test]
fn a_named_total_goes_wherever_it_stands() {
    let rows = shops(0, 60);
    let (top, bottom) = rows.split_at(25);
    for total in [[1.0; 3], [1.0, 60.0, 1.0]].map(|by| summary("Total", &rows, by)) {
        assert_eq!(skipped(&[&rows, &total]), [60]);
        assert_eq!(skipped(&[&total, &rows]), [0]);
        assert_eq!(skipped(&[top, &total, bottom]), [25]);
    }
    assert_eq!(skipped(&[&rows[..2], &summary("Total", &rows[..2], [1.0; 3])]), [2]);
}

#[test]
fn any_other_total_goes_only_from_an_end_of_a_long_table() {
    let rows = shops(0, 60);
    let (top, bottom) = rows.split_at(25);
    for name in ["", "Yhteensä"] {
        let total = summary(name, &rows, [1.0; 3]);
        assert_eq!(skipped(&[&rows, &total]), [60]);
        assert_eq!(skipped(&[&total, &rows]), [0]);
        assert_kept_with_warning(&[top, &total, bottom], 27);
        assert_kept_with_warning(&[&rows, &summary(name, &rows, [1.0, 60.0, 1.0])], 62);
        assert_eq!(skipped(&[&rows[..9], &summary(name, &rows[..9], [1.0; 3])]), [0; 0]);
        assert_eq!(skipped(&[&rows[..10], &summary(name, &rows[..10], [1.0; 3])]), [10]);
    }
}

#[test]
fn an_average_goes_only_beside_a_total() {
    let rows = shops(0, 60);
    let average = summary("Mean", &rows, [60.0; 3]);
    for total in ["Total", ""].map(|name| summary(name, &rows, [1.0; 3])) {
        assert_eq!(skipped(&[&rows, &total, &average]), [60, 61]);
        assert_eq!(skipped(&[&rows, &average, &total]), [60, 61]);
        assert_eq!(skipped(&[&total, &average, &rows]), [0, 1]);
    }
    assert_kept_with_warning(&[&rows, &average], 62);
}

#[test]
fn subtotals_go_whether_they_are_above_or_below_their_rows() {
    let rows = shops(0, 30);
    let (north, south) = rows.split_at(12);
    let [first, second, all] = [north, south, &rows].map(|rows| summary("Total", rows, [1.0; 3]));
    assert_eq!(skipped(&[north, &first, south, &second]), [12, 31]);
    assert_eq!(skipped(&[north, &first, south, &second, &all]), [12, 31, 32]);
    assert_eq!(skipped(&[&all, &first, north, &second, south]), [0, 1, 14]);
}

#[test]
fn a_class_or_a_film_may_be_called_total() {
    let losses = "a,b,loss\n1,1,Partial\n1,2,None\n2,3,Total\n4,1,None\n1,1,Total\n2,2,None\n";
    assert!(labelled(losses).unwrap().to_string().contains("6 rows"));
    let mut films = shops(0, 5);
    films[2].0 = "Total Recall".into();
    assert_eq!(skipped(&[&films, &summary("Total", &films, [1.0; 3])]), [5]);
}

#[test]
fn real_rows_that_happen_to_add_up_are_kept() {
    for seed in 0..300 {
        assert_eq!(skipped(&[&shops(seed, 3 + seed as usize % 30)]), [0; 0]);
    }
    let grid = lines("x,y", 25, |i| format!("{},{}", (i + 12) % 25 / 5 * 10, (i + 12) % 5 * 10));
    let cycle = lines("x,y,kind", 30, |i| format!("{0},{0},k{0}", 100 * (i % 3 + 1)));
    let sparse = lines("x,y,z", 30, |i| ["0,0,0", "0,0,512.25"][usize::from(i < 2)].into());
    let spike =
        lines("errors", 18, |i| if i == 17 { 6 } else { usize::from(i % 3 == 0) }.to_string());
    for text in [
        spike,
        "x,y\n0,0\n0,1\n1,0\n1,1\n".into(),
        "x,y\n1,1\n2,2\n3,3\n".into(),
        grid,
        cycle,
        sparse,
    ] {
        let data = table(&text).unwrap().select(&Selection::default()).unwrap();
        assert!(!data.to_string().contains("skipped"), "{text}");
    }
}
