//! A protocol on a ring of one size, with its types erased.

use super::landscape::{Landscape, Numbered};
use super::trials::{OwnOffers, Trials, Typed};
use crate::engine::General;
use crate::error::Result;
use crate::exact::{Answer, Chain, Graph, Options, Solution};
use crate::experiment::{Request, Setup};
use crate::protocol::{Dynamic, MessageModel, Model, Rules, Start, StateModel, configuration};
use std::sync::Arc;

pub trait Instance: Send + Sync {
    fn curve(&self) -> Option<String>;
    /// How many states a processor has.
    fn states(&self) -> u64;
    /// Finds what is wrong with the names in a request, and does nothing slow.
    fn check(&self, request: Request) -> Result<()>;
    /// The trials, and their start's canonical name.
    fn trials(&self, request: Request) -> Result<(Box<dyn Trials>, String)>;
    /// The trials from every start but the request's own.
    fn landscape(&self, request: Request) -> Result<Box<dyn Landscape>>;
    fn solve(&self, request: Request) -> Result<Solved>;
}

pub struct Solved {
    /// The canonical names.
    pub scheduler: String,
    pub start: String,
    pub states: usize,
    /// Each with its worst start as text, if that was asked for.
    pub answers: Vec<(Answer, Option<String>)>,
}

impl Solved {
    /// Adds the metrics of a graph that are not here yet. `show` gives the configuration of a state.
    fn add(&mut self, graph: &Graph, show: &dyn Fn(usize) -> String) -> Result<()> {
        self.states = graph.states();
        for answer in Solution::of(graph)?.answers() {
            if self.answers.iter().all(|(known, _)| known.metric != answer.metric) {
                let start = answer.state.map(show);
                self.answers.push((answer, start));
            }
        }
        Ok(())
    }
}

type Lister<M> = fn(&Setup<M>, Options) -> Result<Chain<<M as Model>::Cell>>;

/// A model, with the engines and the solver of its kind.
pub struct Equipped<M: Model> {
    model: Arc<M>,
    general: General<M>,
    own: OwnOffers<M>,
    chain: Lister<M>,
}

impl<M: StateModel> Equipped<M> {
    pub fn of_states(model: M, own: OwnOffers<M>) -> Box<dyn Instance> {
        Box::new(Self { model: Arc::new(model), general: General::OF_STATES, own, chain: Chain::of_states })
    }
}

impl Equipped<Dynamic> {
    pub fn of_rules(rules: Arc<dyn Rules>) -> Box<dyn Instance> {
        let model = Arc::new(Dynamic::new(rules));
        Box::new(Self { model, general: General::OF_RULES, own: |_| Vec::new(), chain: Chain::of_states })
    }
}

impl<M: MessageModel> Equipped<M> {
    pub fn of_messages(model: M, own: OwnOffers<M>) -> Box<dyn Instance> {
        Box::new(Self { model: Arc::new(model), general: General::OF_MESSAGES, own, chain: Chain::of_messages })
    }
}

impl<M: Model> Equipped<M> {
    /// Solves the ring if the scheduler or the start is to be the worst, and puts that one in.
    fn typed(&self, request: Request) -> Result<(Typed<M>, String)> {
        let (mut setup, start) = Setup::resolve(self.model.clone(), request)?;
        if request.has_worst_start() || setup.scheduler.is_worst() {
            // The adversary must know every configuration, whatever start comes to be used.
            let chain = (self.chain)(&setup, Options::EVERYTHING)?;
            let solution = Solution::of(&chain.graph)?;
            if request.has_worst_start() {
                setup.start = Start::Given(chain.ring(solution.worst_state(0)).into());
            }
            if setup.scheduler.is_worst() {
                let movers = solution.worst_movers();
                setup.adversary = Some(Arc::new(chain.into_adversary(movers)));
            }
        }
        Ok((Typed { setup, general: self.general, own: self.own }, start))
    }
}

impl<M: Model> Instance for Equipped<M> {
    fn curve(&self) -> Option<String> {
        self.model.curve()
    }

    fn states(&self) -> u64 {
        self.model.states()
    }

    fn check(&self, request: Request) -> Result<()> {
        if request.start_file().is_some() { Ok(()) } else { Setup::resolve(self.model.clone(), request).map(drop) }
    }

    fn trials(&self, request: Request) -> Result<(Box<dyn Trials>, String)> {
        let (trials, start) = self.typed(request)?;
        Ok((Box::new(trials), start))
    }

    fn landscape(&self, request: Request) -> Result<Box<dyn Landscape>> {
        Ok(Box::new(Numbered::new(self.typed(Request { start: "random", ..request })?.0)))
    }

    fn solve(&self, request: Request) -> Result<Solved> {
        let (setup, start) = Setup::resolve(self.model.clone(), request)?;
        let mut solved = Solved { scheduler: setup.scheduler.to_string(), start, states: 0, answers: Vec::new() };
        for own_metric in 0..self.model.description().own_metrics().max(1) {
            let options = Options { everything: request.has_worst_start(), own_metric, ..Options::default() };
            let chain = (self.chain)(&setup, options)?;
            solved.add(&chain.graph, &|state| configuration::show(&*self.model, &chain.ring(state)))?;
        }
        Ok(solved)
    }
}
