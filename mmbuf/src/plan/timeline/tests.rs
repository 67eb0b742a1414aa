//! Takes random steps with no engine. After each step, the screen must match a plain model.

use std::collections::HashMap;

use fastrand::Rng;

use super::{Clock, Due, Timeline};
use crate::plan::capacity::Capacity;
use crate::plan::interpolation::lanes_of;
use crate::plan::limit::Limit;
use crate::plan::packer::Packer;
use crate::plan::records::Records;
use crate::plan::slots::fill_spares;
use crate::plan::storage::Storage;
use crate::{Aabb, Error, MultiMeshInstance, Order};

#[derive(MultiMeshInstance, Clone, Copy, Debug)]
#[mmbuf(crate = crate)]
#[transform2d(position, from = [self.x, 0.])]
struct Item {
    #[custom(x)]
    key: u8,
    x: f32,
}

const POINT: Option<Aabb> = Some(Aabb { min: [0.; 3], max: [0.; 3] });
const LIMIT: Limit = Limit::at_most(50);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Pair,
    Keyed,
}

/// The stages as an uploader joins them, with a `Vec` for a MultiMesh.
struct Pipeline {
    timeline: Timeline<Vec<f32>>,
    packer: Packer,
    capacity: Capacity,
    screen: Vec<f32>,
}

impl Pipeline {
    fn pack(&mut self, items: &[Item], order: Order) -> Result<Records<Vec<f32>>, Error> {
        let mut records = self.timeline.empty_records(POINT);
        records.count =
            self.packer.pack(items, order, &mut records.buffer, &mut records.bounds, LIMIT)?;
        Ok(records)
    }

    fn upload(
        &mut self,
        kind: Kind,
        [items, before]: [&[Item]; 2],
        order: Order,
        clock: Clock,
    ) -> Result<(), Error> {
        let previous = self.pack(before, Order::AsGiven)?;
        let mut current = self.pack(items, order)?;
        if kind == Kind::Keyed {
            self.timeline.begin_keys(clock).extend(items.iter().map(|item| u64::from(item.key)));
            self.timeline.link_keys()?;
        }
        self.capacity = self.capacity.after(current.count, LIMIT.instances);
        current.buffer.try_resize(self.capacity.slots() * Item::STRIDE)?;
        fill_spares(&mut current.buffer, Item::LAYOUT, current.count);
        let indices = self.packer.indices();
        let lanes = lanes_of::<Item>();
        match kind {
            Kind::Plain => self.timeline.push(current),
            Kind::Pair => self.timeline.push_pair([current, previous], indices, lanes, clock),
            Kind::Keyed => self.timeline.push_keyed(current, indices, lanes, clock),
        }
        self.send(Due::Current);
        Ok(())
    }

    fn send(&mut self, due: Due) {
        match due {
            Due::Nothing => {}
            Due::Current => {
                self.screen = self.timeline.current().unwrap().live(Item::LAYOUT).into()
            }
            Due::Between(fraction) => {
                let between = self.timeline.between(fraction, false).unwrap();
                let paths = between.write(0, &mut self.screen);
                self.timeline.mark_shown(fraction, paths);
            }
        }
    }

    fn shown(&self) -> Vec<(u8, f32)> {
        self.screen.chunks(Item::STRIDE).map(|record| (record[8] as u8, record[3])).collect()
    }
}

#[derive(Default)]
struct Model {
    items: Vec<Item>,
    /// The tick of an interpolation, and the X that each key starts from.
    moving: Option<(u64, HashMap<u8, f32>)>,
    /// The engine's tick at the last keyed upload, and the X that each key started from.
    keyed: Option<(Option<u64>, HashMap<u8, f32>)>,
    snapping: Vec<u8>,
    own_fraction: Option<f32>,
}

fn by_key(items: &[Item]) -> HashMap<u8, f32> {
    items.iter().map(|item| (item.key, item.x)).collect()
}

impl Model {
    /// Even a refused keyed upload shows that the tick of the last keyed upload is over.
    fn begin_keyed(&mut self, clock: Clock) {
        if let Some((tick, starts)) = &mut self.keyed
            && (self.own_fraction.is_some() || *tick != Some(clock.tick))
        {
            *starts = by_key(&self.items);
        }
    }

    fn upload(&mut self, kind: Kind, [items, before]: [&[Item]; 2], order: Order, clock: Clock) {
        let mut starts = match kind {
            Kind::Plain => HashMap::new(),
            Kind::Pair => by_key(before),
            Kind::Keyed => self.keyed.take().unwrap_or_default().1,
        };
        for key in self.snapping.drain(..).filter(|_| kind == Kind::Keyed) {
            starts.remove(&key);
        }
        let tick = self.own_fraction.is_none().then_some(clock.tick);
        self.keyed = (kind == Kind::Keyed).then(|| (tick, starts.clone()));
        self.moving = self.own_fraction.or(clock.fraction).map(|_| (clock.tick, starts));
        self.items = items.to_vec();
        if order != Order::AsGiven {
            self.items.sort_by(|a, b| a.x.total_cmp(&b.x));
        }
    }

