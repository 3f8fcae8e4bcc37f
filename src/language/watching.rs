//! Which totals some conditions read, and at which of their values the conditions need not be evaluated.

use super::code::Code;
use super::syntax::Operator;
use crate::protocol::{Shape, Total, TotalBounds};

const ANY: [i64; 2] = [i64::MIN, i64::MAX];

pub fn watched(shape: Shape, conditions: &[&Code]) -> Vec<TotalBounds> {
    let totals = (0..shape.counts).map(Total::Count).chain((0..shape.sums).map(Total::Sum));
    let watch = |total| {
        let code = match total {
            Total::Count(what) => Code::Count(what),
            Total::Sum(which) => Code::Sum(which),
        };
        let [least, most] = conditions.iter().map(|condition| bounds(condition, &code)).reduce(hull)?;
        let is_read = conditions.iter().any(|condition| condition.has(&|part| *part == code));
        is_read.then_some(TotalBounds { total, least, most })
    };
    totals.filter_map(watch).collect()
}

fn hull(a: [i64; 2], b: [i64; 2]) -> [i64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// Whether this operation can meet a bug.
fn is_arithmetic(code: &Code) -> bool {
    match code {
        Code::Binary(operator, ..) => !operator.compares() && !matches!(operator, Operator::And | Operator::Or),
        _ => matches!(code, Code::Abs(..)),
    }
}

/// Where `total` lies outside these, the condition is false and meets no bug.
fn bounds(condition: &Code, total: &Code) -> [i64; 2] {
    let Code::Binary(operator, operands, _) = condition else { return ANY };
    match (operator, &**operands) {
        (Operator::Or, [a, b]) => hull(bounds(a, total), bounds(b, total)),
        (Operator::And, [a, _]) if a.has(&is_arithmetic) => bounds(a, total),
        (Operator::And, [a, b]) => {
            let (a, b) = (bounds(a, total), bounds(b, total));
            [a[0].max(b[0]), a[1].min(b[1])]
        }
        (Operator::Equal, [read, Code::Constant(value)]) if read == total => [*value; 2],
        (Operator::Less | Operator::AtMost, [read, Code::Constant(value)]) if read == total => [i64::MIN, *value],
        (Operator::Greater | Operator::AtLeast, [read, Code::Constant(value)]) if read == total => [*value, i64::MAX],
        _ => ANY,
    }
}
