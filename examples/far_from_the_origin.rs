//! Far from the origin, a scan by matrix product returns the wrong neighbour. These indexes do not.

use knn_index::{Error, Euclidean, IndexKind, Points};

const COLUMNS: usize = 64;

/// The squared distance as a matrix product gives it: |a|² + |b|² - 2 a·b.
fn expanded(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, a) + dot(b, b) - 2.0 * dot(a, b)
}

/// The row nearest to 16384 in every column: by the expansion, and by the quantized scan.
fn nearest_rows() -> Result<(usize, usize), Error> {
    let levels = [16387.0, 16385.0, 16386.0].into_iter().chain((16400..16600_i16).map(f32::from));
    let points = Points::new(levels.flat_map(|level| [level; COLUMNS]).collect(), COLUMNS)?;
    let query = [16384.0; COLUMNS];

    let squares = points.rows().map(|row| expanded(row, &query)).enumerate();
    let by_product = squares.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(row, _)| row);
    let exact = IndexKind::Quantized.build(&points, Euclidean)?.nearest(&query, 1)?[0].row;
    Ok((by_product, exact))
}

fn main() -> Result<(), Error> {
    let (by_product, exact) = nearest_rows()?;
    println!("Rows 0, 1 and 2 are 24, 8 and 16 away from the query.");
    println!("Nearest by the matrix product: row {by_product}");
    println!("Nearest by the quantized scan: row {exact}");
    Ok(())
}

#[test]
fn only_the_product_is_wrong() {
    assert_eq!(nearest_rows().unwrap(), (0, 1));
}
