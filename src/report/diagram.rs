//! The space-time diagram of a trial: processors across, time downward.

use super::axis::Axis;
use super::canvas::{Canvas, Colour, GREY, INK, Image, PALETTE, Shape, WHITE};
use super::raster::{blend, text_width};
use crate::campaign::Trace;
use crate::text;

const WIDTH: usize = 720;
const HEIGHT: usize = 720;

/// The most looks at processors; where a row of pixels has more steps than this allows, they are sampled evenly.
const MOST_LOOKS: u64 = 400_000_000;

/// For each counted thing: its colour, and its place from the back. What stands still or matters most is in front.
const LAYERS: [(Colour, usize); 4] = [(PALETTE[0], 2), (PALETTE[1], 3), ([0xb4; 3], 0), (PALETTE[2], 1)];

pub struct Diagram(Canvas);

impl Diagram {
    /// Replays the trace to its end.
    /// With `follow`, the picture moves with the Marks, whose drift would hide their wandering.
    pub fn of(trace: &mut Trace, n: usize, title: &str, follow: bool) -> Self {
        let (image, binned) = paint(trace, n, follow);
        let (height, steps) = ((image.pixels.len() / WIDTH) as f64, trace.end as f64);
        let (x, y) = (Axis::between(-0.5, n as f64 - 0.5), Axis::between(-0.5, steps + 0.5));
        let rows = y.ticks((height / 70.0) as usize + 1, 1.0);
        let left = (40.0 + rows.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max)).round();
        let (top, right) = (62.0, left + WIDTH as f64);
        let bottom = top + height;
        let mut canvas = Canvas {
            width: right + 40.0,
            height: bottom + 78.0,
            title: title.into(),
            shapes: vec![Shape::Image { at: (left, top), image }],
        };
        canvas.text((left, 22.0), title, 0.0, WIDTH as f64 + 30.0);
        canvas.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], GREY, 1.0);
        for (value, label) in x.ticks(7, 1.0) {
            let at = left + WIDTH as f64 * x.share(value);
            canvas.line([(at, bottom), (at, bottom + 4.0)], GREY, 1.0);
            canvas.text((at, bottom + 20.0), &label, 0.5, 200.0);
        }
        for (value, label) in rows {
            let at = top + height * y.share(value);
            canvas.line([(left - 4.0, at), (left, at)], GREY, 1.0);
            canvas.text((left - 8.0, at + 5.0), &label, 1.0, 200.0);
        }
        canvas.text(
            (left.midpoint(right), bottom + 40.0),
            if follow { "processor, in the moving frame" } else { "processor" },
            0.5,
            400.0,
        );
        canvas.shapes.push(Shape::Text {
            at: (18.0, top.midpoint(bottom)),
            text: "step".into(),
            anchor: 0.5,
            upright: true,
        });
        if binned {
            canvas.text(
                (left, bottom + 64.0),
                "A pixel holds several steps or processors; it is paler the less often it is occupied.",
                0.0,
                760.0,
            );
        }

        let mut pen = left;
        for (name, (fill, _)) in trace.counts.iter().zip(LAYERS) {
            let corners = vec![(pen, 37.0), (pen + 13.0, 37.0), (pen + 13.0, 50.0), (pen, 50.0)];
            canvas.shapes.push(Shape::Area { corners, fill, opacity: 1.0, outline: None });
            canvas.text((pen + 19.0, 49.0), name, 0.0, 150.0);
            pen += 40.0 + text_width(name).min(150.0);
        }
        match trace.stabilized {
            Some(step) if step <= trace.end => {
                // The line is on the row's upper edge, and hides nothing.
                let at = top + height * y.share(step as f64 - 0.5);
                canvas.line([(left, at), (right + 8.0, at)], INK, 1.5);
                canvas.line([(pen, 44.0), (pen + 22.0, 44.0)], INK, 1.5);
                canvas.text((pen + 28.0, 49.0), &format!("legitimate from step {}", text::grouped(step)), 0.0, 400.0);
            }
            Some(step) => {
                canvas.text((pen, 49.0), &format!("legitimate later, from step {}", text::grouped(step)), 0.0, 400.0)
            }
            None => canvas.text((pen, 49.0), "censored: never seen legitimate", 0.0, 400.0),
        }
        Self(canvas)
    }

    pub fn svg(&self) -> String {
        self.0.svg()
    }

    pub fn png(&self) -> Vec<u8> {
        self.0.png()
    }
}

