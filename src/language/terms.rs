//! Parsing expressions and statements.

use super::constant::Fraction;
use super::cursor::Cursor;
use super::lexer::TokenKind;
use super::syntax::{Clause, Form, Term};
use crate::base::diagnostic::{SourceResult, Span};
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

const STATEMENT: &str = "a statement is `x := VALUE`, an action's name, `skip` or `if CONDITION { ... }`";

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
        } else if self.is(0, "next") && self.is(1, ".") {
            self.at += 2;
            (Form::Next(self.name("name a variable, as in `next.x`")?), Vec::new())
        } else if self.is_name() && self.is(1, "(") {
            self.call()?
        } else if self.is_name() || self.is(0, "left") || self.is(0, "right") {
            (Form::Name(self.side()?, self.name("name a variable, as in `left.x`")?), Vec::new())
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
            self.expect("..", "give a range, as in `random(0..1)`")?;
            (Form::Random, vec![low, self.term()?])
        } else {
            (Form::Call(name), self.list(Self::term)?)
        };
        self.expect(")", "close the bracket")?;
        Ok(call)
    }

    /// Takes any `left.` or `right.`.
    fn side(&mut self) -> SourceResult<Side> {
        for (word, side) in [("left", Side::Left), ("right", Side::Right)] {
            if self.eat(word) {
                self.expect(".", &format!("name a variable of the neighbour, as in `{word}.x`"))?;
                if self.is(0, "left") || self.is(0, "right") {
                    let what = "a processor sees only its two neighbours";
                    return Err(self.peek().span.error(what, "let the neighbour copy the value into a variable"));
                }
                return Ok(side);
            }
        }
        Ok(Side::Own)
    }

    /// Statements with `;` between. One may follow the last, too.
    pub fn clauses(&mut self) -> SourceResult<Vec<Clause<'a>>> {
        let mut clauses = Vec::new();
        loop {
            clauses.extend(self.clause()?);
            let is_parted = self.eat(";");
            if !is_parted && (self.begins_assignment() || self.begins_send() || self.is(0, "if")) {
                let end = Span { start: self.last().end, ..self.last() };
                return Err(
                    end.error("expected `;` before the next statement", "a line's end is only a space; add `;`")
                );
            }
            if !is_parted || self.ends_clauses() {
                return Ok(clauses);
            }
        }
    }

    fn begins_assignment(&self) -> bool {
        self.is_name() && self.is(1, ":=") || self.is(1, ".") && self.is(3, ":=")
    }

    fn begins_send(&self) -> bool {
        self.is(0, "send") && self.is(1, "(")
    }

    fn send(&mut self) -> SourceResult<Clause<'a>> {
        let first = self.take().span;
        self.take();
        let values = if self.is(0, ")") { Vec::new() } else { self.list(Self::term)? };
        self.expect(")", "give the message's fields in their order, like `send(true, n)`")?;
        Ok(Clause::Send(values, first.to(self.last())))
    }

    fn ends_clauses(&self) -> bool {
        let begins_item = self.is_item_word() && !self.begins_assignment();
        begins_item || self.is(0, "}") || self.peek().kind == TokenKind::End
    }

    fn clause(&mut self) -> SourceResult<Option<Clause<'a>>> {
        if self.eat("skip") {
            return Ok(None);
        }
        if self.eat("if") {
            return self.nested(Self::branches).map(Some);
        }
        if self.begins_send() {
            return self.send().map(Some);
        }
        let side = self.side()?;
        if !self.is_name() || self.ends_clauses() {
            return Err(self.unexpected("a statement", STATEMENT));
        }
        let name = self.name(STATEMENT)?;
        if self.eat(":=") {
            return Ok(Some(Clause::Assign(side, name, self.term()?)));
        }
        if side != Side::Own || (self.peek().kind == TokenKind::Symbol && !self.is(0, ";") && !self.is(0, "}")) {
            return Err(self.unexpected("`:=`", "assign like `x := 1; y := 2`; an action is named without brackets"));
        }
        Ok(Some(Clause::Action(name)))
    }

    /// What follows the `if` of a statement.
    fn branches(&mut self) -> SourceResult<Clause<'a>> {
        let condition = self.term()?;
        let yes = self.block()?;
        let no = match self.eat("else") {
            false => Vec::new(),
            true if self.eat("if") => vec![self.nested(Self::branches)?],
            true => self.block()?,
        };
        Ok(Clause::If(condition, yes, no))
    }

    pub fn block(&mut self) -> SourceResult<Vec<Clause<'a>>> {
        self.expect("{", "put the statements in braces")?;
        let clauses = if self.is(0, "}") { Vec::new() } else { self.clauses()? };
        self.expect("}", "part statements with `;`, and close the brace after the last")?;
        Ok(clauses)
    }
}
