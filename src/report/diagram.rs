//! The space-time diagram of a trial: processors across, time downward.

use super::axis::Axis;
use super::canvas::{Canvas, Shape};
use super::font::text_width;
use super::image::{Colour, GREY, INK, Image, PALETTE, WHITE, blend};
use crate::engine::Walk;
use crate::protocol::COUNTED;
use crate::study::Trace;
use crate::text;

const WIDTH: usize = 720;
const HEIGHT: usize = 720;

/// The most looks at processors; where a row of pixels has more steps than this allows, they are sampled evenly.
const MOST_LOOKS: u64 = 400_000_000;

/// For each counted thing: its colour, and its place from the back. What stands still or matters most is in front.
const LAYERS: [(Colour, usize); 4] = [(PALETTE[0], 2), (PALETTE[1], 3), ([0xb4; 3], 0), (PALETTE[2], 1)];

/// Further things take the rest of the palette in turn, and lie behind.
fn layer(what: usize) -> (Colour, usize) {
    LAYERS.get(what).copied().unwrap_or_else(|| (PALETTE[3 + what % (PALETTE.len() - 3)], 0))
}

/// The space-time diagram of a trial: processors across, time downward.
pub struct Diagram(Canvas);

impl Diagram {
    /// The ring as it stands.
    pub fn of(trace: &Trace) -> Self {
        Self::draw(trace, false)
    }

    /// In a frame that moves with the leaders, or with what the first milestone counts, or else with the tokens. Their
    /// drift would hide their wandering.
    pub fn following(trace: &Trace) -> Self {
        Self::draw(trace, true)
    }

    fn draw(trace: &Trace, follow: bool) -> Self {
        let (n, title) = (trace.id.n as usize, &trace.title());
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
        for (name, (fill, _)) in trace.trial.protocol.counts.iter().zip((0..).map(layer)) {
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

    /// The picture as SVG.
    pub fn svg(&self) -> String {
        self.0.svg()
    }

    /// The picture as PNG.
    pub fn png(&self) -> Vec<u8> {
        self.0.png()
    }
}

/// A frame that keeps one of the followed things in place. They are taken to move only to the right.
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
    fn shift(&mut self, walk: &dyn Walk, what: usize) -> usize {
        let n = walk.n();
        let (from, before) = self.anchor.unwrap_or((0, 0));
        if let Some(ahead) = (0..n).find(|ahead| walk.holdings((from + ahead) % n) >> what & 1 == 1) {
            // If some have vanished, the followed one may be among them; the next one then takes over where it is.
            let count = walk.counts()[what];
            self.pace = if count == before { ahead } else { self.pace.min(ahead) };
            self.anchor = Some(((from + ahead) % n, count));
            self.shift = (self.shift + self.pace) % n;
        }
        (self.shift + n / 2) % n
    }
}

/// The picture, and whether a pixel stands for more than one cell.
fn paint(trace: &Trace, n: usize, follow: bool) -> (Image, bool) {
    let (mut walk, protocol) = (trace.trial.walk.fork(0), &trace.trial.protocol);
    let mut frame = Frame::default();
    let (configurations, columns) = (trace.end + 1, n.min(WIDTH));
    let rows = configurations.min(HEIGHT as u64) as usize;
    let height = (rows * (WIDTH / columns).clamp(12, 40)).min(HEIGHT);
    let mut image = Image { width: WIDTH, pixels: vec![WHITE; WIDTH * height] };
    let mut order: Vec<usize> = (0..protocol.counts.len()).collect();
    order.sort_by_key(|&what| layer(what).1);
    let room = (WIDTH / columns).min(height / rows);
    for row in 0..rows {
        let first = configurations * row as u64 / rows as u64;
        let beyond = configurations * (row as u64 + 1) / rows as u64;
        let looks = (MOST_LOOKS / (rows * n) as u64).clamp(1, beyond - first);
        let mut seen = vec![[0u32; COUNTED]; columns];
        for look in 0..looks {
            walk.advance_to(first + (beyond - first) * look / looks);
            let shift = if follow { frame.shift(&*walk, protocol.followed) } else { 0 };
            for (i, holdings) in (0..n).map(|i| (i, walk.holdings(i))).filter(|(_, holdings)| *holdings != 0) {
                let seen = &mut seen[(i + n - shift) % n * columns / n];
                order.iter().for_each(|&what| seen[what] += u32::from(holdings >> what & 1));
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
                    pixels.iter_mut().for_each(|pixel| *pixel = blend(*pixel, layer(what).0, opacity));
                }
            }
        }
    }
    (image, columns < n || (rows as u64) < configurations)
}
