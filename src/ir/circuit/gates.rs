//! A circuit under construction. Constants are folded and equal gates are shared as they are asked for.

use crate::random::{Draw, Probability};
use rustc_hash::FxHashMap;
use std::ops::Not;

/// The value of a node, or its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signal(u32);

impl Signal {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn node(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negated: bool) -> Self {
        Self(self.0 ^ u32::from(negated))
    }

    fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A bit of the left neighbour's state, of the processor's, or of the right neighbour's.
    Left(usize),
    Own(usize),
    Right(usize),
    /// A binary digit of the processor's number.
    Place(u32),
    /// One of the coins of its move.
    Coin(u32),
}

/// A node comes after those that it reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    False,
    Input(Input),
    And([Signal; 2]),
    Xor([Signal; 2]),
    /// If the first, then the second, else the third.
    Choice([Signal; 3]),
    /// A draw of those in `who`, from coin `first` on, or else from where their last such draw has left them. Its answer's
    /// binary digits are the nodes that follow it, the least first; they are false for all others.
    Draw {
        draw: Draw,
        who: Signal,
        first: Option<u32>,
    },
    Answer,
}

impl Node {
    pub fn operands(&self) -> &[Signal] {
        match self {
            Self::And(operands) | Self::Xor(operands) => operands,
            Self::Choice(operands) => operands,
            Self::Draw { who, .. } => std::slice::from_ref(who),
            _ => &[],
        }
    }
}

pub struct Gates {
    pub(super) nodes: Vec<Node>,
    known: FxHashMap<Node, Signal>,
}

impl Default for Gates {
    fn default() -> Self {
        Self { nodes: vec![Node::False], known: FxHashMap::default() }
    }
}

impl Gates {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    fn push(&mut self, node: Node) -> Signal {
        self.nodes.push(node);
        Signal(2 * (self.nodes.len() as u32 - 1))
    }

    fn shared(&mut self, node: Node) -> Signal {
        let signal = self.known.get(&node).copied().unwrap_or_else(|| self.push(node));
        *self.known.entry(node).or_insert(signal)
    }

    pub fn input(&mut self, input: Input) -> Signal {
        self.shared(Node::Input(input))
    }

    /// The binary digits of the processor's number on a ring of `n`, the least first.
    pub fn place(&mut self, n: usize) -> Vec<Signal> {
        (0..n.next_power_of_two().ilog2()).map(|bit| self.input(Input::Place(bit))).collect()
    }

    pub fn and(&mut self, a: Signal, b: Signal) -> Signal {
        match (a.min(b), a.max(b)) {
            (Signal::FALSE, _) => Signal::FALSE,
            (Signal::TRUE, other) => other,
            _ if a == b => a,
            _ if a == !b => Signal::FALSE,
            sorted => self.shared(Node::And(sorted.into())),
        }
    }

    pub fn or(&mut self, a: Signal, b: Signal) -> Signal {
        !self.and(!a, !b)
    }

    pub fn any(&mut self, signals: impl IntoIterator<Item = Signal>) -> Signal {
        signals.into_iter().fold(Signal::FALSE, |any, signal| self.or(any, signal))
    }

    pub fn xor(&mut self, a: Signal, b: Signal) -> Signal {
        let negated = a.is_negated() != b.is_negated();
        let plain = match (a.plain().min(b.plain()), a.plain().max(b.plain())) {
            (Signal::FALSE, other) => other,
            (a, b) if a == b => Signal::FALSE,
            sorted => self.shared(Node::Xor(sorted.into())),
        };
        plain.negated_if(negated)
    }

    pub fn choose(&mut self, test: Signal, yes: Signal, no: Signal) -> Signal {
        if test.is_negated() {
            return self.choose(!test, no, yes);
        }
        match (self.given(test, yes), self.given(!test, no)) {
            (yes, no) if test == Signal::FALSE || yes == no => no,
            (Signal::FALSE, no) => self.and(!test, no),
            (Signal::TRUE, no) => self.or(test, no),
            (yes, Signal::FALSE) => self.and(test, yes),
            (yes, Signal::TRUE) => self.or(!test, yes),
            (yes, no) if yes == !no => self.xor(test, no),
            (yes, no) => self.shared(Node::Choice([test, yes, no])),
        }
    }

