//! A plot of some series against two axes, with a legend below.

use super::axis::Axis;
use super::canvas::{Canvas, Shape, Spot, fitted, text_width};
use super::image::{Colour, FAINT, GREY, INK, PALETTE, WHITE};

const WIDTH: f64 = 560.0;
const TOP: f64 = 36.0;
const BOTTOM: f64 = 320.0;
const RIGHT: f64 = WIDTH - 26.0;
/// The height of a line of the legend, and the space to its left.
const LINE: f64 = 20.0;
const MARGIN: f64 = 12.0;
const MOST_TICKS: usize = 7;
/// A shorter error bar would be hidden by its marker.
const SHORTEST_BAR: f64 = 5.0;

/// The most series that colour, marker and dashes keep apart, in grey too.
pub const MOST_SERIES: usize = PALETTE.len();
const DASHES: [&str; 4] = ["", "7 3", "2 2", "9 3 2 3"];

#[derive(Clone, Copy)]
pub struct PointStyle {
    pub at: Spot,
    pub interval: Option<(f64, f64)>,
    /// The value is a lower bound.
    pub hollow: bool,
}

#[derive(Default)]
pub struct Series {
    pub label: String,
    pub markers: Vec<PointStyle>,
    pub line: Vec<Spot>,
    /// An interval at each x.
    pub band: Vec<(f64, (f64, f64))>,
}

#[derive(Default)]
pub struct Plot {
    pub title: String,
    /// Each axis' label, and whether it is logarithmic.
    pub x: (String, bool),
    pub y: (String, bool),
    /// Values that the vertical axis must hold.
    pub including: Vec<f64>,
    pub series: Vec<Series>,
    /// Thin lines of what theory says, with one label for them all.
    pub guides: (String, Vec<Vec<Spot>>),
    /// Points that get a ring around them.
    pub circled: Vec<Spot>,
}

/// A regular polygon, a different one for each series.
fn marker(canvas: &mut Canvas, (x, y): Spot, series: usize, hollow: bool) {
    let (sides, turn, radius) =
        [(10, 0.0, 3.6), (4, 0.5, 4.4), (3, 0.0, 5.0), (4, 0.0, 4.6), (3, 0.5, 5.0), (5, 0.0, 4.2), (6, 0.0, 4.0)]
            [series];
    let angles = (0..sides).map(|k| std::f64::consts::TAU * (f64::from(k) + turn) / f64::from(sides));
    let corners = angles.map(|angle| (x + radius * angle.sin(), y - radius * angle.cos())).collect();
    let colour: Colour = PALETTE[series];
    canvas.shapes.push(Shape::Area {
        corners,
        fill: if hollow { WHITE } else { colour },
        opacity: 1.0,
        outline: hollow.then_some(colour),
    });
}

fn circle((x, y): Spot) -> Vec<Spot> {
    const RADIUS: f64 = 8.0;
    const SIDES: u32 = 24;
    let angles = (0..=SIDES).map(|k| std::f64::consts::TAU * f64::from(k) / f64::from(SIDES));
    angles.map(|angle| (x + RADIUS * angle.sin(), y + RADIUS * angle.cos())).collect()
}

impl Series {
    /// The series' line through some points of the canvas. Lines without markers are told apart by their dashes.
    fn stroke(&self, k: usize, through: Vec<Spot>) -> Option<Shape> {
        let dashes = if self.markers.is_empty() { DASHES[k % DASHES.len()] } else { "" };
        (self.line.len() > 1).then_some(Shape::Line { through, colour: PALETTE[k], width: 1.6, dashes })
    }

    /// Draws it as series number `k`.
    fn draw(&self, canvas: &mut Canvas, frame: &Axes, k: usize) {
        if !self.band.is_empty() {
            let lower = self.band.iter().map(|&(x, (low, _))| (x, low));
            let upper = self.band.iter().rev().map(|&(x, (_, high))| (x, high));
            let corners = lower.chain(upper).map(|spot| frame.place(spot)).collect();
            canvas.shapes.push(Shape::Area { corners, fill: PALETTE[k], opacity: 0.25, outline: None });
        }
        canvas.shapes.extend(self.stroke(k, frame.place_all(&self.line)));
        for &PointStyle { at, interval, hollow } in &self.markers {
            let bar = interval.map(|(low, high)| [low, high].map(|end| frame.place((at.0, end))));
            if let Some(bar) = bar.filter(|[low, high]| low.1 - high.1 > SHORTEST_BAR) {
                canvas.line(bar, PALETTE[k], 1.2);
            }
            marker(canvas, frame.place(at), k, hollow);
        }
    }

    /// Draws its entry of the legend at `pen`, or on the next line, and moves the pen past it.
    fn draw_legend(&self, canvas: &mut Canvas, pen: &mut Spot, k: usize) {
        let width = 48.0 + text_width(&self.label);
        if pen.0 > MARGIN && pen.0 + width > WIDTH {
            *pen = (MARGIN, pen.1 + LINE);
        }
        let (x, y) = *pen;
        canvas.shapes.extend(self.stroke(k, vec![(x, y - 5.0), (x + 26.0, y - 5.0)]));
        if !self.markers.is_empty() {
            marker(canvas, (x + 13.0, y - 5.0), k, false);
        }
        canvas.text((x + 32.0, y), &self.label, 0.0, WIDTH - 50.0);
        pen.0 += width;
    }
}

