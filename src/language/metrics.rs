//! Checking a file's own metrics.

use super::checker::{Checker, unknown};
use super::context::Context;
use super::program::{Expression, Metric, Node, Operation};
use super::scope::Type;
use super::syntax::{Form, Name, Term};
use super::typing::literal;
use crate::base::diagnostic::{SourceResult, Span};
use crate::ir::Operator;
use crate::protocol::MOST_METRICS;

/// Tables have these columns, beside the metrics of a file's model and its own.
const TAKEN_BY_TABLES: [&str; 12] = [
    "circulation_steps",
    "n_circulations_steps",
    "legitimate_steps",
    "protocol",
    "scheduler",
    "start",
    "n",
    "seed",
    "trial",
    "censored",
    "faults",
    "window",
];

/// Of a sum, with the metrics in it written out.
const MOST_TERMS: usize = 256;

impl<'a> Checker<'a> {
    /// In the order of their columns: the milestones come first.
    pub fn own_metrics(&self) -> Vec<Name<'a>> {
        [&self.milestones[..], &self.metrics].concat()
    }

    fn check_metric(&self, name: Name) -> SourceResult<()> {
        let mut taken = TAKEN_BY_TABLES.into_iter().chain(self.description.metrics.iter().map(String::as_str));
        if taken.any(|taken| taken.eq_ignore_ascii_case(name.text)) {
            return Err(name
                .span
                .error(format!("the results have a column `{}` already", name.text), "choose another name"));
        }
        if self.own_metrics().len() == MOST_METRICS {
            return Err(name.span.error(format!("a file has at most {MOST_METRICS} metrics"), "leave some out"));
        }
        self.check_new(name, &self.own_metrics(), str::eq_ignore_ascii_case)
    }

    pub fn milestone(&mut self, name: Name<'a>, term: &Term<'a>) -> SourceResult<()> {
        self.check_metric(name)?;
        let condition = self.expression(Context::Condition, &Type::Truth, term)?;
        self.program.milestones.push(condition);
        self.milestones.push(name);
        Ok(())
    }

    /// It may have any type: `true` is 1, and a named value is its place.
    pub fn final_metric(&mut self, name: Name<'a>, term: &Term<'a>) -> SourceResult<()> {
        self.check_metric(name)?;
        let value = self.expression(Context::Condition, &Type::Unknown, term)?;
        self.program.metrics.push(Metric::Final(value));
        self.metrics.push(name);
        Ok(())
    }

    pub fn moves_metric(&mut self, name: Name<'a>, term: &Term<'a>) -> SourceResult<()> {
        self.check_metric(name)?;
        let multiples = self.multiples(term)?;
        self.size += multiples.iter().map(|(multiple, _)| multiple.size).sum::<usize>();
        self.program.metrics.push(Metric::Moves(multiples));
        self.metrics.push(name);
        Ok(())
    }

    fn earlier_moves(&self, name: Name) -> Option<&[(Expression, usize)]> {
        let place = self.metrics.iter().position(|earlier| earlier.text == name.text)?;
        if let Metric::Moves(multiples) = &self.program.metrics[place] { Some(multiples) } else { None }
    }

    fn has_moves(&self, term: &Term) -> bool {
        match term.form {
            Form::Moves(_) => true,
            Form::Name(name) => self.earlier_moves(name).is_some(),
            _ => term.operands.iter().any(|operand| self.has_moves(operand)),
        }
    }

    /// A sum as multiples of counts of moves, each with its bit of the rules' tags.
    fn multiples(&mut self, term: &Term<'a>) -> SourceResult<Vec<(Expression, usize)>> {
        const HELP: &str = "write `until CONDITION`, `final NUMBER`, `moves RULE, RULE`, or a sum like `2 * a + b` of `moves` metrics above";
        let span = term.span;
        let multiples = match (&term.form, &term.operands[..]) {
            (Form::Moves(rules), _) => vec![(literal(1, span)?, self.count_moves(rules, span)?)],
            (&Form::Name(name), _) => {
                let known = Vec::from_iter(
                    self.metrics.iter().filter(|&&name| self.earlier_moves(name).is_some()).map(|name| name.text),
                );
                self.earlier_moves(name).ok_or_else(|| unknown("`moves` metric", name, &known, HELP))?.to_vec()
            }
            (Form::Binary(Operator::Plus), [first, second]) => {
                [self.multiples(first)?, self.multiples(second)?].concat()
            }
            (Form::Binary(Operator::Times), [first, second]) => {
                let (factor, counted) = if self.has_moves(first) { (second, first) } else { (first, second) };
                let factor = self.expression(Context::Constant, &Type::Number, factor)?;
                let times = |(multiple, bit)| {
                    Ok((Node::new(Operation::Binary(Operator::Times), vec![factor.clone(), multiple], span)?, bit))
                };
                self.multiples(counted)?.into_iter().map(times).collect::<SourceResult<_>>()?
            }
            _ => return Err(span.error("this is no sum of multiples of moves", HELP)),
        };
        if multiples.len() > MOST_TERMS {
            return Err(span.error(format!("this sum has more than {MOST_TERMS} terms"), "join those of one metric"));
        }
        Ok(multiples)
    }

    /// Tags some rules, or with no names every rule, and gives the bit.
    fn count_moves(&mut self, rules: &[Name], span: Span) -> SourceResult<usize> {
        let bit = self.description.move_counts;
        if bit == MOST_METRICS {
            return Err(span.error(
                format!("a file has `moves` at most {MOST_METRICS} times"),
                "name it as a metric, and use that name",
            ));
        }
        self.description.move_counts += 1;
        if rules.is_empty() {
            self.tags_of_every_rule |= 1 << bit;
        }
        self.tag(rules, 1 << bit).map(|()| bit)
    }
}
