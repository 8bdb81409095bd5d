//! The columns that `_frames.py` takes from a data frame or an array, as the libraries' `Frame`.

use knn_data::read::{Declaration, Frame, Value};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString};

use crate::arrays::{Matrix, Real, slice};
use crate::error::Result;

/// What messages call a table, its number of rows, whether its columns have names, and the columns.
#[derive(FromPyObject)]
pub struct Columns<'py>(String, usize, bool, Vec<Column<'py>>);

/// A column's name, the name of its type in `_frames.py`, and its cells.
#[derive(FromPyObject)]
struct Column<'py>(String, String, Cells<'py>);

#[derive(FromPyObject)]
enum Cells<'py> {
    /// A row of numbers for each row of the table.
    Numbers(Matrix<'py>),
    /// Any objects, and which of them are missing.
    Objects(Vec<Bound<'py, PyAny>>, PyReadonlyArray1<'py, bool>),
}

impl Columns<'_> {
    pub fn frame(&self) -> Result<Frame> {
        let Self(title, rows, is_named, columns) = self;
        let mut frame = Frame::new(title, *rows);
        for Column(name, kind, cells) in columns {
            match cells {
                Cells::Numbers(Matrix::Single(rows)) => push(&mut frame, name, kind, rows)?,
                Cells::Numbers(Matrix::Double(rows)) => push(&mut frame, name, kind, rows)?,
                Cells::Objects(objects, gaps) => {
                    let read = |(object, &is_gap): (_, &bool)| match is_gap {
                        true => Ok(Value::Missing),
                        false => value(object),
                    };
                    let values = objects.iter().zip(slice(gaps)?).map(read);
                    let values = values.collect::<PyResult<Vec<_>>>()?;
                    frame.push_values(name, declaration(kind), values)?;
                }
            }
        }
        Ok(if *is_named { frame } else { frame.unnamed() })
    }
}

fn push<T: Real>(
    frame: &mut Frame,
    name: &str,
    kind: &str,
    rows: &PyReadonlyArray2<'_, T>,
) -> Result<()> {
    let (numbers, width) = (slice(rows)?, rows.shape()[1]);
    Ok(match kind {
        "lists" => frame.push_lists(name, width, numbers),
        _ => frame.push_columns(&vec![name; width], numbers),
    }?)
}

fn declaration(kind: &str) -> Declaration {
    match kind {
        "categories" => Declaration::Categories,
        "dates" => Declaration::Dates,
        "unread" => Declaration::Unread,
        _ => Declaration::None,
    }
}

/// An object as Parquet would store it, except that a duration is its seconds. Anything that is no
/// number is its text.
pub fn value<'a>(object: &'a Bound<'_, PyAny>) -> PyResult<Value<'a>> {
    Ok(if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_cow()?)
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Value::Number(number.value())
    } else if object.is_none() {
        Value::Missing
    } else if let Ok(truth) = object.extract::<bool>() {
        Value::Text(if truth { "true" } else { "false" }.into())
    } else if let Ok(integer) = object.extract() {
        Value::Integer(integer)
    } else if let Ok(number) = object.extract() {
        Value::Number(number)
    } else if let Ok(seconds) = object.call_method0("total_seconds") {
        Value::Number(seconds.extract()?)
    } else if object.get_type().name()? == "NAType" {
        Value::Missing
    } else {
        Value::Text(object.str()?.to_cow()?.into_owned().into())
    })
}
