//! How instances are ordered by place and cut into chunks. All of the tuning is here.
//!
//! Each instance has a key: the Morton code of its origin, and then its serial. A chunk is a span of
//! keys. In 2D the keys are also the order of drawing, which no cut can therefore change.

use crate::layout::TransformFormat;

/// A chunk of several cells is cut above this many instances.
const SPARSE: usize = 176;

/// A chunk within one cell is cut above this many, so that sending it stays cheap.
const CROWDED: usize = 4096;

/// No cut leaves fewer than this many in a chunk.
const LEAST: usize = 64;

/// Below this many, a chunk is given to its neighbours.
const THIN: usize = 48;

/// An instance that changes again within this many uploads counts as moving.
const BRIEFLY: u16 = 8;

/// An instance that has not changed for this many uploads counts as still again.
const AT_REST: u16 = 64;

/// Each upload looks at so many moving instances, for those that have come to rest.
pub(super) const RESTING_BUDGET: usize = 128;

/// With more changed slots than this, the whole chunk is sent.
pub(super) const MOST_PATCHES: usize = 8;

/// An instance may be drawn at a level up to this share of a boundary's distance beyond it.
pub(super) const TOLERANCE: f32 = 0.25;

/// The share of that tolerance which a new decision leaves unused, so that it holds for a while.
pub(super) const RESERVE: f32 = 0.2;

/// From this many instances on, one level of a chunk is drawn in quarters.
pub(super) const LEAST_QUARTERED: usize = 16;

/// A cell has two to the power of this many steps along each side.
const STEP_BITS: u32 = 5;

const AXIS_BITS: u32 = 21;

/// From the highest bits: whether the instance keeps moving, its place, and its serial.
pub(super) type Key = u128;

const SERIAL_BITS: u32 = 32;

/// The lowest key of the instances that keep moving.
pub(super) const MOVING: Key = 1 << (3 * AXIS_BITS + SERIAL_BITS);

/// The cells that a world is cut along.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    steps_per_unit: f32,
    is_2d: bool,
    /// Whether the user has asked for a chunk for each cell.
    is_fixed: bool,
}

impl Grid {
    pub(crate) fn new(transform: TransformFormat, chunk_size: Option<f32>) -> Self {
        let is_2d = transform == TransformFormat::Transform2d;
        // In pixels and in metres, this is about as fine as culling pays for a draw call.
        let cell = chunk_size.unwrap_or(if is_2d { 512. } else { 32. });
        let steps_per_unit = ((1 << STEP_BITS) as f32 / cell).min(f32::MAX);
        Self { steps_per_unit, is_2d, is_fixed: chunk_size.is_some() }
    }

    /// Beyond 32,768 cells from the origin, places are those of the edge.
    #[inline]
    pub(super) fn place(self, origin: [f32; 3]) -> u64 {
        const HALF: f32 = (1 << (AXIS_BITS - 1)) as f32;
        // A height of zero is a third of the way up a cell of any size, so that no cut runs along
        // the ground.
        let zero = [HALF, if self.is_2d { HALF } else { 0xaaaaa as f32 }, HALF];
        let step = |axis: usize| {
            (origin[axis] * self.steps_per_unit + zero[axis]).clamp(0., 2. * HALF - 1.) as u32
        };
        let place = spread(step(0)) << 1 | spread(step(1)) << 2 | spread(step(2));
        // Within a cell, sprites are drawn as they were inserted.
        if self.is_2d { place >> (3 * STEP_BITS) << (3 * STEP_BITS) } else { place }
    }

    pub(super) fn orders_drawing(self) -> bool {
        self.is_2d
    }

    /// Whether an instance that changes so many uploads after its last change should go to the
    /// chunks of moving ones. In 2D that would change the order of drawing.
    pub(super) fn starts_moving(self, uploads: u16) -> bool {
        !self.is_2d && (1..=BRIEFLY).contains(&uploads)
    }

    /// Whether so many instances between two keys must be cut.
    pub(super) fn is_crowded(self, count: usize, [low, high]: [Key; 2]) -> bool {
        if is_one_cell(low, high) { count > CROWDED } else { self.is_fixed || count > SPARSE }
    }

    /// Whether a chunk should be given to its neighbours.
    pub(super) fn is_thin(self, count: usize) -> bool {
        count < THIN && !self.is_fixed
    }

    /// Whether so many instances are too few for a chunk of their own, where they could join one.
    pub(super) fn are_few(count: usize) -> bool {
        count < LEAST
    }

    /// Whether an instance may join the chunk of another.
    pub(super) fn may_join(self, key: Key, other: Key) -> bool {
        if self.is_fixed { is_one_cell(key, other) } else { key ^ other < MOVING }
    }

    /// How many of these sorted instances make the next chunk. Cuts are at the roundest keys, so
    /// that chunks are blocks of whole cells.
    pub(super) fn first_chunk<T>(self, mut items: &[T], key: impl Fn(&T) -> Key) -> usize {
        loop {
            let span = [key(&items[0]), key(&items[items.len() - 1])];
            if !self.is_crowded(items.len(), span) {
                return items.len();
            }
            let least = if self.is_fixed && !is_one_cell(span[0], span[1]) { 1 } else { LEAST };
            let [low, high] = [key(&items[least - 1]), key(&items[items.len() - least])];
            let bit = (low ^ high).ilog2();
            items = &items[..items.partition_point(|item| key(item) < high >> bit << bit)];
        }
    }
}

#[inline]
pub(super) fn key(is_moving: bool, place: u64, serial: u32) -> Key {
    (if is_moving { MOVING } else { 0 }) | Key::from(place) << SERIAL_BITS | Key::from(serial)
}

pub(super) fn has_come_to_rest(uploads_since_change: u16) -> bool {
    uploads_since_change > AT_REST
}

/// How many instances an upload may pass over to shrink AABBs, after so many changes.
pub(super) fn tidying_budget(changes: usize) -> usize {
    1024 + changes.min(256) * 16 + changes
}

/// Whether it is quicker to cut the world anew than to move so many instances one by one.
pub(super) fn are_most(changed: usize, all: usize) -> bool {
    changed > all / 2
}

fn is_one_cell(a: Key, b: Key) -> bool {
    (a ^ b) >> (3 * STEP_BITS + SERIAL_BITS) == 0
}

/// Puts two zeroes before each bit.
#[inline]
fn spread(step: u32) -> u64 {
    const TABLE: [u32; 2048] = {
        let mut table = [0; 2048];
        let mut bits = 1;
        while bits < table.len() {
            table[bits] = table[bits >> 1] << 3 | bits as u32 & 1;
            bits += 1;
        }
        table
    };
    u64::from(TABLE[step as usize % 2048]) | u64::from(TABLE[(step >> 11) as usize % 2048]) << 33
}
