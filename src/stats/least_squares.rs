//! Weighted linear least squares.

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Solves rows of terms, value and error by Gram-Schmidt. Gives the coefficients, the last one's standard error, and
/// the chi-square.
pub fn least_squares<const K: usize>(rows: impl Iterator<Item = ([f64; K], f64, f64)>) -> ([f64; K], f64, f64) {
    let (mut columns, mut rest): ([Vec<f64>; K], _) = (std::array::from_fn(|_| Vec::new()), Vec::new());
    for (terms, value, error) in rows {
        columns.iter_mut().zip(terms).for_each(|(column, term)| column.push(term / error));
        rest.push(value / error);
    }
    let (mut r, mut x) = ([[0.0; K]; K], [0.0; K]);
    for k in 0..K {
        let (done, later) = columns.split_at_mut(k + 1);
        r[k][k] = dot(&done[k], &done[k]).sqrt();
        done[k].iter_mut().for_each(|value| *value /= r[k][k]);
        for (column, share) in later.iter_mut().zip(&mut r[k][k + 1..]).chain([(&mut rest, &mut x[k])]) {
            *share = dot(&done[k], column);
            column.iter_mut().zip(&done[k]).for_each(|(value, unit)| *value -= *share * unit);
        }
    }
    for k in (0..K).rev() {
        x[k] = (x[k] - dot(&r[k][k + 1..], &x[k + 1..])) / r[k][k];
    }
    (x, 1.0 / r[K - 1][K - 1], dot(&rest, &rest))
}
