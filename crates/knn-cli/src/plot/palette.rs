//! Colours and shapes that people with colour blindness can tell apart.

/// Masataka Okabe and Kei Ito's palette.
const COLOURS: [u32; 8] =
    [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442, 0x000000];
/// Paths about the point where they start: a disc, a triangle, a square, a diamond and a wedge.
const SHAPES: [&str; 5] = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0z",
    "m0-4l3.6 6.4h-7.2z",
    "m-2.6-2.6h5.2v5.2h-5.2z",
    "m0-3.8l3.8 3.8-3.8 3.8-3.8-3.8z",
    "m0 4l3.6-6.4h-7.2z",
];
/// The same shapes at about half the size, for a crowd.
const SMALL_SHAPES: [&str; SHAPES.len()] = [
    "m-1.8 0a1.8 1.8 0 1 0 3.6 0a1.8 1.8 0 1 0-3.6 0z",
    "m0-2.5l2.3 4h-4.6z",
    "m-1.6-1.6h3.2v3.2h-3.2z",
    "m0-2.3l2.3 2.3-2.3 2.3-2.3-2.3z",
    "m0 2.5l2.3-4h-4.6z",
];
/// Five evenly spaced colours of viridis, by Stéfan van der Walt and Nathaniel Smith (CC0).
const RAMP: [u32; 5] = [0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725];

/// The counts of colours and shapes share no factor, so this many classes each have their own pair.
pub const STYLES: usize = COLOURS.len() * SHAPES.len();
pub const LINES: usize = COLOURS.len();

pub fn colour(class: usize) -> String {
    format!("#{:06x}", COLOURS[class % COLOURS.len()])
}

/// The class's colour, paled for a background. Classes that share a colour differ in strength.
pub fn tint(class: usize) -> String {
    let strength = [0.28, 0.55, 0.12, 0.42, 0.7][class / COLOURS.len() % SHAPES.len()];
    mix(0xffffff, COLOURS[class % COLOURS.len()], strength)
}

pub fn shape(class: usize) -> &'static str {
    SHAPES[class % SHAPES.len()]
}

pub fn small_shape(class: usize) -> &'static str {
    SMALL_SHAPES[class % SHAPES.len()]
}

/// The colour of a quantity, from 0 to 1.
pub fn ramp(fraction: f64) -> String {
    let along = fraction.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
    let below = (along as usize).min(RAMP.len() - 2);
    mix(RAMP[below], RAMP[below + 1], along - below as f64)
}

fn mix(from: u32, to: u32, fraction: f64) -> String {
    let [red, green, blue] = [16, 8, 0].map(|shift| {
        let [from, to] = [from, to].map(|colour| f64::from(colour >> shift & 0xff));
        (from + fraction * (to - from)).round() as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}
