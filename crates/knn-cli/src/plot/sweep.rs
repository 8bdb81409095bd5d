//! Each index's times and calls against a size, on logarithmic axes.

use std::time::Duration;

use knn_index::IndexKind;
use knn_index::compare::{Measured, Shape, Spread};

use super::axis::Axis;
use super::palette::{colour, shape};
use super::svg::{Page, Panel};

const FRAME: (f64, f64) = (260.0, 250.0);
/// Up to this many sizes each get a tick.
const MOST_TICKS: usize = 8;

/// One index at one size.
pub struct Point<'a> {
    pub shape: Option<Shape>,
    pub x: f64,
    pub queries: usize,
    pub kind: IndexKind,
    pub measured: &'a Measured,
}

/// A figure's median, least and greatest value.
type Figure = fn(&Point) -> [f64; 3];

/// The three panels of each shape.
const FIGURES: [(&str, Figure); 3] = [
    ("µs for a query in a batch", |point| {
        times(point.measured.search, &point.measured.search_spread, 1e6 / point.queries as f64)
    }),
    ("calls of the metric for a query", |point| {
        [point.measured.work.unwrap_or_default().calls(); 3]
    }),
    ("ms to build", |point| match point.kind {
        // It builds nothing, and its few nanoseconds would stretch the axis.
        IndexKind::Linear => [0.0; 3],
        _ => times(point.measured.build, &point.measured.build_spread, 1e3),
    }),
];

fn times(median: Duration, spread: &Spread, unit: f64) -> [f64; 3] {
    [&median, spread.range.start(), spread.range.end()].map(|time| time.as_secs_f64() * unit)
}

/// A row of panels for each shape, whose `points` must be next to each other.
pub fn svg(heading: &str, variable: &str, points: &[Point], conditions: &str) -> String {
    let by_shape = Vec::from_iter(points.chunk_by(|a, b| a.shape == b.shape));
    let has_points = |kind: &&IndexKind| points.iter().any(|point| point.kind == **kind);
    let kinds = Vec::from_iter(IndexKind::ALL.iter().filter(has_points).copied());
    let mut page = Page::new(heading, FIGURES.len() * by_shape.len(), FRAME);
    for (row, of_shape) in by_shape.iter().enumerate() {
        for (column, (title, figure)) in FIGURES.into_iter().enumerate() {
            // All shapes share an axis, so that they can be compared.
            let values = points.iter().flat_map(figure).filter(|&value| value > 0.0);
            let axes = [sizes(variable, points), Axis::logarithmic(title, values)];
            let name = of_shape[0].shape.map(|shape| shape.to_string()).unwrap_or_default();
            page.panel(row * FIGURES.len() + column, &name, &axes, |page, panel| {
                // `Auto` comes first, and so lies under the index that it chose.
                for &kind in &kinds {
                    let own = of_shape.iter().filter(|point| point.kind == kind);
                    curve(page, panel, kind, own.map(|point| (point.x, figure(point))).collect());
                }
            });
        }
    }
    for kind in kinds {
        let style = Style::of(kind);
        let (x, y) = page.line_key(kind.name(), &style.stroke);
        page.path(&format!("M{x} {y}{}", style.mark), &style.fill);
    }
    page.footnote(&format!("{conditions}. Bars go from the fastest run to the slowest."));
    page.finish()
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

fn curve(page: &mut Page, panel: &Panel, kind: IndexKind, mut points: Vec<(f64, [f64; 3])>) {
    points.retain(|(_, figure)| figure.iter().all(|&value| value > 0.0));
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let logs = points.iter().map(|(x, figure)| figure.map(|y| [x.log10(), y.log10()]));
    let (medians, style) =
        (Vec::from_iter(logs.clone().map(|[median, ..]| median)), Style::of(kind));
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
    /// A structure has the same colour in every plot. `Auto` is a wide grey band.
    fn of(kind: IndexKind) -> Self {
        let mut structures = IndexKind::ALL.iter().filter(|&&kind| kind != IndexKind::Auto);
        let (colour, width, mark) = match structures.position(|&other| other == kind) {
            Some(at) => (colour(at), 1.6, shape(at)),
            None => ("#d4d4d4".into(), 8.0, ""),
        };
        let stroke = format!(
            r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round""#
        );
        Self { stroke, fill: format!(r#"fill="{colour}""#), mark }
    }
}
