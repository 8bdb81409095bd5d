//! Rows that sum up other rows.

use knn_data::Selection;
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

/// The rows that are left out of the table that has these parts.
fn skipped(parts: &[&[Row]]) -> Vec<usize> {
    let rows = parts.concat();
    let text = lines("shop,a,b,c", rows.len(), |at| {
        let (name, [a, b, c]) = &rows[at];
        format!("{name},{a},{b},{c}")
    });
    labelled(text).unwrap().schema().source.clone().unwrap().skipped
}

#[test]
fn totals_and_averages_are_known_by_their_arithmetic() {
    let rows = shops(0, 60);
    let (top, bottom) = rows.split_at(25);
    for name in ["", "Yhteensä", "Total"] {
        let [total, average, mixed] =
            [[1.0; 3], [60.0; 3], [1.0, 60.0, 1.0]].map(|by| summary(name, &rows, by));
        for one in [&total, &average, &mixed] {
            assert_eq!(skipped(&[&rows, one]), [60]);
            assert_eq!(skipped(&[one, &rows]), [0]);
        }
        assert_eq!(skipped(&[top, &total, bottom]), [25]);
        assert_eq!(skipped(&[&rows, &total, &average]), [60, 61]);
    }
    assert_eq!(skipped(&[top, &summary("Mean", &rows, [60.0; 3]), bottom]), [25]);
    assert_eq!(skipped(&[&rows[..2], &summary("Total", &rows[..2], [1.0; 3])]), [2]);
}

#[test]
fn subtotals_go_whether_they_are_above_or_below_their_rows() {
    let rows = shops(0, 30);
    let (north, south) = rows.split_at(12);
    let [first, second, all] = [north, south, &rows].map(|rows| summary("Yht.", rows, [1.0; 3]));
    assert_eq!(skipped(&[north, &first, south, &second]), [12, 31]);
    assert_eq!(skipped(&[north, &first, south, &second, &all]), [12, 31, 32]);
    assert_eq!(skipped(&[&all, &first, north, &second, south]), [0, 1, 14]);
}

#[test]
fn real_rows_that_happen_to_add_up_are_kept() {
    for seed in 0..300 {
        assert_eq!(skipped(&[&shops(seed, 3 + seed as usize % 30)]), [0; 0]);
    }
    let grid = lines("x,y", 25, |i| format!("{},{}", (i + 12) % 25 / 5 * 10, (i + 12) % 5 * 10));
    let cycle = lines("x,y,kind", 30, |i| format!("{0},{0},k{0}", 100 * (i % 3 + 1)));
    let sparse = lines("x,y,z", 30, |i| ["0,0,0", "0,0,512.25"][usize::from(i < 2)].into());
    for text in ["x,y\n1,1\n2,2\n3,3\n".into(), grid, cycle, sparse] {
        let data = table(&text).unwrap().select(&Selection::default()).unwrap();
        assert!(!data.to_string().contains("skipped"), "{text}");
    }
}
