//! The distribution of the steps: the start's probability, carried forward one step at a time. Nothing is subtracted, so a
//! tail is as accurate at 1e-100 as at 0.1.

use super::flaws::grow;
use super::graph::Edge;
use super::solution::Solution;
use crate::base::error::{Result, require};
use crate::base::limits::Limits;

/// Smaller probabilities are dropped, since arithmetic below 1e-308 is slow and inexact.
const NEGLIGIBLE: f64 = 1e-300;

/// By Markov's inequality a tail halves in twice the largest mean, so it is negligible after this many means.
const MEANS_UNTIL_NEGLIGIBLE: f64 = 2000.0;

/// A few minutes.
const MOST_VISITS: f64 = 2e11;

/// Each step may round by a few parts in 1e16, and a tail is to be right to one in 1e6.
const MOST_STEPS: f64 = 1e9;

/// The most states of a chain whose matrix is squared. That takes a second.
const MOST_SQUARED: usize = 1024;

pub struct Survival<'a> {
    /// The edges of each state from which the trial may yet end.
    edges: Vec<Option<&'a [Edge]>>,
    is_legitimate: Vec<bool>,
    /// The step after which no probability is left that can end.
    horizon: f64,
    time: u64,
    /// The probability of being in each state that has edges.
    mass: Vec<f64>,
    /// The probability of being where the trial never ends.
    never: f64,
    /// The probability of having ended in the last single step.
    pub ended: f64,
}

impl<'a> Survival<'a> {
    /// At step 0. A start or a scheduler that is the worst is so for the mean.
    pub fn of(solution: &Solution<'a>) -> Self {
        let graph = solution.graph;
        let states = 0..graph.states();
        let action =
            |state| if graph.worst_scheduler { solution.worst_action(state, 0) } else { graph.actions(state).next() };
        let edges: Vec<&[Edge]> =
            states.clone().map(|state| action(state).map_or(&[][..], |action| graph.edges(action))).collect();
        let is_legitimate: Vec<bool> = graph.done.iter().map(|done| done[0]).collect();
        let mut may_end = is_legitimate.clone();
        grow(&mut may_end, |state, may_end| edges[state].iter().any(|edge| may_end[edge.to as usize]));
        let edges =
            states.clone().map(|state| (may_end[state] && !is_legitimate[state]).then_some(edges[state])).collect();

        let largest_mean = states.map(|state| solution.steps(state) / solution.unsettled(state)).fold(1.0, f64::max);
        let horizon = MEANS_UNTIL_NEGLIGIBLE * largest_mean;
        let mut survival = Self { edges, is_legitimate, horizon, time: 0, mass: Vec::new(), never: 0.0, ended: 0.0 };

        let mut start = if graph.worst_start { Vec::new() } else { graph.start.clone() };
        start.resize(graph.states(), 0.0);
        if graph.worst_start {
            start[solution.worst_state(0)] = 1.0;
        }
        let total: f64 = start.iter().sum();
        let share = |state: usize| start[state] / total;
        survival.arrive((0..start.len()).map(|state| share(state) * solution.unsettled(state)).collect());
        survival.ended += graph.starts().map(|state| share(state) * (1.0 - solution.unsettled(state))).sum::<f64>();
        survival
    }

    /// The probability of more steps than have been made, and of an end all the same.
    pub fn yet_to_end(&self) -> f64 {
        self.mass.iter().sum()
    }

    /// The probability of more steps than have been made.
    pub fn tail(&self) -> f64 {
        (self.yet_to_end() + self.never).min(1.0)
    }

    /// Goes on to step `time`, by whichever way is quicker.
    pub fn advance_to(&mut self, time: u64, limits: Limits) -> Result<()> {
        limits.check_stop()?;
        let steps = time - self.time;
        if steps == 1 {
            self.step();
            return Ok(());
        }
        let open = self.edges.iter().flatten().count();
        let visits_of_a_step = self.edges.len() + self.edges.iter().flatten().map(|edges| edges.len()).sum::<usize>();
        let visits = (steps as f64).min(self.horizon) * visits_of_a_step as f64;
        let is_squared =
            open <= MOST_SQUARED && visits > ((open + 1).pow(3) as f64) * f64::from(steps.max(1).ilog2() + 1);
        require!(
            (time as f64).min(self.horizon) <= MOST_STEPS && (is_squared || visits <= MOST_VISITS),
            "step {time} is too far out for this chain; lower the threshold or n, or see `ringlab rare`"
        );
        if is_squared {
            self.leap(steps);
        } else {
            while self.time < time && self.yet_to_end() > 0.0 {
                limits.check_stop()?;
                self.step();
            }
        }
        self.time = time;
        Ok(())
    }

    fn step(&mut self) {
        let mut next = vec![0.0; self.mass.len()];
        for (&mass, edges) in self.mass.iter().zip(&self.edges).filter(|(mass, _)| **mass > 0.0) {
            edges.iter().copied().flatten().for_each(|edge| next[edge.to as usize] += mass * edge.p);
        }
        self.arrive(next);
        self.time += 1;
    }

    /// Takes the probability of each state, and sets aside that of those without edges.
    fn arrive(&mut self, mut mass: Vec<f64>) {
        self.ended = 0.0;
        for (state, mass) in mass.iter_mut().enumerate() {
            match self.edges[state] {
                Some(_) if *mass >= NEGLIGIBLE => continue,
                Some(_) => {}
                None if self.is_legitimate[state] => self.ended += *mass,
                None => self.never += *mass,
            }
            *mass = 0.0;
        }
        self.mass = mass;
    }

    /// Makes many steps by squaring the matrix of the states that have edges. Its last state stands for never ending.
    fn leap(&mut self, mut steps: u64) {
        let open: Vec<usize> = (0..self.edges.len()).filter(|&state| self.edges[state].is_some()).collect();
        let never = open.len();
        let mut matrix = vec![vec![0.0; never + 1]; never + 1];
        matrix[never][never] = 1.0;
        for (row, &state) in matrix.iter_mut().zip(&open) {
            for edge in self.edges[state].into_iter().flatten().filter(|edge| !self.is_legitimate[edge.to as usize]) {
                row[open.binary_search(&(edge.to as usize)).unwrap_or(never)] += edge.p;
            }
        }
        let mut mass: Vec<f64> = open.iter().map(|&state| self.mass[state]).chain([self.never]).collect();
        while steps > 0 {
            if steps % 2 == 1 {
                mass = product(&mass, &matrix);
            }
            matrix = matrix.iter().map(|row| product(row, &matrix)).collect();
            steps /= 2;
        }
        self.never = mass[never];
        open.into_iter().zip(mass).for_each(|(state, mass)| self.mass[state] = mass);
    }
}

fn product(row: &[f64], matrix: &[Vec<f64>]) -> Vec<f64> {
    let mut sum = vec![0.0; row.len()];
    for (share, next) in row.iter().zip(matrix).filter(|(share, _)| **share > 0.0) {
        sum.iter_mut().zip(next).for_each(|(sum, p)| *sum += share * p);
    }
    sum.into_iter().map(|p| if p < NEGLIGIBLE { 0.0 } else { p }).collect()
}
