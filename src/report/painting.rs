//! The pixels of a space-time diagram.

use super::image::{Colour, Image, PALETTE, WHITE, blend};
use crate::engine::Simulator;
use crate::ir::{MOST_COUNTED, Variable};
use crate::study::{Fault, Trace};
use std::collections::BTreeSet;
use std::ops::Range;

pub const WIDTH: usize = 720;
const HEIGHT: usize = 720;

/// The most looks at processors; where a row of pixels has more steps than this allows, they are sampled evenly.
const MOST_LOOKS: u64 = 400_000_000;

/// For each counted thing: its colour, and its place from the back. What stands still or matters most is in front.
const LAYERS: [(Colour, usize); 4] = [(PALETTE[0], 2), (PALETTE[1], 3), ([0xb4; 3], 0), (PALETTE[2], 1)];

/// Opacity is this power of the share of time for which a pixel is occupied, so that a rare visit still shows.
const FAINTNESS: f64 = 0.4;

/// In a cell of at least this many pixels, each layer is drawn smaller than the one behind it.
const ROOM_FOR_LAYERS: usize = 6;

/// Points of van der Walt and Smith's viridis, which is ordered in lightness and suits colour-blind readers.
const RAMP: [Colour; 5] =
    [[0x44, 0x01, 0x54], [0x3b, 0x52, 0x8b], [0x21, 0x91, 0x8c], [0x5e, 0xc9, 0x62], [0xfd, 0xe7, 0x25]];

/// The most values that get a colour each, from the palette without its black. More lie on the ramp.
pub const MOST_NAMED_COLOURS: u64 = PALETTE.len() as u64 - 1;

/// Further things take the rest of the palette in turn, and lie behind.
pub fn layer(what: usize) -> (Colour, usize) {
    LAYERS.get(what).copied().unwrap_or_else(|| (PALETTE[3 + what % (PALETTE.len() - 3)], 0))
}

/// The colour of a share of the way from a variable's least value to its greatest.
pub fn ramp(share: f64) -> Colour {
    let place = share * (RAMP.len() - 1) as f64;
    let below = (place as usize).min(RAMP.len() - 2);
    blend(RAMP[below], RAMP[below + 1], place - below as f64)
}

pub fn value_colour(variable: &Variable, rank: u64) -> Colour {
    match variable.digit.values {
        ..=MOST_NAMED_COLOURS => PALETTE[rank as usize],
        values => ramp(rank as f64 / (values - 1) as f64),
    }
}

/// A frame that keeps one of the followed things in place. They are taken to move only to the right.
#[derive(Default)]
struct MovingFrame {
    /// Where the followed one is, and how many there were.
    anchor: Option<(usize, u32)>,
    shift: usize,
    /// Its last advance between two looks.
    pace: usize,
}

impl MovingFrame {
    /// How far the frame has moved by now.
    fn shift(&mut self, simulator: &dyn Simulator, what: usize) -> usize {
        let n = simulator.n();
        let (from, before) = self.anchor.unwrap_or((0, 0));
        if let Some(ahead) = (0..n).find(|ahead| simulator.holdings((from + ahead) % n) >> what & 1 == 1) {
            // If some have vanished, the followed one may be among them; the next one then takes over where it is.
            let count = simulator.counts()[what];
            self.pace = if count == before { ahead } else { self.pace.min(ahead) };
            self.anchor = Some(((from + ahead) % n, count));
            self.shift = (self.shift + self.pace) % n;
        }
        (self.shift + n / 2) % n
    }
}

/// What was seen in one cell of the picture.
#[derive(Clone, Default)]
struct PixelTotals {
    /// How often each counted thing was there.
    held: [u32; MOST_COUNTED],
    /// The sum of the colours of the values, and their number.
    colours: [u64; 3],
    values: u64,
}

pub struct Painting {
    pub image: Image,
    /// Whether a pixel stands for more than one processor or step.
    pub is_binned: bool,
    /// For each line of pixels, the share of its steps after which the ring was legitimate.
    pub legitimacy: Vec<f64>,
    /// The pixels that faults have struck, as x and y, and whether by a loss.
    pub faults: BTreeSet<(usize, usize, bool)>,
}

