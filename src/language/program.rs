//! A checked program. It knows no ring size.

use super::constant::Fraction;
use super::syntax::check_depth;
use crate::base::diagnostic::{SourceResult, Span};
use crate::ir::{Fact, Operator, Probe, Side};
use std::sync::Arc;

/// The most nodes of a program, with its `let`s and actions expanded. It bounds the memory, and the time of a move.
pub const MOST_NODES: usize = 100_000;

pub fn check_size(nodes: usize, span: Span) -> SourceResult<()> {
    let what = "with its `let`s and actions written out, the program has more than 100,000 parts";
    if nodes <= MOST_NODES { Ok(()) } else { Err(span.error(what, "use each `let` or action fewer times in the next")) }
}

/// A truth value is 0 or 1, and a value of an enumeration is its place there.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Literal(Fraction),
    /// n.
    Size,
    /// The most steps that a message takes.
    Delay,
    Parameter(usize),
    Variable(Side, usize),
    /// A field of the message that has arrived.
    Field(usize),
    /// i.
    Place,
    Shuffled,
    Enabled,
    Count,
    Sum,
    /// How many are under way.
    Messages,
    Random,
    Chance,
    Abs,
    NonDivisor,
    Binary(Operator),
    If,
    /// Only adversaries have facts and probes.
    Fact(Fact),
    Probe(Probe),
}

impl Operation {
    pub fn draws(self) -> bool {
        matches!(self, Self::Random | Self::Chance)
    }

    pub fn is_total(self) -> bool {
        matches!(self, Self::Count | Self::Sum | Self::Messages)
    }

    pub fn is_field(self) -> bool {
        matches!(self, Self::Field(_))
    }

    /// Whether it means anything only at some processor.
    pub fn is_local(self) -> bool {
        matches!(
            self,
            Self::Variable(..)
                | Self::Field(_)
                | Self::Place
                | Self::Shuffled
                | Self::Enabled
                | Self::Fact(_)
                | Self::Probe(_)
        )
    }

    pub fn is_constant(self) -> bool {
        !self.draws() && !self.is_total() && !self.is_local()
    }
}

/// The uses of one `let` share their nodes.
pub type Expression = Arc<Node>;

pub struct Node {
    pub operation: Operation,
    pub operands: Vec<Expression>,
    pub span: Span,
    /// It depends on nothing but n and the parameters.
    pub is_constant: bool,
    /// As if nothing were shared.
    pub size: usize,
    depth: usize,
}

impl Node {
    pub fn new(operation: Operation, operands: Vec<Expression>, span: Span) -> SourceResult<Expression> {
        let size = 1 + operands.iter().map(|operand| operand.size).sum::<usize>();
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        check_size(size, span)?;
        check_depth(depth, span)?;
        let is_constant = operation.is_constant() && operands.iter().all(|operand| operand.is_constant);
        Ok(Arc::new(Self { operation, operands, span, is_constant, size, depth }))
    }

    /// The first node that is `wanted`, without looking inside those that are `closed`.
    pub fn find(&self, wanted: &dyn Fn(Operation) -> bool, closed: fn(Operation) -> bool) -> Option<&Self> {
        if wanted(self.operation) {
            return Some(self);
        }
        self.operands.iter().filter(|_| !closed(self.operation)).find_map(|operand| operand.find(wanted, closed))
    }

    /// How often this very node stands in the expression.
    pub fn uses(&self, part: &Self) -> usize {
        if std::ptr::eq(self, part) { 1 } else { self.operands.iter().map(|operand| operand.uses(part)).sum() }
    }

    pub fn has(&self, wanted: &dyn Fn(Operation) -> bool) -> bool {
        self.find(wanted, |_| false).is_some()
    }
}

#[derive(Clone)]
pub enum Statement {
    Assign {
        side: Side,
        variable: usize,
        value: Expression,
        span: Span,
    },
    SetTimer(Expression, Span),
    /// A value for each field.
    Send(Vec<Expression>, Span),
    If(Expression, Vec<Statement>, Vec<Statement>),
}

impl Statement {
    /// Calls `visit` with each of the statements, and all those inside them, and each expression that it has.
    pub fn each<'a>(statements: &'a [Self], visit: &mut dyn FnMut(&'a Self, &'a Expression)) {
        for statement in statements {
            match statement {
                Self::Assign { value, .. } | Self::SetTimer(value, _) => visit(statement, value),
                Self::Send(values, _) => values.iter().for_each(|value| visit(statement, value)),
                Self::If(condition, yes, no) => {
                    visit(statement, condition);
                    Self::each(yes, visit);
                    Self::each(no, visit);
                }
            }
        }
    }

    pub fn any_has(statements: &[Self], wanted: &dyn Fn(Operation) -> bool) -> bool {
        let mut found = false;
        Self::each(statements, &mut |_, expression| found |= expression.has(wanted));
        found
    }
}

pub struct Parameter {
    pub name: String,
    pub default: Expression,
    pub is_truth: bool,
}

pub struct Declaration {
    pub name: String,
    pub low: Expression,
    pub high: Expression,
    /// The names of its values, unless they are numbers.
    pub labels: Vec<String>,
    pub span: Span,
}

/// When a rule's guard is looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    /// In every step: the state model.
    Step,
    Message,
    Timer,
}

pub struct Rule {
    pub trigger: Trigger,
    pub name: Option<String>,
    pub guard: Expression,
    pub body: Vec<Statement>,
    /// A bit for each metric that counts its moves, and one if it disturbs.
    pub tags: u16,
    pub span: Span,
}

pub struct StartItem {
    pub name: String,
    pub body: Vec<Statement>,
}

pub struct AdversaryItem {
    pub keys: Vec<Expression>,
    pub together: bool,
}

/// Parts of a file as it spells them, from which a search writes starts and adversaries.
#[derive(Clone, Default)]
pub struct Wording {
    /// The least and the greatest value of each variable, and of each field.
    pub ranges: Vec<[String; 2]>,
    pub field_ranges: Vec<[String; 2]>,
    pub longest_timer: String,
    /// The truth values and the numbers of one processor that it names, counts or sums.
    pub predicates: Vec<String>,
    pub quantities: Vec<String>,
}

/// The names of what is shown, measured and promised are in the description, in the same order.
#[derive(Default)]
pub struct CheckedProgram {
    pub parameters: Vec<Parameter>,
    /// Each with its message.
    pub requirements: Vec<(Expression, String)>,
    pub variables: Vec<Declaration>,
    pub fields: Vec<Declaration>,
    /// The timer's name and its largest value.
    pub timer: Option<(String, Expression)>,
    pub rules: Vec<Rule>,
    pub starts: Vec<StartItem>,
    pub adversaries: Vec<AdversaryItem>,
    pub wording: Wording,
    pub shown: Vec<Expression>,
    /// There is exactly one.
    pub legitimate: Vec<Expression>,
    /// For how long that has to hold, if legitimacy is known only in hindsight.
    pub quiet_steps: Option<Expression>,
    pub milestones: Vec<Expression>,
    pub properties: Vec<Expression>,
    /// Whether the rules or the conditions use `i`.
    pub numbered: bool,
}
