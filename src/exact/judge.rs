//! The conditions of the configuration that is being expanded, in either model.

use super::builder::{GraphBuilder, Query};
use crate::ir::{Condition, RuleResult, Totals};
use crate::protocol::OwnMetric;

pub struct GoalTest<'a> {
    pub question: &'a Query<'a>,
    pub totals: &'a Totals,
}

impl GoalTest<'_> {
    fn value(&self, builder: &mut GraphBuilder, condition: Condition) -> RuleResult<i64> {
        match self.question.protocol.rules.evaluate(condition, self.totals) {
            // A check goes on, so as to show where.
            Err(rule_error) if self.question.options.checks => {
                builder.note_rule_error(rule_error);
                Ok(0)
            }
            value => value,
        }
    }

    /// In a check, notes the value of each property and each milestone.
    pub fn observe(&self, builder: &mut GraphBuilder) -> RuleResult<()> {
        if self.question.options.checks {
            if self.question.protocol.admits_totals(self.totals) == Ok(false) {
                builder.note_unwritten();
            }
            let properties = (0..self.question.protocol.description.properties.len()).map(Condition::Property);
            for condition in properties.chain((0..self.question.protocol.shape.milestones).map(Condition::Milestone)) {
                let value = self.value(builder, condition)?;
                builder.observe(value);
            }
        }
        Ok(())
    }

    pub fn is_legitimate(&self, builder: &mut GraphBuilder) -> RuleResult<bool> {
        Ok(self.value(builder, Condition::Legitimate)? != 0)
    }

    /// Whether the third reward stops counting here even if the ring is not legitimate. It notes the value of a `final` metric,
    /// which matters only where the condition of legitimacy `holds`.
    pub fn own_is_done(&self, builder: &mut GraphBuilder, holds: bool) -> RuleResult<bool> {
        match self.question.own_metric() {
            Some(&OwnMetric::Until(k)) => return Ok(self.value(builder, Condition::Milestone(k))? != 0),
            Some(&OwnMetric::Final(k)) if !self.question.options.checks => {
                builder.note_final(if holds { self.question.protocol.final_value(k, self.totals)? } else { 0 })
            }
            _ => {}
        }
        Ok(self.question.own_metric().is_none())
    }
}
