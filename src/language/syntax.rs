//! A file as it is written.

use super::constant::Fraction;
use crate::base::diagnostic::{SourceResult, Span};
use crate::ir::{Operator, Side};
use crate::protocol::{Promise, Schedulers};

/// The deepest nesting of brackets, operators, blocks and `let`s. It keeps every recursion within a small stack.
pub const DEEPEST: usize = 128;

pub fn check_depth(depth: usize, span: Span) -> SourceResult<()> {
    let help = "each bracket, block, `else if` and operator of a chain is a level; regroup it, or split the rule";
    if depth <= DEEPEST { Ok(()) } else { Err(span.error(format!("this nests more than {DEEPEST} levels deep"), help)) }
}

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub struct Term<'a> {
    pub form: Form<'a>,
    pub operands: Vec<Term<'a>>,
    pub span: Span,
    depth: usize,
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Number(Fraction),
    Name(Side, Name<'a>),
    /// `next.x`.
    Next(Name<'a>),
    Call(Name<'a>),
    /// Its operands are the ends of the range.
    Random,
    Not,
    Negate,
    Binary(Operator),
    If,
}

impl<'a> Term<'a> {
    pub fn new(form: Form<'a>, operands: Vec<Self>, span: Span) -> SourceResult<Self> {
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        check_depth(depth, span).map(|()| Self { form, operands, span, depth })
    }
}

/// A statement as it is written. `skip` leaves none.
pub enum Clause<'a> {
    Assign(Side, Name<'a>, Term<'a>),
    Action(Name<'a>),
    Send(Vec<Term<'a>>, Span),
    If(Term<'a>, Vec<Clause<'a>>, Vec<Clause<'a>>),
}

pub enum Domain<'a> {
    Range(Term<'a>, Term<'a>),
    Bool,
    Names(Vec<Name<'a>>),
}

/// Some names with one domain: `a, b: bool`.
pub type Group<'a> = (Vec<Name<'a>>, Domain<'a>);

/// `for K steps without R1, R2`.
pub struct Hindsight<'a> {
    pub steps: Term<'a>,
    pub without: Vec<Name<'a>>,
}

pub struct RuleText<'a> {
    /// What follows `on`: `message`, or the timer.
    pub event: Option<Name<'a>>,
    pub name: Option<Name<'a>>,
    pub guard: Term<'a>,
    pub body: Vec<Clause<'a>>,
}

pub struct ClaimText<'a> {
    pub metric: Name<'a>,
    pub law: String,
    /// What follows `from`, and what follows `under`.
    pub start: Option<Name<'a>>,
    pub scheduler: Option<Name<'a>>,
}

pub struct AdversaryText<'a> {
    pub name: Name<'a>,
    pub keys: Vec<Term<'a>>,
    pub together: bool,
}

pub enum Item<'a> {
    Param { name: Name<'a>, default: Term<'a>, help: &'a str },
    Let { name: Name<'a>, parameters: Vec<Name<'a>>, body: Term<'a> },
    Require(Term<'a>, &'a str),
    Scheduler(Schedulers),
    Var(Group<'a>),
    Message(Vec<Group<'a>>),
    Timer(Name<'a>, Term<'a>),
    Action(Name<'a>, Vec<Clause<'a>>),
    Rule(RuleText<'a>),
    Legitimate(Term<'a>, Option<Hindsight<'a>>),
    Start(Name<'a>, Vec<Clause<'a>>),
    Show(Vec<Name<'a>>),
    Until(Name<'a>, Term<'a>),
    Moves(Name<'a>, Vec<Name<'a>>),
    Property(Promise, Term<'a>),
    Claim(ClaimText<'a>),
    Initial(Vec<Name<'a>>),
    Adversary(AdversaryText<'a>),
}

pub struct Syntax<'a> {
    pub name: Name<'a>,
    pub summary: &'a str,
    pub items: Vec<(Item<'a>, Span)>,
    /// The tokens of the items that decide a trial, in our own spelling. Result folders hold a hash of it.
    pub essence: String,
}
