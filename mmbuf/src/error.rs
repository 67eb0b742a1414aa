use std::fmt;

use crate::layout::{Aabb, Layout, TransformFormat};

/// Why a buffer could not be packed, read or uploaded.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let error = mmbuf::pack_into(&[Dot([1.0, 2.0])], &mut [0.0; 6]).unwrap_err();
/// assert!(matches!(error, mmbuf::Error::WrongLength { instances: 1, stride: 8, floats: 6 }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The buffer's length is not the number of instances times the stride.
    WrongLength {
        /// How many instances there are.
        instances: usize,
        /// Floats per instance.
        stride: usize,
        /// The buffer's length.
        floats: usize,
    },
    /// The buffer ends in the middle of a record.
    PartialRecord {
        /// Floats per instance.
        stride: usize,
        /// The buffer's length.
        floats: usize,
    },
    /// An iterator gave more instances than the buffer has room for.
    BufferFull {
        /// How many instances fit.
        capacity: usize,
    },
    /// An AABB or a radius is not finite, or is inside out.
    InvalidBounds(Aabb),
    /// There are more instances than the engine can address.
    TooManyInstances {
        /// How many there are; for an iterator, how many there are at least.
        instances: usize,
        /// The most that the engine takes in this layout.
        limit: usize,
    },
    /// There was no memory for the records.
    OutOfMemory {
        /// The size that was asked for.
        bytes: usize,
    },
    /// The two states of an interpolated upload differ in length.
    UnequalStates {
        /// The number of current instances.
        current: usize,
        /// The number of previous instances.
        previous: usize,
    },
    /// The MultiMesh has other formats than the type that it is read as.
    WrongLayout {
        /// The layout of the type.
        expected: Layout,
        /// The layout of the MultiMesh.
        found: Layout,
    },
    /// A keyed upload has a key twice.
    RepeatedKey {
        /// The key.
        key: u64,
        /// Where it comes the second time.
        index: usize,
    },
    /// The node that should draw the instances has been freed.
    NodeFreed,
    /// The node is 2D and the instances are 3D, or the other way round.
    WrongDimension {
        /// The transform that the instances have.
        instances: TransformFormat,
    },
    /// A node that `Chunks` or a `Crowd` draws with has no MultiMesh, or its MultiMesh has no mesh.
    NoMesh {
        /// The node's place among those given, from 0.
        node: usize,
    },
    /// A chunk size is not a positive, finite number.
    InvalidChunkSize(f32),
    /// The chunks would take more MultiMeshes than the engine can safely have.
    TooManyChunks {
        /// How many MultiMeshes all `Chunks` together would have.
        multimeshes: usize,
        /// How many they may have.
        limit: usize,
    },
    /// The extras of the instances do not fit the renderer's largest texture.
    TooManyExtras {
        /// How many instances there are.
        instances: usize,
        /// How many fit.
        limit: usize,
    },
    /// The engine has no room for the instance uniform of one more node that draws extras.
    TooManyNodesWithExtras {
        /// How many such nodes it has room for.
        limit: usize,
    },
    /// The call came from another thread than Godot's main one.
    NotMainThread,
    /// The RID is not that of a live MultiMesh.
    InvalidRid,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::WrongLength { instances, stride, floats } => {
                let needed = instances as u128 * stride as u128;
                write!(
                    f,
                    "{instances} instances of {stride} floats need a buffer of {needed}, but it has {floats}: "
                )?;
                if floats.checked_rem(stride) == Some(0) {
                    write!(f, "it was sized for {} instances", floats / stride)?;
                } else {
                    f.write_str("it was sized for another layout")?;
                }
                match floats.checked_div(instances) {
                    Some(other @ 6..=20) if other * instances == floats => {
                        write!(f, " (a stride of {other} would fit)")
                    }
                    _ => Ok(()),
                }
            }
            Self::PartialRecord { stride, floats } => write!(
                f,
                "a buffer of {floats} floats is no whole number of {stride}-float records: it has another layout, so check its transform, color and custom data formats"
            ),
            Self::BufferFull { capacity } => write!(
                f,
                "the iterator gave more instances than the {capacity} that fit the buffer: size it for the most that the iterator can give"
            ),
            Self::InvalidBounds(Aabb { min, max }) => write!(
                f,
                "the AABB from {min:?} to {max:?} is not valid: its corners must be finite with `min` at or below `max`, and a radius must not be negative"
            ),
            Self::TooManyInstances { instances, limit } => write!(
                f,
                "{instances} instances are more than the {limit} that Godot can address in this layout: split them over several MultiMeshes"
            ),
            Self::OutOfMemory { bytes } => {
                write!(f, "there is no memory for a buffer of {bytes} bytes")
            }
            Self::UnequalStates { current, previous } => write!(
                f,
                "there are {current} current instances but {previous} previous ones: give each a previous state at the same index, which for a new instance is its current one"
            ),
            Self::WrongLayout { expected, found } => write!(
                f,
                "the MultiMesh holds {found}, but the type has {expected}: read it as the type that filled it"
            ),
            Self::RepeatedKey { key, index } => write!(
                f,
                "the key {key} comes a second time at index {index}: give each instance a key of its own, such as its entity's bits"
            ),
            Self::NoMesh { node } => write!(
                f,
                "template node {node} has no mesh to draw: give it a MultiMesh that has one"
            ),
            Self::InvalidChunkSize(size) => write!(
                f,
                "{size} is not a chunk size: give a positive length in the node's units, or none to let chunks adapt"
            ),
            Self::TooManyChunks { multimeshes, limit } => write!(
                f,
                "chunks would take {multimeshes} MultiMeshes, and {limit} is the most that is safe on this renderer: give a larger chunk size or none, use fewer nodes, or stream the world with `remove_within`"
            ),
            Self::TooManyExtras { instances, limit } => write!(
                f,
                "the renderer's largest texture holds the extras of {limit} instances, not {instances}: split them over several MultiMeshes, or use fewer `#[extra]` fields"
            ),
            Self::TooManyNodesWithExtras { limit } => write!(
                f,
                "each node that draws `#[extra]` fields takes an instance uniform, and the renderer has room for {limit}: use fewer nodes, or carry the values in `#[custom]` lanes"
            ),
            Self::NotMainThread => f.write_str(
                "this call needs Godot's main thread: keep the node out of a Sub Thread process group, or fill a `Batch` on this thread and upload it on the main one"
            ),
            Self::InvalidRid => f.write_str(
                "the RID is not that of a MultiMesh: pass one from `RenderingServer::multimesh_create`, and stop uploading once it is freed"
            ),
            Self::NodeFreed => f.write_str(
                "the node that draws these instances has been freed: stop uploading to it, or use a node that lives as long as they do"
            ),
            Self::WrongDimension { instances } => {
                let ours = instances.rows();
                let other = if ours == 2 { 3 } else { 2 };
                write!(
                    f,
                    "the instances are {ours}D but the node is a MultiMeshInstance{other}D: use a MultiMeshInstance{ours}D, or give the struct a `transform{other}d`"
                )
            }
        }
    }
}

impl std::error::Error for Error {}
