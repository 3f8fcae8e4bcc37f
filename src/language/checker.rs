//! From a file's items to a checked program and its description.

use super::habits::nearest;
use super::program::{
    Declaration, Expression, Node, Operation, Parameter, Program, Rule, Start, Statement, check_size,
};
use super::reach::find_reach;
use super::scope::{Meaning, Scope, Type, Typed};
use super::setting::Setting;
use super::source::{Mistake, Outcome, Source, Span};
use super::syntax::{Clause, Domain, Form, Item, Name, Side, Syntax, Term};
use super::typing::{Typer, literal};
use crate::protocol::{About, Choice, Description, MOST_COUNTS, MOST_METRICS, Property};
use crate::random::fingerprint;
use crate::text;
use std::rc::Rc;

/// Tables have these columns beside the metrics.
const TAKEN_BY_TABLES: [&str; 12] = [
    "steps",
    "moves",
    "rounds",
    "circulation_steps",
    "n_circulations_steps",
    "protocol",
    "scheduler",
    "start",
    "n",
    "seed",
    "trial",
    "censored",
];

/// Every protocol has these starts, or may have.
const GENERAL_STARTS: [&str; 3] = ["worst", "file", "faults"];

/// Far more than a protocol has. The names of each kind are looked up in a list.
const MOST_ITEMS: usize = 1000;
const MOST_NAMES_IN_A_LIST: usize = 256;

struct Checker<'a> {
    typer: Typer<'a>,
    program: Program,
    description: Description,
    /// The nodes of the program so far.
    size: usize,
    /// The names that are not values, each kind on its own.
    rules: Vec<Name<'a>>,
    starts: Vec<Name<'a>>,
    milestones: Vec<Name<'a>>,
    move_counts: Vec<Name<'a>>,
    scheduler: Option<Span>,
}

pub fn check<'a>(syntax: &'a Syntax<'a>, source: &'a Source) -> Outcome<(Program, Description)> {
    if let Some((_, span)) = syntax.items.get(MOST_ITEMS) {
        return Err(span.mistake(format!("the file has more than {MOST_ITEMS} items"), "join rules that are alike"));
    }
    let mut scope = Scope::new(source);
    scope.anywhere = syntax.items.iter().flat_map(|(item, _)| defined_by(item)).collect();
    let description = Description {
        name: syntax.name.text.into(),
        summary: syntax.summary.into(),
        counts: Vec::new(),
        rules: fingerprint(&syntax.essence),
        source: Some(source.text.clone()),
        ..Description::of_states(&About::new("", ""))
    };
    let mut checker = Checker {
        typer: Typer::new(scope),
        program: Program::default(),
        description,
        size: 0,
        rules: Vec::new(),
        starts: Vec::new(),
        milestones: Vec::new(),
        move_counts: Vec::new(),
        scheduler: None,
    };
    for (item, span) in &syntax.items {
        checker.item(item, *span)?;
        check_size(checker.size, *span)?;
    }
    checker.finish(syntax.name.span)
}

fn defined_by<'a>(item: &Item<'a>) -> Vec<Name<'a>> {
    match item {
        Item::Param { name, .. } | Item::Let { name, .. } | Item::Action(name, _) => vec![*name],
        Item::Var(names, Domain::Names(values)) => [&names[..], values].concat(),
        Item::Var(names, _) => names.clone(),
        _ => Vec::new(),
    }
}

impl<'a> Checker<'a> {
    fn quote(&self, span: Span) -> String {
        self.typer.scope.source.quote(span)
    }

    fn expression(&mut self, setting: Setting, wanted: &Type, term: &Term<'a>) -> Outcome<Expression> {
        let expression = self.typer.expect(setting, wanted, term)?;
        self.size += expression.size;
        Ok(expression)
    }

