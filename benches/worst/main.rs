//! How often the search, with the solver switched off, finds the worst case that the solver gives.

mod programs;

use ringlab::{Campaign, Catalog, Plan, Search};

const PROGRAMS: u64 = 40;
const BUDGET: u64 = 200_000;

fn main() -> ringlab::Result<()> {
    println!("values   n  programs  exact  within 5%  least share  above");
    for (values, n) in [(3, 12), (4, 9), (5, 8)] {
        let mut shares = Vec::new();
        for seed in 0..PROGRAMS {
            let campaign =
                Campaign::new([]).catalog(Catalog::default().with_ring(&programs::descending(seed, values))?);
            let plan = Plan::new("random", [n]).schedulers(["worst:central"]);
            let solved = campaign.worst(&plan, &Search::for_trials(1 << 30))?.cases.remove(0);
            let found = campaign.worst(&plan, &Search::for_trials(BUDGET).solver(false))?.cases.remove(0);
            assert!(solved.is_exact);
            shares.push(found.mean / solved.mean);
        }
        let count = |is_so: fn(f64) -> bool| shares.iter().filter(|&&share| is_so(share)).count();
        let (exact, near, above) =
            (count(|share| share == 1.0), count(|share| share >= 0.95), count(|share| share > 1.0));
        let least = shares.iter().copied().fold(1.0, f64::min);
        println!("{values:6} {n:3} {PROGRAMS:9} {exact:6} {near:10} {least:12.3} {above:6}");
    }
    Ok(())
}
