//! Comparing contenders.

pub(crate) fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Panics unless two buffers hold the same instances, to a relative `tolerance`.
pub(crate) fn assert_agree(ours: &[f32], theirs: &[f32], tolerance: f32) {
    assert_eq!(ours.len(), theirs.len());
    for (index, (a, b)) in ours.iter().zip(theirs).enumerate() {
        let close = a.to_bits() == b.to_bits() || (a - b).abs() <= tolerance * b.abs().max(1.);
        assert!(close, "float {index} is {a} from mmbuf and {b} from its rival");
    }
}
