//! Checking what a processor and a message are made of, the rules, and the items that name rules.

use super::checker::{Checker, unknown};
use super::context::Context;
use super::program::{Declaration, Rule, Trigger};
use super::scope::{Meaning, Type, Typed};
use super::syntax::{Domain, Group, Hindsight, Name, RuleText, Term};
use super::typing::literal;
use crate::base::diagnostic::{SourceResult, Span};
use crate::ir::{DISTURBS, Tags};

impl<'a> Checker<'a> {
    pub fn variables(&mut self, group: &Group<'a>, span: Span) -> SourceResult<()> {
        for (name, kind, declaration) in self.declarations(group, span)? {
            self.typer.scope.define(name, Meaning::Variable(self.program.variables.len(), kind))?;
            self.program.variables.push(declaration);
            self.program.wording.ranges.push(self.range_text(&group.1));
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
                self.program.wording.field_ranges.push(self.range_text(&group.1));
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
        self.program.timer = Some((name.text.into(), self.expression(Context::Constant, &Type::Number, longest)?));
        self.program.wording.longest_timer = self.quote(longest.span);
        self.typer.scope.define(name, Meaning::Timer)
    }

    /// The ends of a domain. Named values are numbered from 0.
    fn range_text(&self, domain: &Domain) -> [String; 2] {
        match domain {
            Domain::Range(low, high) => [low, high].map(|end| self.quote(end.span)),
            Domain::Bool => ["0".into(), "1".into()],
            Domain::Names(values) => ["0".into(), (values.len() - 1).to_string()],
        }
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
                    self.expression(Context::Constant, &Type::Number, low)?,
                    self.expression(Context::Constant, &Type::Number, high)?,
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

impl<'a> Checker<'a> {
    pub fn rule(&mut self, RuleText { event, name, guard, body }: &RuleText<'a>, span: Span) -> SourceResult<()> {
        let trigger = self.trigger(*event, span)?;
        if let Some(name) = *name {
            self.check_new(name, &self.rules, str::eq)?;
            self.rules.push(name);
        }
        let has_message = trigger == Trigger::Message;
        let guard = self.expression(Context::Guard { has_message }, &Type::Truth, guard)?;
        let body = self.statements(Context::Rule { has_message }, body)?;
        self.program.rules.push(Rule { trigger, name: name.map(|name| name.text.into()), guard, body, tags: 0, span });
        Ok(())
    }

    fn trigger(&self, event: Option<Name>, span: Span) -> SourceResult<Trigger> {
        let Some(event) = event else {
            if self.description.passes_messages {
                let help =
                    "a processor acts only on an event: write `on message GUARD -> ...` or `on TIMER GUARD -> ...`";
                return Err(span.error("a file that passes messages has no `rule`", help));
            }
            return Ok(Trigger::Step);
        };
        self.require_messages("`on`", span)?;
        match self.typer.scope.get(event.text) {
            _ if event.text == "message" => Ok(Trigger::Message),
            Some(Meaning::Timer) => Ok(Trigger::Timer),
            _ => {
                let timer = self.program.timer.iter().map(|(name, _)| name.as_str());
                let help = "after `on` comes `message`, or the name of a timer that is declared above";
                Err(unknown("event", event, &timer.chain(["message"]).collect::<Vec<_>>(), help))
            }
        }
    }

    pub fn legitimate(&mut self, term: &Term<'a>, hindsight: Option<&Hindsight<'a>>, span: Span) -> SourceResult<()> {
        if !self.program.legitimate.is_empty() {
            return Err(span.error("the file has two `legitimate` items", "join them with `and` or `or`"));
        }
        let condition = self.expression(Context::Condition, &Type::Truth, term)?;
        self.program.legitimate.push(condition);
        let Some(Hindsight { steps, without }) = hindsight else { return Ok(()) };
        self.require_messages("`for`", steps.span)?;
        self.program.quiet_steps = Some(self.expression(Context::Constant, &Type::Number, steps)?);
        self.tag(without, DISTURBS)
    }

    /// Adds a bit to the tags of some rules.
    pub fn tag(&mut self, rules: &[Name], bit: Tags) -> SourceResult<()> {
        let help = match self.description.passes_messages {
            true => "name a rule above, as in `on message pass: GUARD -> ...`",
            false => "name a rule above, as in `rule pass: GUARD -> ...`",
        };
        let known: Vec<&str> = self.rules.iter().map(|rule| rule.text).collect();
        for name in rules {
            let rule = self.program.rules.iter_mut().find(|rule| rule.name.as_deref() == Some(name.text));
            rule.ok_or_else(|| unknown("rule", *name, &known, help))?.tags |= bit;
        }
        Ok(())
    }
}
