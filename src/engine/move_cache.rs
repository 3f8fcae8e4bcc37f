//! A shortcut of `active` for rules that are interpreted, under a scheduler that moves one processor.
//!
//! Most moves of a token protocol only pass it on: they draw nothing, enable a neighbour in place of the mover, and
//! change no total. Whether a move is such depends only on a *window* of states around the mover, so the simulator
//! caches each that it meets, and from then on makes it without asking the rules.

use super::active::{Active, Shortcut, Stop};
use super::inline_rules::NumberedRules;
use super::simd::with_bit_instructions;
use super::simulator::Simulator;
use crate::ir::{ENABLED, Flags};
use crate::protocol::{Protocol, Reach, Roles};
use crate::random::GAMMA;
use fearless_simd::Level;

/// The slots of the cache; a move may evict another. Those that one ring uses stay in the processor's first-level
/// cache.
const SLOTS: usize = 1 << 14;

/// Steps to simulate without the cache while many processors are enabled.
const STEPS_WITHOUT_THE_CACHE: u64 = 64;

#[derive(Clone, Copy)]
struct CachedMove {
    /// The window's states and roles, as digits; no window has every bit set.
    key: u64,
    state: u64,
    /// The flags of the left neighbour, the mover and the right neighbour after the move.
    flags: [Flags; 3],
    is_rightward: bool,
}

/// Its windows reach `RADIUS` processors to either side.
struct MoveCache<const RADIUS: usize> {
    slots: Box<[CachedMove; SLOTS]>,
    /// The bits of a state in a key.
    bits: u32,
    /// For each processor, a number for the roles of the three whose flags it can change; empty if all are alike.
    role_classes: Vec<u32>,
}

/// There is none if the rules write to neighbours or have sums, or if a window does not fit in a word.
pub fn move_cache(protocol: &Protocol, roles: &Roles) -> Option<Box<dyn Shortcut<NumberedRules>>> {
    match protocol.shape.reach {
        _ if protocol.shape.sums > 0 => None,
        Reach::ReadsLeft => Some(Box::new(MoveCache::<1>::new(protocol, roles)?)),
        Reach::ReadsBoth => Some(Box::new(MoveCache::<2>::new(protocol, roles)?)),
        Reach::WritesBoth => None,
    }
}

impl<const RADIUS: usize> MoveCache<RADIUS> {
    fn new(protocol: &Protocol, roles: &Roles) -> Option<Self> {
        let bits = u64::BITS - (protocol.rules.states() - 1).leading_zeros();
        let role_classes = roles.role_classes()?;
        let class_bits = u32::BITS - role_classes.iter().max().map_or(u32::BITS, |most| most.leading_zeros());
        let unknown = CachedMove { key: u64::MAX, state: 0, flags: [0; 3], is_rightward: false };
        let slots = || vec![unknown; SLOTS].try_into().ok();
        (bits * (2 * RADIUS as u32 + 1) + class_bits < u64::BITS).then_some(Self {
            slots: slots()?,
            bits,
            role_classes,
        })
    }

    /// The key of processor `i`'s window and its slot, unless the window crosses the seam.
    #[inline(always)]
    fn look_up(&self, cells: &[u64], i: usize) -> Option<(u64, usize)> {
        let window = cells.get(i.checked_sub(RADIUS)?..)?.get(..2 * RADIUS + 1)?;
        let role_class = self.role_classes.get(i).map_or(0, |&role_class| role_class.into());
        // The left state comes last, since the move before may only just have made it.
        let key = window.iter().rfold(role_class, |key: u64, state| key << self.bits | state);
        Some((key, (key.wrapping_mul(GAMMA) >> (u64::BITS - SLOTS.ilog2())) as usize))
    }

    /// Makes cached moves up to step `until`, or until the scheduler picks another move: then it gives the mover's
    /// rank.
    #[inline(always)]
    fn replay_cached(&self, active: &mut Active<NumberedRules>, until: u64) -> Option<usize> {
        let Active { ring, tracker, .. } = active;
        let n = ring.cells.len();
        let (cells, flags, stamps) = (&mut ring.cells[..n], &mut ring.status.flags[..n], &mut tracker.stamps[..n]);
        let (enabled, mut clock) = (&mut tracker.enabled.list[..], tracker.clock);
        let other = loop {
            if clock.progress.steps >= until {
                break None;
            }
            let rank = ring.picker.pick_one(enabled);
            let i = enabled[rank];
            let cached = match self.look_up(cells, i) {
                Some((key, slot)) if self.slots[slot].key == key => &self.slots[slot],
                _ => break Some(rank),
            };
            let successor = if RADIUS == 1 || cached.is_rightward { i + 1 } else { i - 1 };
            clock.begin_step(enabled.len(), 1);
            clock.end_wait(&mut stamps[i]);
            stamps[successor] = clock.stamp();
            enabled[rank] = successor;
            cells[i] = cached.state;
            // The left neighbour's flags depend on the window only if that reaches beyond it.
            flags[i + 1 - RADIUS..=i + 1].copy_from_slice(&cached.flags[2 - RADIUS..]);
        };
        tracker.clock = clock;
        other
    }

    /// Has the rules make the move, and caches it if it only passes something on.
    fn learn(&mut self, active: &mut Active<NumberedRules>, rank: usize) {
        let i = active.tracker.enabled.list[rank];
        let Some((key, slot)) = self.look_up(&active.ring.cells, i) else {
            active.move_alone(rank);
            return;
        };
        let flags_of = |active: &Active<NumberedRules>| [i - 1, i, i + 1].map(|j| active.ring.status.flags[j]);
        let before = flags_of(active);
        let is_plain = active.move_alone(rank);
        let flags = flags_of(active);
        // Three bits that agree in whether any, most or all are set have as many set.
        let tally = |[a, b, c]: [Flags; 3]| [a | b | c, a & b | c & (a | b), a & b & c];
        if is_plain && flags[1] & ENABLED == 0 && tally(flags) == tally(before) {
            let is_rightward = flags[2] & !before[2] & ENABLED != 0;
            self.slots[slot] = CachedMove { key, state: active.ring.cells[i], flags, is_rightward };
        }
    }
}

impl<const RADIUS: usize> Shortcut<NumberedRules> for MoveCache<RADIUS> {
    fn settle(&mut self, active: &mut Active<NumberedRules>, until: u64) {
        let level = Level::new();
        while active.time() < until && active.goes_on(Stop::Legitimate) {
            if active.tracker.enabled.ranked.is_some() {
                active.advance(until.min(active.time() + STEPS_WITHOUT_THE_CACHE), Stop::Legitimate);
                continue;
            }
            let other = with_bit_instructions(
                level,
                #[inline(always)]
                || self.replay_cached(active, until),
            );
            if let Some(rank) = other {
                self.learn(active, rank);
            }
        }
    }
}
