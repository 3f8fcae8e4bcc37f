//! The first steps of a trial on bit planes, which is where a crowded ring has most of its events.
//!
//! Information travels only to the right, so the ring is taken one vector of words at a time through all the steps,
//! in registers, given what its left neighbour sent in each. The last vector goes first, to learn what crosses the
//! seam: that depends only on as many processors as there are steps. No timer set in the prelude can fire in it.

use super::ring::SweepRing;
use super::timer::{Flight, Timer};
use crate::base::bits::ones;
use crate::engine::simd::{FlagPacker, MOST_LANES, WordLayout, Words, blend, mix, splat};
use crate::papers::higham_myers::packed::BitPlanes;
use crate::papers::higham_myers::rules::SstcSetup;
use crate::protocol::right_of;
use crate::random::{Coins, GAMMA, TrialKey};
use bitvec::prelude::*;
use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// The step of each last renewal is kept in binary, on this many planes; 0 means never.
const STAMP: usize = 6;
pub const LONGEST_PRELUDE: u64 = (1 << STAMP) - 1;

// The planes that move with the envelopes: presence, flip, whether it is the start's own, and then the stamp.
const PRESENT: usize = 0;
const HEADS: usize = 1;
const ORIGINAL: usize = 2;
const FIRST_STAMP: usize = 3;
const MOVING: usize = FIRST_STAMP + STAMP;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Stored([u64; MOST_LANES]);

impl Stored {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Words<S> {
        Words::<S>::from_slice(simd, &self.0[..Words::<S>::LEN])
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, words: Words<S>) {
        words.store_slice(&mut self.0[..Words::<S>::LEN]);
    }
}

/// What a tile needs at one step: the left neighbour's moving planes in lane 0, and the start's timers that are due.
#[derive(Clone, Copy, Default)]
struct TileInputs {
    from_left: [Stored; MOVING],
    due: [Stored; 2],
}

/// A vector of words after the last step.
struct Tile<S: Simd> {
    planes: BitPlanes<S>,
    stamp: [Words<S>; STAMP],
    moving: [Words<S>; MOVING],
    /// Processors whose deadline is still the one they were loaded with.
    untouched: Words<S>,
    /// Producers that one of the start's envelopes killed, and that have sent nothing since.
    silenced: Words<S>,
    messages: Words<S>,
    timeouts: Words<S>,
    disturbed: Words<S>,
}

pub struct Prelude {
    pub steps: u64,
    /// The start's producers, flips, envelopes and their flips.
    planes: [BitVec<u64, Lsb0>; 4],
    /// Where and when the start's processors, and its envelopes, would time out within the prelude; in ring order.
    soon: [Vec<(u32, u32)>; 2],
    inputs: Vec<TileInputs>,
    silenced: Vec<(usize, u64)>,
}

impl Prelude {
    /// `steps` is from 1 to the least of n and [`LONGEST_PRELUDE`].
    pub fn new(n: usize, steps: u64) -> Self {
        Self {
            steps,
            planes: std::array::from_fn(|_| bitvec![u64, Lsb0; 0; 64 * (n.div_ceil(64) + MOST_LANES)]),
            soon: Default::default(),
            inputs: vec![TileInputs::default(); steps as usize],
            silenced: Vec::new(),
        }
    }

    /// The envelopes and the producers of the last start.
    pub fn first_counts(&self) -> [u32; 2] {
        [2, 0].map(|plane| self.planes[plane].count_ones() as u32)
    }

    /// Draws the start. Until its tile is done, a processor's timer holds the step in which it would time out.
    /// The envelopes' counts borrow the calendar's room.
    #[inline(always)]
    pub fn load<const COUNTERS: u8>(&mut self, setup: &SstcSetup<COUNTERS>, key: TrialKey, ring: &mut SweepRing) {
        let n = setup.n;
        let steps = self.steps as u32;
        let mut gatherer = FlagPacker::new(setup.n);
        let (timers, counts) = (&mut ring.timers[..n], &mut ring.calendar.processors[..n]);
        let [processors, envelopes] = &mut self.soon;
        let mut planes = self.planes.each_mut().map(|plane| plane.as_raw_mut_slice());
        processors.clear();
        envelopes.clear();
        let drawn = setup.draw(
            key,
            #[inline(always)]
            |i, (p, received)| {
                let (count, heads) = received.map_or((u32::MAX, false), |m| (m.count, m.heads));
                // Without a counter, an envelope meets a producer within n steps all the same.
                let count = if COUNTERS == 0 && count == 0 { n as u32 } else { count };
                // Whoever receives in step 1 either sends as a producer, or waits 2n steps from then.
                let waits = received.is_some() || (COUNTERS < 2 && p.count == 0);
                let due = std::hint::select_unpredictable(waits, 2 * n as u32 + 1, p.count);
                timers[i] = Timer(due);
                counts[i] = count;
                let flags = [p.producer, p.heads, received.is_some(), heads, due.min(count) <= steps];
                let Some([full @ .., soon]) = gatherer.push(i, flags) else { return };
                planes.iter_mut().zip(full).for_each(|(plane, word)| plane[i / 64] = word);
                let first = i / 64 * 64;
                for i in ones(soon & full[2]).map(|bit| first + bit) {
                    let place = i + counts[i] as usize - 1;
                    envelopes.push((place.min(place.wrapping_sub(n)) as u32, counts[i]));
                }
                processors.extend(ones(soon & !full[2]).map(|bit| ((first + bit) as u32, timers[first + bit].0)));
            },
        );
        drawn.expect("a start in Rust has no errors");
        // A ring of several vectors finds each one's part by bisection.
        if n > 64 * MOST_LANES {
            envelopes.sort_unstable();
        }
    }

