//! Complex numbers, narrow floats, quantized types and resources, as text and as bits.

use plumbline_ir::dialects::quant::Quantized;
use plumbline_ir::{Float, Rounding, parse, parse_attr, parse_type, verify};

#[test]
fn narrow_formats_have_their_published_extremes() {
    let extremes = [
        (Float::F4E2M1FN, 0.5, 6.0, 0),
        (Float::F6E2M3FN, 0.125, 7.5, 0),
        (Float::F6E3M2FN, 0.0625, 28.0, 0),
        (Float::F8E3M4, 2f64.powi(-6), 15.5, 30),
        (Float::F8E4M3, 2f64.powi(-9), 240.0, 14),
        (Float::F8E4M3B11FNUZ, 2f64.powi(-13), 30.0, 1),
        (Float::F8E4M3FN, 2f64.powi(-9), 448.0, 2),
        (Float::F8E4M3FNUZ, 2f64.powi(-10), 240.0, 1),
        (Float::F8E5M2, 2f64.powi(-16), 57344.0, 6),
        (Float::F8E5M2FNUZ, 2f64.powi(-17), 57344.0, 1),
        (Float::F8E8M0FNU, 2f64.powi(-127), 2f64.powi(127), 1),
    ];
    assert_eq!(extremes.map(|(format, ..)| format), Float::NARROW);
    for (format, least, greatest, nans) in extremes {
        let (numbers, others): (Vec<u128>, Vec<u128>) =
            (0..1 << format.width()).partition(|&bits| !format.is_nan(bits));
        let positive = numbers.iter().map(|&bits| format.decode(bits)).filter(|&value| value > 0.0);
        let found = (positive.fold(f64::INFINITY, f64::min), format.decode(format.greatest()), others.len());
        assert_eq!(found, (least, greatest, nans), "{}", format.name());
        assert!(numbers.iter().all(|&bits| format.encode(format.decode(bits)) == bits), "{}", format.name());
    }
}

#[test]
fn narrow_formats_round_as_llvm_does() {
    use rustc_apfloat::ieee::{Double, Float8E4M3FN, Float8E5M2};
    use rustc_apfloat::{Float as _, FloatConvert, Round};
    let ways = [
        (Rounding::NearestEven, Round::NearestTiesToEven),
        (Rounding::Down, Round::TowardNegative),
        (Rounding::Up, Round::TowardPositive),
        (Rounding::TowardZero, Round::TowardZero),
        (Rounding::NearestAway, Round::NearestTiesToAway),
    ];
    // Every `bf16` that is a multiple of 4 in its last place: all ties, and points between them.
    for value in (0..1 << 16).step_by(4).map(|bits| Float::BF16.decode(bits)).filter(|value| !value.is_nan()) {
        let wide = Double::from_bits(value.to_bits().into());
        for (ours, theirs) in ways {
            let e5m2: Float8E5M2 = wide.convert_r(theirs, &mut false).value;
            assert_eq!(Float::F8E5M2.encode_rounded(value, ours), e5m2.to_bits(), "{value} {ours:?}");
            // `rustc_apfloat` takes the direction for that of a positive number where this format overflows.
            if value >= -448.0 {
                let e4m3: Float8E4M3FN = wide.convert_r(theirs, &mut false).value;
                assert_eq!(Float::F8E4M3FN.encode_rounded(value, ours), e4m3.to_bits(), "{value} {ours:?}");
            }
        }
    }
}

#[test]
fn complex_constants_are_read_in_every_spelling() {
    let listed = parse_attr("dense<[(1.0, -2.0), (0.0, 0x7F800000)]> : tensor<2xcomplex<f32>>").unwrap();
    let hex = parse_attr(r#"dense<"0x0000803F000000C0000000000000807F"> : tensor<2xcomplex<f32>>"#).unwrap();
    assert_eq!(listed, hex);
    assert_eq!(parse_attr(&listed.to_string()).unwrap(), listed);
    let constant = |parts: &str| parse(&format!("%z = complex.constant {parts} : complex<f32>")).unwrap();
    let module = constant("[1.0 : f32, -2.0 : f32]");
    assert_eq!(module.ops[0].constant().unwrap().bits(), Some(&listed.bits().unwrap()[..1]));
    assert!(module.to_string().contains("[1.0 : f32, -2.0 : f32]"), "{module}");
    assert!(verify(&parse("%z = complex.constant [1.0, 0x7FF0000000000000] : complex<f64>").unwrap()).is_well_typed());
    assert_eq!(verify(&constant("[1.0, -2.0]")).violations[0].name(), "complex.constant.value-type");
}

#[test]
fn containers_refuse_the_elements_that_mlir_refuses() {
    assert!(parse_type("vector<2xcomplex<f32>>").is_err());
    assert!(parse_type("memref<2x!quant.uniform<i8:f32, 2.0>>").is_err());
    assert!(parse_type("memref<2xcomplex<f32>>").is_ok());
}

#[test]
fn each_element_of_a_quantized_tensor_finds_its_scale() {
    let read = |text: &str| Quantized::of(&parse_type(&format!("!quant.uniform<{text}>")).unwrap());
    let whole = read("u8<1:200>:bf16, 1.250000e-01:3").unwrap();
    assert_eq!((whole.step_at(&[], &[]), whole.expressed, whole.range), (Some((0.125, 3)), Float::BF16, 1..=200));
    assert_eq!(read("i8:f32:1, {2.0, 3.0:-1}").unwrap().step_at(&[0, 1], &[5, 2]), Some((3.0, -1)));
    let blocks = read("i4:f32:{0:1, 1:2}, {{1.0, 2.0}, {3.0, 4.0:1}}").unwrap();
    assert_eq!([[0, 2], [1, 1]].map(|index| blocks.step_at(&index, &[2, 4])), [Some((2.0, 0)), Some((3.0, 0))]);
    for malformed in ["i8<5:1>:f32, 1.0", "i8:f32, 0.0", "i8:f32:{0:0}, {1.0}", "i8:", "i8<", "i99:f32, 1.0"] {
        assert_eq!(parse_type(&format!("!quant.uniform<{malformed}>")).ok().and_then(|ty| Quantized::of(&ty)), None);
    }
}

#[test]
fn a_resource_gives_a_constant_its_elements_and_keeps_its_name() {
    let with = |ty: &str| {
        let blobs = r#"{-# dialect_resources: { builtin: { weights: "0x040000000100000002000000" } } #-}"#;
        parse(&format!("%w = arith.constant dense_resource<weights> : {ty}\n{blobs}")).unwrap()
    };
    let mut module = with("tensor<2xi32>");
    assert_eq!(module.ops[0].constant().unwrap().bits(), Some(&[1, 2][..]));
    assert!(module.to_string().contains("dense_resource<weights>"));
    assert_eq!(parse(&module.to_string()).unwrap().to_string(), module.to_string());
    module.inline_resources();
    assert_eq!(module.to_string().trim(), "%0 = arith.constant dense<[1, 2]> : tensor<2xi32>");
    assert_eq!(with("tensor<3xi32>").ops[0].constant().unwrap().bits(), None);
}
