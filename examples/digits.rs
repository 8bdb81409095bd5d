//! Reads handwritten digits, from UCI's data by Alpaydin and Kaynak (CC BY 4.0).

use std::error::Error;

use knn_eval::{Evaluation, Evaluator, Folds, Params, Points, Scale, Targets};

const SIDE: usize = 8;

fn load() -> Result<(Points<f32>, Vec<u8>), Box<dyn Error>> {
    let (mut ink, mut digits) = (Vec::new(), Vec::new());
    for line in include_str!("data/digits.csv").lines() {
        let (pixels, digit) = line.rsplit_once(',').ok_or("a row has no digit")?;
        for pixel in pixels.split(',') {
            ink.push(pixel.parse()?);
        }
        digits.push(digit.parse()?);
    }
    Ok((Points::new(ink, SIDE * SIDE)?, digits))
}

fn evaluate(images: &Points<f32>, digits: &[u8]) -> Result<Evaluation, knn_eval::Error> {
    // Pixels share one unit, and scaling would only magnify those that are nearly always blank.
    let params = Params::new().k(3).scale(Scale::None);
    Evaluator::new(params).cross_validate(
        images,
        &Targets::classes(digits),
        &Folds::stratified_holdout(0.3),
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let (images, digits) = load()?;
    let result = evaluate(&images, &digits)?;
    let confusion = result.confusion().ok_or("no digit was read")?;
    println!("{} errors in {} held-out digits\n", confusion.errors(), confusion.rows());
    for (digit, counts) in confusion.classes().iter().zip(confusion.matrix()) {
        println!("{digit} read as 0 to 9: {counts:2?}");
    }

    let reading = |at| result.predictions().get(at, 0);
    let mistake = (0..result.rows().len()).find(|&at| reading(at) != result.truths().get(at, 0));
    if let Some((row, reading)) = mistake.and_then(|at| Some((result.rows()[at], reading(at)?))) {
        println!("\nThis {} was read as {reading}:", digits[row]);
        let shade = |&ink: &f32| ["  ", "..", "++", "##", "##"][ink as usize / 4];
        for line in images.row(row).chunks(SIDE) {
            println!("{}", line.iter().map(shade).collect::<String>());
        }
    }
    Ok(())
}

/// UCI's notes on the data give about 98% for k-NN.
#[test]
fn nearly_all_digits_are_read() {
    let (images, digits) = load().unwrap();
    assert!(evaluate(&images, &digits).unwrap().confusion().unwrap().accuracy() > 0.97);
}
