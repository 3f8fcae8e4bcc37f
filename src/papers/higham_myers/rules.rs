//! Higham and Myers, "Self-Stabilizing Token Circulation on Anonymous Message Passing Rings": Algorithm 1 (SSTC),
//! Algorithm 2 (DUAL-SSTC) and the basic attrition of section 3.1, which differ only in which counters exist.

use crate::base::error::Result;
use crate::base::text;
use crate::experiment::TypedSetup;
use crate::protocol::{About, Event, MessagePassing, MessagePassingAdapter, NamedStart, Parameters};
use crate::random::Dice;

/// `(Prod?, proc_flip, proc_count)`. A non-producer's flip is false, and a counter that does not exist is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Processor {
    pub producer: bool,
    pub heads: bool,
    pub count: u32,
}

/// `(mess_flip, mess_count)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Envelope {
    pub heads: bool,
    pub count: u32,
}

/// The protocol with `COUNTERS` kinds of counter: none, those of producers and envelopes, or the non-producers' too.
#[derive(Clone, Copy, Debug)]
pub struct Sstc<const COUNTERS: u8> {
    pub n: u32,
    /// Where a producer's counter begins, and an envelope's: n.
    pub lap: u32,
    pub hops: u32,
    /// Where a non-producer's counter begins: 2n.
    pub patience: u32,
}

pub type HighamMyers = Sstc<2>;
pub type Dual = Sstc<1>;
pub type Attrition = Sstc<0>;

pub type SstcSetup<const COUNTERS: u8> = TypedSetup<MessagePassingAdapter<Sstc<COUNTERS>>>;

pub const STARTS: &[(&str, &str)] = &[
    ("full", "all are producers that have just sent"),
    ("producers", "all are producers, with random flips and counts; no envelope"),
    ("staggered", "all are producers with heads, i with count i+1; one envelope. The worst start at n = 3, 4, 5"),
    ("envelopes", "no producer; each processor has a random envelope"),
    ("empty", "no producer and no envelope; random counts"),
    ("settled", "legitimate: processor 0 is the producer and has just sent"),
];

impl<const COUNTERS: u8> Sstc<COUNTERS> {
    pub fn on(n: u32) -> Self {
        let lap = if COUNTERS > 0 { n } else { 0 };
        Self { n, lap, hops: lap, patience: if COUNTERS > 1 { 2 * n } else { 0 } }
    }

    /// `set (TRUE, flip, n); send (flip, n)`.
    #[inline(always)]
    fn produce(&self, dice: &mut impl Dice) -> (Processor, Option<Envelope>) {
        let heads = dice.coin();
        (Processor { producer: true, heads, count: self.lap }, Some(Envelope { heads, count: self.hops }))
    }

    #[inline(always)]
    fn non_producer(count: u32) -> Processor {
        Processor { producer: false, heads: false, count }
    }

    /// A uniform value of a counter that begins at `top`.
    #[inline(always)]
    fn random_count(top: u32, dice: &mut impl Dice) -> u32 {
        if COUNTERS < 2 && top == 0 { 0 } else { 1 + dice.below(top) }
    }

    #[inline(always)]
    fn random_envelope(&self, dice: &mut impl Dice) -> Envelope {
        Envelope { heads: dice.coin(), count: Self::random_count(self.hops, dice) }
    }
}

fn flip_and_count(heads: bool, count: u32) -> String {
    format!("{}{}", if heads { "H" } else { "T" }, counter(count))
}

fn counter(count: u32) -> String {
    if count == 0 { String::new() } else { count.to_string() }
}

