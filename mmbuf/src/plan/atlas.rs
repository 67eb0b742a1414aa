//! Places the extras of many drawings in one texture.
//!
//! The texture is an array, because a layer is the smallest part that every renderer can update.
//! Words run along the rows and continue into the next layer. Each drawing has one region of words.

use std::hash::Hash;
use std::mem;

use foldhash::HashMap;

use crate::shader::LEAST_EXTRAS_WIDTH;

/// Regions fill about this many layers at most. With the gaps between regions and the room to grow,
/// the texture then stays within the 256 layers that every GPU supports.
const MOST_FULL_LAYERS: usize = 64;

/// A layer of up to this many texels costs no more to send than the call itself.
const SMALLEST_SHARED_LAYER: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) layers: usize,
}

impl Shape {
    pub(crate) fn layer_texels(self) -> usize {
        self.width * self.height
    }
}

#[derive(Default)]
struct Region {
    /// The first `live` words are the extras.
    words: Vec<u32>,
    live: usize,
    /// How many words the region has room for.
    size: usize,
    /// `None` until the region has been placed.
    start: Option<usize>,
    is_changed: bool,
}

pub(crate) struct Atlas<K> {
    largest_side: usize,
    regions: HashMap<K, Region>,
    shape: Shape,
    /// The end of the last region placed. No region has used the words from here on.
    end: usize,
    is_changed: bool,
    /// Whether a region has been added, removed or resized since the last `arrange`.
    is_resized: bool,
    changed_layers: Vec<bool>,
}

