//! A schedule: the movers of each step, written out.

use super::strategy::Strategy;
use crate::base::error::{Result, bad, require};
use crate::ir::RuleResult;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A processor that moves, and which of its moves it makes, counted from 0. With none, it draws one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    pub processor: usize,
    pub choice: Option<usize>,
}

impl Move {
    /// Reads `3`, or `3:2` for the second move of processor 3.
    fn parse(word: &str) -> Option<Self> {
        let Some((processor, choice)) = word.split_once(':') else {
            return Some(Self { processor: word.parse().ok()?, choice: None });
        };
        Some(Self {
            processor: processor.parse().ok()?,
            choice: Some(choice.parse::<u32>().ok()?.checked_sub(1)? as usize),
        })
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.processor)?;
        self.choice.map_or(Ok(()), |choice| write!(f, ":{}", choice + 1))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule {
    /// The movers of all the steps, each step's in ring order. Each has its move counted from 1, or 0 for none.
    movers: Vec<[u32; 2]>,
    /// Where each step's movers end.
    ends: Vec<u32>,
}

impl Schedule {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Adds a step, whose `movers` are in ring order.
    pub fn push(&mut self, movers: impl IntoIterator<Item = Move>) {
        let packed = |Move { processor, choice }| [processor as u32, choice.map_or(0, |choice| choice as u32 + 1)];
        self.movers.extend(movers.into_iter().map(packed));
        self.ends.push(self.movers.len() as u32);
    }

    /// The movers of step `k`, counted from 0.
    pub fn step(&self, k: usize) -> impl Iterator<Item = Move> {
        let first = k.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.movers[first as usize..self.ends[k] as usize].iter().map(|&[processor, choice]| Move {
            processor: processor as usize,
            choice: (choice as usize).checked_sub(1),
        })
    }

    /// Keeps the first `steps` steps.
    pub fn truncate(&mut self, steps: usize) {
        self.ends.truncate(steps);
        self.movers.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }

    /// Adds some steps of `other`.
    pub fn append(&mut self, other: &Self, steps: Range<usize>) {
        steps.for_each(|k| self.push(other.step(k)));
    }

    /// Whether every step has one mover.
    pub fn is_serial(&self) -> bool {
        self.movers.len() == self.ends.len()
    }

    /// Reads a schedule for a ring of `n`; `source` names it in errors.
    pub fn parse(text: &str, n: usize, source: &str) -> Result<Self> {
        const HELP: &str =
            "a schedule is the numbers of the movers, with those of one step in braces, like 0 2 {1 3} 0";
        let (mut schedule, mut set) = (Self::default(), None::<Vec<Move>>);
        for (line, text) in (1..).zip(text.lines()) {
            let spaced = text.split('#').next().unwrap_or_default().replace('{', " { ").replace('}', " } ");
            for word in spaced.split(|c: char| c.is_whitespace() || ",;\"".contains(c)).filter(|word| !word.is_empty())
            {
                let number = Move::parse(word);
                require!(
                    number.is_none_or(|mover| mover.processor < n),
                    "{source}, line {line}: a ring of {n} has no processor {word}; they are numbered from 0 to {}",
                    n - 1
                );
                match (word, number, &mut set) {
                    (_, Some(i), Some(members)) => members.push(i),
                    (_, Some(i), None) => schedule.push([i]),
                    ("{", _, None) => set = Some(Vec::new()),
                    ("}", _, Some(members)) if !members.is_empty() => {
                        members.sort_unstable();
                        members.dedup_by_key(|mover| mover.processor);
                        schedule.push(set.take().into_iter().flatten());
                    }
                    _ => {
                        return Err(bad!(
                            "{source}, line {line}: `{}` has no place here; {HELP}",
                            String::from_iter(word.chars().take(40))
                        ));
                    }
                }
            }
        }
        require!(set.is_none(), "{source} ends inside braces; close them");
        require!(schedule.len() > 0, "{source} has no steps; {HELP}");
        Ok(schedule)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const STEPS_OF_A_LINE: usize = 20;
        for k in 0..self.len() {
            let movers = Vec::from_iter(self.step(k).map(|i| i.to_string()));
            let end = if (k + 1) % STEPS_OF_A_LINE == 0 || k + 1 == self.len() { '\n' } else { ' ' };
            match &movers[..] {
                [mover] => write!(f, "{mover}{end}")?,
                _ => write!(f, "{{{}}}{end}", movers.join(" "))?,
            }
        }
        Ok(())
    }
}

/// Goes through a schedule again and again, and passes over the processors that are not enabled.
#[derive(Clone)]
pub struct ScheduleFollower {
    schedule: Arc<Schedule>,
    next: usize,
    /// Of the last step.
    moves: Vec<Move>,
    /// Every enabled processor moves, whether or not the schedule names it.
    is_synchronous: bool,
}

impl ScheduleFollower {
    pub fn new(schedule: Arc<Schedule>, is_synchronous: bool) -> Self {
        Self { schedule, next: 0, moves: Vec::new(), is_synchronous }
    }
}

impl Strategy for ScheduleFollower {
    fn restart(&mut self) {
        self.next = 0;
    }

    fn pick(&mut self, _: &dyn Fn(usize) -> u64, enabled: &[usize], picked: &mut Vec<usize>) -> RuleResult<()> {
        for _ in 0..self.schedule.len() {
            self.moves.splice(
                ..,
                self.schedule.step(self.next).filter(|mover| enabled.binary_search(&mover.processor).is_ok()),
            );
            self.next = (self.next + 1) % self.schedule.len();
            if !self.moves.is_empty() {
                break;
            }
        }
        match (self.is_synchronous, &self.moves[..]) {
            (true, _) => picked.extend(enabled),
            (_, []) => picked.push(enabled[0]),
            (_, moves) => picked.extend(moves.iter().map(|mover| mover.processor)),
        }
        Ok(())
    }

    fn choice(&self, mover: usize) -> Option<usize> {
        self.moves[self.moves.binary_search_by_key(&mover, |own| own.processor).ok()?].choice
    }

    fn memory(&self) -> Option<u64> {
        Some(self.next as u64)
    }

    fn duplicate(&self) -> Box<dyn Strategy> {
        Box::new(self.clone())
    }
}
