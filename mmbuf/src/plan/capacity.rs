//! Decides how many slots to keep. Every upload sends all slots, and every change to their number
//! reallocates the buffer.

/// How many uploads in a row must leave too many spares before the capacity shrinks.
const PATIENCE: u32 = 60;

/// `PATIENCE` for a count that follows a camera, which may take some seconds to make a full turn.
const LONG_PATIENCE: u32 = 600;

/// Which slots a MultiMesh keeps beyond its instances.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Spares {
    /// No spares, for a buffer that may be saved.
    None,
    /// For uploads in every frame: the capacity grows an eighth ahead, and shrinks late.
    #[default]
    Ahead,
    /// For rare changes: there are a few spares from the start, and the capacity shrinks once half
    /// of it is spare.
    Few,
    /// For a count that swings with the camera: the capacity grows a quarter ahead, and shrinks
    /// once half of it has been spare for a long time.
    Wide,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Capacity {
    spares: Spares,
    slots: usize,
    floor: usize,
    /// How many uploads in a row have left too many spares.
    wasteful_uploads: u32,
    /// The highest count among those uploads.
    peak: usize,
}

impl Capacity {
    pub(crate) fn new(spares: Spares) -> Self {
        Self { spares, ..Self::default() }
    }

    pub(crate) fn slots(self) -> usize {
        if self.is_exact() { self.slots } else { self.slots.max(self.floor) }
    }

    pub(crate) fn is_exact(self) -> bool {
        self.spares == Spares::None
    }

    pub(crate) fn with_floor(self, floor: usize) -> Self {
        Self { floor, ..self }
    }

    /// The same policy with no slots.
    pub(crate) fn emptied(self) -> Self {
        Self::new(self.spares).with_floor(self.floor)
    }

    /// The capacity after an upload of `count` instances. Spares are added only up to `limit`.
    pub(crate) fn after(self, count: usize, limit: usize) -> Self {
        let settle =
            |slots: usize| Self { slots: slots.min(limit), wasteful_uploads: 0, peak: 0, ..self };
        let slots = self.slots();
        let roomy = count + count / 8;
        let peak = self.peak.max(count);
        let wait = Self { wasteful_uploads: self.wasteful_uploads + 1, peak, ..self };
        let wide = |count: usize| count + count / 4 + 32;
        match self.spares {
            Spares::None => settle(count),
            Spares::Few if (count..=2 * count + 16).contains(&slots) => self,
            Spares::Few => settle((count + count / 16 + 4).next_multiple_of(8)),
            Spares::Wide if count > slots => settle(wide(count)),
            Spares::Wide if slots <= 2 * wide(count) => settle(slots),
            Spares::Wide if self.wasteful_uploads + 1 < LONG_PATIENCE => wait,
            Spares::Wide => settle(wide(peak)),
            // The first count is often the only one, so it gets no spares.
            Spares::Ahead if slots == 0 => settle(count),
            Spares::Ahead if count > slots => settle(roomy),
            Spares::Ahead if slots <= roomy => settle(slots),
            Spares::Ahead if self.wasteful_uploads + 1 < PATIENCE => wait,
            Spares::Ahead => settle(peak + peak / 16),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The capacity after each upload.
    fn history(start: Capacity, counts: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let step = |capacity: &mut Capacity, count| {
            *capacity = capacity.after(count, 1_000_000);
            assert!(capacity.slots() >= count);
            Some(capacity.slots())
        };
        counts.into_iter().scan(start, step).collect()
    }

    fn after_one(count: usize) -> Capacity {
        Capacity::default().after(count, 1_000_000)
    }

    fn reallocations(counts: impl IntoIterator<Item = usize>) -> usize {
        history(Capacity::default(), counts).windows(2).filter(|pair| pair[0] != pair[1]).count()
    }

    #[test]
    fn a_steady_count_settles_at_an_eighth_spare_or_less() {
        for (before, count) in
            [0, 3, 900, 1100, 100_000].into_iter().flat_map(|a| [0, 2, 9, 1000].map(|b| (a, b)))
        {
            let slots = history(after_one(before), [count; 200]);
            assert!(
                slots[59] <= count + count / 8
                    && slots[59..].iter().all(|&later| later == slots[59]),
                "{before} then {count}"
            );
        }
    }

    #[test]
    fn it_grows_ahead_and_shrinks_late() {
        assert_eq!(
            history(Capacity::default(), [800, 800, 801, 900, 999_999]),
            [800, 800, 901, 901, 1_000_000]
        );
        assert_eq!(history(after_one(1000), [160].into_iter().chain([5; 59]))[58..], [1000, 170]);
        assert!(reallocations(1000..100_000) < 45);
    }

    #[test]
    fn a_count_that_wavers_or_bursts_stops_reallocating() {
        let mut rng = fastrand::Rng::with_seed(1);
        assert!(reallocations((0..10_000).map(|_| rng.usize(9000..11_000))) <= 3);
        assert!(
            reallocations((0..10_000).map(|frame| if frame % 30 == 0 { 5000 } else { 0 })) == 0
        );
    }

    #[test]
    fn exact_counts_ignore_the_floor_and_rare_changes_have_room_at_once() {
        assert_eq!(history(Capacity::new(Spares::None).with_floor(9), [5, 20, 0]), [5, 20, 0]);
        assert_eq!(
            history(Capacity::new(Spares::Few), [160, 176, 177, 90, 80]),
            [176, 176, 192, 192, 96]
        );
    }

    #[test]
    fn a_camera_that_rotates_stops_reallocating_and_one_that_has_left_frees_its_slots() {
        let rotating = (0..3000).map(|frame: usize| (frame % 400).abs_diff(200) * 50);
        let slots = history(Capacity::new(Spares::Wide), rotating.chain([100; 1300]));
        assert!(slots[1..3000].iter().all(|&later| later == slots[0]));
        assert_eq!((slots[0], slots[4299]), (12_532, 157));
    }

    #[test]
    fn it_never_goes_below_the_floor() {
        let slots =
            history(Capacity::default().with_floor(500), [0, 800].into_iter().chain([1; 100]));
        assert_eq!((slots[0], slots[1], slots[101]), (500, 900, 500));
    }
}