impl<K: Copy + Hash + Eq> Atlas<K> {
    pub(crate) fn new(largest_side: usize) -> Self {
        Self {
            largest_side,
            regions: HashMap::default(),
            shape: Shape::default(),
            end: 0,
            is_changed: false,
            is_resized: false,
            changed_layers: Vec::new(),
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    pub(crate) fn len(&self) -> usize {
        self.regions.len()
    }

    /// Whether the next `arrange` may move regions.
    pub(crate) fn is_resized(&self) -> bool {
        self.is_resized
    }

    /// Whether a region has been set since the last `arrange`.
    pub(crate) fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// Gives a region room for `size` words, and stores the first `live` of `words` in it. Unless
    /// the size has changed, `words` receives the region's old buffer to reuse.
    pub(crate) fn set(&mut self, key: K, words: &mut Vec<u32>, live: usize, size: usize) {
        let region = self.regions.entry(key).or_default();
        mem::swap(&mut region.words, words);
        if region.size != size || region.start.is_none() {
            *words = Vec::new();
            region.start = None;
            self.is_resized = true;
        }
        region.live = live;
        region.size = size;
        region.is_changed = true;
        self.is_changed = true;
    }

    pub(crate) fn remove(&mut self, key: K) {
        self.is_resized |= self.regions.remove(&key).is_some();
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(K) -> bool) {
        let before = self.len();
        self.regions.retain(|&key, _| keep(key));
        self.is_resized |= self.len() != before;
    }

    /// Makes the next `arrange` place every region again, for a texture that holds nothing.
    pub(crate) fn forget_texture(&mut self) {
        self.shape = Shape::default();
        self.is_changed = true;
        self.is_resized = true;
    }

    /// Places the regions, and calls `changed` with the key and start of each region that must be
    /// sent. Returns whether a new texture is needed.
    pub(crate) fn arrange(&mut self, mut changed: impl FnMut(K, usize)) -> bool {
        let mut is_new = false;
        if self.is_resized {
            let still_suits = self.place_in_the_room_left();
            is_new = !still_suits;
        }
        if is_new {
            self.place_all();
        }
        let texels = self.shape.layer_texels();
        self.changed_layers.clear();
        self.changed_layers.resize(self.shape.layers, is_new);
        for (&key, region) in &mut self.regions {
            if (is_new || region.is_changed)
                && let Some(start) = region.start
            {
                self.changed_layers[start / texels..(start + region.live).div_ceil(texels)]
                    .fill(true);
                changed(key, start);
            }
            region.is_changed = false;
        }
        self.is_changed = false;
        self.is_resized = false;
        is_new
    }

    /// The layers in which the last `arrange` found changes.
    pub(crate) fn changed_layers(&self) -> impl Iterator<Item = usize> {
        (0..self.shape.layers).filter(|&layer| self.changed_layers[layer])
    }

    /// Writes a layer's words. Texels that no instance reads stay as they are.
    pub(crate) fn write_layer(&self, layer: usize, out: &mut [u32]) {
        let first = layer * out.len();
        for region in self.regions.values() {
            let Some(start) = region.start else { continue };
            let from = start.max(first);
            let to = (start + region.live).min(first + out.len());
            if from < to {
                out[from - first..to - first]
                    .copy_from_slice(&region.words[from - start..to - start]);
            }
        }
    }

    /// The shape of a layer that just holds the smallest region, so that few regions share a layer.
    /// The layer is nearly square, which is the last shape to exceed a GPU's size limit.
    fn best_layer(&self) -> Shape {
        let sizes = self.regions.values().map(|region| region.size);
        let mut texels = sizes.clone().min().unwrap_or(0);
        if self.len() > 1 {
            texels = texels.max(sizes.sum::<usize>() / MOST_FULL_LAYERS).max(SMALLEST_SHARED_LAYER);
        }
        let width =
            (texels.isqrt() + 1).next_power_of_two().clamp(LEAST_EXTRAS_WIDTH, self.largest_side);
        Shape { width, height: texels.div_ceil(width).clamp(1, self.largest_side), layers: 1 }
    }

    /// Places new and resized regions after the others. Returns whether the texture still suits the
    /// regions: they fit, and neither a layer's size nor the total is far from what they need.
    fn place_in_the_room_left(&mut self) -> bool {
        let texels = self.shape.layer_texels();
        let best = self.best_layer().layer_texels();
        if self.len() < 2 || texels >= 2 * best || best >= 2 * texels {
            return false;
        }
        self.place_unplaced();
        let used: usize = self.regions.values().map(|region| region.size).sum();
        let room = texels * self.shape.layers;
        self.end <= room && room <= 8 * used.max(texels)
    }

    fn place_all(&mut self) {
        self.shape = self.best_layer();
        self.end = 0;
        for region in self.regions.values_mut() {
            region.start = None;
        }
        self.place_unplaced();
        let layers = self.end.div_ceil(self.shape.layer_texels()).max(1);
        // Where there are several drawings, more tend to follow, so leave spare layers.
        self.shape.layers = if self.len() > 1 { layers + layers.div_ceil(2) } else { layers };
    }

    fn place_unplaced(&mut self) {
        let texels = self.shape.layer_texels();
        for region in self.regions.values_mut().filter(|region| region.start.is_none()) {
            let next_layer = self.end.next_multiple_of(texels);
            let start = if self.end + region.size <= next_layer { self.end } else { next_layer };
            region.start = Some(start);
            self.end = start + region.size;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A stand-in texture, and the start that each drawing was given.
    #[derive(Default)]
    struct Gpu {
        texels: Vec<u32>,
        starts: HashMap<usize, usize>,
    }

    impl Gpu {
        /// Returns how many texels were sent.
        fn receive(&mut self, atlas: &mut Atlas<usize>) -> usize {
            let is_new = atlas.arrange(|key, start| _ = self.starts.insert(key, start));
            let shape = atlas.shape();
            assert!(shape.width.max(shape.height) <= 256 && shape.layers <= 256, "{shape:?}");
            if is_new {
                self.texels = vec![0; shape.layer_texels() * shape.layers];
            }
            for layer in atlas.changed_layers() {
                let out = self.texels.chunks_mut(shape.layer_texels()).nth(layer).unwrap();
                out.fill(0);
                atlas.write_layer(layer, out);
            }
            atlas.changed_layers().count() * shape.layer_texels()
        }
    }

    #[test]
    fn every_drawing_reads_its_own_words_as_regions_come_and_go() {
        let rng = &mut fastrand::Rng::with_seed(2);
        let mut atlas = Atlas::new(256);
        let mut gpu = Gpu::default();
        let mut model = HashMap::<usize, (Vec<u32>, usize)>::default();
        for _frame in 0..400 {
            for _change in 0..rng.u8(1..4) {
                let key = rng.usize(..12);
                if rng.u8(..4) == 0 {
                    model.remove(&key);
                    atlas.remove(key);
                    continue;
                }
                let new_size = [0, 7, 900, 4096, 5000, 20_000][rng.usize(..6)];
                let size = model.get(&key).filter(|_| rng.bool()).map_or(new_size, |old| old.1);
                let words = Vec::from_iter((rng.u32(1..9999)..).take(rng.usize(..=size)));
                atlas.set(key, &mut words.clone(), words.len(), size);
                model.insert(key, (words, size));
            }
            gpu.receive(&mut atlas);
            for (key, (words, _)) in &model {
                assert!(gpu.texels[gpu.starts[key]..].starts_with(words));
            }
        }
    }

    #[test]
    fn a_still_region_is_not_sent_with_one_that_changes() {
        for (sizes, most_sent) in
            [([60_000, 10], 4096), ([5000, 5000], 5120), ([60_000, 9000], 9088)]
        {
            let mut atlas = Atlas::new(256);
            let mut gpu = Gpu::default();
            for (key, size) in sizes.into_iter().enumerate() {
                atlas.set(key, &mut vec![1; size], size, size);
                gpu.receive(&mut atlas);
            }
            atlas.set(1, &mut vec![2; sizes[1]], sizes[1], sizes[1]);
            assert_eq!(gpu.receive(&mut atlas), most_sent);
            assert_eq!(gpu.receive(&mut atlas), 0);
        }
    }

    #[test]
    fn one_region_starts_at_zero_with_less_than_a_row_to_spare() {
        let mut atlas = Atlas::new(256);
        let mut gpu = Gpu::default();
        for size in (0..300).chain([255 * 256 + 1, 256 * 256, 5]) {
            atlas.set(0, &mut vec![1; size], size, size);
            let spare = gpu.receive(&mut atlas) - size;
            assert!(gpu.starts[&0] == 0 && spare <= atlas.shape().width);
        }
    }
}
