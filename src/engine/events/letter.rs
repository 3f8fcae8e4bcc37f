//! Messages under way, and how many are kept.

/// A message under way.
#[derive(Clone, Copy, Hash)]
pub struct Packet {
    pub to: usize,
    pub message: u64,
}

/// A link holds up to D messages, and a ring more than memory does. It may have two for each processor, and some more.
pub fn most_packets(n: usize) -> usize {
    2 * n + (1 << 20)
}

/// The most memory that delays take, beyond a letter for each processor.
pub fn packet_bytes(n: usize, longest_delay: u32) -> usize {
    let most = (n * longest_delay as usize).min(most_packets(n));
    if longest_delay > 1 { most * size_of::<Packet>() } else { 0 }
}
