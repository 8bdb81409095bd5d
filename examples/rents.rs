//! A rent from a table with a category and gaps, by a model that was saved and loaded.

use std::error::Error;

use knn_model::{Average, Column, Model, Params, Table, Targets};

const UNKNOWN: f64 = f64::NAN;

fn flats(cells: &[[f64; 2]], districts: &[&str]) -> Result<Table<f64>, knn_model::Error> {
    let columns = vec![Column::numbers("area"), Column::categories("district", districts)];
    Table::new(cells.concat(), columns.into())
}

fn fit() -> Result<Model<f64>, Box<dyn Error>> {
    let cells = [[30.0, 0.0], [45.0, 0.0], [UNKNOWN, 0.0], [80.0, 0.0], [40.0, 1.0], [75.0, 1.0]];
    let rents = Targets::numbers([900.0, 1200.0, 1250.0, 4000.0, 600.0, 950.0])?;
    let params = Params::new().k(3).average(Average::MEDIAN);
    let model = params.fit(flats(&cells, &["harbour", "hills"])?, &rents)?;
    Ok(Model::from_bytes(&model.to_bytes()?)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (model, flat) = (fit()?, flats(&[[70.0, 0.0]], &["harbour"])?);
    let rent = model.predict(&flat)?.number(0, 0).ok_or("no answer")?;
    println!("70 m² by the harbour: about {rent}, going by");
    for reason in &model.explain(&flat)?[0] {
        let rent = model.targets().values(0)[reason.row];
        println!("  flat {}, {:.2} away, at {rent}", reason.row, reason.distance);
    }
    Ok(())
}

#[test]
fn one_dear_flat_does_not_move_the_median() {
    let flat = flats(&[[70.0, 0.0]], &["harbour"]).unwrap();
    assert_eq!(fit().unwrap().predict(&flat).unwrap().number(0, 0), Some(1250.0));
}
