//! Checking rules, and the items that name them.

use super::checker::{Checker, unknown};
use super::program::{Rule, Trigger};
use super::scope::{Meaning, Type};
use super::setting::Setting;
use super::syntax::{Hindsight, Name, RuleText, Term};
use crate::base::diagnostic::{SourceResult, Span};
use crate::ir::{DISTURBS, Tags};

impl<'a> Checker<'a> {
    pub fn rule(&mut self, RuleText { event, name, guard, body }: &RuleText<'a>, span: Span) -> SourceResult<()> {
        let trigger = self.trigger(*event, span)?;
        if let Some(name) = *name {
            self.check_new(name, &self.rules, str::eq)?;
            self.rules.push(name);
        }
        let has_message = trigger == Trigger::Message;
        let guard = self.expression(Setting::Guard { has_message }, &Type::Truth, guard)?;
        let body = self.statements(Setting::Rule { has_message }, body)?;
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
        let condition = self.expression(Setting::Condition, &Type::Truth, term)?;
        self.program.legitimate.push(condition);
        let Some(Hindsight { steps, without }) = hindsight else { return Ok(()) };
        self.require_messages("`for`", steps.span)?;
        self.program.quiet_steps = Some(self.expression(Setting::Constant, &Type::Number, steps)?);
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
