//! The rounds under a scheduler that chooses. They depend on the past, so each state gains the set of processors that its round
//! still waits for.

use super::builder::{ADVICE, BYTES_OF_A_STATE, BYTES_OF_AN_ACTION, BYTES_OF_AN_EDGE};
use super::graph::{Decision, Edge, Graph, Rewards};
use super::options::{Options, Stage};
use crate::base::error::{Result, too_large};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Each state with rounds: a state without, and as bits the processors that the round waits for. Between rounds there are none.
pub type RoundStates = IndexSet<(u32, u64), FxBuildHasher>;

/// The reward that counts the rounds.
pub const ROUNDS: usize = 2;

const STATES_BETWEEN_NEWS: usize = 1 << 14;

/// The graph whose only metric is the rounds. `graph` must tell the processors apart. Its start keeps its states' numbers.
pub fn with_rounds(graph: Graph, options: Options) -> Result<(Graph, RoundStates)> {
    let enabled = graph.enabled();
    let mut states: RoundStates = graph.starts().map(|state| (state as u32, 0)).collect();
    let (mut first_action, mut first_edge, mut decisions, mut edges) = (vec![0], vec![0], Vec::new(), Vec::new());
    let most_bytes = options.limits.bytes_to_grow() as f64;
    let most_edges = options.most_transitions.unwrap_or(f64::INFINITY).min(f64::from(i32::MAX));

    while let Some(&(state, awaited)) = states.get_index(first_action.len() - 1) {
        let (state, begins_a_round) = (state as usize, awaited == 0);
        let awaited = if begins_a_round { enabled[state] } else { awaited };
        for action in graph.actions(state) {
            let decision @ Decision { movers, .. } = graph.decision(action);
            for &Edge { p, to, rewards } in graph.edges(action) {
                let to = states.insert_full((to, awaited & !movers & enabled[to as usize])).0 as u32;
                edges.push(Edge {
                    p,
                    to,
                    rewards: Rewards { own: u16::from(begins_a_round) * u16::from(rewards.steps), ..rewards },
                });
            }
            decisions.push(decision);
            first_edge.push(edges.len() as u32);
        }
        first_action.push(decisions.len() as u32);

        let bytes = states.len() as f64 * BYTES_OF_A_STATE
            + decisions.len() as f64 * BYTES_OF_AN_ACTION
            + edges.len() as f64 * BYTES_OF_AN_EDGE;
        if bytes > most_bytes || edges.len() as f64 > most_edges {
            return Err(too_large!("the worst case of the rounds has too many states. {ADVICE}"));
        }
        if first_action.len() % STATES_BETWEEN_NEWS == 0 {
            options.reach(Stage::Listing { done: first_action.len() - 1, states: states.len() })?;
        }
    }
    let codes = states.iter().map(|&(state, _)| graph.codes[state as usize]).collect();
    let done = states.iter().map(|&(state, _)| [graph.done[state as usize][0]; 3]).collect();
    let metrics = vec![("rounds".into(), ROUNDS)];
    let mut graph =
        Graph { codes, done, metrics, first_action, first_edge, edges, finals: Vec::new(), ..graph.without_edges() };
    decisions.into_iter().for_each(|decision| graph.add_action(decision));
    Ok((graph, states))
}