    fn statements(&mut self, setting: Setting, clauses: &[Clause<'a>]) -> Outcome<Vec<Statement>> {
        let block = self.typer.block(setting, clauses)?;
        self.size += block.size;
        Ok(block.statements)
    }

    fn item(&mut self, item: &'a Item<'a>, span: Span) -> Outcome<()> {
        match item {
            Item::Param { name, default, help } => self.parameter(*name, default, help)?,
            Item::Let { name, parameters, body } => self.abbreviation(*name, parameters, body)?,
            Item::Require(term, message) => {
                let condition = self.expression(Setting::Constant, &Type::Truth, term)?;
                let message = if message.is_empty() {
                    format!("it requires {}", self.quote(term.span))
                } else {
                    message.to_string()
                };
                self.program.requirements.push((condition, message));
            }
            Item::Scheduler(schedulers) => {
                if self.scheduler.replace(span).is_some() {
                    return Err(span
                        .mistake("the file has two `scheduler` items", "keep one, or none to admit every scheduler"));
                }
                self.description.schedulers = *schedulers;
            }
            Item::Var(names, domain) => self.variables(names, domain, span)?,
            Item::Action(name, clauses) => {
                let block = self.typer.block(Setting::Action, clauses)?;
                self.typer.scope.define(*name, Meaning::Action(Rc::new(block)))?;
            }
            Item::Rule { name, guard, body } => self.rule(*name, guard, body, span)?,
            Item::Legitimate(term) => {
                if !self.program.legitimate.is_empty() {
                    return Err(span.mistake("the file has two `legitimate` items", "join them with `and` or `or`"));
                }
                let condition = self.expression(Setting::Condition, &Type::Truth, term)?;
                self.program.legitimate.push(condition);
            }
            Item::Start(name, clauses) => self.start(*name, clauses, span)?,
            Item::Show(names) => names.iter().try_for_each(|name| self.show(*name))?,
            Item::Until(name, term) => {
                self.check_metric(*name)?;
                let condition = self.expression(Setting::Condition, &Type::Truth, term)?;
                self.program.milestones.push(condition);
                self.milestones.push(*name);
            }
            Item::Moves(name, rules) => self.count_moves(*name, rules)?,
            Item::Property(promise, term) => {
                let wanted = if promise.is_of_a_number() { Type::Number } else { Type::Truth };
                let expression = self.expression(Setting::Condition, &wanted, term)?;
                self.program.properties.push(expression);
                self.description.properties.push(Property { promise: *promise, name: self.quote(span) });
            }
            Item::Claim { metric, law } => self.claim(*metric, law)?,
        }
        Ok(())
    }

    fn parameter(&mut self, name: Name<'a>, default: &Term<'a>, help: &str) -> Outcome<()> {
        let Typed { expression, kind } = self.typer.within(Setting::Constant, default, &[])?;
        if matches!(kind, Type::Enumeration(_)) {
            return Err(default.span.mistake("a parameter is a number or a truth value", "number the choices"));
        }
        let help = format!("{help} (default: {})", self.quote(default.span)).trim_start().into();
        self.description.parameters.push(Choice { name: name.text.into(), help });
        let value = Node::new(Operation::Parameter(self.program.parameters.len()), Vec::new(), name.span)?;
        self.size += expression.size;
        self.program.parameters.push(Parameter {
            name: name.text.into(),
            default: expression,
            is_truth: kind == Type::Truth,
        });
        self.typer.scope.define(name, Meaning::Value(Typed { expression: value, kind }))
    }

    /// The body is checked here too, which finds the mistakes of one that is never used, and rules out recursion.
    fn abbreviation(&mut self, name: Name<'a>, parameters: &'a [Name<'a>], body: &'a Term<'a>) -> Outcome<()> {
        self.check_list(parameters)?;
        let anything = Typed { expression: literal(0, name.span)?, kind: Type::Unknown };
        let arguments: Vec<_> = parameters.iter().map(|parameter| (parameter.text, anything.clone())).collect();
        let value = self.typer.within(Setting::Abbreviation, body, &arguments)?;
        let meaning = if parameters.is_empty() { Meaning::Value(value) } else { Meaning::Function(parameters, body) };
        self.typer.scope.define(name, meaning)
    }

    fn check_list(&self, names: &[Name]) -> Outcome<()> {
        if let Some(name) = names.get(MOST_NAMES_IN_A_LIST) {
            return Err(name
                .span
                .mistake(format!("this list has more than {MOST_NAMES_IN_A_LIST} names"), "use a range"));
        }
        (0..names.len()).try_for_each(|k| self.check_new(names[k], &names[..k], str::eq))
    }

    fn check_new(&self, name: Name, earlier: &[Name], same: fn(&str, &str) -> bool) -> Outcome<()> {
        match earlier.iter().find(|earlier| same(earlier.text, name.text)) {
            Some(earlier) => Err(self.typer.scope.twice(name, earlier.span)),
            None => Ok(()),
        }
    }

    fn variables(&mut self, names: &[Name<'a>], domain: &Domain<'a>, span: Span) -> Outcome<()> {
        self.check_list(names)?;
        let (kind, labels) = match domain {
            Domain::Range(..) => (Type::Number, Vec::new()),
            Domain::Bool => (Type::Truth, vec!["false".into(), "true".into()]),
            Domain::Names(values) => {
                (self.enumeration(values)?, values.iter().map(|value| value.text.into()).collect())
            }
        };
        for name in names {
            let (low, high) = match domain {
                Domain::Range(low, high) => (
                    self.expression(Setting::Constant, &Type::Number, low)?,
                    self.expression(Setting::Constant, &Type::Number, high)?,
                ),
                _ => (literal(0, span)?, literal(labels.len() as i64 - 1, span)?),
            };
            self.size += labels.len();
            self.typer.scope.define(*name, Meaning::Variable(self.program.variables.len(), kind.clone()))?;
            self.program.variables.push(Declaration {
                name: name.text.into(),
                low,
                high,
                labels: labels.clone(),
                span,
            });
        }
        Ok(())
    }

    /// Defines the values, unless an earlier variable has the very same ones.
    fn enumeration(&mut self, values: &[Name<'a>]) -> Outcome<Type> {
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

    fn rule(&mut self, name: Option<Name<'a>>, guard: &Term<'a>, body: &[Clause<'a>], span: Span) -> Outcome<()> {
        if let Some(name) = name {
            self.check_new(name, &self.rules, str::eq)?;
            self.rules.push(name);
        }
        let guard = self.expression(Setting::Guard, &Type::Truth, guard)?;
        let body = self.statements(Setting::Rule, body)?;
        self.program.rules.push(Rule { name: name.map(|name| name.text.into()), guard, body, tags: 0, span });
        Ok(())
    }

    fn start(&mut self, name: Name<'a>, clauses: &[Clause<'a>], span: Span) -> Outcome<()> {
        // Commands take a start in any letter case.
        self.check_new(name, &self.starts, str::eq_ignore_ascii_case)?;
        let lower = name.text.to_lowercase();
        if GENERAL_STARTS.contains(&lower.as_str()) {
            return Err(name.span.mistake(format!("every protocol has a start `{lower}`"), "choose another name"));
        }
        let is_special = ["random", "settled"].contains(&lower.as_str());
        let spelling = if is_special { lower } else { name.text.into() };
        let body = self.statements(Setting::Start, clauses)?;
        let help = self.quote(Span { start: name.span.end, ..span });
        self.description.starts.push(Choice { name: spelling.clone(), help });
        self.program.starts.push(Start { name: spelling, body });
        self.starts.push(name);
        Ok(())
    }

    fn show(&mut self, name: Name<'a>) -> Outcome<()> {
        if self.program.shown.len() == MOST_COUNTS {
            return Err(name.span.mistake(format!("at most {MOST_COUNTS} predicates are shown"), "leave some out"));
        }
        if self.description.counts.iter().any(|shown| shown == name.text) {
            return Err(name.span.mistake(format!("`{}` is shown twice", name.text), "leave one out"));
        }
        let term = Term::new(Form::Name(Side::Own, name), Vec::new(), name.span)?;
        let predicate = self.expression(Setting::Total, &Type::Truth, &term)?;
        self.program.shown.push(predicate);
        self.description.counts.push(name.text.into());
        Ok(())
    }

    fn own_metrics(&self) -> Vec<Name<'a>> {
        [&self.milestones[..], &self.move_counts].concat()
    }

    fn check_metric(&self, name: Name) -> Outcome<()> {
        if TAKEN_BY_TABLES.iter().any(|taken| taken.eq_ignore_ascii_case(name.text)) {
            return Err(name
                .span
                .mistake(format!("the results have a column `{}` already", name.text), "choose another name"));
        }
        if self.own_metrics().len() == MOST_METRICS {
            return Err(name.span.mistake(format!("a file has at most {MOST_METRICS} metrics"), "leave some out"));
        }
        self.check_new(name, &self.own_metrics(), str::eq_ignore_ascii_case)
    }

    fn count_moves(&mut self, metric: Name<'a>, rules: &[Name]) -> Outcome<()> {
        self.check_metric(metric)?;
        for name in rules {
            let known: Vec<&str> = self.rules.iter().map(|rule| rule.text).collect();
            let rule = self.program.rules.iter_mut().find(|rule| rule.name.as_deref() == Some(name.text));
            let help = "name a rule above, as in `rule pass: GUARD -> ...`";
            rule.ok_or_else(|| unknown("rule", *name, &known, help))?.tags |= 1 << self.move_counts.len();
        }
        self.move_counts.push(metric);
        Ok(())
    }

    fn claim(&mut self, metric: Name, law: &str) -> Outcome<()> {
        let general = self.description.metrics.iter().map(String::as_str);
        let known: Vec<&str> = general.chain(self.own_metrics().into_iter().map(|own| own.text)).collect();
        if !known.contains(&metric.text) {
            return Err(unknown("metric", metric, &known, &format!("the metrics so far are {}", text::listed(&known))));
        }
        if self.description.claim(metric.text).is_some() {
            return Err(metric
                .span
                .mistake(format!("`{}` has two claims", metric.text), "keep one; try others with `fit --claim`"));
        }
        match metric.text {
            "steps" => self.description.bound = Some(law.into()),
            other => self.description.other_bounds.push((other.into(), law.into())),
        }
        Ok(())
    }

    /// `header` is where a missing item is reported.
    fn finish(mut self, header: Span) -> Outcome<(Program, Description)> {
        let needed = [
            ("variable", self.program.variables.is_empty(), "var x: 0..1"),
            ("rule", self.program.rules.is_empty(), "rule x == left.x -> x := 1 - x"),
            ("`legitimate` item", self.program.legitimate.is_empty(), "legitimate count(enabled) == 1"),
        ];
        if let Some((item, _, example)) = needed.into_iter().find(|(_, is_missing, _)| *is_missing) {
            return Err(header.mistake(format!("the protocol has no {item}"), format!("add one, like `{example}`")));
        }
        if self.program.shown.is_empty() {
            self.show(Name { text: "enabled", span: header })?;
        }
        self.description.move_counts = self.move_counts.len();
        let own_metrics = self.own_metrics();
        self.description.metrics.extend(own_metrics.iter().map(|metric| metric.text.into()));

        find_reach(&mut self.program, &mut self.description)?;
        Ok((self.program, self.description))
    }
}

fn unknown(kind: &str, name: Name, known: &[&str], help: &str) -> Mistake {
    let help = nearest(name.text, known.iter().copied()).map_or(help.into(), |near| format!("did you mean `{near}`?"));
    name.span.mistake(format!("unknown {kind} `{}`", name.text), help)
}
