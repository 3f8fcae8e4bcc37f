//! A circuit as operations on rows of words: only the gates that some output needs, in as few rows as it can.

use super::gates::{Gates, Input, Node, Signal};
use crate::random::Draw;

/// A row, with every bit flipped or with none.
#[derive(Clone, Copy)]
pub struct Operand {
    pub row: usize,
    pub flip: u64,
}

/// What becomes of a signal.
#[derive(Clone, Copy)]
pub enum Output {
    /// It is this bit of the next state.
    State(usize),
    /// Each processor of which it is true adds 2^shift to a counter.
    Count { counter: usize, shift: u32 },
}

/// A [`Node::Draw`].
pub struct Drawing {
    pub draw: Draw,
    pub who: Operand,
    pub first: Option<u32>,
    /// The rows of the answer's digits, the least first.
    pub answer: Vec<usize>,
    /// Whether a later draw has to know where this one ends.
    pub is_continued: bool,
}

/// The first field of each is the row that it writes. Row 0 is always false. A plain tag is the quickest to jump on.
#[repr(u8)]
pub enum RowOp {
    Left(usize, usize),
    Own(usize, usize),
    Right(usize, usize),
    /// One of the [fixed planes](RowProgram::fixed_words).
    Fixed(usize, usize),
    Coin(usize, u32),
    And(usize, [Operand; 2]),
    Xor(usize, [Operand; 2]),
    Choice(usize, [Operand; 3]),
    Draw(Drawing),
    Put(Output, Operand),
}

#[derive(Default)]
pub struct RowProgram {
    pub operations: Vec<RowOp>,
    pub rows: usize,
    /// The nodes that depend on the processor's number alone, and those of them that the operations read.
    fixed_nodes: Vec<(usize, Node)>,
    fixed: Vec<usize>,
}

impl RowProgram {
    pub fn new(gates: &Gates, outputs: &[(Output, Signal)]) -> Self {
        let nodes = &gates.nodes;
        let mut is_fixed = Vec::new();
        for node in nodes {
            is_fixed.push(match node {
                Node::False | Node::Input(Input::Place(_)) => true,
                Node::Input(_) | Node::Draw { .. } | Node::Answer => false,
                _ => node.operands().iter().all(|operand| is_fixed[operand.node()]),
            });
        }
        let mut readers = vec![0; nodes.len()];
        outputs.iter().for_each(|(_, signal)| readers[signal.node()] += 1);
        // A draw spends coins even if nobody reads its answer.
        let mut needed = Vec::new();
        for (k, node) in nodes.iter().enumerate().rev() {
            if !is_fixed[k] && (readers[k] > 0 || matches!(node, Node::Draw { .. })) {
                node.operands().iter().for_each(|operand| readers[operand.node()] += 1);
                needed.push(k);
            }
        }

        let fixed_nodes = nodes.iter().copied().enumerate().filter(|&(k, _)| is_fixed[k]).collect();
        let program = Self { rows: 1, fixed_nodes, ..Self::default() };
        let mut writer = RowAllocator { nodes, program, readers, row_of: vec![None; nodes.len()], free: Vec::new() };
        let mut outputs = outputs.to_vec();
        outputs.sort_by_key(|(_, signal)| signal.node());
        let mut outputs = outputs.into_iter().peekable();
        for k in needed.into_iter().rev().chain([nodes.len()]) {
            while let Some((output, signal)) = outputs.next_if(|(_, signal)| signal.node() < k) {
                let [operand] = writer.read([signal]);
                writer.program.operations.push(RowOp::Put(output, operand));
            }
            writer.gate(k);
        }
        writer.program
    }

    pub fn fixed_planes(&self) -> usize {
        self.fixed.len()
    }

