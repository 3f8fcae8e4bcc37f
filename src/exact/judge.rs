//! The conditions of the configuration that is being expanded, in either model.

use super::builder::{GraphBuilder, Query};
use crate::ir::{Condition, RuleResult};
use crate::protocol::Shape;

pub struct GoalTest<'a> {
    pub question: &'a Query<'a>,
    pub shape: Shape,
    pub evaluate: &'a dyn Fn(Condition) -> RuleResult<i64>,
}

impl GoalTest<'_> {
    fn value(&self, builder: &mut GraphBuilder, condition: Condition) -> RuleResult<i64> {
        match (self.evaluate)(condition) {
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
            let properties = (0..self.question.protocol.description.properties.len()).map(Condition::Property);
            for condition in properties.chain((0..self.shape.milestones).map(Condition::Milestone)) {
                let value = self.value(builder, condition)?;
                builder.observe(value);
            }
        }
        Ok(())
    }

    pub fn is_legitimate(&self, builder: &mut GraphBuilder) -> RuleResult<bool> {
        Ok(self.value(builder, Condition::Legitimate)? != 0)
    }

    /// Whether the third reward stops counting here even if the ring is not legitimate.
    pub fn own_is_done(&self, builder: &mut GraphBuilder) -> RuleResult<bool> {
        let own = self.question.options.own_metric;
        if own < self.shape.milestones {
            return Ok(self.value(builder, Condition::Milestone(own))? != 0);
        }
        Ok(self.shape.move_counts == 0)
    }
}
