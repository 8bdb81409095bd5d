//! Rows over two columns, on a model's answers or among a tree's cells.

use anyhow::ensure;
use knn_eval::{Predictions, Table, Targets, Task};

use super::axis::Axis;
use super::palette::{STYLES, colour, ramp, shape, small_shape, tint};
use super::svg::{Page, Panel};
use super::thinning::Thinning;

/// The side of a panel's frame, in which each pixel is a query.
const SIDE: usize = 360;
/// More rows than this would hide the regions, so their marks are small and are thinned.
const CROWD: usize = 500;

/// The rows to draw, and how values map to colours.
pub struct Scatter {
    axes: [Axis; 2],
    /// Each row's position and its colour's number.
    marks: Vec<([f64; 2], usize)>,
    colours: Colours,
    label: String,
    /// The rows that could have been drawn.
    rows: usize,
    thinning: Thinning,
}

enum Colours {
    Plain,
    Classes(Vec<String>),
    /// Each band of numbers but the first starts at one of these.
    Bands(Vec<(f64, String)>),
}

impl Scatter {
    /// `table` has two columns, called `titles`. Rows with a missing cell are not drawn.
    pub fn new(
        table: &Table<f64>,
        titles: [String; 2],
        targets: Option<&Targets>,
        thinning: Thinning,
    ) -> anyhow::Result<Self> {
        let column = |at: usize| (0..table.len()).map(move |row| table.row(row)[at]);
        let axes = [0, 1].map(|at| Axis::around(&titles[at], column(at)));
        let colours = match targets {
            None => Colours::Plain,
            Some(targets) if targets.task() == Task::Regress => {
                let values = targets.values(0).iter().copied();
                let (low, high) =
                    values.fold((f64::MAX, f64::MIN), |e, x| (e.0.min(x), e.1.max(x)));
                Colours::Bands(bands(low, high))
            }
            Some(targets) => {
                let classes = targets.labels(0);
                ensure!(
                    classes.len() <= STYLES,
                    "a plot shows at most {STYLES} classes, not {}",
                    classes.len()
                );
                Colours::Classes(classes.iter().map(ToString::to_string).collect())
            }
        };
        let whole = |&row: &usize| table.row(row).iter().all(|cell| !cell.is_nan());
        let mut drawn: Vec<_> = (0..table.len()).filter(whole).collect();
        let rows = drawn.len();
        if rows > CROWD {
            let pixel =
                |row, at: usize| (axes[at].fraction(table.row(row)[at]) * SIDE as f64) as usize;
            thinning.apply(&mut drawn, SIDE, |row| [pixel(row, 0), pixel(row, 1)]);
        }
        let mark = |&row: &usize| {
            let of = |all: &Targets| {
                colours.number(all.codes_in(0).get(row).copied(), all.values(0).get(row).copied())
            };
            let number = targets.and_then(of).unwrap_or(0);
            ([0, 1].map(|at| table.row(row)[at]), number)
        };
        let marks = drawn.iter().map(mark).collect();
        let label = targets.and_then(|targets| targets.name(0)).unwrap_or_default().to_owned();
        Ok(Self { axes, marks, colours, label, rows, thinning })
    }

    /// The middle of each pixel, line after line from the top.
    pub fn pixels(&self) -> Vec<f64> {
        let middle =
            |axis: usize, at: usize| self.axes[axis].value((at as f64 + 0.5) / SIDE as f64);
        let pixel = |at| [middle(0, at % SIDE), middle(1, SIDE - 1 - at / SIDE)];
        (0..SIDE * SIDE).flat_map(pixel).collect()
    }

    fn draw(&self, page: &mut Page, panel: &Panel<'_>) {
        let mut paths = vec![String::new(); self.colours.count()];
        let shape = if self.rows > CROWD { small_shape } else { shape };
        for &(point, number) in &self.marks {
            let shape = shape(if let Colours::Classes(_) = self.colours { number } else { 0 });
            paths[number] += &(panel.step('M', point) + shape);
        }
        for (number, steps) in paths.iter().enumerate() {
            page.path(steps, &self.colours.mark(number));
        }
    }
}

/// Round numbers that cut a range into about ten bands.
fn bands(low: f64, high: f64) -> Vec<(f64, String)> {
    let axis = Axis { low, high, ..Axis::default() };
    let mut edges = if low < high { axis.ticks_near(10) } else { Vec::new() };
    edges.retain(|&(edge, _)| low < edge && edge < high);
    edges
}

impl Colours {
    fn count(&self) -> usize {
        match self {
            Self::Plain => 1,
            Self::Classes(names) => names.len(),
            Self::Bands(edges) => edges.len() + 1,
        }
    }

    /// The colour's number for a class's code or a quantity.
    fn number(&self, code: Option<u32>, quantity: Option<f64>) -> Option<usize> {
        match self {
            Self::Bands(edges) => {
                quantity.map(|value| edges.partition_point(|edge| edge.0 <= value))
            }
            _ => code.map(|code| code as usize),
        }
    }

    fn background(&self, number: usize) -> String {
        match self {
            Self::Bands(edges) => ramp(number as f64 / edges.len().max(1) as f64),
            _ => tint(number),
        }
    }