/// Shows the values of a `variable`, or else what the processors hold.
pub fn paint(trace: &Trace, follow: bool, variable: Option<&Variable>) -> Painting {
    let (mut trial, protocol) = (trace.trial.fork(0), &trace.trial.protocol);
    let (n, configurations) = (trial.simulator.n(), trace.end + 1);
    let columns = n.min(WIDTH);
    let rows = configurations.min(HEIGHT as u64) as usize;
    // Cells are about square, within what can be read.
    let height = (rows * (WIDTH / columns).clamp(12, 40)).min(HEIGHT);
    let mut image = Image { width: WIDTH, pixels: vec![WHITE; WIDTH * height] };
    let mut order: Vec<usize> = (0..protocol.counts.len()).collect();
    order.sort_by_key(|&what| layer(what).1);
    let room = (WIDTH / columns).min(height / rows);

    let mut frame = MovingFrame::default();
    let (mut legitimacy, mut faults) = (Vec::new(), BTreeSet::new());
    let first_step = |row: usize| configurations * row as u64 / rows as u64;
    for row in 0..rows {
        let steps = first_step(row + 1) - first_step(row);
        let looks = (MOST_LOOKS / (rows * n) as u64).clamp(1, steps);
        let mut seen = vec![PixelTotals::default(); columns];
        let mut legitimate_looks = 0;
        for look in 0..looks {
            let mut struck = Vec::new();
            trial.advance_to(first_step(row) + steps * look / looks, |step, fault| struck.push((step, fault)));
            let simulator = &*trial.simulator;
            legitimate_looks += u64::from(simulator.looks_legitimate());
            let shift = if follow { frame.shift(simulator, protocol.followed) } else { 0 };
            let column = |i: usize| (i + n - shift) % n * columns / n;
            faults.extend(struck.into_iter().map(|(step, fault @ (Fault::Corruption(i) | Fault::Loss(i)))| {
                let middle =
                    |place: u64, places: u64, pixels: usize| ((2 * place + 1) * pixels as u64 / (2 * places)) as usize;
                let x = middle(column(i) as u64, columns as u64, WIDTH);
                (x, middle(step, configurations, height), fault == Fault::Loss(i))
            }));
            for i in 0..n {
                match (variable, simulator.holdings(i)) {
                    (Some(variable), _) => {
                        seen[column(i)].add_colour(value_colour(variable, variable.digit.rank(simulator.number(i))))
                    }
                    (None, 0) => {}
                    (None, holdings) => {
                        order.iter().for_each(|&what| seen[column(i)].held[what] += holdings >> what & 1)
                    }
                }
            }
        }
        legitimacy.resize((row + 1) * height / rows, legitimate_looks as f64 / looks as f64);
        for (column, seen) in seen.iter().enumerate() {
            let across = column * WIDTH / columns..(column + 1) * WIDTH / columns;
            let down = row * height / rows..(row + 1) * height / rows;
            if seen.values > 0 {
                fill(&mut image, &across, &down, 0, seen.colours.map(|sum| (sum / seen.values) as u8), 1.0);
            }
            for (depth, &what) in order.iter().enumerate().filter(|(_, what)| seen.held[**what] > 0) {
                let opacity = (f64::from(seen.held[what]) / looks as f64).min(1.0).powf(FAINTNESS);
                let inset = if room >= ROOM_FOR_LAYERS { room * depth / (2 * order.len() + 1) } else { 0 };
                fill(&mut image, &across, &down, inset, layer(what).0, opacity);
            }
        }
    }
    Painting { image, is_binned: columns < n || (rows as u64) < configurations, legitimacy, faults }
}

impl PixelTotals {
    fn add_colour(&mut self, colour: Colour) {
        self.colours = std::array::from_fn(|k| self.colours[k] + u64::from(colour[k]));
        self.values += 1;
    }
}

fn fill(image: &mut Image, across: &Range<usize>, down: &Range<usize>, inset: usize, colour: Colour, opacity: f64) {
    for y in down.start + inset..down.end - inset {
        for pixel in &mut image.pixels[y * WIDTH..][across.start + inset..across.end - inset] {
            *pixel = blend(*pixel, colour, opacity);
        }
    }
}
