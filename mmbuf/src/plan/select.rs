//! Selects the instance for each slot, by sorting the instances' origins.

use super::stride::with_stride;
use crate::kernel::prefetch;
use crate::layout::vector::dot;
use crate::order::Order;

/// Three passes of this many bits cover a key.
const DIGIT_BITS: usize = 11;

/// Up to this many entries, a comparison sort is faster than clearing the radix sort's counts.
const MOST_COMPARED: usize = 200;

/// A list of indices, and a radix sort that reuses its memory. The crates that offer a radix sort
/// allocate on every call.
#[derive(Default)]
pub(crate) struct Select {
    /// Two buffers that the passes alternate between. Each entry has a key in its high half and the
    /// key's index in its low half.
    entries: [Vec<u64>; 2],
    /// For each slot, the instance that belongs there. Empty for [`Order::AsGiven`].
    pub(crate) indices: Vec<u32>,
}

impl Select {
    pub(crate) fn sort(&mut self, order: Order, origins: impl Iterator<Item = [f32; 3]>) {
        let distance_squared = |eye: [f32; 3], [x, y, z]: [f32; 3]| {
            let offset = [x - eye[0], y - eye[1], z - eye[2]];
            dot(offset, offset)
        };
        match order {
            Order::AsGiven => self.indices.clear(),
            Order::FarToNear(eye) => {
                self.sort_keys(origins.map(|at| ordered_bits(-distance_squared(eye, at))))
            }
            Order::NearToFar(eye) => {
                self.sort_keys(origins.map(|at| ordered_bits(distance_squared(eye, at))))
            }
            Order::Along(axis) => self.sort_keys(origins.map(|at| ordered_bits(dot(axis, at)))),
            Order::Y => self.sort(Order::Along([0., 1., 0.]), origins),
        }
    }

    pub(crate) fn sort_keys(&mut self, keys: impl Iterator<Item = u32>) {
        self.entries[0].clear();
        self.entries[0]
            .extend(keys.enumerate().map(|(index, key)| u64::from(key) << 32 | index as u64));
        self.sort_entries();
    }

    fn sort_entries(&mut self) {
        let [entries, other] = &mut self.entries;
        if entries.len() <= MOST_COMPARED {
            entries.sort_unstable();
            self.indices.clear();
            self.indices.extend(entries.iter().map(|&entry| entry as u32));
            return;
        }
        let mut starts = [[0; 1 << DIGIT_BITS]; 3];
        for &entry in entries.iter() {
            for (pass, counts) in starts.iter_mut().enumerate() {
                counts[digit(entry, pass)] += 1;
            }
        }
        for counts in &mut starts {
            let mut total = 0;
            for count in counts {
                let start = total;
                total += *count;
                *count = start;
            }
        }
        other.resize(entries.len(), 0);
        self.indices.resize(entries.len(), 0);
        distribute(entries, 0, &mut starts[0], |at, entry| other[at] = entry);
        distribute(other, 1, &mut starts[1], |at, entry| entries[at] = entry);
        distribute(entries, 2, &mut starts[2], |at, entry| self.indices[at] = entry as u32);
    }
}

/// Fills `to` with the records of `from` that the first `indices` name. Further indices are only
/// prefetched.
pub(crate) fn gather(indices: &[u32], from: &[f32], to: &mut [f32], stride: usize) {
    with_stride!(stride, N => {
        let from = from.as_chunks::<N>().0;
        for (slot, (&index, record)) in indices.iter().zip(to.as_chunks_mut::<N>().0).enumerate() {
            if let Some(&ahead) = indices.get(slot + 24) {
                let ahead = &from[ahead as usize];
                // A record may straddle one more cache line than its size suggests.
                prefetch(ahead);
                prefetch(&ahead[N - 1]);
            }
            *record = from[index as usize];
        }
    });
}

/// Maps a float to bits that sort in the same order, with both zeroes equal and NaN last.
#[inline(always)]
fn ordered_bits(key: f32) -> u32 {
    let bits = (key + 0.).to_bits();
    if key.is_nan() { u32::MAX } else { bits ^ ((bits as i32 >> 31) as u32 | 1 << 31) }
}

#[inline(always)]
fn digit(entry: u64, pass: usize) -> usize {
    (entry >> (32 + pass * DIGIT_BITS)) as usize % (1 << DIGIT_BITS)
}

#[inline(always)]
fn distribute(
    entries: &[u64],
    pass: usize,
    starts: &mut [u32; 1 << DIGIT_BITS],
    mut put: impl FnMut(usize, u64),
) {
    for &entry in entries {
        let start = &mut starts[digit(entry, pass)];
        put(*start as usize, entry);
        *start += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_is_a_stable_sort_with_nan_last() {
        type Key = fn([f32; 3]) -> f32;
        let orders: [(Order, Key); 4] = [
            (Order::FarToNear([1., 0., 0.]), |[x, y, z]| -((x - 1.) * (x - 1.) + y * y + z * z)),
            (Order::NearToFar([0.; 3]), |[x, y, z]| x * x + y * y + z * z),
            (Order::Along([0., 0., -2.]), |[_, _, z]| -z),
            (Order::Y, |[_, y, _]| y),
        ];
        let rng = &mut fastrand::Rng::with_seed(9);
        let mut select = Select::default();
        for count in [0, 1, 3000, MOST_COMPARED, MOST_COMPARED + 1] {
            let mut number = || [0., -0., 1., rng.f32() * 1e4 - 5e3][rng.usize(..4)];
            let dots: Vec<[f32; 3]> = (0..count)
                .map(|index| [(); 3].map(|()| if index % 50 == 7 { -f32::NAN } else { number() }))
                .collect();
            for (order, key) in orders {
                let mut expected: Vec<u32> = (0..count as u32).collect();
                expected.sort_by(|&a, &b| {
                    let [a, b] = [a, b].map(|index| key(dots[index as usize]));
                    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
                });
                select.sort(order, dots.iter().copied());
                assert!(select.indices == expected, "{count} by {order:?}");
            }
        }
    }
}
