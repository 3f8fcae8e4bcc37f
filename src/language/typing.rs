//! From terms and clauses to typed expressions and statements, with every `let` and action expanded.

use super::constant::Fraction;
use super::context::Context;
use super::program::{Expression, Node, Operation, Statement, check_size};
use super::scope::{CheckedBlock, FUNCTIONS, Meaning, Scope, Type, Typed};
use super::syntax::{Clause, Form, Name, Term, check_depth};
use crate::base::diagnostic::{Details, Diagnostic, SourceResult, Span};
use crate::ir::{Fact, Operator, Probe, Side};

/// The parameters of the `let` that is being expanded.
pub type Arguments<'a> = [(&'a str, Typed)];

pub struct Typer<'a> {
    pub scope: Scope<'a>,
    /// An adversary is being checked, so its words are known, unless the file has given them another meaning.
    pub is_in_adversary: bool,
    /// The type and the place of each expression that is counted or summed.
    pub totalled: Vec<(Type, Span)>,
    /// The terms and statements visited, and the depth of the visit. A `let` that drops its arguments, or one that is
    /// never used, costs work that the program's size does not show.
    work: usize,
    depth: usize,
}

/// The functions that only an adversary has.
const PROBES: [(&str, Probe); 3] = [("change", Probe::Change), ("ahead", Probe::Ahead), ("behind", Probe::Behind)];

/// The checker may visit this many terms for each node that a program may keep.
const WORK_PER_NODE: usize = 10;

fn typed(kind: Type, operation: Operation, operands: Vec<Expression>, span: Span) -> SourceResult<Typed> {
    Ok(Typed { expression: Node::new(operation, operands, span)?, kind })
}

pub fn literal(value: i64, span: Span) -> SourceResult<Expression> {
    Node::new(Operation::Literal(Fraction::whole(value)), Vec::new(), span)
}

