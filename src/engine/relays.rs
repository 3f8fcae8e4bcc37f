//! A shortcut of `active` for rules that are interpreted, under a scheduler that moves one processor.
//!
//! Most moves of a token protocol are *relays*: they draw nothing, hand the mover's turn to a neighbour, and change no
//! total. Whether a move is one depends only on a *window* of states around the mover, so the walk notes each that it meets,
//! and from then on makes it without asking the rules.

use super::active::{Active, Shortcut, Stop};
use super::packed::with_bit_instructions;
use super::walk::Walk;
use crate::protocol::{Dynamic, ENABLED, Flags, Model, Reach, Roles, StateModel};
use crate::random::GAMMA;
use fearless_simd::Level;

/// The relays that are kept; each may take the place of another. Those that one ring uses stay in the first-level cache.
const SLOTS: usize = 1 << 14;

/// While there is a crowd, the walk makes so many steps before it asks again.
const STEPS_IN_A_CROWD: u64 = 64;

#[derive(Clone, Copy)]
struct Relay {
    /// The window's states and roles, as digits; no window has every bit set.
    key: u64,
    state: u64,
    /// Of the left neighbour, the mover and the right neighbour.
    flags: [Flags; 3],
    is_rightward: bool,
}

/// Its windows reach `SIGHT` processors to either side.
struct Relays<const SIGHT: usize> {
    slots: Box<[Relay; SLOTS]>,
    /// The bits of a state in a key.
    bits: u32,
    /// For each processor, a number for the roles of the three whose flags it can change; empty if all are alike.
    settings: Vec<u32>,
}

/// There is none if the rules write to neighbours or have sums, or if a window does not fit in a word.
pub fn relays(model: &Dynamic, roles: &Roles) -> Option<Box<dyn Shortcut<Dynamic>>> {
    match model.shape().reach {
        _ if model.shape().sums > 0 => None,
        Reach::ReadsLeft => Some(Box::new(Relays::<1>::new(model, roles)?)),
        Reach::ReadsBoth => Some(Box::new(Relays::<2>::new(model, roles)?)),
        Reach::WritesBoth => None,
    }
}

impl<const SIGHT: usize> Relays<SIGHT> {
    fn new(model: &Dynamic, roles: &Roles) -> Option<Self> {
        let bits = u64::BITS - (model.states() - 1).leading_zeros();
        let settings = roles.settings()?;
        let setting_bits = u32::BITS - settings.iter().max().map_or(u32::BITS, |most| most.leading_zeros());
        let unknown = Relay { key: u64::MAX, state: 0, flags: [0; 3], is_rightward: false };
        let slots = || vec![unknown; SLOTS].try_into().ok();
        (bits * (2 * SIGHT as u32 + 1) + setting_bits < u64::BITS).then_some(Self { slots: slots()?, bits, settings })
    }

    /// The key of processor `i`'s window and its slot, unless the window crosses the seam.
    #[inline(always)]
    fn look_up(&self, cells: &[u64], i: usize) -> Option<(u64, usize)> {
        let window = cells.get(i.checked_sub(SIGHT)?..)?.get(..2 * SIGHT + 1)?;
        let setting = self.settings.get(i).map_or(0, |&setting| setting.into());
        // The left state comes last, since the move before may only just have made it.
        let key = window.iter().rfold(setting, |key: u64, state| key << self.bits | state);
        Some((key, (key.wrapping_mul(GAMMA) >> (u64::BITS - SLOTS.ilog2())) as usize))
    }

    /// Makes relays up to step `until`, or until the scheduler picks another move: then it gives the mover's rank.
    #[inline(always)]
    fn glide(&self, active: &mut Active<Dynamic>, until: u64) -> Option<usize> {
        let Active { ring, roster, .. } = active;
        let n = ring.cells.len();
        let (cells, flags, stamps) = (&mut ring.cells[..n], &mut ring.census.flags[..n], &mut roster.stamps[..n]);
        let (enabled, mut clock) = (&mut roster.enabled.list[..], roster.clock);
        let other = loop {
            if clock.progress.steps >= until {
                break None;
            }
            let rank = ring.picker.pick_one(cells, enabled);
            let i = enabled[rank];
            let relay = match self.look_up(cells, i) {
                Some((key, slot)) if self.slots[slot].key == key => &self.slots[slot],
                _ => break Some(rank),
            };
            let heir = if SIGHT == 1 || relay.is_rightward { i + 1 } else { i - 1 };
            clock.begin_step(enabled.len(), 1);
            clock.end_wait(&mut stamps[i]);
            stamps[heir] = clock.stamp();
            enabled[rank] = heir;
            cells[i] = relay.state;
            // The left neighbour's flags depend on the window only if that reaches beyond it.
            flags[i + 1 - SIGHT..=i + 1].copy_from_slice(&relay.flags[2 - SIGHT..]);
        };
        roster.clock = clock;
        other
    }

    /// Has the rules make the move, and notes it if it is a relay.
    fn learn(&mut self, active: &mut Active<Dynamic>, rank: usize) {
        let i = active.roster.enabled.list[rank];
        let Some((key, slot)) = self.look_up(&active.ring.cells, i) else {
            active.move_alone(rank);
            return;
        };
        let flags_of = |active: &Active<Dynamic>| [i - 1, i, i + 1].map(|j| active.ring.census.flags[j]);
        let before = flags_of(active);
        let is_plain = active.move_alone(rank);
        let flags = flags_of(active);
        // Three bits that agree in whether any, most or all are set have as many set.
        let tally = |[a, b, c]: [Flags; 3]| [a | b | c, a & b | c & (a | b), a & b & c];
        if is_plain && flags[1] & ENABLED == 0 && tally(flags) == tally(before) {
            let is_rightward = flags[2] & !before[2] & ENABLED != 0;
            self.slots[slot] = Relay { key, state: active.ring.cells[i], flags, is_rightward };
        }
    }
}

impl<const SIGHT: usize> Shortcut<Dynamic> for Relays<SIGHT> {
    fn settle(&mut self, active: &mut Active<Dynamic>, until: u64) {
        let level = Level::new();
        while active.time() < until && active.goes_on(Stop::Legitimate) {
            if active.roster.enabled.crowd.is_some() {
                active.advance(until.min(active.time() + STEPS_IN_A_CROWD), Stop::Legitimate);
                continue;
            }
            let other = with_bit_instructions(
                level,
                #[inline(always)]
                || self.glide(active, until),
            );
            if let Some(rank) = other {
                self.learn(active, rank);
            }
        }
    }
}
