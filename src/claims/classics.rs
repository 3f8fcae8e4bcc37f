//! Numbers that others have published for the classic protocols: ringlab's link to the literature.

use super::claim::{Claim, Statement, extent, select, statement};
use super::sweep::Effort;
use crate::base::error::Result;
use crate::base::text;
use crate::campaign::Plan;
use crate::catalog::Catalog;
use crate::stats::Estimate;
use crate::store::Row;

pub fn plans(effort: Effort) -> Vec<Plan> {
    vec![
        Plan::new("herman", [251]).starts(["gaps:50:75:126"]).trials(effort.pick(2000, 50_000)),
        Plan::new("israeli-jalfon", [200]).starts(["full"]).trials(effort.pick(2000, 50_000)),
    ]
}

/// Whether a sampled mean is within five standard errors of a formula's value.
pub fn sampled(statement: Statement, rows: &[&Row], expected: f64) -> Claim {
    let agrees = |row: &&Row| row.censored == 0 && row.se.is_some_and(|se| (row.mean - expected).abs() <= 5.0 * se);
    let means = text::listed(rows.iter().map(|row| Estimate::normal(row.mean, row.se.unwrap_or(0.0))));
    let evidence = format!("mean steps {means} against {}; {}", text::with_error(expected, Some(10.0)).0, extent(rows));
    statement.decided(!rows.is_empty() && rows.iter().all(agrees), evidence)
}

/// Whether the exact worst-case steps are the published ones, to their `digits`.
pub fn solved(statement: Statement, plan: Plan, catalog: &Catalog, published: &[f64], digits: usize) -> Result<Claim> {
    let rows: Vec<_> = plan.starts(["worst"]).exact(catalog)?.into_iter().filter(|row| row.metric == "steps").collect();
    let agrees = rows
        .iter()
        .zip(published)
        .all(|(row, &value)| text::significant(row.mean, digits) == text::significant(value, digits));
    let sizes = text::listed(rows.iter().map(|row| row.n));
    let means = text::listed(rows.iter().map(|row| format!("{:.4}", row.mean)));
    Ok(statement.decided(agrees, format!("exact at n = {sizes}: {means}")))
}

pub fn claims(effort: Effort, catalog: &Catalog, rows: &[Row]) -> Result<Vec<Claim>> {
    let under = |protocol, scheduler, sizes: &[u64]| Plan::new(protocol, sizes.iter().copied()).schedulers([scheduler]);
    let prism = "PRISM's case study of self-stabilization";
    Ok(vec![
        solved(
            statement(
                "herman-worst",
                "Quantitative Verification Benchmark Set",
                "herman's worst means at n = 3 to 11 are 4/3, 16/5, 48/7, 12 and 192/11",
            ),
            under("herman", "synchronous", &[3, 5, 7, 9, 11]),
            catalog,
            &[4.0 / 3.0, 16.0 / 5.0, 48.0 / 7.0, 12.0, 192.0 / 11.0],
            9,
        )?,
        sampled(
            statement(
                "herman-three",
                "McIver and Morgan",
                "from three tokens at gaps a, b and c, herman's mean is 4abc/n",
            ),
            &select(rows, ["herman", "synchronous", "gaps:50:75:126", "steps"]),
            4.0 * 50.0 * 75.0 * 126.0 / 251.0,
        ),
        sampled(
            statement("israeli-jalfon-full", prism, "from a full ring, israeli-jalfon's mean is n(n-1)/2"),
            &select(rows, ["israeli-jalfon", "central", "full", "steps"]),
            200.0 * 199.0 / 2.0,
        ),
        solved(
            statement(
                "bgj-worst",
                prism,
                "bgj's worst means at n = 3, 5, 7, 9 and 11 are 2.00, 11.9, 37.8, 84.4 and 162",
            ),
            under("bgj", "worst:central", effort.pick(&[3, 5, 7, 9], &[3, 5, 7, 9, 11])),
            catalog,
            &[2.0, 11.9, 37.8, 84.4, 162.0],
            3,
        )?,
        solved(
            statement(
                "dijkstra-worst",
                "Altisen, Corbineau and Devismes",
                "dijkstra's worst case is 3n(n-1)/2 - n - 1 steps for n >= 4",
            ),
            under("dijkstra", "worst", &[4, 5, 6]),
            catalog,
            &[4.0, 5.0, 6.0].map(|n| 3.0 * n * (n - 1.0) / 2.0 - n - 1.0),
            9,
        )?,
    ])
}
