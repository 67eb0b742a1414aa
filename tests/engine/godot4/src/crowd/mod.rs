//! `Crowd`, mostly judged against a twin viewport that is not culled.

pub(crate) mod basics;
pub(crate) mod field;
pub(crate) mod levels;
pub(crate) mod model_2d;
pub(crate) mod model_3d;
pub(crate) mod picking;
pub(crate) mod views;
