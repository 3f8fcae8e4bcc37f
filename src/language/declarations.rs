//! Checking what a processor and a message are made of.

use super::checker::Checker;
use super::program::Declaration;
use super::scope::{Meaning, Type, Typed};
use super::setting::Setting;
use super::syntax::{Domain, Group, Name, Term};
use super::typing::literal;
use crate::base::diagnostic::{SourceResult, Span};

impl<'a> Checker<'a> {
    pub fn variables(&mut self, group: &Group<'a>, span: Span) -> SourceResult<()> {
        for (name, kind, declaration) in self.declarations(group, span)? {
            self.typer.scope.define(name, Meaning::Variable(self.program.variables.len(), kind))?;
            self.program.variables.push(declaration);
        }
        Ok(())
    }

    pub fn message(&mut self, groups: &[Group<'a>], span: Span) -> SourceResult<()> {
        if self.typer.scope.fields.is_some() {
            let help = "give the one message a field that tells its kind, like `kind: {probe, reply}`";
            return Err(span.error("the file has two `message` items", help));
        }
        let mut kinds = Vec::new();
        for group in groups {
            for (name, kind, declaration) in self.declarations(group, span)? {
                self.typer.scope.define(name, Meaning::Field(kinds.len(), kind.clone()))?;
                self.program.fields.push(declaration);
                kinds.push(kind);
            }
        }
        self.typer.scope.fields = Some(kinds);
        Ok(())
    }

    pub fn timer(&mut self, name: Name<'a>, longest: &Term<'a>, span: Span) -> SourceResult<()> {
        self.require_messages("a timer", span)?;
        if self.program.timer.is_some() {
            let help = "set the one timer to whichever comes first, and keep in a variable what it is waiting for";
            return Err(span.error("the file has two timers", help));
        }
        self.program.timer = Some((name.text.into(), self.expression(Setting::Constant, &Type::Number, longest)?));
        self.typer.scope.define(name, Meaning::Timer)
    }

    fn declarations(
        &mut self,
        (names, domain): &Group<'a>,
        span: Span,
    ) -> SourceResult<Vec<(Name<'a>, Type, Declaration)>> {
        self.check_list(names)?;
        let (kind, labels) = match domain {
            Domain::Range(..) => (Type::Number, Vec::new()),
            Domain::Bool => (Type::Truth, vec!["false".into(), "true".into()]),
            Domain::Names(values) => {
                (self.enumeration(values)?, values.iter().map(|value| value.text.into()).collect())
            }
        };
        let declare = |name: &Name<'a>| {
            let (low, high) = match domain {
                Domain::Range(low, high) => (
                    self.expression(Setting::Constant, &Type::Number, low)?,
                    self.expression(Setting::Constant, &Type::Number, high)?,
                ),
                _ => (literal(0, span)?, literal(labels.len() as i64 - 1, span)?),
            };
            self.size += labels.len();
            Ok((*name, kind.clone(), Declaration { name: name.text.into(), low, high, labels: labels.clone(), span }))
        };
        names.iter().map(declare).collect()
    }

    /// Defines the values, unless an earlier variable has the very same ones.
    fn enumeration(&mut self, values: &[Name<'a>]) -> SourceResult<Type> {
        self.check_list(values)?;
        let kind = Type::Enumeration(values.iter().map(|value| value.text.into()).collect());
        if !matches!(self.typer.scope.get(values[0].text), Some(Meaning::Value(known)) if known.kind == kind) {
            for (place, value) in (0..).zip(values) {
                let typed = Typed { expression: literal(place, value.span)?, kind: kind.clone() };
                self.typer.scope.define(*value, Meaning::Value(typed))?;
            }
        }
        Ok(kind)
    }
}
