//! Counts against time: how many of the first two counted things a trial has at each of some fixed steps.

/// A trial's counts at each checkpoint. After its last step they stay as they were.
pub type Profile = [[u32; 2]];

/// Checkpoint number `k`: 0, 1, 2, 3, 4, 6, 8, 12, 16 and so on.
pub fn checkpoint(k: usize) -> u64 {
    if k < 2 { k as u64 } else { (2 + k as u64 % 2) << (k / 2 - 1) }
}

/// The number of checkpoints before step `t`.
#[inline]
pub fn checkpoints_before(t: u64) -> usize {
    match t.checked_sub(1) {
        Some(last @ 2..) => 2 * last.ilog2() as usize + (last >> (last.ilog2() - 1) & 1) as usize + 1,
        _ => t as usize,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_are_counted_rightly() {
        for t in 0..300 {
            assert_eq!(checkpoints_before(t), (0..40).filter(|&k| checkpoint(k) < t).count());
        }
    }
}
