//! Error against k.

use knn_eval::{Float, Score, Trial, Tuning};

use super::Reliability;
use super::axis::Axis;
use super::palette::{LINES, colour, shape};
use super::svg::Page;
use crate::report::{is_fraction, scaling};
use crate::terminal::printable;

const FRAME: (f64, f64) = (520.0, 320.0);
/// The columns and lines of the chart in a terminal.
const CHART: (usize, usize) = (60, 10);

/// A curve for each of the best few choices of metric, weights and scaling, the best first.
pub struct Curves {
    error: String,
    curves: Vec<Curve>,
    /// The best k, and its error.
    best: [f64; 2],
}

struct Curve {
    name: String,
    /// Each k, its error, and the folds' spread.
    points: Vec<[f64; 3]>,
}

impl Curves {
    pub fn new<T: Float>(tuning: &Tuning<T>) -> Self {
        let score = tuning.score();
        let (error, unit) = match score {
            Score::Accuracy => ("error rate (%)".into(), 100.0),
            _ if is_fraction(score) => (format!("100% − {score}"), 100.0),
            _ if score.higher_is_better() => (format!("1 − {score}"), 1.0),
            _ => (score.to_string(), 1.0),
        };
        let point = |trial: &Trial<T>| {
            let (mean, spread) = (trial.scores.mean?, trial.scores.spread.unwrap_or(0.0));
            let error = if score.higher_is_better() { 1.0 - mean } else { mean };
            Some([trial.k as f64, unit * error, unit * spread])
        };
        let name = |of: &Trial<T>| format!("{}, {}, {}", of.metric, of.weights, scaling(of));
        let curve = |run: &[Trial<T>]| Curve {
            name: name(&run[0]),
            points: run.iter().filter_map(point).collect(),
        };
        let mut curves: Vec<_> = tuning.curves().map(curve).collect();
        let least = |curve: &Curve| match curve.name == name(tuning.best()) {
            true => f64::NEG_INFINITY,
            false => curve.points.iter().map(|point| point[1]).fold(f64::INFINITY, f64::min),
        };
        curves.sort_by(|a, b| least(a).total_cmp(&least(b)));
        curves.truncate(LINES);
        let [k, best, _] = point(tuning.best()).unwrap_or_default();
        Self { error, curves, best: [k, best] }
    }

    /// The curves, with the folds' spread around the best, and any `reliability` beside them.
    pub fn svg(&self, heading: &str, reliability: Option<Reliability>) -> String {
        let first = &self.curves[0].points;
        let below = first.iter().map(|&[k, error, spread]| [k, (error - spread).max(0.0)]);
        let above = first.iter().map(|&[k, error, spread]| [k, error + spread]);
        let band: Vec<_> = above.chain(below.rev()).collect();
        let all = self.curves.iter().flat_map(|curve| &curve.points);
        let errors = all.clone().map(|point| point[1]).chain(band.iter().map(|point| point[1]));
        let ks = Axis { whole: true, ..Axis::around("k", all.map(|point| point[0])) };
        let axes = [ks, Axis::around(&self.error, errors)];

        let stroke = |at| format!(r#"fill="none" stroke="{}" stroke-width="1.8""#, colour(at));
        let fill = |at| format!(r#"fill="{}""#, colour(at));
        let (pale, ring) = ("#d1e6f1", r##"fill="none" stroke="#222" stroke-width="1.5""##);
        let circle = "m-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0z";
        let mut page = Page::new(heading, 1 + usize::from(reliability.is_some()), FRAME);
        page.panel(0, "", &axes, |page, panel| {
            let line = |points: &[[f64; 2]]| -> String {
                let commands = ['M'].into_iter().chain(std::iter::repeat('L'));
                commands.zip(points).map(|(command, &point)| panel.step(command, point)).collect()
            };
            page.path(&line(&band), &format!(r#"fill="{pale}""#));
            for (at, curve) in self.curves.iter().enumerate().rev() {
                let points: Vec<_> = curve.points.iter().map(|&[k, error, _]| [k, error]).collect();
                let marks = points.iter().map(|&point| panel.step('M', point) + shape(at));
                page.path(&line(&points), &stroke(at));
                page.path(&marks.collect::<String>(), &fill(at));
            }
            page.path(&(panel.step('M', self.best) + circle), ring);
        });

        page.legend_title("metric, weights, scale");
        for (at, curve) in self.curves.iter().enumerate() {
            let (x, y) = page.line_key(&curve.name, &stroke(at));
            page.path(&format!("M{x} {y}{}", shape(at)), &fill(at));
        }
        if first.iter().any(|point| point[2] > 0.0) {
            let middle = page.key("± the folds' standard deviation");
            page.swatch(middle, pale);
        }
        let (x, y) = page.key(&format!("the best, at k = {}", self.best[0]));
        page.path(&format!("M{x} {y}{circle}"), ring);
        if let Some(reliability) = reliability {
            reliability.draw(&mut page, 1);
        }
        page.finish()
    }

    /// The best curve in a few lines of text, if it has several points.
    pub fn chart(&self) -> Option<String> {
        let (points, (width, height)) = (&self.curves[0].points, CHART);
        let [first, .., last] = &points[..] else { return None };
        let errors = Axis::around("", points.iter().map(|point| point[1]));
        let line = |error| {
            ((1.0 - errors.fraction(error)) * height as f64).min(height as f64 - 1.0) as usize
        };
        // The values of k are evenly spaced, however their steps widen, in whole columns if they fit.
        let span = (points.len() - 1) as f64;
        let each = (width as f64 / span).min(4.0);
        let each = if each >= 1.0 { each.floor() } else { each };
        let width = (span * each).round() as usize + 1;

        let mut cells = vec![vec![' '; width]; height];
        let best = points.iter().position(|point| point[0] == self.best[0]);
        for (at, mark) in (0..points.len()).map(|at| (at, '•')).chain(best.map(|at| (at, '◉')))
        {
            cells[line(points[at][1])][(at as f64 * each).round() as usize] = mark;
        }
        let mut ticks = vec![String::new(); height];
        errors.ticks().into_iter().for_each(|(value, text)| ticks[line(value)] = text);
        let margin = ticks.iter().map(String::len).max()?;

        let mut text = printable(&self.error);
        for (tick, cells) in ticks.iter().zip(cells) {
            let side = if tick.is_empty() { '│' } else { '┤' };
            text += format!("\n{tick:>margin$} {side}{}", String::from_iter(cells)).trim_end();
        }
        let (from, to) = (format!("k = {}", first[0]), format!(" {}", last[0]));
        let room = width.saturating_sub(from.len());
        Some(format!(
            "{text}\n{0:margin$} └{1}\n{0:margin$}  {from}{to:>room$}",
            "",
            "─".repeat(width)
        ))
    }
}
