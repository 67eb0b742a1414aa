//! Attributes on the type itself, with `from`.

use std::cell::{Cell, RefCell};

use glam::{Affine2, Affine3A, Mat3, Quat, Vec2, Vec3, Vec4};
use mmbuf::convert::{ToCustom, ToVector};
use mmbuf::{MultiMeshInstance, Rows2d};

#[test]
fn nested_computed_optional_and_constant_values() {
    struct Body {
        position: Vec2,
    }

    #[derive(MultiMeshInstance)]
    #[transform2d(position, from = self.body.position)]
    #[transform2d(scale, from = 2.0)]
    #[color(from = self.flash.unwrap_or(Vec4::ONE))]
    #[custom(x, name = health, from = self.hp / Self::MAX_HP)]
    #[custom(z, cast, with = str::len, from = self.name,)]
    struct Unit {
        body: Body,
        flash: Option<Vec4>,
        hp: f32,
        name: String,
        #[custom(y)]
        selected: bool,
    }
    impl Unit {
        const MAX_HP: f32 = 8.;
    }

    let body = Body { position: Vec2::new(3., 4.) };
    let mut unit = Unit { body, flash: None, hp: 2., name: "ox".into(), selected: true };
    let transform = Rows2d::from_axes([2., 0.], [0., 2.], [3., 4.]);
    assert_eq!(unit.pack(), UnitPacked { transform, color: [1.; 4], custom: [0.25, 1., 2., 0.] });
    unit.flash = Some(Vec4::X);
    assert_eq!(unit.pack().color, [1., 0., 0., 0.]);
}

#[test]
fn every_attribute_packs_as_it_does_on_a_field() {
    macro_rules! same {
        ($($name:ident($($word:ident),*): $type:ty = $value:expr),*) => {{
            #[derive(MultiMeshInstance, Clone)]
            $(#[$name($($word,)* from = { let value: $type = $value; value })])*
            struct Constant;

            let fields = floats!($(#[$name($($word),*)] $type = $value),*);
            let bulk = mmbuf::pack(&vec![Constant; 37]);
            assert_eq!(bytemuck::cast_slice::<_, u32>(&bulk), bytemuck::cast_slice::<_, u32>(&fields.repeat(37)));
        }};
    }
    const V: Vec3 = Vec3::new(0.25, -2., 3.);
    same! { transform3d(): Affine3A = Affine3A::from_rotation_x(1.), color(u8): Vec3 = V }
    same! { transform2d(): Affine2 = Affine2::from_angle(1.), custom(u8, yz): [i8; 2] = [-1, 2] }
    same! { transform3d(rotation): Quat = Quat::from_rotation_z(1.), transform3d(scale): Vec3 = V }
    same! { transform3d(euler): Vec3 = V, color(srgb_to_linear): Vec3 = V }
    same! { transform3d(yaw): f64 = 1e9, transform3d(up): Vec3 = V, custom(w, cast): u64 = 7 }
    same! { transform3d(direction): Vec3 = V, color(u8, ba, srgb_to_linear): [f32; 2] = [0.5; 2] }
    same! { transform3d(basis): Mat3 = Mat3::from_rotation_y(1.), transform3d(position): Vec3 = V }
    same! { transform2d(rotation): f32 = 1., custom(xyz): Vec3 = V }
    same! { transform2d(direction): Vec2 = Vec2::ONE, custom(x): bool = true }
}

#[test]
fn enums_derive() {
    #[derive(MultiMeshInstance)]
    #[transform2d(position, from = match self { Self::Flying { at, .. } | Self::Landed(at) => at })]
    #[custom(x, from = matches!(self, Self::Flying { fast: true, .. }))]
    enum Bird {
        Flying { at: Vec2, fast: bool },
        Landed(Vec2),
    }

    let records = mmbuf::pack(&[Bird::Flying { at: Vec2::X, fast: true }, Bird::Landed(Vec2::Y)]);
    let values = records.iter().map(|record| (record.transform.origin(), record.custom[0]));
    assert_eq!(Vec::from_iter(values), [([1., 0.], 1.), ([0., 1.], 0.)]);
}

fn size<A, B, C>() -> usize {
    size_of::<(A, B, C)>()
}

#[test]
fn commas_closures_exits_and_temporaries() {
    #[derive(MultiMeshInstance, Debug)]
    #[transform2d(position, from = self.path.borrow()[1])]
    #[color(r, from = self.path.borrow().iter().fold(0., |sum, point| sum + point.x))]
    #[custom(x, cast, from = self::size::<u8, u8, u8>())]
    #[custom(y, from = self.target.and_then(|index| Some(self.path.borrow().get(index)?.y)).unwrap_or(-1.))]
    #[custom(z, from = self.target.is_some_and(|index| { if index > 5 { return false; } index < 2 }))]
    #[custom(w, from = format!("{self:?}").starts_with("Walker"))]
    struct Walker {
        path: RefCell<Vec<Vec2>>,
        target: Option<usize>,
    }

    let path = RefCell::new(vec![Vec2::new(1., 2.), Vec2::new(3., 4.)]);
    let record = Walker { path, target: Some(0) }.pack();
    assert_eq!(record.transform.origin(), [3., 4.]);
    assert_eq!((record.color, record.custom), ([4., 1., 1., 1.], [3., 2., 1., 1.]));
}

#[test]
fn an_expression_runs_once_for_each_instance() {
    #[derive(MultiMeshInstance, Clone)]
    #[transform2d(rotation, from = { self.0.update(|calls| calls + 1); 1.0 })]
    #[custom(xy, from = { self.0.update(|calls| calls + 1000); [1.0; 2] })]
    struct Counted<'a>(&'a Cell<u32>);

    let calls = Cell::new(0);
    assert!(mmbuf::shader::include::<Counted<'_>>().contains("vec2 counted_xy("));
    assert_eq!(mmbuf::pack(&vec![Counted(&calls); 37]).len(), 37);
    assert_eq!(calls.get(), 37_037);
}

#[test]
fn generic_values() {
    #[derive(MultiMeshInstance)]
    #[transform2d(position, from = self.0.0)]
    #[custom(x, from = self.0.1[N - 1])]
    struct View<'a, P: ToVector<2>, C, const N: usize>(&'a (P, [C; N]))
    where
        C: ToCustom<1>;

    let record = View(&([1, 2], [false, true])).pack();
    assert_eq!((record.transform.origin(), record.custom[0]), ([1., 2.], 1.));
}

#[test]
fn macros_may_write_the_expression_the_derive_or_both() {
    macro_rules! declare {
        ($(#[$attribute:meta])* $type:ty, $sum:expr, $($tokens:tt)*) => {
            #[derive(MultiMeshInstance)]
            #[transform2d(scale, from = self.0)]
            #[custom(x, from = $sum * self.0)]
            #[custom(y, from = $($tokens)* + <$type>::from(2_u8) as $type)]
            $(#[$attribute])*
            struct Declared($type);
        };
    }
    declare!(
        #[custom(z, from = -self.0)]
        f32,
        self.0 + 1.,
        self.0
    );

    assert_eq!(Declared(3.).pack().custom, [12., 5., -3., 0.]);
}
