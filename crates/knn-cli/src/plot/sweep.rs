//! Each index's times and calls against a size, on logarithmic axes.

use anyhow::{bail, ensure};
use knn_index::IndexKind;
use knn_index::compare::{Record, Value};

use super::axis::Axis;
use super::palette::{colour, shape};
use super::svg::{Page, Panel};

const FRAME: (f64, f64) = (260.0, 250.0);
/// Up to this many sizes each get a tick.
const MOST_TICKS: usize = 8;

/// The columns that can go along the horizontal axis.
pub const VARIABLES: [&str; 4] = ["rows", "dimension", "k", "leaf_size"];

/// The three panels of each shape: a title, and the columns of a median, a least and a greatest value.
const FIGURES: [(&str, [&str; 3]); 3] = [
    ("µs for a query in a batch", ["query_us", "query_us_min", "query_us_max"]),
    ("calls of the metric for a query", ["calls"; 3]),
    ("ms to build", ["build_ms", "build_ms_min", "build_ms_max"]),
];

/// One index at one size.
struct Point<'a> {
    shape: String,
    index: String,
    x: f64,
    record: &'a Record,
}

impl<'a> Point<'a> {
    fn new(record: &'a Record, variable: &str) -> Option<Self> {
        let label = record.get("index").to_string();
        // `Auto` is one curve, whichever structures it chose.
        let index = if label.starts_with("auto: ") { "auto".into() } else { label };
        let x = record.get(variable).number()?;
        Some(Self { shape: record.get("shape").to_string(), index, x, record })
    }

    fn figure(&self, columns: [&str; 3]) -> [f64; 3] {
        // The scan builds nothing, and its few nanoseconds would stretch the axis.
        if self.index == IndexKind::Linear.name() && columns[0] == "build_ms" {
            return [0.0; 3];
        }
        columns.map(|column| self.record.get(column).number().unwrap_or_default())
    }
}

/// The different items, in the order in which they first come.
fn distinct<V: PartialEq>(items: impl Iterator<Item = V>) -> Vec<V> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

fn values<'a>(records: &'a [Record], column: &str) -> Vec<&'a Value> {
    let values = records.iter().map(|record| record.get(column));
    distinct(values.filter(|&value| *value != Value::Empty))
}

/// The value that is shared by all the records that have one in this column, if they agree.
pub fn common<'a>(records: &'a [Record], column: &str) -> Option<&'a Value> {
    if let [only] = values(records, column)[..] { Some(only) } else { None }
}

/// The one variable that has several values in records that come from a file.
pub fn varied(records: &[Record]) -> anyhow::Result<&'static str> {
    for column in ["metric", "float", "radius"] {
        if let [one, other, ..] = values(records, column)[..] {
            bail!("a plot needs one {column}, but that column has {one} and {other}");
        }
    }
    let varies = |column: &&str| values(records, column).len() > 1;
    let found = match Vec::from_iter(VARIABLES.into_iter().filter(varies))[..] {
        [variable] => return Ok(variable),
        [] => "none has".into(),
        ref several => several.join(" and ") + " have",
    };
    bail!(
        "a plot needs several values in exactly one of the columns rows, dimension, k and leaf_size, but {found} them"
    )
}

/// Lists the phrases whose column has one value throughout, with that value in place of `_`.
fn describe(records: &[Record], phrases: &[(&str, &str)]) -> String {
    let filled = phrases.iter().filter_map(|(column, phrase)| {
        Some(phrase.replace('_', &common(records, column)?.to_string()))
    });
    Vec::from_iter(filled).join(", ")
}

/// What is the same throughout a sweep.
fn heading(records: &[Record]) -> String {
    let phrases = [
        ("rows", "_ rows"),
        ("dimension", "_ columns"),
        ("k", "k = _"),
        ("radius", "radius _"),
        ("leaf_size", "reference leaves of _"),
        ("metric", "_"),
        ("float", "_"),
    ];
    describe(records, &phrases)
}

/// What a reader needs in order to repeat the measurement.
pub fn conditions(records: &[Record]) -> String {
    let is_alone = common(records, "threads").and_then(Value::number) == Some(1.0);
    let threads = if is_alone { "_ thread" } else { "_ threads" };
    let phrases =
        [("processor", "_"), ("instruction_set", "_"), ("threads", threads), ("seed", "seed _")];
    describe(records, &phrases)
}

