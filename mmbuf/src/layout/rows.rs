use bytemuck::{Pod, Zeroable};

/// A 3D transform as the buffer stores it: three rows, each ending in a coordinate of the origin.
///
/// It converts with `From` to and from each supported transform type.
///
/// ```
/// let rows = mmbuf::Rows3d::from_axes([1., 2., 3.], [4., 5., 6.], [7., 8., 9.], [10., 11., 12.]);
/// assert_eq!(mmbuf::as_floats(&[rows]), [1., 4., 7., 10., 2., 5., 8., 11., 3., 6., 9., 12.]);
/// assert_eq!(rows.origin(), [10., 11., 12.]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Rows3d(pub(crate) [[f32; 4]; 3]);

impl Rows3d {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self::from_axes([1., 0., 0.], [0., 1., 0.], [0., 0., 1.], [0.; 3]);

    /// The transform with these local axes (the columns of its basis) and this origin.
    #[inline(always)]
    pub const fn from_axes(x: [f32; 3], y: [f32; 3], z: [f32; 3], origin: [f32; 3]) -> Self {
        Self([
            [x[0], y[0], z[0], origin[0]],
            [x[1], y[1], z[1], origin[1]],
            [x[2], y[2], z[2], origin[2]],
        ])
    }

    /// The local X, Y and Z axes.
    #[inline]
    pub const fn axes(&self) -> [[f32; 3]; 3] {
        [self.column(0), self.column(1), self.column(2)]
    }

    /// The instance's position.
    #[inline]
    pub const fn origin(&self) -> [f32; 3] {
        self.column(3)
    }

    /// Moves the instance, and keeps its rotation and scale.
    #[inline]
    pub const fn set_origin(&mut self, origin: [f32; 3]) {
        [self.0[0][3], self.0[1][3], self.0[2][3]] = origin;
    }

    #[inline]
    const fn column(&self, index: usize) -> [f32; 3] {
        [self.0[0][index], self.0[1][index], self.0[2][index]]
    }
}

/// A 2D transform as the buffer stores it: two rows, each with a zero before the origin.
///
/// It converts with `From` to and from each supported transform type.
///
/// ```
/// let rows = mmbuf::Rows2d::from_axes([1., 2.], [3., 4.], [5., 6.]);
/// assert_eq!(mmbuf::as_floats(&[rows]), [1., 3., 0., 5., 2., 4., 0., 6.]);
/// assert_eq!(rows.origin(), [5., 6.]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Rows2d(pub(crate) [[f32; 4]; 2]);

impl Rows2d {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self::from_axes([1., 0.], [0., 1.], [0.; 2]);

    /// The transform with these local axes and this origin.
    #[inline(always)]
    pub const fn from_axes(x: [f32; 2], y: [f32; 2], origin: [f32; 2]) -> Self {
        Self([[x[0], y[0], 0., origin[0]], [x[1], y[1], 0., origin[1]]])
    }

    /// The local X and Y axes.
    #[inline]
    pub const fn axes(&self) -> [[f32; 2]; 2] {
        [self.column(0), self.column(1)]
    }

    /// The instance's position.
    #[inline]
    pub const fn origin(&self) -> [f32; 2] {
        self.column(3)
    }

    /// Moves the instance, and keeps its rotation and scale.
    #[inline]
    pub const fn set_origin(&mut self, origin: [f32; 2]) {
        [self.0[0][3], self.0[1][3]] = origin;
    }

    /// The same transform with its local Y axis negated, which is what `#[mmbuf(flip_y)]` does.
    #[inline]
    #[must_use]
    pub const fn flip_y(mut self) -> Self {
        // Subtracting keeps a zero positive.
        self.0[0][1] = 0. - self.0[0][1];
        self.0[1][1] = 0. - self.0[1][1];
        self
    }

    #[inline]
    const fn column(&self, index: usize) -> [f32; 2] {
        [self.0[0][index], self.0[1][index]]
    }
}

macro_rules! plain_floats {
    ($($rows:ty),*) => {$(
        impl Default for $rows {
            fn default() -> Self {
                Self::IDENTITY
            }
        }

        // SAFETY: a transparent wrapper of floats, for which all zeroes is a value.
        unsafe impl Zeroable for $rows {}
        // SAFETY: a transparent wrapper of floats has no padding and no invalid bit pattern.
        unsafe impl Pod for $rows {}
    )*};
}

plain_floats!(Rows2d, Rows3d);
