//! A plot of some series against two axes, with a legend below.

use super::axis::Axis;
use super::canvas::{Canvas, Shape, Spot};
use super::font::{fitted, text_width};
use super::image::{Colour, FAINT, GREY, INK, PALETTE, WHITE};

const WIDTH: f64 = 560.0;
const TOP: f64 = 36.0;
const BOTTOM: f64 = 320.0;
const RIGHT: f64 = WIDTH - 26.0;
const LINE: f64 = 20.0;

/// The most series that colour, marker and dashes keep apart, in grey too.
pub const MOST_SERIES: usize = PALETTE.len();
const DASHES: [&str; 4] = ["", "7 3", "2 2", "9 3 2 3"];

#[derive(Clone, Copy)]
pub struct Marker {
    pub at: Spot,
    pub interval: Option<(f64, f64)>,
    /// The value is a lower bound.
    pub hollow: bool,
}

#[derive(Default)]
pub struct Series {
    pub label: String,
    pub markers: Vec<Marker>,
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

impl Plot {
    pub fn draw(&self) -> Canvas {
        let spots = self.series.iter().flat_map(|series| {
            let ends = |x: f64, (low, high): (f64, f64)| [(x, low), (x, high)];
            let markers = series
                .markers
                .iter()
                .flat_map(move |m| ends(m.at.0, m.interval.unwrap_or((m.at.1, m.at.1))).into_iter().chain([m.at]));
            markers.chain(series.line.iter().copied())
        });
        let spots = spots.chain(self.guides.1.iter().flatten().copied());
        let x = Axis::holding(spots.clone().map(|spot| spot.0), self.x.1);
        let y = Axis::holding(spots.map(|spot| spot.1).chain(self.including.iter().copied()), self.y.1);
        let rows = y.ticks(7, 0.0);
        let left = 38.0 + rows.iter().map(|(_, label)| text_width(label)).fold(20.0, f64::max);
        let place = |(a, b): Spot| (left + (RIGHT - left) * x.share(a), BOTTOM - (BOTTOM - TOP) * y.share(b));

        let mut canvas = Canvas { width: WIDTH, height: 0.0, title: self.title.clone(), shapes: Vec::new() };
        canvas.text((WIDTH / 2.0, 20.0), &self.title, 0.5, WIDTH - 10.0);
        let wide = x.ticks(7, 0.0).iter().any(|(_, label)| text_width(label) > 55.0);
        for (value, label) in x.ticks(if wide { 4 } else { 7 }, 0.0) {
            let at = place((value, 0.0)).0;
            canvas.line([(at, TOP), (at, BOTTOM)], FAINT, 1.0);
            canvas.text((at, BOTTOM + 19.0), &label, 0.5, WIDTH);
        }
        for (value, label) in rows {
            let at = place((0.0, value)).1;
            canvas.line([(left, at), (RIGHT, at)], FAINT, 1.0);
            canvas.text((left - 6.0, at + 5.0), &label, 1.0, WIDTH);
        }
        canvas.line([(left, TOP), (left, BOTTOM), (RIGHT, BOTTOM)], GREY, 1.0);
        canvas.text((left.midpoint(RIGHT), BOTTOM + 40.0), &self.x.0, 0.5, RIGHT - left);
        canvas.shapes.push(Shape::Text {
            at: (18.0, TOP.midpoint(BOTTOM)),
            text: fitted(&self.y.0, BOTTOM),
            anchor: 0.5,
            upright: true,
        });

        let mut legend = (12.0, BOTTOM + 48.0 + LINE);
        for (k, series) in self.series.iter().enumerate().take(MOST_SERIES) {
            let colour = PALETTE[k];
            let stroke = |through| Shape::Line {
                through,
                colour,
                width: 1.6,
                dashes: if series.markers.is_empty() { DASHES[k % 4] } else { "" },
            };
            if !series.band.is_empty() {
                let edges = series
                    .band
                    .iter()
                    .map(|&(x, (low, _))| (x, low))
                    .chain(series.band.iter().rev().map(|&(x, (_, high))| (x, high)));
                canvas.shapes.push(Shape::Area {
                    corners: edges.map(place).collect(),
                    fill: colour,
                    opacity: 0.25,
                    outline: None,
                });
            }
            canvas
                .shapes
                .extend((series.line.len() > 1).then(|| stroke(series.line.iter().copied().map(place).collect())));
            for m in &series.markers {
                if let Some(bar) = m
                    .interval
                    .map(|(low, high)| [low, high].map(|end| place((m.at.0, end))))
                    .filter(|[a, b]| a.1 - b.1 > 5.0)
                {
                    canvas.line(bar, colour, 1.2);
                }
                marker(&mut canvas, place(m.at), k, m.hollow);
            }

            let width = 48.0 + text_width(&series.label);
            if legend.0 > 12.0 && legend.0 + width > WIDTH {
                legend = (12.0, legend.1 + LINE);
            }
            canvas.shapes.extend(
                (series.line.len() > 1)
                    .then(|| stroke(vec![(legend.0, legend.1 - 5.0), (legend.0 + 26.0, legend.1 - 5.0)])),
            );
            if !series.markers.is_empty() {
                marker(&mut canvas, (legend.0 + 13.0, legend.1 - 5.0), k, false);
            }
            canvas.text((legend.0 + 32.0, legend.1), &series.label, 0.0, WIDTH - 50.0);
            legend.0 += width;
        }
        let guide = |through| Shape::Line { through, colour: INK, width: 0.9, dashes: "4 2" };
        if !self.guides.1.is_empty() {
            canvas.shapes.extend(self.guides.1.iter().map(|line| guide(line.iter().copied().map(place).collect())));
            legend.1 += LINE;
            canvas.shapes.push(guide(vec![(12.0, legend.1 - 5.0), (38.0, legend.1 - 5.0)]));
            canvas.text((44.0, legend.1), &self.guides.0, 0.0, WIDTH - 50.0);
        }
        self.circled.iter().for_each(|&spot| canvas.line(circle(place(spot)), INK, 1.4));
        if self.series.iter().flat_map(|series| &series.markers).any(|marker| marker.hollow) {
            legend.1 += LINE;
            canvas.text(
                (12.0, legend.1),
                "hollow: censored trials make it a lower bound, and it is not fitted",
                0.0,
                WIDTH,
            );
        }
        Canvas { height: legend.1 + 12.0, ..canvas }
    }
}
