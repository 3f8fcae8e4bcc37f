//! A shortcut through the first phase of `johnen` under `central`, in which Privileges merge.

use super::variables::{Johnen, Variables};
use crate::engine::{Active, Walk};
use crate::protocol::{Dice, Shared};
use crate::random::Stream;

#[derive(Clone, Copy)]
struct Privilege {
    place: u32,
    charge: u8,
    /// As the roster has it for the processor.
    since: u64,
}

/// Takes a trial that has just begun up to step `until`, or until one Privilege is left. `picks` is its scheduler's stream.
///
/// It forgets the colours, and so leaves a ring whose Tokens mean nothing. That matters only once there is a single Mark.
pub fn merge_privileges(active: &mut Active<Shared<Johnen>>, mut picks: Stream, until: u64) {
    let (rules, n) = (active.ring.setup.model.rules, active.n());
    let (coins, mut clock) = (active.ring.coins, active.roster.clock);
    let mut cells = rules.differences(&active.ring.cells);
    let mut marks: Vec<u8> = cells.iter().map(|cell| cell.mr).collect();
    // In ring order, and then the seam, which stops a Privilege as another would.
    let held = (0..).zip(&cells).filter(|(_, cell)| cell.pr != 0);
    let mut privileges: Vec<_> = held.map(|(place, cell)| Privilege { place, charge: cell.pr, since: 0 }).collect();
    privileges.push(Privilege { place: n as u32, charge: 0, since: 0 });

    while clock.progress.steps < until && privileges.len() > 2 {
        let count = privileges.len() - 1;
        clock.begin_step(count, 1);
        let rank = picks.below(count);
        let ahead = privileges[rank + 1].place as usize;
        let mover = &mut privileges[rank];
        let i = mover.place as usize;
        clock.end_wait(&mut mover.since);
        mover.place += 1;
        if marks[i] != 0 {
            let passed = marks[i] * u8::from(!coins.of_move(clock.progress.steps, i).coin());
            let right = if i + 1 == n { 0 } else { i + 1 };
            marks[i] -= passed;
            marks[right] = rules.add(marks[right], passed);
        }
        if i + 1 < ahead {
            continue;
        }
        std::hint::cold_path();
        let mut rank = rank;
        if ahead == n {
            privileges[..count].rotate_right(1);
            privileges[0].place = 0;
            rank = 0;
        }
        if privileges[rank].place == privileges[rank + 1].place {
            // It merges with the next, and may cancel it.
            let charge = privileges.remove(rank).charge;
            privileges[rank].charge = rules.add(privileges[rank].charge, charge);
            if privileges[rank].charge == 0 {
                clock.end_wait(&mut privileges.remove(rank).since);
            }
        }
    }

    privileges.pop();
    cells.iter_mut().zip(marks).for_each(|(cell, mr)| *cell = Variables { mr, ..Variables::default() });
    for Privilege { place, charge, since } in privileges {
        cells[place as usize].pr = charge;
        active.roster.since[place as usize] = since;
    }
    active.ring.cells = rules.added_up(&cells);
    active.roster.clock = clock;
    active.survey();
}