/// The two axes, and where they lie on the canvas.
struct Axes {
    x: Axis,
    y: Axis,
    /// The left edge, which leaves room for the widest label of the vertical axis.
    left: f64,
}

impl Axes {
    /// The frame that holds all of a plot but its bands.
    fn holding(plot: &Plot) -> Self {
        let mut spots: Vec<Spot> = Vec::new();
        for series in &plot.series {
            for &PointStyle { at, interval, .. } in &series.markers {
                spots.extend(interval.into_iter().flat_map(|(low, high)| [(at.0, low), (at.0, high)]).chain([at]));
            }
            spots.extend(&series.line);
        }
        spots.extend(plot.guides.1.iter().flatten());
        let x = Axis::holding(spots.iter().map(|spot| spot.0), plot.x.1);
        let y = Axis::holding(spots.iter().map(|spot| spot.1).chain(plot.including.iter().copied()), plot.y.1);
        let left = 38.0 + y.ticks(MOST_TICKS, 0.0).iter().map(|(_, label)| text_width(label)).fold(20.0, f64::max);
        Self { x, y, left }
    }

    /// Where a point of the data lies on the canvas.
    fn place(&self, (x, y): Spot) -> Spot {
        (self.left + (RIGHT - self.left) * self.x.share(x), BOTTOM - (BOTTOM - TOP) * self.y.share(y))
    }

    fn place_all(&self, spots: &[Spot]) -> Vec<Spot> {
        spots.iter().map(|&spot| self.place(spot)).collect()
    }

    /// Draws the grid, the axes and their labels.
    fn draw(&self, canvas: &mut Canvas, x_label: &str, y_label: &str) {
        let left = self.left;
        let has_wide_labels = self.x.ticks(MOST_TICKS, 0.0).iter().any(|(_, label)| text_width(label) > 55.0);
        for (value, label) in self.x.ticks(if has_wide_labels { 4 } else { MOST_TICKS }, 0.0) {
            let at = self.place((value, 0.0)).0;
            canvas.line([(at, TOP), (at, BOTTOM)], FAINT, 1.0);
            canvas.text((at, BOTTOM + 19.0), &label, 0.5, WIDTH);
        }
        for (value, label) in self.y.ticks(MOST_TICKS, 0.0) {
            let at = self.place((0.0, value)).1;
            canvas.line([(left, at), (RIGHT, at)], FAINT, 1.0);
            canvas.text((left - 6.0, at + 5.0), &label, 1.0, WIDTH);
        }
        canvas.line([(left, TOP), (left, BOTTOM), (RIGHT, BOTTOM)], GREY, 1.0);
        canvas.text((left.midpoint(RIGHT), BOTTOM + 40.0), x_label, 0.5, RIGHT - left);
        let text = fitted(y_label, BOTTOM);
        canvas.shapes.push(Shape::Text { at: (18.0, TOP.midpoint(BOTTOM)), text, anchor: 0.5, upright: true });
    }
}

impl Plot {
    pub fn draw(&self) -> Canvas {
        let frame = Axes::holding(self);
        let mut canvas = Canvas { width: WIDTH, height: 0.0, title: self.title.clone(), shapes: Vec::new() };
        canvas.text((WIDTH / 2.0, 20.0), &self.title, 0.5, WIDTH - 10.0);
        frame.draw(&mut canvas, &self.x.0, &self.y.0);

        let mut pen = (MARGIN, BOTTOM + 48.0 + LINE);
        for (k, series) in self.series.iter().enumerate().take(MOST_SERIES) {
            series.draw(&mut canvas, &frame, k);
            series.draw_legend(&mut canvas, &mut pen, k);
        }
        let mut last_line = pen.1;
        if !self.guides.1.is_empty() {
            last_line += LINE;
            self.draw_guides(&mut canvas, &frame, last_line);
        }
        self.circled.iter().for_each(|&spot| canvas.line(circle(frame.place(spot)), INK, 1.4));
        if self.series.iter().flat_map(|series| &series.markers).any(|marker| marker.hollow) {
            last_line += LINE;
            canvas.text(
                (MARGIN, last_line),
                "hollow: censored trials make it a lower bound, and it is not fitted",
                0.0,
                WIDTH,
            );
        }
        Canvas { height: last_line + 12.0, ..canvas }
    }

    /// Draws the guides, and their entry of the legend at height `y`.
    fn draw_guides(&self, canvas: &mut Canvas, frame: &Axes, y: f64) {
        let (label, lines) = &self.guides;
        let sample = vec![(MARGIN, y - 5.0), (MARGIN + 26.0, y - 5.0)];
        let all = lines.iter().map(|line| frame.place_all(line)).chain([sample]);
        canvas.shapes.extend(all.map(|through| Shape::Line { through, colour: INK, width: 0.9, dashes: "4 2" }));
        canvas.text((MARGIN + 32.0, y), label, 0.0, WIDTH - 50.0);
    }
}