    /// Takes the vector that begins at word `first` through all the steps. With `SEAM`, what it leaves for the next
    /// vector is what processor n - 1 sent, in the lane after that processor's.
    #[inline(always)]
    fn tile<S: Simd, const SEAM: bool>(&mut self, simd: S, coins: &Coins, n: usize, first: usize) -> Tile<S> {
        let layout = WordLayout::of(n);
        let lanes = Words::<S>::LEN;
        let zero = splat(simd, 0);
        let span = 64 * first as u32..64 * (first + lanes) as u32;
        for (kind, soon) in self.soon.iter().enumerate() {
            let sorted = n > 64 * MOST_LANES;
            let from = if sorted { soon.partition_point(|&(i, _)| i < span.start) } else { 0 };
            let near = soon[from..].iter().take_while(|(i, _)| !sorted || *i < span.end);
            for &(i, step) in near.filter(|(i, _)| span.contains(i)) {
                self.inputs[step as usize - 1].due[kind].0[i as usize / 64 - first] |= 1 << (i % 64);
            }
        }
        let mut start = [zero; 4];
        for (words, plane) in start.iter_mut().zip(&self.planes) {
            *words = Words::<S>::from_slice(simd, &plane.as_raw_slice()[first..first + lanes]);
        }
        let [producer, heads, envelope, envelope_heads] = start;
        let valid = Words::<S>::from_fn(simd, |lane| layout.valid(first + lane));
        let first_lane = Words::<S>::from_fn(simd, |lane| lane as u64).simd_eq(zero);
        let mut counter = Words::<S>::from_fn(simd, |lane| (first + lane) as u64) * GAMMA + coins.origin(0);
        let mut tile = Tile::<S> {
            planes: BitPlanes { producer, heads, envelope, envelope_heads },
            stamp: [zero; STAMP],
            moving: [zero; MOVING],
            untouched: valid,
            silenced: zero,
            messages: zero,
            timeouts: zero,
            disturbed: zero,
        };
        tile.moving[ORIGINAL] = envelope;
        for (t, inputs) in (1u64..).zip(&mut self.inputs) {
            counter += coins.stride();
            let (received, original) = (tile.planes.envelope, tile.moving[ORIGINAL]);
            let due = [inputs.due[0].load(simd) & tile.untouched, inputs.due[1].load(simd) & original];
            inputs.due = Default::default();
            let events = tile.planes.step(due[0], due[1], mix::<S>(counter));
            tile.untouched &= !(events.timed_out | if t == 1 { zero } else { received });
            tile.silenced = (tile.silenced | (events.killed & original)) & !tile.planes.envelope;
            tile.messages += tile.planes.envelope.count_ones();
            tile.timeouts += events.timed_out.count_ones();
            let quiet = (events.timed_out | events.killed).simd_eq(zero);
            tile.disturbed = quiet.select(tile.disturbed, splat(simd, t));

            tile.moving[PRESENT] = tile.planes.envelope;
            tile.moving[HEADS] = tile.planes.envelope_heads;
            tile.moving[ORIGINAL] = original & tile.planes.envelope & !events.renewed;
            for bit in 0..STAMP {
                let digit = splat(simd, (t >> bit & 1).wrapping_neg());
                tile.stamp[bit] = blend::<S>(events.renewed, digit, tile.stamp[bit]);
                tile.moving[FIRST_STAMP + bit] = blend::<S>(events.renewed, digit, tile.moving[FIRST_STAMP + bit]);
            }

            // The envelopes move one place right: within words, from lane to lane, and in from the left neighbour.
            for k in 0..MOVING {
                let (plane, from_left) = (tile.moving[k], &mut inputs.from_left[k]);
                let rotated = plane.rotate_elements_right::<1>();
                tile.moving[k] = (plane << 1) | (first_lane.select(from_left.load(simd), rotated) >> 63);
                from_left.store::<S>(if SEAM { rotated << (63 - layout.last_bit) } else { rotated });
            }
            tile.planes.envelope = tile.moving[PRESENT] & valid;
            tile.planes.envelope_heads = tile.moving[HEADS];
        }
        tile
    }

