//! What the rules of a file of the state model ask of a processor's number.

use super::code::{Code, Instruction};
use super::machine::Machine;
use super::ring::Ring;
use crate::protocol::Roles;
use smallvec::SmallVec;

/// Processors are alike if all that the rules work out from the number alone comes out the same.
pub fn roles(ring: &Ring) -> Option<Roles> {
    let mut questions = Vec::new();
    for rule in &ring.rules {
        gather(&rule.guard, &mut questions);
        gather_all(&rule.body, &mut questions);
    }
    ring.counted.iter().chain(ring.summed.iter().map(|(code, _)| code)).for_each(|code| gather(code, &mut questions));
    Roles::by(ring.n, |place| {
        let answer = |question: &&Code| Machine { place, ..Machine::default() }.value(question).ok();
        questions.iter().map(answer).collect::<SmallVec<[_; 4]>>()
    })
}

/// Adds the largest parts that depend on the number and on nothing else.
fn gather<'a>(code: &'a Code, questions: &mut Vec<&'a Code>) {
    let is_fixed =
        |part: &Code| matches!(part, Code::Constant(_) | Code::Place | Code::Abs(..) | Code::Binary(..) | Code::If(_));
    if code.has(&|part| !is_fixed(part)) {
        code.parts().iter().for_each(|part| gather(part, questions));
    } else if code.has(&|part| *part == Code::Place) {
        questions.push(code);
    }
}

fn gather_all<'a>(instructions: &'a [Instruction], questions: &mut Vec<&'a Code>) {
    for instruction in instructions {
        match instruction {
            Instruction::Assign { value, .. } | Instruction::SetTimer(value, _) => gather(value, questions),
            Instruction::Send(values, _) => values.iter().for_each(|value| gather(value, questions)),
            Instruction::If(condition, yes, no) => {
                gather(condition, questions);
                gather_all(yes, questions);
                gather_all(no, questions);
            }
        }
    }
}
