//! The rival of `Chunks`: a grid of MultiMeshes made by hand. Records are patched in place, and
//! each changed cell is sent again.

use std::collections::HashMap;

use godot::classes::RenderingServer;
use godot::classes::rendering_server::MultimeshTransformFormat;
use godot::prelude::*;
use mmbuf::MultiMeshInstance;

use crate::chunks::Tree;

const STRIDE: usize = Tree::STRIDE;

struct Cell {
    multimesh: Rid,
    instance: Rid,
    /// It has spare slots, so that planting rarely reallocates.
    records: PackedFloat32Array,
    allocated: usize,
    trees: Vec<u32>,
    changed: bool,
}

pub(crate) struct Grid {
    size: f32,
    mesh: Rid,
    scenario: Rid,
    indices: HashMap<(i32, i32), u32>,
    cells: Vec<Cell>,
    changed: Vec<u32>,
    /// The cell and the slot of each tree.
    seats: Vec<(u32, u32)>,
}

impl Grid {
    pub(crate) fn new(size: f32, mesh: Rid, scenario: Rid) -> Self {
        Self {
            size,
            mesh,
            scenario,
            indices: HashMap::new(),
            cells: Vec::new(),
            changed: Vec::new(),
            seats: Vec::new(),
        }
    }

    fn cell_of(&mut self, tree: &Tree) -> u32 {
        let key = (
            (tree.position.x / self.size).floor() as i32,
            (tree.position.z / self.size).floor() as i32,
        );
        *self.indices.entry(key).or_insert_with(|| {
            let mut server = RenderingServer::singleton();
            let multimesh = server.multimesh_create();
            server.multimesh_set_mesh(multimesh, self.mesh);
            let instance = server.instance_create2(multimesh, self.scenario);
            self.cells.push(Cell {
                multimesh,
                instance,
                records: PackedFloat32Array::new(),
                allocated: 0,
                trees: Vec::new(),
                changed: false,
            });
            self.cells.len() as u32 - 1
        })
    }

    fn touch(&mut self, index: u32) -> &mut Cell {
        let cell = &mut self.cells[index as usize];
        if !std::mem::replace(&mut cell.changed, true) {
            self.changed.push(index);
        }
        cell
    }

    pub(crate) fn plant(&mut self, id: usize, tree: &Tree) {
        let index = self.cell_of(tree);
        let cell = self.touch(index);
        let slot = cell.trees.len();
        cell.trees.push(id as u32);
        if cell.records.len() <= slot * STRIDE {
            cell.records.resize((slot + slot / 16 + 4) * STRIDE);
        }
        self.seats.resize(self.seats.len().max(id + 1), (0, 0));
        self.seats[id] = (index, slot as u32);
        self.change(id, tree);
    }

    /// A tree stays in its cell however far it moves, which is the cheapest.
    pub(crate) fn change(&mut self, id: usize, tree: &Tree) {
        let (index, slot) = self.seats[id];
        let records = self.touch(index).records.as_mut_slice();
        records[slot as usize * STRIDE..][..STRIDE]
            .copy_from_slice(mmbuf::as_floats(&[tree.pack()]));
    }

    pub(crate) fn fell(&mut self, id: usize) {
        let (index, slot) = self.seats[id];
        let cell = self.touch(index);
        cell.trees.swap_remove(slot as usize);
        let last = cell.trees.len() * STRIDE;
        cell.records.as_mut_slice().copy_within(last..last + STRIDE, slot as usize * STRIDE);
        if let Some(&moved) = cell.trees.get(slot as usize) {
            self.seats[moved as usize].1 = slot;
        }
    }

    pub(crate) fn upload(&mut self) {
        let mut server = RenderingServer::singleton();
        for index in self.changed.drain(..) {
            let cell = &mut self.cells[index as usize];
            let (count, slots) = (cell.trees.len(), cell.records.len() / STRIDE);
            if std::mem::replace(&mut cell.allocated, slots) != slots {
                allocate(cell.multimesh, slots);
                // The engine's bounds include the spares.
                let records = cell.records.as_mut_slice();
                (count..slots).for_each(|spare| records.copy_within(..STRIDE, spare * STRIDE));
            }
            server.multimesh_set_visible_instances(cell.multimesh, count as i32);
            server.multimesh_set_buffer(cell.multimesh, &cell.records);
            cell.changed = false;
        }
    }

    /// Builds the grid as most projects do.
    pub(crate) fn fill_with_setters(&mut self, trees: &[Tree]) {
        for (id, tree) in (0..).zip(trees) {
            let index = self.cell_of(tree);
            self.cells[index as usize].trees.push(id);
        }
        let mut server = RenderingServer::singleton();
        for cell in &self.cells {
            allocate(cell.multimesh, cell.trees.len());
            for (slot, &id) in (0..).zip(&cell.trees) {
                let tree = &trees[id as usize];
                server.multimesh_instance_set_transform(
                    cell.multimesh,
                    slot,
                    tree.pack().transform.into(),
                );
                server.multimesh_instance_set_color(cell.multimesh, slot, tree.tint);
            }
        }
    }
}

fn allocate(multimesh: Rid, slots: usize) {
    RenderingServer::singleton()
        .multimesh_allocate_data_ex(multimesh, slots as i32, MultimeshTransformFormat::TRANSFORM_3D)
        .color_format(true)
        .done();
}

impl Drop for Grid {
    fn drop(&mut self) {
        for rid in self.cells.iter().flat_map(|cell| [cell.instance, cell.multimesh]) {
            RenderingServer::singleton().free_rid(rid);
        }
    }
}
