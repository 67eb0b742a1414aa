//! The size of the texture for extras.

/// The width and height, neither above `largest_side`, for so many texels. It is near to square,
/// so it wastes little and suits every GPU for as long as any shape does.
pub(crate) fn texture_size(texels: usize, largest_side: usize) -> [usize; 2] {
    let width = (texels.isqrt() + 1).next_power_of_two().min(largest_side);
    [width, texels.div_ceil(width).max(1)]
}

#[test]
fn a_texture_holds_its_texels_with_less_than_a_row_to_spare() {
    for texels in (0..300).chain([4095 * 4096 + 1, 4096 * 4096]) {
        let [width, height] = texture_size(texels, 4096);
        assert!(width.max(height) <= 4096 && (texels..=texels + width).contains(&(width * height)));
    }
}