/// A row of panels for each shape, with the column `variable` along the horizontal axis.
pub fn svg(records: &[Record], variable: &str) -> anyhow::Result<String> {
    // An index that takes no leaf size has no position on an axis of leaf sizes.
    let points = Vec::from_iter(records.iter().filter_map(|record| Point::new(record, variable)));
    ensure!(!points.is_empty(), "no index that takes a leaf size serves this metric");
    let shapes = distinct(points.iter().map(|point| &*point.shape));
    // The built-in indexes come first, so that each has the same colour in every plot.
    let built_in = IndexKind::ALL.iter().map(|kind| kind.name());
    let names = distinct(built_in.chain(points.iter().map(|point| &*point.index)));
    let mut curves = Vec::from_iter(names.into_iter().zip((0..).map(Style::of)));
    curves.retain(|(name, _)| points.iter().any(|point| point.index == *name));

    let mut page = Page::new(&heading(records), FIGURES.len() * shapes.len(), FRAME);
    for (row, &shape) in shapes.iter().enumerate() {
        for (column, (title, figure)) in FIGURES.into_iter().enumerate() {
            // All shapes share an axis, so that they can be compared.
            let values = points.iter().flat_map(|it| it.figure(figure)).filter(|&it| it > 0.0);
            let axes =
                [sizes(&variable.replace('_', " "), &points), Axis::logarithmic(title, values)];
            page.panel(row * FIGURES.len() + column, shape, &axes, |page, panel| {
                // `Auto` comes first, and so lies under the index that it chose.
                for (name, style) in &curves {
                    let own = points.iter().filter(|it| it.shape == shape && it.index == *name);
                    curve(page, panel, style, own.map(|it| (it.x, it.figure(figure))).collect());
                }
            });
        }
    }
    for (name, style) in curves {
        let (x, y) = page.line_key(name, &style.stroke);
        page.path(&format!("M{x} {y}{}", style.mark), &style.fill);
    }
    let conditions = conditions(records);
    page.footnote(&format!("{conditions}. Bars go from the fastest run to the slowest."));
    Ok(page.finish())
}

fn sizes(title: &str, points: &[Point]) -> Axis {
    let mut sizes = Vec::from_iter(points.iter().map(|point| point.x));
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    let axis = Axis::logarithmic(title, sizes.iter().copied());
    let is_crowded = |pair: &[f64]| {
        let width = (axis.fraction(pair[1].log10()) - axis.fraction(pair[0].log10())) * FRAME.0;
        width < 7.0 * pair[1].to_string().len() as f64 + 4.0
    };
    if sizes.len() > MOST_TICKS || sizes.windows(2).any(is_crowded) {
        return axis;
    }
    Axis { labels: sizes.iter().map(|size| (size.log10(), size.to_string())).collect(), ..axis }
}

fn curve(page: &mut Page, panel: &Panel, style: &Style, mut points: Vec<(f64, [f64; 3])>) {
    points.retain(|(_, figure)| figure.iter().all(|&value| value > 0.0));
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let logs = points.iter().map(|(x, figure)| figure.map(|y| [x.log10(), y.log10()]));
    let medians = Vec::from_iter(logs.clone().map(|[median, ..]| median));
    let bars = logs
        .filter(|[_, least, most]| least != most)
        .map(|[_, least, most]| panel.line(&[least, most]));
    page.path(&(panel.line(&medians) + &bars.collect::<String>()), &style.stroke);
    let marks = medians.iter().map(|&point| panel.step('M', point) + style.mark);
    page.path(&marks.collect::<String>(), &style.fill);
}

struct Style {
    stroke: String,
    fill: String,
    mark: &'static str,
}

impl Style {
    /// The style of the index at this position. `Auto` is the first, and is a wide grey band. The
    /// colours run out after the built-in structures, so any others are dashed.
    fn of(position: usize) -> Self {
        let dashes =
            if position < IndexKind::ALL.len() { "" } else { r#" stroke-dasharray="5 3""# };
        let (colour, width, mark) = match position.checked_sub(1) {
            Some(at) => (colour(at), 1.6, shape(at)),
            None => ("#d4d4d4".into(), 8.0, ""),
        };
        let stroke = format!(
            r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"{dashes}"#
        );
        Self { stroke, fill: format!(r#"fill="{colour}""#), mark }
    }
}