    /// For each word of processors in turn, that word of each fixed plane.
    pub fn fixed_words(&self) -> impl Iterator<Item = Vec<u64>> {
        let mut words = vec![0u64; self.fixed.iter().max().map_or(0, |last| last + 1)];
        (0u64..).map(move |w| {
            for &(k, node) in &self.fixed_nodes[..self.fixed_nodes.partition_point(|&(k, _)| k < words.len())] {
                let word = |signal: Signal| words[signal.node()] ^ flip(signal);
                words[k] = match node {
                    Node::Input(Input::Place(bit)) => (0..64).map(|i| ((64 * w + i) >> bit & 1) << i).sum(),
                    Node::And([a, b]) => word(a) & word(b),
                    Node::Xor([a, b]) => word(a) ^ word(b),
                    Node::Choice([test, yes, no]) => word(test) & word(yes) | word(!test) & word(no),
                    _ => 0,
                };
            }
            self.fixed.iter().map(|&k| words[k]).collect()
        })
    }
}

fn flip(signal: Signal) -> u64 {
    u64::from(signal.is_negated()).wrapping_neg()
}

/// Writes the operations, and gives each node a row from its first reader to its last.
struct RowAllocator<'a> {
    nodes: &'a [Node],
    program: RowProgram,
    /// How many have yet to read each node.
    readers: Vec<usize>,
    row_of: Vec<Option<usize>>,
    free: Vec<usize>,
}

impl RowAllocator<'_> {
    fn new_row(&mut self, k: usize) -> usize {
        let row = self.free.pop().unwrap_or(self.program.rows);
        self.program.rows = self.program.rows.max(row + 1);
        *self.row_of[k].insert(row)
    }

    /// An input or a fixed plane is fetched when it is first read.
    fn fetch(&mut self, k: usize) -> usize {
        if k == 0 {
            return 0;
        }
        let row = self.new_row(k);
        self.program.operations.push(match self.nodes[k] {
            Node::Input(Input::Left(plane)) => RowOp::Left(row, plane),
            Node::Input(Input::Own(plane)) => RowOp::Own(row, plane),
            Node::Input(Input::Right(plane)) => RowOp::Right(row, plane),
            Node::Input(Input::Coin(coin)) => RowOp::Coin(row, coin),
            _ => {
                self.program.fixed.push(k);
                RowOp::Fixed(row, self.program.fixed.len() - 1)
            }
        });
        row
    }

    /// The operation that reads them may write to the row of one that is not read again.
    fn read<const N: usize>(&mut self, signals: [Signal; N]) -> [Operand; N] {
        let operands = signals.map(|signal| {
            let row = self.row_of[signal.node()].unwrap_or_else(|| self.fetch(signal.node()));
            Operand { row, flip: flip(signal) }
        });
        for k in signals.map(Signal::node) {
            self.readers[k] -= 1;
            self.release(k);
        }
        operands
    }

    fn release(&mut self, k: usize) {
        self.free.extend(self.row_of[k].filter(|_| self.readers[k] == 0));
    }

    fn gate(&mut self, k: usize) {
        let operation = match self.nodes.get(k) {
            Some(&Node::And(signals)) => {
                let operands = self.read(signals);
                RowOp::And(self.new_row(k), operands)
            }
            Some(&Node::Xor(signals)) => {
                let operands = self.read(signals);
                RowOp::Xor(self.new_row(k), operands)
            }
            Some(&Node::Choice(signals)) => {
                let operands = self.read(signals);
                RowOp::Choice(self.new_row(k), operands)
            }
            Some(&Node::Draw { draw, who, first }) => {
                let [who] = self.read([who]);
                let digits = k + 1..=k + draw.digits() as usize;
                let answer = digits.clone().map(|k| self.new_row(k)).collect();
                digits.for_each(|k| self.release(k));
                let is_continued =
                    self.nodes[k + 1..].iter().any(|node| matches!(node, Node::Draw { first: None, .. }));
                RowOp::Draw(Drawing { draw, who, first, answer, is_continued })
            }
            _ => return,
        };
        self.program.operations.push(operation);
    }
}
