//! Arithmetic on gates, against that of integers. The engines' tests cover the rest.

use super::gates::Gates;
use super::number::Number;
use super::row_program::{Output, RowOp, RowProgram};

type Arithmetic = fn(i128, i128) -> i128;

/// The values of a number at processors 0 to 63, for a circuit that reads only their place.
fn values(gates: &mut Gates, number: &Number) -> Vec<i128> {
    let mut values = vec![number.least; 64];
    for (k, digit) in number.digits_above(gates, number.least, number.most).into_iter().enumerate() {
        let program = RowProgram::new(gates, &[(Output::State(0), digit)]);
        let Some(RowOp::Put(_, operand)) = program.operations.last() else { panic!("the output comes last") };
        let word = program.fixed_words().next().unwrap().first().unwrap_or(&0) ^ operand.flip;
        (0..64).for_each(|i| values[i] += i128::from(word >> i & 1) << k);
    }
    values
}

#[test]
fn gates_compute_what_integers_do_within_their_bounds() {
    let ranges = [(0, 7), (-3, 4), (-20, -13), (1, 8), (5, 12), (0, 0), (3, 3), (4, 4), (-7, -7), (1, 1)];
    for (first, second) in ranges.into_iter().flat_map(|first| ranges.map(|second| (first, second))) {
        let gates = &mut Gates::default();
        let place = gates.place(64);
        let (a, b) =
            (Number::new(first.0, first.1, place[..3].into()), Number::new(second.0, second.1, place[3..].into()));
        // A difference has a base below its least value.
        for a in [a.minus(gates, &b), a] {
            let less = a.is_less(gates, &b);
            let mut cases: Vec<(Number, Arithmetic)> = vec![
                (a.plus(gates, &b), |a, b| a + b),
                (a.minus(gates, &b), |a, b| a - b),
                (a.times(gates, &b), |a, b| a * b),
                (less.into(), |a, b| (a < b).into()),
                (a.equals(gates, &b).into(), |a, b| (a == b).into()),
                (Number::choose(gates, less, &a, &b), i128::min),
            ];
            if b.least > 0 {
                let [quotient, remainder] = a.divided_by(gates, &b);
                cases.extend([(quotient, i128::div_euclid as Arithmetic), (remainder, i128::rem_euclid)]);
            }
            let (xs, ys) = (values(gates, &a), values(gates, &b));
            for (case, (number, expected)) in cases.iter().enumerate() {
                let expected: Vec<_> = xs.iter().zip(&ys).map(|(&x, &y)| expected(x, y)).collect();
                assert_eq!(values(gates, number), expected, "case {case} of {first:?} and {second:?}");
                assert!(expected.iter().all(|value| (number.least..=number.most).contains(value)));
            }
        }
    }
}
