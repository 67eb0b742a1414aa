use mmbuf::{Aabb, Error, MultiMeshInstance};

#[derive(MultiMeshInstance, Clone)]
struct Dot(#[transform2d(rotation)] f32);

#[test]
fn a_wrong_length_names_its_likely_cause_and_writes_nothing() {
    let dots = [Dot(1.), Dot(2.), Dot(3.)];
    for (floats, cause) in [
        (32, "it was sized for 4 instances"),
        (0, "it was sized for 0 instances"),
        (36, "it was sized for another layout (a stride of 12 would fit)"),
        (48, "it was sized for 6 instances (a stride of 16 would fit)"),
        (25, "it was sized for another layout"),
    ] {
        let mut out = vec![7.; floats];
        let error = mmbuf::pack_into(&dots, &mut out).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("3 instances of 8 floats need a buffer of 24, but it has {floats}: {cause}")
        );
        assert_eq!(mmbuf::pack_with_bounds(&dots, &mut out, Aabb::default()), Err(error));
        assert_eq!(mmbuf::par_pack_into(&dots, &mut out), Err(error));
        assert_eq!(out, vec![7.; floats]);
    }
}

#[test]
fn a_buffer_must_hold_whole_records() {
    let error = Error::PartialRecord { stride: 8, floats: 12 };
    assert_eq!(mmbuf::from_floats::<Dot>(&[0.; 12]), Err(error));
    assert_eq!(mmbuf::pack_iter_into([Dot(1.)], &mut [0.; 12]), Err(error));
    assert!(
        error
            .to_string()
            .starts_with("a buffer of 12 floats is no whole number of 8-float records")
    );
    assert_eq!(mmbuf::from_floats::<Dot>(&[]), Ok(&[][..]));
}

#[test]
fn an_iterator_that_overflows_leaves_the_records_that_fit() {
    let mut out = [0.; 8 * 20];
    assert_eq!(
        mmbuf::pack_iter_into(std::iter::repeat(Dot(1.)), &mut out),
        Err(Error::BufferFull { capacity: 20 })
    );
    assert_eq!(out, mmbuf::as_floats(&[Dot(1.).pack(); 20]));
}

#[test]
fn a_mesh_box_must_be_finite_and_in_order() {
    for (min, max) in [(1., -1.), (f32::NAN, 0.), (0., f32::INFINITY), (f32::NEG_INFINITY, 0.)] {
        let mut out = [7.; 8];
        let mesh = Aabb { min: [0., 0., min], max: [0., 0., max] };
        assert!(matches!(
            mmbuf::pack_with_bounds(&[Dot(1.)], &mut out, mesh),
            Err(Error::InvalidBounds(_))
        ));
        assert_eq!(out, [7.; 8]);
    }
}