    /// Runs the first steps of the trial that is loaded, and leaves `ring` as it is after them.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, ring: &mut SweepRing) {
        let n = ring.n;
        let lanes = Words::<S>::LEN;
        let steps = self.steps;
        let words = WordLayout::of(n).words;
        self.silenced.clear();
        self.tile::<S, true>(simd, &ring.coins, n, words.saturating_sub(lanes));
        if words < lanes {
            self.inputs
                .iter_mut()
                .flat_map(|inputs| &mut inputs.from_left)
                .for_each(|Stored(sent)| sent[0] = sent[words]);
        }
        for first in (0..words).step_by(lanes) {
            let tile = self.tile::<S, false>(simd, &ring.coins, n, first);
            ring.totals.messages += tile.messages.reduce_sum();
            ring.totals.timeouts += tile.timeouts.reduce_sum();
            ring.totals.steps = ring.totals.steps.max(tile.disturbed.reduce_max());
            for lane in 0..lanes.min(words - first) {
                self.unpack(&tile, lane, first + lane, ring);
            }
        }
        ring.stops.rebuild();
        for &(i, sent) in &self.silenced {
            let next = right_of(i, n);
            if !ring.stops.contains(next) {
                ring.stops.insert(next);
                ring.timers[next] = Timer::watched(sent + 1 + 2 * n as u64);
            }
        }
        // The envelopes farthest to the right are on the earliest lines.
        ring.flights.make_contiguous().reverse();
        ring.totals.take_over(steps, ring.flights.len() as u64);
    }

    /// Writes word `w`, which is a lane of `tile`, into the sweep's lists.
    #[inline(always)]
    fn unpack<S: Simd>(&mut self, tile: &Tile<S>, lane: usize, w: usize, ring: &mut SweepRing) {
        let (n, steps) = (ring.n, self.steps);
        // The processors' stamps, and the envelopes'.
        let stamps: [[u64; STAMP]; 2] =
            [std::array::from_fn(|k| tile.stamp[k][lane]), std::array::from_fn(|k| tile.moving[FIRST_STAMP + k][lane])];
        let stamp = |kind: usize, bit: usize| (0..STAMP).fold(0, |stamp, k| stamp | (stamps[kind][k] >> bit & 1) << k);
        let producers = tile.planes.producer[lane];
        let heads = tile.planes.heads[lane];
        let watches = u64::from(ring.counters > 1).wrapping_neg();
        let untouched = tile.untouched[lane] & watches;
        let has_sent = stamps[0].iter().fold(0, |any, plane| any | plane);
        let renewed = producers & has_sent;
        ring.stops.leaves_mut()[w] = producers | untouched;
        ring.totals.producers += u64::from(producers.count_ones());
        // First each timer holds the step in which it is due, and then its role too.
        for bit in ones(renewed) {
            ring.timers[64 * w + bit] = Timer((stamp(0, bit) + n as u64) as u32);
        }
        for bit in ones(producers | untouched) {
            let i = 64 * w + bit;
            let due = ring.timers[i].0.into();
            let (producer, heads) = (producers >> bit & 1 == 1, heads >> bit & 1 == 1);
            ring.timers[i] =
                std::hint::select_unpredictable(producer, Timer::producer(due, heads), Timer::watched(due));
        }
        for bit in ones(tile.silenced[lane] & has_sent & watches) {
            self.silenced.push((64 * w + bit, stamp(0, bit)));
        }
        for bit in ones(tile.planes.envelope[lane]) {
            let (i, original) = (64 * w + bit, tile.moving[ORIGINAL][lane] >> bit & 1 == 1);
            let origin = if i >= steps as usize { i - steps as usize } else { i + n - steps as usize };
            let lasts = if original { ring.calendar.processors[origin].into() } else { stamp(1, bit) + n as u64 };
            let heads = tile.planes.envelope_heads[lane] >> bit & 1 == 1;
            ring.flights.push_back(Flight::new(
                ring.lines.line(steps + 1, i),
                (lasts - steps) as usize,
                heads,
                original,
            ));
        }
    }
}
