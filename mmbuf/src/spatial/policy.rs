//! How instances are ordered by position and cut into chunks, with the constants that tune both.
//!
//! Each instance has a key: its place, which is the Morton code of its origin, and then its serial.
//! A chunk is a span of keys. In 2D the keys are also the draw order, so no cut can change that
//! order.

use crate::layout::TransformFormat;

/// A chunk that spans several cells is cut when it has more instances than this.
const MOST_ACROSS_CELLS: usize = 176;

/// A chunk within one cell is cut when it has more instances than this, so that sending it stays
/// cheap.
const MOST_IN_ONE_CELL: usize = 4096;

/// No cut leaves fewer instances than this in a chunk, except between the cells of a fixed grid.
const LEAST_AFTER_CUT: usize = 64;

/// A chunk with fewer instances than this is merged into its neighbours.
const MERGE_BELOW: usize = 48;

/// An instance that changes again within this many uploads counts as moving.
const MOVING_WITHIN_UPLOADS: u16 = 8;

/// An instance that has not changed for this many uploads counts as still again.
const RESTING_AFTER_UPLOADS: u16 = 64;

/// About how many moving instances each upload checks, to find those that have come to rest.
pub(super) const RESTING_BUDGET: usize = 128;

/// With more changed slots than this, the whole chunk is sent.
pub(super) const MOST_PATCHES: usize = 8;

/// How far past a boundary an instance may keep its level, as a share of the boundary's distance.
pub(super) const TOLERANCE: f32 = 0.25;

/// The share of `TOLERANCE` that a new decision leaves unused, so that the decision holds for a
/// while.
pub(super) const RESERVE: f32 = 0.2;

/// A level of a split chunk is drawn in quarters if it has at least this many instances.
pub(super) const LEAST_QUARTERED: usize = 16;

/// A cell has two to the power of this many steps along each side.
const STEP_BITS: u32 = 5;

const AXIS_BITS: u32 = 21;

/// From the highest bits down: whether the instance keeps moving, its place, and its serial.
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
        // The defaults, in pixels and in metres, are about the smallest cells whose culling pays
        // for a draw call.
        let cell = chunk_size.unwrap_or(if is_2d { 512. } else { 32. });
        let steps_per_unit = ((1 << STEP_BITS) as f32 / cell).min(f32::MAX);
        Self { steps_per_unit, is_2d, is_fixed: chunk_size.is_some() }
    }

    /// The Morton code of an origin. An origin that is more than 32,768 cells out is clamped to the
    /// edge of the grid.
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
        // In 2D, drop the steps within a cell, so that its sprites are drawn in the order of
        // insertion.
        if self.is_2d { place >> (3 * STEP_BITS) << (3 * STEP_BITS) } else { place }
    }

    pub(super) fn orders_drawing(self) -> bool {
        self.is_2d
    }

    /// Whether an instance should go to the chunks for moving instances, when it changes this many
    /// `uploads` after its last change. In 2D it never does, since that would change the draw
    /// order.
    pub(super) fn starts_moving(self, uploads: u16) -> bool {
        !self.is_2d && (1..=MOVING_WITHIN_UPLOADS).contains(&uploads)
    }

    /// Whether a chunk of `count` instances between these two keys must be cut.
    pub(super) fn is_crowded(self, count: usize, [low, high]: [Key; 2]) -> bool {
        if is_one_cell(low, high) {
            count > MOST_IN_ONE_CELL
        } else {
            self.is_fixed || count > MOST_ACROSS_CELLS
        }
    }

    /// Whether a chunk of `count` instances should be merged into its neighbours.
    pub(super) fn is_thin(self, count: usize) -> bool {
        count < MERGE_BELOW && !self.is_fixed
    }

    /// Whether `count` instances are so few that they should join a neighbouring chunk if they can.
    pub(super) fn are_few(count: usize) -> bool {
        count < LEAST_AFTER_CUT
    }

    /// Whether the instance with `key` may join the chunk that has the key `other`.
    pub(super) fn may_join(self, key: Key, other: Key) -> bool {
        if self.is_fixed { is_one_cell(key, other) } else { key ^ other < MOVING }
    }

    /// How many of these sorted instances make up the first chunk. Each cut is at the key with the
    /// most trailing zeroes, so that chunks are blocks of whole cells.
    pub(super) fn first_chunk<T>(self, mut items: &[T], key: impl Fn(&T) -> Key) -> usize {
        loop {
            let span = [key(&items[0]), key(&items[items.len() - 1])];
            if !self.is_crowded(items.len(), span) {
                return items.len();
            }
            let least =
                if self.is_fixed && !is_one_cell(span[0], span[1]) { 1 } else { LEAST_AFTER_CUT };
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
    uploads_since_change > RESTING_AFTER_UPLOADS
}

/// How many instances an upload may measure to shrink AABBs, after this many `changes`.
pub(super) fn tidying_budget(changes: usize) -> usize {
    1024 + changes.min(256) * 16 + changes
}

/// Whether it is quicker to cut the whole world again than to move the changed instances one by
/// one.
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