/// A frame that keeps one Mark in place, or one token where there are no Marks. They only ever move to the right.
#[derive(Default)]
struct Frame {
    /// Where the followed one is, and how many there were.
    anchor: Option<(usize, u32)>,
    shift: usize,
    /// Its last advance between two looks.
    pace: usize,
}

impl Frame {
    /// How far the frame has moved by now.
    fn shift(&mut self, trace: &Trace, n: usize) -> usize {
        let what = trace.counts.iter().position(|name| ["marks", "producers"].contains(name)).unwrap_or(0);
        let (from, before) = self.anchor.unwrap_or((0, 0));
        if let Some(ahead) = (0..n).find(|ahead| trace.replay.holdings((from + ahead) % n) >> what & 1 == 1) {
            // If some have vanished, the followed one may be among them; the next one then takes over where it is.
            let count = trace.replay.counts()[what];
            self.pace = if count == before { ahead } else { self.pace.min(ahead) };
            (self.anchor, self.shift) = (Some(((from + ahead) % n, count)), (self.shift + self.pace) % n);
        }
        (self.shift + n / 2) % n
    }
}

/// The picture, and whether a pixel stands for more than one cell.
fn paint(trace: &mut Trace, n: usize, follow: bool) -> (Image, bool) {
    let mut frame = Frame::default();
    let (configurations, columns) = (trace.end + 1, n.min(WIDTH));
    let rows = configurations.min(HEIGHT as u64) as usize;
    let height = (rows * (WIDTH / columns).clamp(12, 40)).min(HEIGHT);
    let mut image = Image { width: WIDTH, pixels: vec![WHITE; WIDTH * height] };
    let mut order: Vec<usize> = (0..trace.counts.len()).collect();
    order.sort_by_key(|&what| LAYERS[what].1);
    let room = (WIDTH / columns).min(height / rows);
    for row in 0..rows {
        let (first, beyond) =
            (configurations * row as u64 / rows as u64, configurations * (row as u64 + 1) / rows as u64);
        let looks = (MOST_LOOKS / (rows * n) as u64).clamp(1, beyond - first);
        let mut seen = vec![[0u32; 4]; columns];
        for look in 0..looks {
            trace.replay.advance(first + (beyond - first) * look / looks);
            let shift = if follow { frame.shift(trace, n) } else { 0 };
            for (i, holdings) in (0..n).map(|i| (i, trace.replay.holdings(i))).filter(|(_, holdings)| *holdings != 0) {
                seen[(i + n - shift) % n * columns / n]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(what, seen)| *seen += u32::from(holdings >> what & 1));
            }
        }
        for (column, seen) in seen.iter().enumerate() {
            for (depth, &what) in order.iter().enumerate().filter(|(_, what)| seen[**what] > 0) {
                let opacity = (f64::from(seen[what]) / looks as f64).min(1.0).powf(0.4);
                // Where there is room, each layer is drawn smaller than the one behind it.
                let inset = if room >= 6 { room * depth / (2 * order.len() + 1) } else { 0 };
                for y in row * height / rows + inset..(row + 1) * height / rows - inset {
                    let pixels = &mut image.pixels[y * WIDTH..]
                        [column * WIDTH / columns + inset..(column + 1) * WIDTH / columns - inset];
                    pixels.iter_mut().for_each(|pixel| *pixel = blend(*pixel, LAYERS[what].0, opacity));
                }
            }
        }
    }
    (image, columns < n || (rows as u64) < configurations)
}
