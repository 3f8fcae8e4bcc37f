//! A protocol needs no constants: here its name, its counts and its rule are all values.

use super::Catalog;
use super::instance::Equipped;
use super::tests::assert_engines_agree;
use crate::error::Result;
use crate::exact::Answer;
use crate::experiment::{Measure, Request};
use crate::protocol::{
    About, Checked, Condition, Description, Dice, ENABLED, Flags, NamedStart, Parameters, Reach, Reader, Rules, Seat,
    Shape, Tags, Totals, View,
};
use std::sync::Arc;

/// A processor that differs from its left neighbour copies it half the time. Each colour is counted.
struct Copycat {
    description: Description,
    n: usize,
}

impl Rules for Copycat {
    fn description(&self) -> &Description {
        &self.description
    }

    fn n(&self) -> usize {
        self.n
    }

    fn shape(&self) -> Shape {
        let counts = self.description.counts.len();
        let reach = Reach::ReadsLeft;
        Shape { reach, distinguished: false, numbered: false, counts, sums: 0, milestones: counts, move_counts: 1 }
    }

    fn states(&self) -> u64 {
        self.description.counts.len() as u64
    }

    fn max_steps(&self) -> u64 {
        1 << 20
    }

    fn curve(&self) -> Option<String> {
        None
    }

    fn any_state(&self, dice: &mut dyn Dice) -> u64 {
        dice.below(self.states() as u32).into()
    }

    fn check_start(&self, _: &NamedStart) -> Result<()> {
        Ok(())
    }

    fn shuffles(&self, _: &NamedStart) -> bool {
        false
    }

    fn start(&self, _: &NamedStart, _: Seat, dice: &mut dyn Dice) -> Checked<u64> {
        Ok(self.any_state(dice))
    }

    fn flags(&self, p: &View<u64>) -> Checked<Flags> {
        Ok((1 << p.me) | (Flags::from(p.me != p.left) * ENABLED))
    }

    fn summand(&self, _: usize, _: &View<u64>) -> Checked<i64> {
        Ok(0)
    }

    fn act(&self, p: &mut View<u64>, dice: &mut dyn Dice) -> Checked<Tags> {
        let copies = dice.coin();
        if copies {
            p.me = p.left;
        }
        Ok(copies.into())
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> Checked<i64> {
        Ok(i64::from(match condition {
            Condition::Milestone(colour) => totals.counts[colour] == 1,
            _ => totals.counts.contains(&(self.n as u32)),
        }))
    }

    fn renamings(&self, state: u64) -> Checked<Vec<u64>> {
        Ok(vec![(state + 1) % self.states()])
    }

    fn vouches_for_renamings(&self) -> bool {
        false
    }

    fn show(&self, colour: u64) -> String {
        colour.to_string()
    }

    fn reader(&self) -> Reader<'_> {
        Box::new(|word| word.parse().map_err(|_| "no colour".into()))
    }
}

fn with_copycat(catalog: Catalog, name: &str, colours: usize) -> Result<Catalog> {
    let mut description = Description::of_states(&About::new("", ""));
    description.name = name.into();
    description.counts = (0..colours).map(|colour| format!("colour_{colour}")).collect();
    description.metrics.extend((0..colours).map(|colour| format!("last_of_{colour}")));
    description.metrics.push("copies".into());
    let own = description.clone();
    let build = move |n, _: &mut Parameters| Ok(Equipped::of_rules(Arc::new(Copycat { description: own.clone(), n })));
    catalog.with(description, Arc::new(build))
}

#[test]
fn it_runs_on_every_general_engine_and_agrees_with_the_solver() {
    const TRIALS: u64 = 4000;
    let catalog = with_copycat(Catalog::default(), "copycat-6", 6).unwrap();
    let request =
        Request { start: "random", scheduler: Some("central"), measure: Measure::Stabilization, limit: None, seed: 1 };
    let instance = catalog.instance("copycat-6", 4).unwrap().0;
    let outcomes = assert_engines_agree(&*instance.trials(request).unwrap().0, TRIALS);
    let answers = instance.solve(request).unwrap().answers;
    assert_eq!((outcomes[0].values.len(), answers.len()), (10, 9));
    // The rounds are not solved.
    for (place, (Answer { mean, sd, .. }, _)) in (0..).filter(|&place| place != 2).zip(answers) {
        let sampled = outcomes.iter().map(|outcome| outcome.values[place] as f64).sum::<f64>() / TRIALS as f64;
        assert!((sampled - mean).abs() < 5.0 * sd.unwrap() / (TRIALS as f64).sqrt(), "{place}: {sampled} {mean}");
    }
    assert!(with_copycat(catalog.clone(), "copycat-6", 2).is_err() && with_copycat(catalog, "Two words", 2).is_err());
}
