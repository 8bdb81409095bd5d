//! The two textbook claims about a kd-tree, in counted work on uniform points: a query takes about
//! log N steps at a fixed dimension, and nearly a scan's as the dimension grows.
//!
//! Given a file name, it also draws them as SVG.

use std::error::Error;

use knn_index::compare::Work;
use knn_index::{ClassicKdTree, Euclidean, Points, Search};
use plotters::coord::Shift;
use plotters::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The mean work to find the nearest of `rows` points.
fn work(rows: usize, dimension: usize, queries: usize) -> Outcome<Work> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut uniform = |rows| {
        Points::<f32>::new((0..rows * dimension).map(|_| random.random()).collect(), dimension)
    };
    let (queries, tree) = (uniform(queries)?, ClassicKdTree::build(&uniform(rows)?, Euclidean)?);
    Ok(Work::of(&tree, &queries, Search::nearest(1))?.ok_or("there are no queries")?)
}

fn draw(
    area: &DrawingArea<SVGBackend, Shift>,
    text: [&str; 3],
    line: &[(f64, f64)],
) -> Outcome<()> {
    let top = line.iter().map(|point| point.1).fold(0.0, f64::max) * 1.05;
    let mut chart = ChartBuilder::on(area)
        .caption(text[0], ("sans-serif", 18))
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(48)
        .build_cartesian_2d(line[0].0..line[line.len() - 1].0, 0.0..top)?;
    let whole = |value: &f64| format!("{value:.0}");
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).label_style(("sans-serif", 14)).x_desc(text[1]).y_desc(text[2]);
    mesh.x_label_formatter(&whole).y_label_formatter(&whole).draw()?;
    chart.draw_series(LineSeries::new(line.iter().copied(), BLUE.filled()).point_size(3))?;
    Ok(())
}

fn main() -> Outcome<()> {
    let (mut by_size, mut by_dimension) = (Vec::new(), Vec::new());
    println!("In 2 dimensions:\n   rows  nodes visited");
    for power in (6..=20).step_by(2) {
        let nodes = work(1 << power, 2, 2000)?.nodes;
        println!("{:7}  {nodes:13.1}", 1 << power);
        by_size.push((f64::from(power), nodes));
    }
    println!("Of 10,000 rows:\ndimension  measured");
    for dimension in (2..=24).step_by(2) {
        let percent = work(10_000, dimension, 200)?.distances / 100.0;
        println!("{dimension:9}  {percent:7.1}%");
        by_dimension.push((dimension as f64, percent));
    }
    if let Some(path) = std::env::args_os().nth(1) {
        let picture = SVGBackend::new(&path, (860, 340)).into_drawing_area();
        picture.fill(&WHITE)?;
        let (left, right) = picture.split_horizontally(430);
        draw(&left, ["In 2 dimensions", "log2 of the rows", "nodes visited"], &by_size)?;
        draw(&right, ["Of 10,000 rows", "dimension", "% of the rows measured"], &by_dimension)?;
        picture.present()?;
    }
    Ok(())
}

#[test]
fn sixteen_times_the_rows_cost_a_few_more_nodes() {
    let [few, many] = [1 << 8, 1 << 12].map(|rows| work(rows, 2, 200).unwrap().nodes);
    assert!((3.0..8.0).contains(&(many - few)), "{few}, then {many}");
}

#[test]
fn in_many_dimensions_nearly_every_row_is_measured() {
    assert!(work(1000, 2, 10).unwrap().distances < 30.0);
    assert!(work(1000, 24, 10).unwrap().distances > 950.0);
}
