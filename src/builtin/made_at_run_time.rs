//! A protocol needs no constants: here its name, its counts and its rule are all values.

use super::Catalog;
use super::instance::Equipped;
use super::tests::assert_engines_agree;
use crate::error::Result;
use crate::exact::Answer;
use crate::experiment::{Measure, Request};
use crate::protocol::{
    About, Counts, Description, Dice, ENABLED, Flags, Model, NamedStart, Parameters, Reach, Shape, StateModel, View,
};
use crate::random::Sampler;
use std::sync::Arc;

/// A processor that differs from its left neighbour copies it half the time. Each colour is counted.
struct Copycat {
    description: Description,
    n: usize,
    milestones: Vec<usize>,
}

impl Model for Copycat {
    type Cell = u32;

    fn description(&self) -> &Description {
        &self.description
    }

    fn n(&self) -> usize {
        self.n
    }

    fn max_steps(&self) -> u64 {
        1 << 20
    }

    fn states(&self) -> u64 {
        self.description.counts.len() as u64
    }

    fn random_cell(&self, dice: &mut impl Dice) -> u32 {
        dice.below(self.states() as u32)
    }

    fn check_start(&self, _: &NamedStart) -> Result<()> {
        Ok(())
    }

    fn draw_named(&self, start: &NamedStart, dice: &mut Sampler, mut put: impl FnMut(usize, u32, &mut Sampler)) {
        (0..self.n).for_each(|i| put(i, self.start(start, i, dice), dice));
    }

    fn holdings(&self, ring: &[u32], i: usize) -> Flags {
        1 << ring[i]
    }

    fn show(&self, colour: u32) -> String {
        colour.to_string()
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<u32, String> {
        |word| word.parse().map_err(|_| "no colour".into())
    }
}

impl StateModel for Copycat {
    fn shape(&self) -> Shape<'_> {
        Shape {
            reach: Reach::ReadsLeft,
            distinguished: false,
            counts: self.states() as usize,
            milestones: &self.milestones,
        }
    }

    fn flags(&self, p: &View<u32>) -> Flags {
        (1 << p.me) | (Flags::from(p.me != p.left) * ENABLED)
    }

    fn act(&self, p: &mut View<u32>, dice: &mut impl Dice) {
        if dice.coin() {
            p.me = p.left;
        }
    }

    fn legitimate(&self, counts: &Counts) -> bool {
        counts.contains(&(self.n as u32))
    }

    fn start(&self, _: &NamedStart, i: usize, _: &mut impl Dice) -> u32 {
        i as u32 % self.states() as u32
    }
}

fn with_copycat(catalog: Catalog, name: &str, colours: usize) -> Result<Catalog> {
    let mut description = Description::of_states(&About::new("", ""));
    description.name = name.into();
    description.counts = (0..colours).map(|colour| format!("colour_{colour}")).collect();
    description.metrics.extend((0..colours).map(|colour| format!("last_of_{colour}")));
    let own = description.clone();
    let build = move |n, _: &mut Parameters| {
        let model = Copycat { description: own.clone(), n, milestones: (0..colours).collect() };
        Ok(Equipped::of_states(model, |_| Vec::new()))
    };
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
    assert!(outcomes.iter().all(|outcome| outcome.values.len() == 9));
    let answers = instance.solve(request).unwrap().answers;
    for (place, (Answer { mean, sd, .. }, _)) in [0, 1, 3].into_iter().zip(answers) {
        let sampled = outcomes.iter().map(|outcome| outcome.values[place] as f64).sum::<f64>() / TRIALS as f64;
        assert!((sampled - mean).abs() < 5.0 * sd.unwrap() / (TRIALS as f64).sqrt(), "{place}: {sampled} {mean}");
    }
    assert!(with_copycat(catalog.clone(), "copycat-6", 2).is_err() && with_copycat(catalog, "Two words", 2).is_err());
}
