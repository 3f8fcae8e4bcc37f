//! How often `fit` is right, on curves whose law is known. docs/fitting.md has this table.

#[path = "../tests/verdicts/bench.rs"]
mod bench;

use bench::{HELD_OUT, Rates, TUNED};

const CASES: u64 = 600;

fn print(name: &str, rates: Rates) {
    let cells = rates.0.map(|rate| if rate.1 == 0 { String::new() } else { format!("{:.1}%", rate.percent()) });
    println!("| {name} | {} |", cells.join(" | "));
}

fn main() {
    println!("| curves | wrong | right | wrong law | constant | exponent |");
    for (heading, families) in [("**tuned on**", TUNED), ("**held out**", HELD_OUT)] {
        let mut total = Rates::default();
        for family in families {
            let rates = family.rates(CASES);
            print(family.name, rates);
            total = total + rates;
        }
        print(heading, total);
    }
}
