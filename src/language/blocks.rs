//! From clauses to typed statements, with every action expanded.

use super::program::{Statement, check_size};
use super::scope::{Block, Meaning, Type};
use super::setting::Setting;
use super::source::{Outcome, Span};
use super::syntax::{Clause, check_depth};
use super::typing::Typer;

impl<'a> Typer<'a> {
    pub fn block(&mut self, setting: Setting, clauses: &[Clause<'a>]) -> Outcome<Block> {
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

    fn clause(&mut self, setting: Setting, clause: &Clause<'a>) -> Outcome<(Block, Span)> {
        match clause {
            Clause::Assign(side, name, term) => {
                let (variable, kind) = self.variable(*name, "only what `var` declares can be assigned")?;
                let value = self.expect(setting, &kind, term)?;
                let (size, span) = (1 + value.size, name.span.to(term.span));
                let statements = vec![Statement::Assign { side: *side, variable, value, span }];
                setting.admit_statements(&statements, span, self.scope.source)?;
                Ok((Block { statements, size, depth: 1 }, span))
            }
            Clause::Action(name) => {
                let action = match self.scope.get(name.text) {
                    Some(Meaning::Action(action)) => action.clone(),
                    Some(_) => {
                        return Err(name
                            .span
                            .mistake(format!("`{}` is not an action", name.text), "assign like `x := 1`"));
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
}
