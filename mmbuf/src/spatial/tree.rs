//! A tree of AABBs over the chunks, in the order of their keys.

use arrayvec::ArrayVec;

use crate::layout::Aabb;

/// How many children a branch has.
const BRANCHING: usize = 4;

#[derive(Default)]
pub(super) struct Tree {
    /// The chunk at each leaf. Empty from a change to the chunks' order until the next `build`.
    leaves: Vec<u32>,
    /// The leaf of each chunk.
    ranks: Vec<u32>,
    /// The AABBs of the leaves, of their parents, and so on up to the root.
    rows: Vec<Vec<Aabb>>,
}

impl Tree {
    pub(super) fn is_stale(&self) -> bool {
        self.leaves.is_empty()
    }

    pub(super) fn invalidate(&mut self) {
        self.leaves.clear();
    }

    pub(super) fn build(&mut self, chunks: impl Iterator<Item = (u32, Aabb)>, chunk_count: usize) {
        let (leaves, row): (Vec<u32>, Vec<Aabb>) = chunks.unzip();
        self.leaves = leaves;
        self.ranks.resize(chunk_count, 0);
        for (rank, &chunk) in (0..).zip(&self.leaves) {
            self.ranks[chunk as usize] = rank;
        }
        let parents =
            |row: &Vec<Aabb>| (row.len() > 1).then(|| row.chunks(BRANCHING).map(union).collect());
        self.rows = std::iter::successors(Some(row), parents).collect();
    }

    /// How many chunks have lower keys.
    pub(super) fn rank(&self, chunk: u32) -> u32 {
        self.ranks[chunk as usize]
    }

    pub(super) fn set_aabb(&mut self, chunk: u32, mut aabb: Aabb) {
        if self.is_stale() {
            return;
        }
        let mut at = self.rank(chunk) as usize;
        for row in &mut self.rows {
            if row[at] == aabb {
                return;
            }
            row[at] = aabb;
            at /= BRANCHING;
            aabb = union(&row[at * BRANCHING..row.len().min((at + 1) * BRANCHING)]);
        }
    }

    /// Calls `found` with each chunk whose AABB `meets` accepts, in the order of their keys.
    pub(super) fn search(&self, meets: &impl Fn(&Aabb) -> bool, found: &mut impl FnMut(u32)) {
        if !self.is_stale() {
            self.search_from(self.rows.len() - 1, 0, meets, found);
        }
    }

    /// Calls `cast` with the chunks that a ray `enter`s, mostly from near to far. `cast` returns
    /// the distance of the nearest hit so far, and chunks beyond that distance are skipped.
    pub(super) fn trace(
        &self,
        enter: &impl Fn(&Aabb) -> Option<f64>,
        cast: &mut impl FnMut(u32) -> f64,
    ) {
        if !self.is_stale() {
            self.trace_from(self.rows.len() - 1, 0, &mut { f64::INFINITY }, enter, cast);
        }
    }

    fn trace_from(
        &self,
        height: usize,
        first: usize,
        nearest: &mut f64,
        enter: &impl Fn(&Aabb) -> Option<f64>,
        cast: &mut impl FnMut(u32) -> f64,
    ) {
        let children = self.rows[height].iter().enumerate().skip(first).take(BRANCHING);
        let mut met = ArrayVec::<_, BRANCHING>::from_iter(
            children.filter_map(|(at, aabb)| Some((enter(aabb)?, at))),
        );
        met.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (entry, at) in met {
            match height {
                _ if entry > *nearest => return,
                0 => *nearest = cast(self.leaves[at]),
                _ => self.trace_from(height - 1, at * BRANCHING, nearest, enter, cast),
            }
        }
    }

    fn search_from(
        &self,
        height: usize,
        first: usize,
        meets: &impl Fn(&Aabb) -> bool,
        found: &mut impl FnMut(u32),
    ) {
        for (at, aabb) in self.rows[height].iter().enumerate().skip(first).take(BRANCHING) {
            match height {
                _ if !meets(aabb) => {}
                0 => found(self.leaves[at]),
                _ => self.search_from(height - 1, at * BRANCHING, meets, found),
            }
        }
    }
}

fn union(aabbs: &[Aabb]) -> Aabb {
    aabbs.iter().copied().fold(Aabb::EMPTY, Aabb::union)
}
