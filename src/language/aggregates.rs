//! Typing what goes through a set: the aggregates, such as `min(q in neighbours: q.d)`, and the `for` of a rule.

use super::context::Context;
use super::program::{Expression, Fold, Node, Operation};
use super::scope::{Type, Typed};
use super::syntax::{Binder, Name, Set, Term};
use super::typing::{Arguments, Typer, literal, typed};
use crate::base::diagnostic::{Diagnostic, SourceResult, Span};
use crate::ir::Operator;

/// Each function, how it joins the values, and whether those are truth values.
const FOLDS: [(&str, Fold, bool); 6] = [
    ("count", Fold::Sum, true),
    ("sum", Fold::Sum, false),
    ("min", Fold::Min, false),
    ("max", Fold::Max, false),
    ("all", Fold::All, true),
    ("some", Fold::Some, true),
];

/// A binder, checked.
pub struct Members {
    /// The number of the [`Operation::Bound`] that stands for a member.
    pub number: usize,
    pub set: Expression,
    pub filter: Expression,
}

impl<'a> Typer<'a> {
    /// It adds the member's name to the `arguments`.
    pub fn members(
        &mut self,
        Binder { name, set, filter }: &Binder<'a>,
        arguments: &mut Vec<(&'a str, Typed)>,
    ) -> SourceResult<Members> {
        let (kind, set) = match *set {
            Set::Neighbours(span) => {
                self.scope.require_neighbours(span)?;
                (Type::Pointer, Node::new(Operation::Neighbours, Vec::new(), span)?)
            }
            Set::Range([ref low, ref high]) => {
                let ends =
                    vec![self.operand(&Type::Number, low, arguments)?, self.operand(&Type::Number, high, arguments)?];
                (Type::Number, Node::new(Operation::Range, ends, low.span.to(high.span))?)
            }
            Set::Messages(span) => return Err(only_counted(span)),
        };
        let (number, member) = self.bind(kind, name.span)?;
        self.name_locally(*name, member, arguments)?;
        Ok(Members { number, set, filter: self.truth_if_given(filter.as_ref(), name.span, arguments)? })
    }

    /// A local name hides no other, so that `for x in 0..2: x != left.x` cannot be misread.
    pub fn name_locally(
        &self,
        name: Name<'a>,
        value: Typed,
        arguments: &mut Vec<(&'a str, Typed)>,
    ) -> SourceResult<()> {
        self.scope.check_free(name)?;
        if arguments.iter().any(|(known, _)| *known == name.text) {
            return Err(name.span.error(format!("`{}` has a meaning here already", name.text), "choose another name"));
        }
        arguments.push((name.text, value));
        Ok(())
    }

    fn truth_if_given(
        &mut self,
        term: Option<&Term<'a>>,
        span: Span,
        arguments: &Arguments<'a>,
    ) -> SourceResult<Expression> {
        term.map_or_else(|| literal(1, span), |term| self.operand(&Type::Truth, term, arguments))
    }

    pub fn aggregate(
        &mut self,
        function: Name,
        binder: &Binder<'a>,
        term: &Term<'a>,
        arguments: &Arguments<'a>,
    ) -> SourceResult<Typed> {
        let (body, span, mut inner) = (term.operands.first(), term.span, arguments.to_vec());
        let Some(&(_, fold, is_of_truths)) = FOLDS.iter().find(|(word, ..)| *word == function.text) else {
            let what = format!("`{}` does not go through a set", function.text);
            return Err(function.span.error(what, "write `count`, `sum`, `min`, `max`, `all` or `some`"));
        };
        if let Set::Messages(set) = binder.set {
            return if is_of_truths {
                self.count_messages(fold, binder, term, set, inner)
            } else {
                Err(only_counted(set))
            };
        }
        let Members { number, set, filter } = self.members(binder, &mut inner)?;
        let body = match body {
            Some(body) if !is_of_truths => self.operand(&Type::Number, body, &inner)?,
            None if !is_of_truths || fold == Fold::All => {
                return Err(span.error(
                    "this lacks its value",
                    format!("give it after a colon, as in `{}(q in neighbours: ...)`", function.text),
                ));
            }
            body => self.truth_if_given(body, span, &inner)?,
        };
        let kind = if matches!(fold, Fold::All | Fold::Some) { Type::Truth } else { Type::Number };
        let found = typed(kind, Operation::Aggregate(fold, number), vec![set, filter, body], span)?;
        match found.expression.find(&Operation::draws, |_| false) {
            Some(draw) => Err(draw.span.error(
                "nothing can be drawn for each member of a set",
                "draw first, as in `let t = random(0..1); ...`",
            )),
            None => Ok(found),
        }
    }

    /// `all` and `some` compare a count: of the exceptions, and of the examples.
    fn count_messages(
        &mut self,
        fold: Fold,
        binder: &Binder<'a>,
        term: &Term<'a>,
        set: Span,
        mut arguments: Vec<(&'a str, Typed)>,
    ) -> SourceResult<Typed> {
        let span = term.span;
        if !self.scope.passes_messages {
            return Err(set.error("the state model has no messages", "write `neighbours`, or a range"));
        }
        let member = Typed { expression: literal(0, binder.name.span)?, kind: Type::Message };
        self.name_locally(binder.name, member, &mut arguments)?;
        let join = |operator, a, b| Node::new(Operation::Binary(operator), vec![a, b], span);
        let filter = self.truth_if_given(binder.filter.as_ref(), span, &arguments)?;
        let body = self.truth_if_given(term.operands.first(), span, &arguments)?;
        let body = if fold == Fold::All { join(Operator::Equal, body, literal(0, span)?)? } else { body };
        let predicate = join(Operator::And, filter, body)?;
        Context::Message.admit(&predicate, span, self.scope.source)?;
        let count = Node::new(Operation::CountMessages, vec![predicate], span)?;
        Ok(match fold {
            Fold::All => Typed { expression: join(Operator::Equal, count, literal(0, span)?)?, kind: Type::Truth },
            Fold::Some => Typed { expression: join(Operator::Greater, count, literal(0, span)?)?, kind: Type::Truth },
            _ => Typed { expression: count, kind: Type::Number },
        })
    }
}

fn only_counted(span: Span) -> Diagnostic {
    span.error("messages can only be counted", "write `count`, `all` or `some`, as in `count(m in messages: m.v == 0)`")
}
