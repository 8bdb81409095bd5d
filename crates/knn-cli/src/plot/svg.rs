//! An SVG page of framed panels, with a legend at their right.

use unicode_width::UnicodeWidthStr;

use super::axis::Axis;
use crate::terminal::printable;

/// The room around a panel's frame, for its title, ticks and axis titles.
const LEFT: f64 = 76.0;
const RIGHT: f64 = 16.0;
const ABOVE: f64 = 30.0;
const BELOW: f64 = 50.0;
const HEADING: f64 = 32.0;
const PANELS_ACROSS: usize = 3;
/// The height of a line of the legend.
const LINE: f64 = 20.0;
/// About the width of a letter.
const LETTER: f64 = 8.0;
/// Longer text is cut to this many characters.
const LONGEST: usize = 90;

pub struct Page {
    body: String,
    /// The size of a panel's frame.
    frame: (f64, f64),
    /// The size of all that has been drawn.
    size: (f64, f64),
    /// Where the legend's next line starts.
    legend: (f64, f64),
}

/// One frame of a page, and the values along its sides.
pub struct Panel<'a> {
    pub axes: &'a [Axis; 2],
    pub corner: (f64, f64),
    pub size: (f64, f64),
}

impl Panel<'_> {
    /// Where a point is on the page.
    pub fn position(&self, [x, y]: [f64; 2]) -> (f64, f64) {
        let (across, up) = (self.axes[0].fraction(x), self.axes[1].fraction(y));
        (self.corner.0 + across * self.size.0, self.corner.1 + (1.0 - up) * self.size.1)
    }

    /// A step of a path to a point: `M` moves there, and `L` draws a line.
    pub fn step(&self, command: char, point: [f64; 2]) -> String {
        let (x, y) = self.position(point);
        format!("{command}{x:.1} {y:.1}")
    }

    /// A path through the points, less those that fall on the same spot as the one before.
    pub fn line(&self, points: &[[f64; 2]]) -> String {
        let mut steps = Vec::from_iter(points.iter().map(|&point| self.step('L', point)));
        steps.dedup();
        steps.concat().replacen('L', "M", 1)
    }
}

impl Page {
    pub fn new(heading: &str, panels: usize, frame: (f64, f64)) -> Self {
        let (across, down) = (panels.min(PANELS_ACROSS), panels.div_ceil(PANELS_ACROSS));
        let width = across as f64 * (LEFT + frame.0 + RIGHT);
        let size = (width, HEADING + down as f64 * (ABOVE + frame.1 + BELOW));
        let legend = (width + 4.0, HEADING + ABOVE + LINE / 2.0);
        let mut page = Self { body: String::new(), frame, size, legend };
        page.size.0 = width.max(LEFT + 1.2 * text_width(heading));
        page.text((LEFT, 22.0), heading, r#"font-size="15" font-weight="bold""#);
        page
    }

    /// Adds panel `number`, whose content `draw` supplies.
    pub fn panel(
        &mut self,
        number: usize,
        title: &str,
        axes: &[Axis; 2],
        draw: impl FnOnce(&mut Self, &Panel<'_>),
    ) {
        let (width, height) = self.frame;
        let left = (number % PANELS_ACROSS) as f64 * (LEFT + width + RIGHT) + LEFT;
        let top = (number / PANELS_ACROSS) as f64 * (ABOVE + height + BELOW) + HEADING + ABOVE;
        let (panel, bottom) = (Panel { axes, corner: (left, top), size: self.frame }, top + height);
        draw(self, &panel);

        let mut lines = format!("M{left} {top}h{width}v{height}h-{width}z");
        for (value, text) in axes[0].ticks() {
            let (x, _) = panel.position([value, 0.0]);
            lines += &format!("M{x:.1} {bottom}v5");
            self.text((x, bottom + 18.0), &text, r#"font-size="11" text-anchor="middle""#);
        }
        let mut widest = 0;
        for (value, text) in axes[1].ticks() {
            widest = widest.max(text.len());
            let (_, y) = panel.position([0.0, value]);
            lines += &format!("M{left} {y:.1}h-5");
            self.text((left - 8.0, y + 4.0), &text, r#"font-size="11" text-anchor="end""#);
        }
        self.path(&lines, r##"fill="none" stroke="#444""##);
        let (centred, middle) = (r#"text-anchor="middle""#, left + width / 2.0);
        self.text((middle, top - 8.0), title, centred);
        self.text((middle, bottom + 38.0), &axes[0].title, centred);
        let turned = format!(r#"{centred} transform="rotate(-90)""#);
        let title_x = left - (20.0 + 7.0 * widest as f64).min(LEFT - 12.0);
        self.text((-top - height / 2.0, title_x), &axes[1].title, &turned);
    }

    /// Adds a line to the legend, and returns the middle of the room for its symbol.
    pub fn key(&mut self, text: &str) -> (f64, f64) {
        let (x, y) = self.legend_line(LINE + 6.0, text, "");
        (x + LINE / 2.0, y)
    }

    /// Adds a line to the legend whose symbol is a stroke in this style, and returns its middle.
    pub fn line_key(&mut self, text: &str, style: &str) -> (f64, f64) {
        let (x, y) = self.key(text);
        self.path(&format!("M{} {y}h{LINE}", x - LINE / 2.0), style);
        (x, y)
    }

    pub fn legend_title(&mut self, text: &str) {
        self.legend_line(0.0, text, r#"font-weight="bold""#);
    }

    fn legend_line(&mut self, indent: f64, text: &str, style: &str) -> (f64, f64) {
        let (x, y) = self.legend;
        self.text((x + indent, y + 4.5), text, style);
        self.legend.1 += LINE;
        self.size.0 = self.size.0.max(x + indent + text_width(text) + RIGHT);
        self.size.1 = self.size.1.max(self.legend.1);
        (x, y)
    }

    /// Adds a line of small print below all that has been drawn.
    pub fn footnote(&mut self, text: &str) {
        self.text((LEFT, self.size.1 + 6.0), text, r#"font-size="11""#);
        self.size.1 += LINE;
    }

    /// Fills the room for a symbol in the legend.
    pub fn swatch(&mut self, (x, y): (f64, f64), colour: &str) {
        let square = format!("M{} {}h{LINE}v{LINE}h-{LINE}z", x - LINE / 2.0, y - LINE / 2.0);
        self.path(&square, &format!(r#"fill="{colour}" stroke="white""#));
    }

    pub fn path(&mut self, steps: &str, style: &str) {
        if !steps.is_empty() {
            self.body += &format!("<path {style} d=\"{steps}\"/>\n");
        }
    }

    fn text(&mut self, (x, y): (f64, f64), text: &str, style: &str) {
        let text = shortened(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        // These two are no characters in XML.
        let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        self.body += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {style}>{text}</text>\n");
    }

    pub fn finish(self) -> String {
        let (width, height) = (self.size.0.ceil(), self.size.1.ceil());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"13\" \
             fill=\"#222\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
            self.body
        )
    }
}

fn shortened(text: &str) -> String {
    let text = printable(text);
    text.char_indices().nth(LONGEST).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

fn text_width(text: &str) -> f64 {
    shortened(text).width() as f64 * LETTER
}