    fn mark(&self, number: usize) -> String {
        let fill = if let Self::Bands(_) = self { self.background(number) } else { colour(number) };
        format!(r#"fill="{fill}" stroke="white" stroke-width="0.8" paint-order="stroke""#)
    }
}

/// A page of panels that show the same rows.
pub struct Map<'a> {
    scatter: &'a Scatter,
    page: Page,
    panels: usize,
    has_regions: bool,
    has_unanswered: bool,
}

impl<'a> Map<'a> {
    pub fn new(scatter: &'a Scatter, heading: &str, panels: usize) -> Self {
        let page = Page::new(heading, panels, (SIDE as f64, SIDE as f64));
        Self { scatter, page, panels: 0, has_regions: false, has_unanswered: false }
    }

    /// Adds a panel of the answers for [`Scatter::pixels`].
    pub fn regions(&mut self, title: &str, answers: &Predictions) {
        let colours = &self.scatter.colours;
        let pixel = |at| colours.number(answers.code(at, 0), answers.number(at, 0));
        let pixels: Vec<_> = (0..answers.len()).map(pixel).collect();
        (self.has_regions, self.has_unanswered) =
            (true, self.has_unanswered || pixels.contains(&None));
        self.panel(title, |page, panel| {
            let mut paths = vec![String::new(); colours.count()];
            for (line, y) in pixels.chunks(SIDE).zip(panel.corner.1 as usize..) {
                let mut x = panel.corner.0 as usize;
                for run in line.chunk_by(PartialEq::eq) {
                    if let Some(number) = run[0] {
                        paths[number] += &format!("M{x} {y}h{0}v1h-{0}z", run.len());
                    }
                    x += run.len();
                }
            }
            for (number, steps) in paths.iter().enumerate() {
                let fill = colours.background(number);
                page.path(steps, &format!(r#"fill="{fill}" shape-rendering="crispEdges""#));
            }
        });
    }

    /// Adds a panel of a complete kd-tree's cells, from each split's depth, axis and value in
    /// pre-order.
    pub fn cells(&mut self, title: &str, splits: impl Iterator<Item = (usize, usize, f64)>) {
        self.panel(title, |page, panel| {
            let [x, y] = panel.axes;
            let mut cells = vec![(0, [x.low, y.low], [x.high, y.high])];
            for (depth, axis, value) in splits {
                // The deeper cells that are skipped here are leaves.
                let cell = std::iter::from_fn(|| cells.pop()).find(|cell| cell.0 == depth);
                let Some((_, low, high)) = cell else { break };
                let (mut from, mut to) = (low, high);
                (from[axis], to[axis]) = (value, value);
                cells.extend([(depth + 1, from, high), (depth + 1, low, to)]);
                let width = 2.6 * 0.72_f64.powi(depth as i32);
                let style = format!(r##"stroke="#444" stroke-width="{width:.2}""##);
                page.path(&(panel.step('M', from) + &panel.step('L', to)), &style);
            }
        });
        self.page.line_key("a split, thinner if deeper", r##"stroke="#444" stroke-width="1.5""##);
    }

    fn panel(&mut self, title: &str, background: impl FnOnce(&mut Page, &Panel<'_>)) {
        let scatter = self.scatter;
        self.page.panel(self.panels, title, &scatter.axes, |page, panel| {
            background(page, panel);
            scatter.draw(page, panel);
        });
        self.panels += 1;
    }

    pub fn finish(self) -> String {
        let Self {
            scatter: Scatter { colours, label, marks, rows, thinning, .. }, mut page, ..
        } = self;
        let names = match colours {
            Colours::Plain => vec!["a row".into()],
            Colours::Classes(names) => names.clone(),
            Colours::Bands(edges) => {
                let name = |at: usize| match (at.checked_sub(1).map(|at| &edges[at]), edges.get(at))
                {
                    (Some(from), Some(to)) => format!("{} to {}", from.1, to.1),
                    (Some(from), None) => format!("from {}", from.1),
                    (None, Some(to)) => format!("below {}", to.1),
                    (None, None) => "any value".into(),
                };
                (0..colours.count()).map(name).collect()
            }
        };
        if !label.is_empty() {
            page.legend_title(label);
        }
        let (mut keys, is_ramp) =
            (Vec::from_iter(names.iter().enumerate()), matches!(colours, Colours::Bands(_)));
        if is_ramp {
            keys.reverse();
        }
        for (number, name) in keys {
            let (x, y) = page.key(name);
            if self.has_regions {
                page.swatch((x, y), &colours.background(number));
            }
            let shape = shape(if is_ramp { 0 } else { number });
            page.path(&format!("M{x} {y}{shape}"), &colours.mark(number));
        }
        if self.has_unanswered {
            let (x, y) = page.key("no answer");
            let square = format!("M{} {}h18v18h-18z", x - 9.0, y - 9.0);
            page.path(&square, r##"fill="white" stroke="#444" stroke-width="0.5""##);
        }
        if marks.len() < *rows {
            page.key(&format!("({} of {rows} rows drawn)", marks.len()));
            if *thinning == Thinning::Spaced {
                page.key("(crowds are thinned most)");
            }
        }
        page.finish()
    }
}