    fn frame(&mut self, clock: Clock) -> Vec<(u8, f32)> {
        let is_its_tick = self.moving.as_ref().is_some_and(|(tick, _)| *tick == clock.tick);
        let fraction = self.own_fraction.or(clock.fraction.filter(|_| is_its_tick));
        if fraction.is_none() {
            self.moving = None;
        }
        let between = |item: &Item| {
            let start = self.moving.as_ref().and_then(|(_, starts)| starts.get(&item.key));
            let step = start.map_or(0., |start| start - item.x);
            (item.key, item.x + step * (1. - fraction.unwrap_or(1.)))
        };
        self.items.iter().map(between).collect()
    }
}

fn random_items(rng: &mut Rng) -> [Vec<Item>; 2] {
    let most = [0, 5, 5, 5, 45][rng.usize(..5)];
    let mut keys = Vec::from_iter((0..most).filter(|_| rng.u8(..5) > 0));
    if rng.bool() {
        rng.shuffle(&mut keys);
    }
    [(); 2].map(|()| keys.iter().map(|&key| Item { key, x: rng.i8(..).into() }).collect())
}

#[test]
fn random_steps_show_what_a_plain_model_does() {
    let mut frames_between = 0;
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::default();
        let mut pipeline = Pipeline {
            timeline: Timeline::new(Item::LAYOUT),
            packer: Packer::default(),
            capacity: Capacity::default(),
            screen: Vec::new(),
        };
        let mut clock = Clock { tick: 0, fraction: Some(0.) };
        for step in 0..300 {
            let [mut items, before] = random_items(rng);
            let order = [Order::AsGiven, Order::Along([1., 0., 0.])][rng.usize(..2)];
            let kind = [Kind::Plain, Kind::Pair, Kind::Keyed][rng.usize(..9).min(2)];
            match rng.u8(..20) {
                0..=7 => {
                    pipeline.upload(kind, [&items, &before], order, clock).unwrap();
                    if kind == Kind::Keyed {
                        model.begin_keyed(clock);
                    }
                    model.upload(kind, [&items, &before], order, clock);
                    let given = Vec::from_iter(model.items.iter().map(|item| (item.key, item.x)));
                    assert_eq!(pipeline.shown(), given, "seed {seed}, step {step}");
                }
                8 if !items.is_empty() => {
                    items.push(items[0]);
                    let refused = pipeline.upload(Kind::Keyed, [&items, &before], order, clock);
                    assert!(matches!(refused, Err(Error::RepeatedKey { .. })));
                    model.begin_keyed(clock);
                }
                9 => {
                    let crowd = [Item { key: 0, x: 0. }; 51];
                    let refused = pipeline.upload(kind, [&crowd, &before], order, clock);
                    assert_eq!(refused, Err(Error::TooManyInstances { instances: 51, limit: 50 }));
                }
                10 => {
                    model.snapping.push(rng.u8(..5));
                    pipeline.timeline.snap(model.snapping[model.snapping.len() - 1].into());
                }
                11 => {
                    model.keyed = None;
                    pipeline.timeline.snap_all();
                }
                12..=14 => {
                    let given = [None, None, Some(0.25), Some(0.5), Some(-3.), Some(f32::NAN)];
                    let taken = [None, None, Some(0.25), Some(0.5), Some(0.), Some(1.)];
                    let choice = rng.usize(..given.len());
                    model.own_fraction = taken[choice];
                    pipeline.timeline.set_own_fraction(given[choice]);
                }
                _ => clock.tick += 1,
            }
            clock.fraction = (rng.u8(..8) > 0).then(|| f32::from(rng.u8(..8)) / 8.);
            if rng.u8(..4) == 0 {
                continue;
            }
            let due = pipeline.timeline.due(clock);
            frames_between += usize::from(matches!(due, Due::Between(_)));
            pipeline.send(due);
            assert_eq!(pipeline.shown(), model.frame(clock), "seed {seed}, step {step}");
            assert_eq!(pipeline.timeline.due(clock), Due::Nothing, "seed {seed}, step {step}");
            if let Some(aabb) = pipeline.timeline.aabb(POINT) {
                assert!(
                    pipeline.shown().iter().all(|(_, x)| (aabb.min[0]..=aabb.max[0]).contains(x))
                );
            }
        }
    }
    assert!(frames_between > 2000, "{frames_between}");
}