/// Which of some `kinds` a word such as `PH12` is, and its count. A kind is its letters, and where its counter begins.
fn read(word: &str, kinds: &[(&str, u32)]) -> std::result::Result<(usize, u32), String> {
    let (letters, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
    let found =
        kinds.iter().position(|(own, _)| own.eq_ignore_ascii_case(letters)).and_then(|kind| match kinds[kind].1 {
            0 => digits.is_empty().then_some((kind, 0)),
            top => digits.parse().ok().filter(|count| (1..=top).contains(count)).map(|count| (kind, count)),
        });
    let range = |&(own, top): &(&str, u32)| if top == 0 { own.into() } else { format!("{own}1 to {own}{top}") };
    found.ok_or_else(|| text::listed(kinds.iter().map(range)))
}

impl<const COUNTERS: u8> MessagePassing for Sstc<COUNTERS> {
    type State = Processor;
    type Message = Envelope;

    const ABOUT: About = match COUNTERS {
        2 => About::new("higham-myers", "Higham and Myers' Algorithm 1 (SSTC)").bound("n log n"),
        1 => About::new("higham-myers-dual", "their Algorithm 2: non-producers have no counter; not self-stabilizing"),
        _ => About::new("attrition", "their basic attrition: nothing has a counter; not self-stabilizing"),
    }
    .smallest(2)
    .starts(STARTS)
    .counts(&["envelopes", "producers"]);

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self::on(n as u32))
    }

    #[inline(always)]
    fn step(
        &self,
        p: Processor,
        received: Option<Envelope>,
        dice: &mut impl Dice,
    ) -> (Processor, Option<Envelope>, Event) {
        let relay = Self::non_producer(self.patience);
        let ((state, sent), event) = match (p.producer, received) {
            // Line 13: producer and message killed.
            (true, Some(m)) if m.heads && !p.heads => ((relay, None), Event::Loss),
            // Line 10: both survive.
            (true, Some(_)) => (self.produce(dice), Event::Quiet),
            // Line 15: the message times out.
            (false, Some(m)) if m.count == 1 => (self.produce(dice), Event::TimeOut),
            // Line 19: pass it on.
            (false, Some(m)) => ((relay, Some(Envelope { count: m.count.saturating_sub(1), ..m })), Event::Quiet),
            // Lines 21 and 27: the processor times out.
            (_, None) if p.count == 1 => (self.produce(dice), Event::TimeOut),
            // Lines 25 and 31.
            (_, None) => ((Processor { count: p.count.saturating_sub(1), ..p }, None), Event::Quiet),
        };
        (state, sent, event)
    }

    #[inline(always)]
    fn is_leader(&self, p: Processor) -> bool {
        p.producer
    }

    /// In a quiet lap the envelope resets every counter and takes the producer's flip.
    fn quiet_steps(&self, n: u64) -> u64 {
        n
    }

    fn stuck(&self, producers: u32, envelopes: u32) -> bool {
        match COUNTERS {
            // They only ever die in pairs.
            0 => producers != envelopes || producers == 0,
            1 => producers == 0 && envelopes == 0,
            _ => false,
        }
    }

    fn inert(&self, producers: u32, envelopes: u32) -> bool {
        self.stuck(producers, envelopes) && producers.min(envelopes) == 0
    }

    #[inline(always)]
    fn random_state(&self, dice: &mut impl Dice) -> Processor {
        let kind = dice.below(4);
        let (producer, heads) = (kind >= 2, kind == 3);
        // One draw serves either range, which keeps the draw free of branches.
        let count = if COUNTERS == 2 && self.patience == 2 * self.lap {
            1 + (dice.below(self.patience) >> u32::from(producer))
        } else {
            Self::random_count(if producer { self.lap } else { self.patience }, dice)
        };
        Processor { producer, heads, count }
    }

    #[inline(always)]
    fn random_message(&self, dice: &mut impl Dice) -> Option<Envelope> {
        dice.coin().then_some(self.random_envelope(dice))
    }

    #[inline(always)]
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> (Processor, Option<Envelope>) {
        let i = i as u32;
        let producer = |heads, count: u32| Processor { producer: true, heads, count: count.min(self.lap) };
        match start.name() {
            "full" => self.produce(dice),
            "producers" => (producer(dice.coin(), Self::random_count(self.lap, dice)), None),
            "staggered" => {
                let sent = (i + 1 == self.n).then_some(Envelope { heads: true, count: self.hops.min(1) });
                (producer(true, i + 1), sent)
            }
            "envelopes" => {
                (Self::non_producer(Self::random_count(self.patience, dice)), Some(self.random_envelope(dice)))
            }
            "empty" => (Self::non_producer(Self::random_count(self.patience, dice)), None),
            _ if i == 0 => self.produce(dice),
            _ => (Self::non_producer((self.patience + i).saturating_sub(self.n).min(self.patience)), None),
        }
    }

    fn show(&self, p: Processor) -> String {
        if p.producer { format!("P{}", flip_and_count(p.heads, p.count)) } else { format!("N{}", counter(p.count)) }
    }

    fn show_message(&self, m: Envelope) -> String {
        flip_and_count(m.heads, m.count)
    }

    fn read_state(&self, word: &str) -> Option<std::result::Result<Processor, String>> {
        let kinds = [("N", self.patience), ("PT", self.lap), ("PH", self.lap)];
        Some(read(word, &kinds).map(|(kind, count)| Processor { producer: kind > 0, heads: kind == 2, count }))
    }

    fn read_message(&self, word: &str) -> Option<std::result::Result<Envelope, String>> {
        Some(
            read(word, &[("T", self.hops), ("H", self.hops)]).map(|(kind, count)| Envelope { heads: kind == 1, count }),
        )
    }
}
