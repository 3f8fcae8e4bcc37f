//! Checking what a processor and a message are made of, the rules, and the items that name rules.

use super::aggregates::Members;
use super::blocks::arrives_from;
use super::checker::{Checker, unknown};
use super::context::Context;
use super::program::{Declaration, Node, Operation, Rule, Statement, Trigger, Values};
use super::scope::{Meaning, Type, Typed};
use super::syntax::{Domain, Group, Hindsight, Name, RuleText, Term};
use super::typing::literal;
use crate::base::diagnostic::{SourceResult, Span};
use crate::ir::{DISTURBS, Operator, Side, Tags};
use crate::protocol::RuleOrder;

impl<'a> Checker<'a> {
    pub fn variables(&mut self, group: &Group<'a>, span: Span) -> SourceResult<()> {
        for (name, kind, declaration) in self.declarations(group, span)? {
            self.typer.scope.define(name, Meaning::Variable(self.program.variables.len(), kind))?;
            self.program.variables.push(declaration);
            self.program.wording.ranges.push(self.range_text(&group.1));
        }
        Ok(())
    }

    /// A `const` is a variable that only a start can set.
    pub fn constant(&mut self, name: Name<'a>, term: &Term<'a>, span: Span) -> SourceResult<()> {
        let value = self.typer.within(Context::Drawn, term, &[])?;
        if value.expression.is_constant {
            return self.typer.scope.define(name, Meaning::Value(value));
        }
        let (Typed { expression, kind }, scope) = (value, &mut self.typer.scope);
        let is_corruptible =
            |operation| matches!(operation, Operation::Variable(_, k) if !scope.constants.contains(&k));
        if let Some(variable) = expression.find(&is_corruptible, |_| false) {
            return Err(variable.span.error(
                "a `const` cannot depend on a variable",
                "use `i`, `shuffled`, draws and other constants; or write `let`",
            ));
        }
        let labels = match &kind {
            Type::Truth => vec!["false".into(), "true".into()],
            Type::Enumeration(names) => names.to_vec(),
            Type::Pointer => {
                return Err(term.span.error(
                    "a `const` cannot be a pointer",
                    "draw a truth value, and write `let p = if b then left else right`",
                ));
            }
            _ => Vec::new(),
        };
        scope.constants.push(self.program.variables.len());
        scope.define(name, Meaning::Variable(self.program.variables.len(), kind))?;
        self.size += expression.size;
        self.program.variables.push(Declaration {
            name: name.text.into(),
            values: Values::Drawn(expression),
            labels,
            span,
        });
        self.program.wording.ranges.push(Default::default());
        self.program.wording.constants.push(self.quote(term.span));
        self.description.has_constants = true;
        Ok(())
    }

    /// Refuses statements that assign a `const`. `who` they belong to is for the error.
    pub fn keep_constants(&self, statements: &[Statement], who: &str) -> SourceResult<()> {
        let mut culprit = None;
        Statement::each(statements, &mut |statement, _| {
            if let Statement::Assign { variable, span, .. } = *statement
                && self.typer.scope.constants.contains(&variable)
            {
                culprit.get_or_insert((&self.program.variables[variable].name, span));
            }
        });
        culprit.map_or(Ok(()), |(name, span)| {
            Err(span.error(
                format!("`{name}` is a `const`, which {who} cannot assign"),
                "copy it into a variable, or declare it with `var`",
            ))
        })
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
            Domain::Pointer { may_be_none, .. } => ["0".into(), (1 + u8::from(*may_be_none)).to_string()],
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
            Domain::Pointer { may_be_none, span } => {
                self.typer.scope.require_neighbours(*span)?;
                (
                    Type::Pointer,
                    ["none", "left", "right"].into_iter().skip((!may_be_none).into()).map(String::from).collect(),
                )
            }
        };
        let declare = |name: &Name<'a>| {
            let values = match *domain {
                Domain::Range(ref low, ref high) => Values::Range([
                    self.expression(Context::Constant, &Type::Number, low)?,
                    self.expression(Context::Constant, &Type::Number, high)?,
                ]),
                Domain::Pointer { may_be_none, .. } => Values::Pointer { may_be_none },
                _ => Values::Range([literal(0, span)?, literal(labels.len() as i64 - 1, span)?]),
            };
            self.size += labels.len();
            Ok((*name, kind.clone(), Declaration { name: name.text.into(), values, labels: labels.clone(), span }))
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
    pub fn rule(
        &mut self,
        RuleText { event, sender, name, binders, guard, body }: &RuleText<'a>,
        span: Span,
    ) -> SourceResult<()> {
        let trigger = self.trigger(*event, span)?;
        if let Some(name) = *name {
            self.check_new(name, &self.rules, str::eq)?;
            self.rules.push(name);
        }
        let has_message = trigger == Trigger::Message;
        let (context, mut arguments) = (Context::Guard { has_message }, Vec::new());
        let (mut sets, mut conditions) = (Vec::new(), Vec::new());
        if let Some((side, span)) = *sender {
            if !has_message {
                return Err(span.error("only a message comes from a side", "write `on message from left`"));
            }
            self.waits_for_the_right = self.waits_for_the_right.or(Some(span).filter(|_| side == Side::Right));
            conditions.push(arrives_from(side, span)?);
        }
        for binder in binders {
            if trigger != Trigger::Step {
                return Err(binder.name.span.error(
                    "`on` rules leave the scheduler no choice, and so have no `for`",
                    "draw the value with `random`",
                ));
            }
            let Members { number, set, filter } = self.typer.members(binder, &mut arguments)?;
            [&set, &filter].into_iter().try_for_each(|part| context.admit(part, span, self.typer.scope.source))?;
            sets.push((number, set));
            conditions.push(filter);
        }
        let guard = self.typer.expect(context, &Type::Truth, guard, &arguments)?;
        let both = |later, earlier| Node::new(Operation::Binary(Operator::And), vec![earlier, later], span);
        let guard = conditions.into_iter().try_rfold(guard, both)?;
        let body = self.typer.block(Context::Rule { has_message }, body, &arguments)?;
        self.keep_constants(&body.statements, "a rule")?;
        self.size += guard.size + body.size;
        let (name, body) = (name.map(|name| name.text.into()), body.statements);
        self.program.rules.push(Rule { trigger, name, sets, guard, body, tags: 0, span });
        Ok(())
    }

    pub fn rule_order(&mut self, order: RuleOrder, span: Span) -> SourceResult<()> {
        if self.description.rule_order.replace(order).is_some() {
            return Err(span.error("the file has two `rules` items", "keep `rules first` or `rules any`"));
        }
        if self.description.passes_messages && order == RuleOrder::Any {
            return Err(span.error("`on` rules are always tried in their order", "leave this out"));
        }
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
