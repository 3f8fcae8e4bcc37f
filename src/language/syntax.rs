//! A file as it is written.

use super::constant::Fraction;
use crate::base::diagnostic::{SourceResult, Span};
use crate::ir::{Operator, Side, Ties};
use crate::protocol::{Promise, RuleOrder, Schedulers};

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

pub enum Form<'a> {
    Number(Fraction),
    Name(Name<'a>),
    /// `left` or `right`.
    Neighbour(Side),
    /// What follows the dot in `left.x`, `q.x` or `next.x`. The operand stands before it.
    Member(Name<'a>),
    Call(Name<'a>),
    /// A function of a set, as in `min(q in neighbours: q.d)`. The operand follows the colon.
    Aggregate(Name<'a>, Box<Binder<'a>>),
    /// `moves R1, R2`, in a metric. Without names it stands for every rule.
    Moves(Vec<Name<'a>>),
    /// Its operands are the ends of the range.
    Random,
    Not,
    Negate,
    Binary(Operator),
    If,
}

impl<'a> Term<'a> {
    pub fn new(form: Form<'a>, operands: Vec<Self>, span: Span) -> SourceResult<Self> {
        let of_binder = if let Form::Aggregate(_, binder) = &form { binder.terms() } else { Vec::new() };
        let depth = 1 + operands.iter().chain(of_binder).map(|operand| operand.depth).max().unwrap_or(0);
        check_depth(depth, span).map(|()| Self { form, operands, span, depth })
    }
}

/// `NAME in SET where FILTER`.
pub struct Binder<'a> {
    pub name: Name<'a>,
    pub set: Set<'a>,
    pub filter: Option<Term<'a>>,
}

pub enum Set<'a> {
    Neighbours(Span),
    Messages(Span),
    Range([Term<'a>; 2]),
}

impl<'a> Binder<'a> {
    fn terms(&self) -> Vec<&Term<'a>> {
        let ends = if let Set::Range(ends) = &self.set { &ends[..] } else { &[] };
        ends.iter().chain(&self.filter).collect()
    }
}

/// What is assigned: `x`, or with an owner `left.x` or `p.x`.
pub struct Target<'a> {
    pub owner: Option<Term<'a>>,
    pub name: Name<'a>,
}

/// Where a message goes. `Back` and `Onward` depend on the one that has arrived.
#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    Right,
    Left,
    Back,
    Onward,
}

/// A statement as it is written. `skip` leaves none.
pub enum Clause<'a> {
    /// One assignment, or several that are made at once.
    Assign(Vec<(Target<'a>, Term<'a>)>),
    Let(Name<'a>, Term<'a>),
    Action(Name<'a>),
    Send(Heading, Vec<Term<'a>>, Span),
    If(Term<'a>, Vec<Clause<'a>>, Vec<Clause<'a>>),
}

pub enum Domain<'a> {
    Range(Term<'a>, Term<'a>),
    Bool,
    Names(Vec<Name<'a>>),
    Pointer { may_be_none: bool, span: Span },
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
    /// What follows `from`.
    pub sender: Option<(Side, Span)>,
    pub name: Option<Name<'a>>,
    /// What follows `for`.
    pub binders: Vec<Binder<'a>>,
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
    pub ties: Ties,
}

pub enum Item<'a> {
    Param {
        name: Name<'a>,
        default: Term<'a>,
        help: &'a str,
    },
    Let {
        name: Name<'a>,
        parameters: Vec<Name<'a>>,
        body: Term<'a>,
    },
    Require(Term<'a>, &'a str),
    Scheduler(Schedulers),
    Rules(RuleOrder),
    Var(Group<'a>),
    Const(Name<'a>, Term<'a>),
    Message(Vec<Group<'a>>),
    Timer(Name<'a>, Term<'a>),
    Action(Name<'a>, Vec<Clause<'a>>),
    Rule(RuleText<'a>),
    Legitimate(Term<'a>, Option<Hindsight<'a>>),
    Start(Name<'a>, Vec<Clause<'a>>),
    Show(Vec<Name<'a>>),
    Until(Name<'a>, Term<'a>),
    Final(Name<'a>, Term<'a>),
    /// A sum of multiples of some rules' moves.
    Moves(Name<'a>, Term<'a>),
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
