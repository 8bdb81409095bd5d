//! Builds a tree once, saves it, and searches what loads. A damaged copy is refused.

use std::error::Error;
use std::fs;

use knn_index::{Index, KdTree, Manhattan, Points, file};

fn main() -> Result<(), Box<dyn Error>> {
    let corners = (0..10_000_u16).flat_map(|i| [i / 100, i % 100]).map(f32::from);
    let tree = KdTree::build(&Points::new(corners.collect(), 2)?, Manhattan)?;

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("streets.knn");
    file::save(&tree, &path)?;

    let saved = file::Reader::open(&path)?;
    let header = saved.header();
    println!("A {} of {} {} rows, by {}", header.kind, header.rows, header.float, header.metric);
    let nearest = saved.into_index::<f32>()?.nearest(&[42.25, 7.5], 2)?;
    println!("{nearest:?}");
    assert_eq!(nearest, tree.nearest(&[42.25, 7.5], 2)?);

    let mut bytes = fs::read(&path)?;
    bytes[50_000] ^= 1;
    println!("With one bit flipped: {}", file::read::<f32>(&bytes[..]).unwrap_err());
    Ok(())
}

#[test]
fn the_loaded_tree_answers_alike_and_the_damaged_one_is_refused() {
    main().unwrap();
}