impl<'a> Typer<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self { scope, is_in_adversary: false, totalled: Vec::new(), work: 0, depth: 0 }
    }

    pub fn spend(&mut self, work: usize, span: Span) -> SourceResult<()> {
        self.work += work;
        check_size(self.work / WORK_PER_NODE, span)
    }

    /// An expression in some context. Looking through it is work too.
    pub fn within(&mut self, context: Context, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Typed> {
        let found = self.term(term, arguments)?;
        self.spend(found.expression.size, term.span)?;
        context.admit(&found.expression, term.span, self.scope.source)?;
        Ok(found)
    }

    /// An expression in some context, which must have the type `wanted`.
    pub fn expect(&mut self, context: Context, wanted: &Type, term: &Term<'a>) -> SourceResult<Expression> {
        let found = self.within(context, term, &[])?;
        self.matching(wanted, found, term.span)
    }

    /// The keys of an adversary. Each may have any type: `true` is above `false`, and named values are in their order.
    pub fn keys(&mut self, terms: &[Term<'a>]) -> SourceResult<Vec<Expression>> {
        self.is_in_adversary = true;
        let keys = terms.iter().map(|term| Ok(self.within(Context::Key, term, &[])?.expression)).collect();
        self.is_in_adversary = false;
        keys
    }

    fn operand(&mut self, wanted: &Type, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Expression> {
        let found = self.term(term, arguments)?;
        self.matching(wanted, found, term.span)
    }

    fn matching(&self, wanted: &Type, found: Typed, span: Span) -> SourceResult<Expression> {
        if wanted.suits(&found.kind) {
            return Ok(found.expression);
        }
        let help = match (wanted, &found.kind) {
            (Type::Truth, Type::Number) => "compare it, as in `x == 1`; the truth values are `true` and `false`",
            (Type::Truth, _) => "compare it with `==`",
            (Type::Number, Type::Truth) => "write `if a then 1 else 0`, or `count(a)` for the whole ring",
            (Type::Number, _) => "named values have no order and no arithmetic; compare them with `==`, or use a range",
            _ => "give one of those names",
        };
        Err(span.error(format!("expected {}, found {}", wanted.describe(), found.kind.describe()), help))
    }

    fn term(&mut self, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Typed> {
        self.spend(1, term.span)?;
        self.depth += 1;
        check_depth(self.depth, term.span)?;
        let found = self.form(term, arguments);
        self.depth -= 1;
        found
    }

    fn form(&mut self, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Typed> {
        let Term { form, operands, span, .. } = term;
        let span = *span;
        match *form {
            Form::Number(value) => typed(Type::Number, Operation::Literal(value), Vec::new(), span),
            Form::Name(Side::Own, name) => self.name(name, arguments),
            Form::Name(_, name) if arguments.iter().any(|(parameter, _)| *parameter == name.text) => {
                let help = "give the parameter a name of its own, and pass the neighbour's value as another";
                Err(span.error(format!("`{}` is a parameter here, and has no neighbours", name.text), help))
            }
            Form::Name(side, name) => {
                self.scope.admit(side, span)?;
                let (variable, kind) = self.variable(
                    name,
                    "only a neighbour's variables can be read; with `let T(v) = ...` write `T(left.x)`",
                )?;
                typed(kind, Operation::Variable(side, variable), Vec::new(), span)
            }
            Form::Next(name) if self.is_in_adversary => {
                let Typed { expression, kind } = self.name(name, arguments)?;
                Context::Lookahead.admit(&expression, span, self.scope.source)?;
                typed(kind, Operation::Probe(Probe::Next), vec![expression], span)
            }
            Form::Next(_) => Err(span.error("only an adversary can look at the next move", "write the variable alone")),
            Form::Call(name) => self.call(name, term, arguments),
            Form::Random => typed(Type::Number, Operation::Random, self.all(&Type::Number, operands, arguments)?, span),
            Form::Not => {
                let operands = vec![self.operand(&Type::Truth, &operands[0], arguments)?, literal(0, span)?];
                typed(Type::Truth, Operation::Binary(Operator::Equal), operands, span)
            }
            Form::Negate => {
                let operands = vec![literal(0, span)?, self.operand(&Type::Number, &operands[0], arguments)?];
                typed(Type::Number, Operation::Binary(Operator::Minus), operands, span)
            }
            Form::Binary(operator) => self.binary(operator, term, arguments),
            Form::If => {
                let condition = self.operand(&Type::Truth, &operands[0], arguments)?;
                let (kind, [yes, no]) = self.alike(&operands[1..], arguments)?;
                typed(kind, Operation::If, vec![condition, yes, no], span)
            }
        }
    }

    fn all(&mut self, wanted: &Type, terms: &[Term<'a>], arguments: &Arguments) -> SourceResult<Vec<Expression>> {
        terms.iter().map(|term| self.operand(wanted, term, arguments)).collect()
    }

    /// Two terms of one type.
    fn alike(&mut self, terms: &[Term<'a>], arguments: &Arguments) -> SourceResult<(Type, [Expression; 2])> {
        let Typed { expression, kind } = self.term(&terms[0], arguments)?;
        let second = self.operand(&kind, &terms[1], arguments)?;
        Ok((kind, [expression, second]))
    }

    fn binary(&mut self, operator: Operator, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Typed> {
        let (kind, operands) = match operator {
            Operator::Or | Operator::And => (Type::Truth, self.all(&Type::Truth, &term.operands, arguments)?),
            Operator::Equal | Operator::Unequal => (Type::Truth, self.alike(&term.operands, arguments)?.1.into()),
            _ if operator.compares() => (Type::Truth, self.all(&Type::Number, &term.operands, arguments)?),
            _ => (Type::Number, self.all(&Type::Number, &term.operands, arguments)?),
        };
        let found = typed(kind, Operation::Binary(operator), operands, term.span)?;
        match operator {
            Operator::Over => {
                constant(found, "`/`", "write `div`, which rounds down; for a probability of 1/x, `random(1..x) == 1`")
            }
            Operator::Power => constant(found, "`^`", "write `x * x` for a square, and `!=` for an exclusive or"),
            _ => Ok(found),
        }
    }

    pub fn name(&self, name: Name, arguments: &Arguments) -> SourceResult<Typed> {
        let Name { text, span } = name;
        if let Some((_, argument)) = arguments.iter().find(|(parameter, _)| *parameter == text) {
            return Ok(argument.clone());
        }
        let (kind, operation) = match (text, self.scope.get(text)) {
            ("n", _) => (Type::Number, Operation::Size),
            ("i", _) => (Type::Number, Operation::Place),
            ("shuffled", _) => (Type::Number, Operation::Shuffled),
            ("delay", _) if self.scope.passes_messages => (Type::Number, Operation::Delay),
            ("messages", _) if self.scope.passes_messages => (Type::Number, Operation::Messages),
            ("enabled", _) if self.scope.passes_messages => {
                let help = "count what the processors hold, or the `messages` under way";
                return Err(span.error("where messages are passed, no processor is `enabled`", help));
            }
            ("enabled", _) => (Type::Truth, Operation::Enabled),
            ("true" | "false", _) => {
                return Ok(Typed { expression: literal((text == "true").into(), span)?, kind: Type::Truth });
            }
            ("age", None) if self.is_in_adversary => (Type::Number, Operation::Fact(Fact::Age)),
            ("moved", None) if self.is_in_adversary => (Type::Truth, Operation::Fact(Fact::Moved)),
            ("rule", None) if self.is_in_adversary => (Type::Number, Operation::Fact(Fact::Rule)),
            (_, Some(Meaning::Variable(variable, kind))) => (kind.clone(), Operation::Variable(Side::Own, *variable)),
            (_, Some(Meaning::Field(field, kind))) => (kind.clone(), Operation::Field(*field)),
            (_, Some(Meaning::Timer)) => {
                let help = format!("act when it is due, with `on {text} -> ...`, or count in a variable");
                return Err(span.error(format!("the timer `{text}` can be set, but not read"), help));
            }
            (_, Some(Meaning::Value(value))) => return Ok(value.clone()),
            (_, Some(Meaning::Action(_))) => {
                return Err(span.error(format!("`{text}` is an action, and has no value"), "use it as a statement"));
            }
            (_, None) if !FUNCTIONS.contains(&text) => {
                return Err(self.scope.unknown(name, &self.further_names(arguments)));
            }
            _ => return Err(span.error(format!("`{text}` needs arguments"), format!("write `{text}(...)`"))),
        };
        typed(kind, operation, Vec::new(), span)
    }

    /// The names that are known here, and not in the whole file.
    fn further_names<'n>(&self, arguments: &Arguments<'n>) -> Vec<&'n str> {
        let of_adversaries = ["age", "moved"].into_iter().chain(PROBES.map(|(word, _)| word));
        arguments.iter().map(|(known, _)| *known).chain(of_adversaries.filter(|_| self.is_in_adversary)).collect()
    }

    /// `why` says what to do about a name that is something else.
    pub fn variable(&self, name: Name, why: &str) -> SourceResult<(usize, Type)> {
        match self.scope.get(name.text) {
            Some(Meaning::Variable(variable, kind)) => Ok((*variable, kind.clone())),
            None if self.name(name, &[]).is_err() => Err(self.scope.unknown(name, &[])),
            _ => Err(name.span.error(format!("`{}` is not a variable", name.text), why)),
        }
    }

    fn call(&mut self, name: Name, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Typed> {
        let (given, span) = (&term.operands[..], term.span);
        if let Some(&Meaning::Function(parameters, body)) = self.scope.get(name.text) {
            check_count(name, parameters.len(), term)?;
            let mut inner = Vec::new();
            for (parameter, argument) in parameters.iter().zip(given) {
                inner.push((parameter.text, self.term(argument, arguments)?));
            }
            let expanded = self.term(body, &inner).map_err(|error| self.by_way_of(name, &error))?;
            for ((parameter, argument), written) in inner.iter().zip(given) {
                self.spend(argument.expression.size + expanded.expression.size, span)?;
                if argument.expression.has(&Operation::draws) && expanded.expression.uses(&argument.expression) > 1 {
                    let what = format!("this would draw twice, since `{}` uses `{parameter}` twice", name.text);
                    return Err(written.span.error(what, "assign the draw to a variable first"));
                }
            }
            return Ok(expanded);
        }
        if let Some(&(_, probe)) = PROBES.iter().find(|(word, _)| self.is_in_adversary && *word == name.text) {
            check_count(name, 1, term)?;
            return self.probe(probe, term, arguments);
        }
        if !FUNCTIONS.contains(&name.text) {
            self.name(name, arguments)?;
            let help = format!("write `{0}` alone, or `{0} * (...)` for a product", name.text);
            return Err(name.span.error(format!("`{}` takes no arguments", name.text), help));
        }
        if let "min" | "max" = name.text {
            if given.len() == 1 {
                let help = "it is not taken over the ring; for that there are `count`, `sum`, `all` and `some`";
                return Err(span.error(format!("`{}` takes two or more numbers", name.text), help));
            }
            let operation = Operation::Binary(if name.text == "min" { Operator::Min } else { Operator::Max });
            let all = self.all(&Type::Number, given, arguments)?;
            let join = |so_far, next: &Expression| Node::new(operation, vec![so_far, next.clone()], span);
            return Ok(Typed { expression: all[1..].iter().try_fold(all[0].clone(), join)?, kind: Type::Number });
        }
        check_count(name, 1, term)?;
        if let "count" | "sum" | "all" | "some" = name.text {
            return self.total(name, term, arguments);
        }
        let operand = self.operand(&Type::Number, &given[0], arguments)?;
        match name.text {
            "abs" => typed(Type::Number, Operation::Abs, vec![operand], span),
            "chance" => {
                let help = "choose between two, as in `if a then chance(1/2) else chance(1/3)`";
                let probability = constant(Typed { expression: operand, kind: Type::Number }, "`chance`", help)?;
                typed(Type::Truth, Operation::Chance, vec![probability.expression], span)
            }
            _ => {
                let found = typed(Type::Number, Operation::NonDivisor, vec![operand], span)?;
                constant(found, "`smallest_non_divisor`", "give it `n`")
            }
        }
    }

    fn probe(&mut self, probe: Probe, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Typed> {
        let inside = &term.operands[0];
        let operand = if probe == Probe::Change {
            self.within(Context::Lookahead, inside, arguments)?.expression
        } else {
            let found = self.within(Context::Total, inside, arguments)?;
            self.matching(&Type::Truth, found, inside.span)?
        };
        typed(Type::Number, Operation::Probe(probe), vec![operand], term.span)
    }

    /// `all` and `some` compare a count.
    fn total(&mut self, name: Name, term: &Term<'a>, arguments: &Arguments) -> SourceResult<Typed> {
        let (inside, span) = (&term.operands[0], term.span);
        let (wanted, operation) =
            if name.text == "sum" { (Type::Number, Operation::Sum) } else { (Type::Truth, Operation::Count) };
        let found = self.within(Context::Total, inside, arguments)?;
        let total = typed(Type::Number, operation, vec![self.matching(&wanted, found, inside.span)?], span)?;
        if arguments.is_empty() && !self.is_in_adversary {
            self.totalled.push((wanted, inside.span));
        }
        let (operator, bound) = match name.text {
            "all" => (Operator::Equal, Node::new(Operation::Size, Vec::new(), span)?),
            "some" => (Operator::Greater, literal(0, span)?),
            _ => return Ok(total),
        };
        typed(Type::Truth, Operation::Binary(operator), vec![total.expression, bound], span)
    }

    /// A mistake inside a `let` that only its arguments bring out is the caller's.
    fn by_way_of(&self, name: Name, error: &Details) -> Diagnostic {
        let line = self.scope.source.line(error.span);
        let what = error.what.split(", on line").next().unwrap_or_default();
        name.span.error(format!("{what}, on line {line}, with these arguments of `{}`", name.text), &error.help)
    }
}

fn constant(found: Typed, what: &str, help: &str) -> SourceResult<Typed> {
    let Node { is_constant, span, .. } = *found.expression;
    if is_constant { Ok(found) } else { Err(span.error(format!("{what} is for constants only"), help)) }
}

fn check_count(name: Name, wanted: usize, call: &Term) -> SourceResult<()> {
    let given = call.operands.len();
    let what = || format!("`{}` takes {wanted} argument{}, not {given}", name.text, if wanted == 1 { "" } else { "s" });
    if given == wanted { Ok(()) } else { Err(call.span.error(what(), "part arguments with commas")) }
}

impl<'a> Typer<'a> {
    pub fn block(&mut self, context: Context, clauses: &[Clause<'a>]) -> SourceResult<CheckedBlock> {
        let mut block = CheckedBlock::default();
        for clause in clauses {
            let (part, span) = self.clause(context, clause)?;
            block.size += part.size;
            block.depth = block.depth.max(part.depth);
            check_size(block.size, span)?;
            check_depth(block.depth, span)?;
            block.statements.extend(part.statements);
        }
        Ok(block)
    }

    fn clause(&mut self, context: Context, clause: &Clause<'a>) -> SourceResult<(CheckedBlock, Span)> {
        match clause {
            Clause::Assign(side, name, term) => {
                let span = name.span.to(term.span);
                self.scope.admit(*side, span)?;
                let (size, statement) = if let Some(Meaning::Timer) = self.scope.get(name.text) {
                    let value = self.expect(context, &Type::Number, term)?;
                    (value.size, Statement::SetTimer(value, span))
                } else {
                    let (variable, kind) = self.variable(*name, "only what `var` declares can be assigned")?;
                    let value = self.expect(context, &kind, term)?;
                    (value.size, Statement::Assign { side: *side, variable, value, span })
                };
                let statements = vec![statement];
                context.admit_statements(&statements, span, self.scope.source)?;
                Ok((CheckedBlock { statements, size: 1 + size, depth: 1 }, span))
            }
            Clause::Send(values, span) => Ok((self.send(context, values, *span)?, *span)),
            Clause::Action(name) if name.text == "send" && self.scope.passes_messages => {
                Ok((self.send(context, &[], name.span)?, name.span))
            }
            Clause::Action(name) => {
                let action = match self.scope.get(name.text) {
                    Some(Meaning::Action(action)) => action.clone(),
                    Some(_) => {
                        return Err(name
                            .span
                            .error(format!("`{}` is not an action", name.text), "assign like `x := 1`"));
                    }
                    None => return Err(self.scope.unknown(*name, &[])),
                };
                self.spend(action.size, name.span)?;
                context.admit_statements(&action.statements, name.span, self.scope.source)?;
                Ok((CheckedBlock::clone(&action), name.span))
            }
            Clause::If(term, yes, no) => {
                let condition = self.expect(context, &Type::Truth, term)?;
                let (yes, no) = (self.block(context, yes)?, self.block(context, no)?);
                let size = condition.size + yes.size + no.size;
                let depth = 1 + yes.depth.max(no.depth);
                Ok((
                    CheckedBlock {
                        statements: vec![Statement::If(condition, yes.statements, no.statements)],
                        size,
                        depth,
                    },
                    term.span,
                ))
            }
        }
    }

    fn send(&mut self, context: Context, terms: &[Term<'a>], span: Span) -> SourceResult<CheckedBlock> {
        let Some(fields) = self.scope.fields.clone() else {
            return Err(span.error("no message has been declared", "declare it above, like `message hops: 1..n`"));
        };
        if terms.len() != fields.len() {
            let (wanted, given) = (fields.len(), terms.len());
            let what = format!("a message has {wanted} field{}, not {given}", if wanted == 1 { "" } else { "s" });
            return Err(span.error(what, "give a value for each, in the order of the `message` item"));
        }
        let values = fields.iter().zip(terms).map(|(kind, term)| self.expect(context, kind, term));
        let values = values.collect::<SourceResult<Vec<_>>>()?;
        let size = 1 + values.iter().map(|value| value.size).sum::<usize>();
        Ok(CheckedBlock { statements: vec![Statement::Send(values, span)], size, depth: 1 })
    }
}
