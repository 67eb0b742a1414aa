/// Evaluates `$body` with a Godot 4 stride as the constant `$N`, so that records are arrays.
macro_rules! with_stride {
    ($stride:expr, $N:ident => $body:expr) => {
        with_stride!($stride, $N => $body; 8 12 16 20)
    };
    ($stride:expr, $N:ident => $body:expr; $($value:literal)*) => {
        match $stride {
            $($value => {
                const $N: usize = $value;
                $body
            })*
            other => unreachable!("Godot 4 has no stride of {other}"),
        }
    };
}

pub(crate) use with_stride;
