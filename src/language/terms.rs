//! Parsing expressions.

use super::constant::Fraction;
use super::cursor::Cursor;
use super::lexer::TokenKind;
use super::syntax::{Binder, Form, Name, Set, Term};
use crate::base::diagnostic::SourceResult;
use crate::ir::{Operator, Side};

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Loosest,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Negation,
    Power,
}

const OPERATORS: [(&str, Operator, Level); 15] = [
    ("or", Operator::Or, Level::Or),
    ("and", Operator::And, Level::And),
    ("==", Operator::Equal, Level::Comparison),
    ("!=", Operator::Unequal, Level::Comparison),
    ("<", Operator::Less, Level::Comparison),
    ("<=", Operator::AtMost, Level::Comparison),
    (">", Operator::Greater, Level::Comparison),
    (">=", Operator::AtLeast, Level::Comparison),
    ("+", Operator::Plus, Level::Sum),
    ("-", Operator::Minus, Level::Sum),
    ("*", Operator::Times, Level::Product),
    ("/", Operator::Over, Level::Product),
    ("div", Operator::Div, Level::Product),
    ("mod", Operator::Mod, Level::Product),
    ("^", Operator::Power, Level::Power),
];

impl<'a> Cursor<'a> {
    pub fn term(&mut self) -> SourceResult<Term<'a>> {
        self.above(Level::Loosest)
    }

    /// A term whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Level) -> SourceResult<Term<'a>> {
        let mut term = self.nested(Self::operand)?;
        let mut has_compared = false;
        while let Some(&(_, operator, level)) =
            OPERATORS.iter().find(|(text, _, level)| *level > floor && self.is(0, text))
        {
            let sign = self.take().span;
            if has_compared && operator.compares() {
                return Err(sign.error("comparisons cannot be chained", "write `a < b and b < c`"));
            }
            has_compared = operator.compares();
            // Powers group to the right, and all else to the left.
            let second =
                self.nested(|cursor| cursor.above(if level == Level::Power { Level::Negation } else { level }))?;
            let span = term.span.to(second.span);
            term = Term::new(Form::Binary(operator), vec![term, second], span)?;
        }
        Ok(term)
    }

    fn operand(&mut self) -> SourceResult<Term<'a>> {
        let first = self.peek().span;
        let (form, operands) = if self.eat("not") {
            (Form::Not, vec![self.above(Level::Not)?])
        } else if self.eat("-") {
            (Form::Negate, vec![self.above(Level::Negation)?])
        } else if self.eat("if") {
            (Form::If, self.choice()?)
        } else if self.eat("(") {
            let mut inner = self.term()?;
            self.expect(")", "close the bracket")?;
            inner.span = first.to(self.last());
            return Ok(inner);
        } else if self.peek().kind == TokenKind::Number {
            (Form::Number(self.number()?), Vec::new())
        } else if self.is_in_metric && self.eat("moves") {
            (Form::Moves(self.counted_rules()?), Vec::new())
        } else if self.is_name() && self.is(1, "(") {
            self.call()?
        } else if self.is_name() || self.is_any(&["left", "right"]) {
            return self.path();
        } else {
            return Err(self.unexpected("a value", "give a number, a name, or an expression in brackets"));
        };
        Term::new(form, operands, first.to(self.last()))
    }

    /// The three parts after `if`.
    fn choice(&mut self) -> SourceResult<Vec<Term<'a>>> {
        const HELP: &str = "a value is written `if a then b else c`";
        let condition = self.term()?;
        self.expect("then", HELP)?;
        let yes = self.term()?;
        self.expect("else", HELP)?;
        Ok(vec![condition, yes, self.term()?])
    }

    fn number(&mut self) -> SourceResult<Fraction> {
        let token = self.take();
        if self.touches() && (self.is_name() || self.is(0, "(")) {
            return Err(token.span.to(self.peek().span).error("a product needs its sign", "write it like `2 * n`"));
        }
        Fraction::parse(token.text).ok_or_else(|| token.span.error("this number is too long", "keep to 18 digits"))
    }

    fn call(&mut self) -> SourceResult<(Form<'a>, Vec<Term<'a>>)> {
        let name = self.name("")?;
        self.take();
        let call = if name.text == "random" {
            let low = self.term()?;
            self.expect(
                "..",
                "give a range, as in `random(0..1)`; a neighbour is picked by `rule for q in neighbours: ...`",
            )?;
            (Form::Random, vec![low, self.term()?])
        } else if self.is(1, "in") {
            let binder = self.binder()?;
            let body = self.eat(":").then(|| self.term()).transpose()?;
            (Form::Aggregate(name, Box::new(binder)), Vec::from_iter(body))
        } else {
            (Form::Call(name), self.list(Self::term)?)
        };
        self.expect(")", "close the bracket")?;
        Ok(call)
    }

    /// `NAME in SET`, and any `where FILTER`.
    pub fn binder(&mut self) -> SourceResult<Binder<'a>> {
        const HELP: &str = "write `q in neighbours` or `v in 0..2`";
        let name = self.name(HELP)?;
        self.expect("in", HELP)?;
        let is_one_word = [":", "where", ",", ")"].iter().any(|end| self.is(1, end));
        let set = if is_one_word && self.is_any(&["neighbours", "neighbors"]) {
            Set::Neighbours(self.take().span)
        } else if is_one_word && self.is(0, "messages") {
            Set::Messages(self.take().span)
        } else if is_one_word {
            return Err(self.unexpected("`neighbours` or a range", HELP));
        } else {
            let low = self.term()?;
            self.expect("..", HELP)?;
            Set::Range([low, self.term()?])
        };
        let filter = self.eat("where").then(|| self.term()).transpose()?;
        Ok(Binder { name, set, filter })
    }

    /// A name, `left` or `right`, with the members that follow it.
    pub fn path(&mut self) -> SourceResult<Term<'a>> {
        let first = self.peek().span;
        let form = match () {
            _ if self.eat("left") => Form::Neighbour(Side::Left),
            _ if self.eat("right") => Form::Neighbour(Side::Right),
            _ => Form::Name(self.name("name a variable, as in `left.x`")?),
        };
        let mut term = Term::new(form, Vec::new(), first)?;
        while self.eat(".") {
            if self.is_any(&["left", "right"]) {
                let what = "a processor sees only its two neighbours";
                return Err(self.peek().span.error(what, "let the neighbour copy the value into a variable"));
            }
            let member = self.name("name a variable, as in `left.x`")?;
            term = Term::new(Form::Member(member), vec![term], first.to(member.span))?;
        }
        Ok(term)
    }

    /// The rules after `moves`. Right after a metric's `=`, even the word of an item names one.
    fn counted_rules(&mut self) -> SourceResult<Vec<Name<'a>>> {
        let is_first = self.tokens[self.at - 2].text == "=" && !self.is(1, "(");
        let has_names = self.is_name() && (is_first || !self.is_item_word());
        if has_names { self.list(|cursor| cursor.name("write `moves RULE, RULE`")) } else { Ok(Vec::new()) }
    }
}