    /// The signal, or a simpler one that equals it where `fact` is true.
    fn given(&self, fact: Signal, signal: Signal) -> Signal {
        match self.nodes[signal.node()] {
            Node::False => signal,
            _ if signal.plain() == fact.plain() => Signal::TRUE.negated_if(signal != fact),
            Node::Choice([test, yes, no]) if test == fact.plain() => {
                if fact.is_negated() { no } else { yes }.negated_if(signal.is_negated())
            }
            _ => signal,
        }
    }

    /// [`Self::choose`] for each place of two lists, the shorter of which goes on with false.
    pub fn choose_each(&mut self, test: Signal, yes: &[Signal], no: &[Signal]) -> Vec<Signal> {
        (0..yes.len().max(no.len())).map(|k| self.choose(test, digit(yes, k), digit(no, k))).collect()
    }

    /// The digits of the answer of a [`Node::Draw`].
    pub(super) fn draw(&mut self, draw: Draw, who: Signal, first: Option<u32>) -> Vec<Signal> {
        if who == Signal::FALSE {
            return Vec::new();
        }
        self.push(Node::Draw { draw, who, first });
        (0..draw.digits()).map(|_| self.push(Node::Answer)).collect()
    }
}

/// Digit `k` of some binary digits, the least first.
pub fn digit(digits: &[Signal], k: usize) -> Signal {
    digits.get(k).copied().unwrap_or(Signal::FALSE)
}

/// Each draw of a move takes the next of the move's coins, so a circuit has to know how many a processor has used.
#[derive(Clone)]
pub struct CoinOffset {
    /// Signal `k` is true of those who have spent `k` coins.
    exactly: Vec<Signal>,
    /// True instead of those who have made a draw of no fixed length. The program counts their coins as it runs.
    adrift: Signal,
}

impl Default for CoinOffset {
    fn default() -> Self {
        Self { exactly: vec![Signal::TRUE], adrift: Signal::FALSE }
    }
}

impl CoinOffset {
    /// After two branches have joined.
    pub fn choose(gates: &mut Gates, test: Signal, yes: &Self, no: &Self) -> Self {
        Self {
            exactly: gates.choose_each(test, &yes.exactly, &no.exactly),
            adrift: gates.choose(test, yes.adrift, no.adrift),
        }
    }

    /// The binary digits of the answer, the least first. Only those on this `path` make the draw.
    pub fn draw(&mut self, gates: &mut Gates, path: Signal, draw: Draw) -> Vec<Signal> {
        let digits = draw.digits();
        if digits == 0 {
            return Vec::new();
        }
        // A rejection, or a bias of several digits, takes as many coins as it must.
        let is_fixed = match draw {
            Draw::Below(k) => k.is_power_of_two(),
            Draw::Chance(p) => p == Probability::HALF,
        };
        let who = gates.and(path, self.adrift);
        let mut answers = vec![gates.draw(draw, who, None)];
        for (first, &coin_offset) in (0..).zip(&self.exactly) {
            answers.push(if is_fixed {
                let read = |place| {
                    // A chance comes true if its coin is below the bias's digit.
                    let coin = gates.input(Input::Coin(first + place)).negated_if(matches!(draw, Draw::Chance(_)));
                    gates.and(coin_offset, coin)
                };
                (0..digits).rev().map(read).collect()
            } else {
                let who = gates.and(path, coin_offset);
                gates.draw(draw, who, Some(first))
            });
        }
        if is_fixed {
            self.exactly.splice(..0, (0..digits).map(|_| Signal::FALSE));
        } else {
            *self = Self { exactly: Vec::new(), adrift: Signal::TRUE };
        }
        (0..digits as usize).map(|k| gates.any(answers.iter().map(|answer| digit(answer, k)))).collect()
    }
}
