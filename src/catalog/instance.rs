//! A protocol on a ring of one size, with its types erased.

use super::space::{Numbered, StartSpace};
use super::trials::{OwnOffers, Trials, Typed};
use crate::base::error::Result;
use crate::engine::General;
use crate::exact::{Chain, Graph, Options, Searchable, Solution};
use crate::experiment::{Request, Setup};
use crate::protocol::{Description, Dynamic, Evented, MessageModel, Model, Rules, Start, StateModel, configuration};
use std::sync::Arc;

pub trait Instance: Send + Sync {
    fn description(&self) -> &Description;
    fn n(&self) -> usize;
    fn curve(&self) -> Option<String>;
    /// How many states a processor has, and whether they are quickly listed.
    fn states(&self) -> u64;
    fn has_few_states(&self) -> bool;
    /// Unless it passes messages. It may list every state.
    fn rules(&self) -> Option<Arc<dyn Rules>>;
    /// The canonical names of a request's scheduler and start, or what is wrong with them. It does nothing slow but read a
    /// start file.
    fn names(&self, request: Request) -> Result<(String, String)>;
    /// The trials, and their start's canonical name.
    fn trials(&self, request: Request) -> Result<(Box<dyn Trials>, String)>;
    /// The trials from every start but the request's own.
    fn space(&self, request: Request) -> Result<Box<dyn StartSpace>>;
    fn explore(&self, request: Request, options: Options) -> Result<Box<dyn Explored>>;
    /// The rules of either model, if they are quickly had.
    fn searchable(&self) -> Option<Box<dyn Searchable>>;
}

/// The graph of a ring's configurations.
pub trait Explored {
    fn graph(&self) -> &Graph;
    /// A configuration that the state stands for, as a start file has it.
    fn text(&self, state: usize) -> String;
}

impl<M: Model> Explored for (Arc<M>, Chain<M::Cell>) {
    fn graph(&self) -> &Graph {
        &self.1.graph
    }

    fn text(&self, state: usize) -> String {
        let (model, chain) = self;
        configuration::show(&**model, &chain.ring(state))
    }
}

type Eraser<M> = fn(&Arc<M>) -> Arc<dyn Rules>;
type Opener<M> = fn(&Arc<M>) -> Box<dyn Searchable>;
type Lister<M> = fn(&Setup<M>, Options) -> Result<Chain<<M as Model>::Cell>>;

/// A model, with the engines and the solver of its kind.
pub struct Equipped<M: Model> {
    model: Arc<M>,
    general: General<M>,
    own: OwnOffers<M>,
    chain: Lister<M>,
    rules: Option<Eraser<M>>,
    handlers: Option<Opener<M>>,
}

impl<M: StateModel> Equipped<M> {
    pub fn of_states(model: M, own: OwnOffers<M>) -> Box<dyn Instance> {
        Box::new(Self {
            model: Arc::new(model),
            general: General::OF_STATES,
            own,
            chain: Chain::of_states,
            rules: Some(M::rules),
            handlers: None,
        })
    }
}

impl Equipped<Dynamic> {
    pub fn of_rules(rules: Arc<dyn Rules>) -> Box<dyn Instance> {
        let model = Arc::new(Dynamic::new(rules));
        Box::new(Self {
            model,
            general: General::OF_RULES,
            own: |_| Vec::new(),
            chain: Chain::of_states,
            rules: Some(Dynamic::rules),
            handlers: None,
        })
    }
}

impl<M: MessageModel> Equipped<M> {
    pub fn of_messages(model: M, own: OwnOffers<M>) -> Box<dyn Instance> {
        Box::new(Self {
            model: Arc::new(model),
            general: General::OF_MESSAGES,
            own,
            chain: Chain::of_messages,
            rules: None,
            handlers: None,
        })
    }
}

impl Equipped<Evented> {
    pub fn of_handlers(model: Evented) -> Box<dyn Instance> {
        Box::new(Self {
            model: Arc::new(model),
            general: General::OF_HANDLERS,
            own: |_| Vec::new(),
            chain: Chain::of_handlers,
            rules: None,
            handlers: Some(|model| Box::new(model.clone())),
        })
    }
}

impl<M: Model> Equipped<M> {
    /// Solves the ring if the scheduler or the start is to be the worst, and puts that one in.
    fn typed(&self, request: Request) -> Result<(Typed<M>, String)> {
        let (mut setup, start) = Setup::resolve(self.model.clone(), request)?;
        if request.has_worst_start() || setup.scheduler.is_worst() {
            // The adversary must know every configuration, whatever start comes to be used.
            let options = Options { limits: request.limits, ..Options::EVERYTHING };
            let (chain, worst_state, movers) = request.limits.on_threads(|| {
                let chain = (self.chain)(&setup, options)?;
                let solution = Solution::of_means(&chain.graph, options)?;
                let (worst_state, movers) = (solution.worst_state(0), solution.worst_movers());
                Ok((chain, worst_state, movers))
            })?;
            if request.has_worst_start() {
                setup.start = Start::Given(chain.ring(worst_state).into());
            }
            if setup.scheduler.is_worst() {
                setup.adversary = Some(Arc::new(chain.into_adversary(movers)));
            }
        }
        Ok((Typed { setup, general: self.general, own: self.own }, start))
    }
}

impl<M: Model> Instance for Equipped<M> {
    fn description(&self) -> &Description {
        self.model.description()
    }

    fn n(&self) -> usize {
        self.model.n()
    }

    fn curve(&self) -> Option<String> {
        self.model.curve()
    }

    fn states(&self) -> u64 {
        self.model.states()
    }

    fn has_few_states(&self) -> bool {
        self.model.has_few_states()
    }

    fn rules(&self) -> Option<Arc<dyn Rules>> {
        self.rules.map(|erase| erase(&self.model))
    }

    fn searchable(&self) -> Option<Box<dyn Searchable>> {
        let of_states = || Some(Box::new(self.has_few_states().then(|| self.rules())??) as Box<dyn Searchable>);
        self.handlers.map(|open| open(&self.model)).or_else(of_states)
    }

    fn names(&self, request: Request) -> Result<(String, String)> {
        let (setup, start) = Setup::resolve(self.model.clone(), request)?;
        Ok((setup.scheduler.to_string(), start))
    }

    fn trials(&self, request: Request) -> Result<(Box<dyn Trials>, String)> {
        let (trials, start) = self.typed(request)?;
        Ok((Box::new(trials), start))
    }

    fn space(&self, request: Request) -> Result<Box<dyn StartSpace>> {
        Ok(Box::new(Numbered::new(self.typed(Request { start: "random", ..request })?.0)))
    }

    fn explore(&self, request: Request, options: Options) -> Result<Box<dyn Explored>> {
        let (setup, _) = Setup::resolve(self.model.clone(), request)?;
        Ok(Box::new((self.model.clone(), (self.chain)(&setup, options)?)))
    }
}
