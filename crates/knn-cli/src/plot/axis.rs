//! A range of values along one side of a picture.

/// About this many ticks mark an axis.
const TICKS: u8 = 6;
/// The room at each end, as a fraction of the values' range.
const MARGIN: f64 = 0.04;

#[derive(Default)]
pub struct Axis {
    pub title: String,
    pub low: f64,
    pub high: f64,
    /// Whether ticks are at whole numbers only.
    pub whole: bool,
    /// The ticks, if they are not to be round values.
    pub labels: Vec<(f64, String)>,
}

impl Axis {
    /// An axis that holds the finite `values`, with a little room.
    pub fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let room = if low < high { MARGIN * high - MARGIN * low } else { low.abs().max(1.0) / 2.0 };
        Self { title: title.to_owned(), low: low - room, high: high + room, ..Self::default() }
    }

    /// An axis for the logarithms to base 10 of these positive values. Its ticks are at powers of
    /// ten, and also at 2 and 5 times those where there is room.
    pub fn logarithmic(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::around(title, values.into_iter().map(f64::log10));
        let powers = axis.low.floor() as i32..=axis.high.floor() as i32;
        let tick = |digit: f64, power: i32| {
            let text = match power {
                -3..6 => format!("{:.*}", (-power).max(0) as usize, digit * 10_f64.powi(power)),
                _ => format!("{digit}e{power}"),
            };
            (digit.log10() + f64::from(power), text)
        };
        let with = |digits: &[f64]| {
            let values = powers
                .clone()
                .flat_map(|power| digits.iter().map(move |&digit| tick(digit, power)));
            Vec::from_iter(values.filter(|(at, _)| (axis.low..=axis.high).contains(at)))
        };
        let choices = [with(&[1.0]), with(&[1.0, 2.0, 5.0])];
        // Within one step of those, round values of the plain axis serve.
        let plain = Self::around("", [axis.low, axis.high].map(|end| 10_f64.powf(end))).ticks();
        let plain = plain.into_iter().map(|(value, text)| (value.log10(), text));
        let plain = plain.filter(|(at, _)| (axis.low..=axis.high).contains(at)).collect();
        Self { labels: choices.into_iter().find(|ticks| ticks.len() > 2).unwrap_or(plain), ..axis }
    }

    /// How far along a value is, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0)
    }

    /// The value that is this far along.
    pub fn value(&self, fraction: f64) -> f64 {
        self.low * (1.0 - fraction) + self.high * fraction
    }

    /// Round values on the axis, each with its text.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        if self.labels.is_empty() { self.ticks_near(TICKS) } else { self.labels.clone() }
    }

    /// The same, with about `count` of them.
    pub fn ticks_near(&self, count: u8) -> Vec<(f64, String)> {
        let parts = f64::from(count);
        let rough = (self.high / parts - self.low / parts).max(if self.whole { 1.0 } else { 0.0 });
        let unit = 10_f64.powf(rough.log10().floor());
        let steps = [1.0, 2.0, 5.0].into_iter().find(|steps| steps * unit * 1.3 >= rough);
        let step = unit * steps.unwrap_or(10.0);
        let (power, size) =
            (step.log10().floor(), self.low.abs().max(self.high.abs()).log10().floor());
        let text = |value: f64| match value {
            0.0 => "0".into(),
            _ if (-5.0..8.0).contains(&size) => {
                format!("{value:.*}", (-power).clamp(0.0, 16.0) as usize)
            }
            _ => format!("{value:.*e}", (size - power).clamp(0.0, 16.0) as usize),
        };
        let values = (0..2 * count).map(|i| ((self.low / step).ceil() + f64::from(i)) * step);
        values.filter(|&value| value <= self.high).map(|value| (value, text(value))).collect()
    }
}
