use crate::prepare::unit_of;

/// How a cell becomes a coordinate.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Map {
    /// A number at one of the ascending `edges` goes to its position, and one between them to the
    /// same part of the way. One outside goes where the nearest edge does.
    Curve { edges: Vec<f64>, positions: Vec<f64> },
    /// Any two slots are this far apart.
    Code { distance: f64 },
    /// The position of each slot.
    Positions(Vec<f64>),
}

impl Map {
    /// The largest difference between two rows on this coordinate.
    pub fn cap(&self) -> f64 {
        if let Self::Code { distance } = self { *distance } else { f64::INFINITY }
    }

    #[inline]
    pub fn position(&self, cell: f64) -> f64 {
        match self {
            Self::Curve { edges, positions } => match locate(edges, cell) {
                (bin, 0.0) => positions[bin],
                (bin, part) => positions[bin] + part * (positions[bin + 1] - positions[bin]),
            },
            // A power of two that is more than the distance keeps every code exact.
            Self::Code { distance } => cell * 2.0 * unit_of(*distance),
            Self::Positions(positions) => positions[cell as usize],
        }
    }
}

/// The bin between two of the ascending `edges` that `value` is in, and its part of the way through.
#[inline]
pub(super) fn locate(edges: &[f64], value: f64) -> (usize, f64) {
    let Some(last_bin) = edges.len().checked_sub(2) else { return (0, 0.0) };
    let bin = edges.partition_point(|&edge| edge <= value).saturating_sub(1).min(last_bin);
    // In this unit, the difference of two edges cannot overflow.
    let per_unit = 1.0 / unit_of(edges[bin].abs().max(edges[bin + 1].abs()));
    let [low, high, value] = [edges[bin], edges[bin + 1], value].map(|number| number * per_unit);
    (bin, ((value - low) / (high - low)).clamp(0.0, 1.0))
}
