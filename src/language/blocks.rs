//! From clauses to typed statements, with every action expanded.

use super::program::{Statement, check_size};
use super::scope::{Block, Meaning, Type};
use super::setting::Setting;
use super::syntax::{Clause, Term, check_depth};
use super::typing::Typer;
use crate::base::diagnostic::{SourceResult, Span};

impl<'a> Typer<'a> {
    pub fn block(&mut self, setting: Setting, clauses: &[Clause<'a>]) -> SourceResult<Block> {
        let mut block = Block::default();
        for clause in clauses {
            let (part, span) = self.clause(setting, clause)?;
            block.size += part.size;
            block.depth = block.depth.max(part.depth);
            check_size(block.size, span)?;
            check_depth(block.depth, span)?;
            block.statements.extend(part.statements);
        }
        Ok(block)
    }

    fn clause(&mut self, setting: Setting, clause: &Clause<'a>) -> SourceResult<(Block, Span)> {
        match clause {
            Clause::Assign(side, name, term) => {
                let span = name.span.to(term.span);
                self.scope.admit(*side, span)?;
                let (size, statement) = if let Some(Meaning::Timer) = self.scope.get(name.text) {
                    let value = self.expect(setting, &Type::Number, term)?;
                    (value.size, Statement::SetTimer(value, span))
                } else {
                    let (variable, kind) = self.variable(*name, "only what `var` declares can be assigned")?;
                    let value = self.expect(setting, &kind, term)?;
                    (value.size, Statement::Assign { side: *side, variable, value, span })
                };
                let statements = vec![statement];
                setting.admit_statements(&statements, span, self.scope.source)?;
                Ok((Block { statements, size: 1 + size, depth: 1 }, span))
            }
            Clause::Send(values, span) => Ok((self.send(setting, values, *span)?, *span)),
            Clause::Action(name) if name.text == "send" && self.scope.passes_messages => {
                Ok((self.send(setting, &[], name.span)?, name.span))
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
                setting.admit_statements(&action.statements, name.span, self.scope.source)?;
                Ok((Block::clone(&action), name.span))
            }
            Clause::If(term, yes, no) => {
                let condition = self.expect(setting, &Type::Truth, term)?;
                let (yes, no) = (self.block(setting, yes)?, self.block(setting, no)?);
                let size = condition.size + yes.size + no.size;
                let depth = 1 + yes.depth.max(no.depth);
                Ok((
                    Block { statements: vec![Statement::If(condition, yes.statements, no.statements)], size, depth },
                    term.span,
                ))
            }
        }
    }

    fn send(&mut self, setting: Setting, terms: &[Term<'a>], span: Span) -> SourceResult<Block> {
        let Some(fields) = self.scope.fields.clone() else {
            return Err(span.error("no message has been declared", "declare it above, like `message hops: 1..n`"));
        };
        if terms.len() != fields.len() {
            let (wanted, given) = (fields.len(), terms.len());
            let what = format!("a message has {wanted} field{}, not {given}", if wanted == 1 { "" } else { "s" });
            return Err(span.error(what, "give a value for each, in the order of the `message` item"));
        }
        let values = fields.iter().zip(terms).map(|(kind, term)| self.expect(setting, kind, term));
        let values = values.collect::<SourceResult<Vec<_>>>()?;
        let size = 1 + values.iter().map(|value| value.size).sum::<usize>();
        Ok(Block { statements: vec![Statement::Send(values, span)], size, depth: 1 })
    }
}
