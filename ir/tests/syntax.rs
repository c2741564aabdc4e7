use plumbline_ir::{Pipeline, Source, parse, parse_attr, parse_literal, parse_piece, parse_type, verify};

#[test]
fn what_is_unknown_passes_through_with_its_aliases_expanded() {
    let text = r#"#map = affine_map<(d0) -> (d0 - 1)>
        %0:2 = "my.op"() <{p = #my.thing<#map, "a>b">}> ({ "my.end"() : () -> () }) {q = 1.5 : f8E5M2} : () -> (!my.t<(i8) -> i8>, i8)"#;
    let printed = parse(text).unwrap().to_string();
    assert!(printed.contains(r#"<{p = #my.thing<affine_map<(d0) -> (d0 + -1)>, "a>b">}>"#), "{printed}");
    assert!(printed.contains("{q = 1.5 : f8E5M2} : () -> (!my.t<(i8) -> i8>, i8)"), "{printed}");
    assert_eq!(parse(&printed).unwrap().to_string(), printed);
}

#[test]
fn types_and_attributes_print_as_they_were_written() {
    for ty in [
        "vector<f16>",
        "vector<2x[4]xui128>",
        "tensor<0x?xindex, \"e\">",
        "tensor<*xsi3>",
        "memref<4xi8, strided<[?], offset: 2>, 1 : i64>",
        "(i1) -> (() -> ())",
    ] {
        assert_eq!(parse_type(ty).unwrap().to_string(), ty);
    }
    for attr in [
        "dense<> : tensor<0x2xi8>",
        "dense<[[1.0e-7], [0x7FC00000]]> : vector<2x1xf32>",
        "array<i1: true, false>",
        "@a::@\"b c\"",
        "\"\\FF\"",
    ] {
        assert_eq!(parse_attr(attr).unwrap().to_string(), attr);
    }
    assert_eq!(
        parse_attr("dense<\"0x0100FFFF\"> : tensor<2xi16>").unwrap().to_string(),
        "dense<[1, -1]> : tensor<2xi16>"
    );
}

#[test]
fn literals_take_their_type_from_the_signature() {
    let literal = |text, ty| parse_literal(text, &parse_type(ty).unwrap()).map(|attr| attr.to_string()).ok();
    assert_eq!(literal("255", "i8").as_deref(), Some("-1 : i8"));
    assert_eq!(literal("2", "f32").as_deref(), Some("2.0 : f32"));
    assert_eq!(literal("dense<[1, 2]>", "memref<?xi8>").as_deref(), Some("dense<[1, 2]> : tensor<2xi8>"));
    for (text, ty) in [
        ("-1", "ui8"),
        ("1.5", "i8"),
        ("dense<[1, 2]>", "tensor<3xi8>"),
        ("dense<1>", "tensor<?xi8>"),
        ("1 : i16", "i8"),
    ] {
        assert_eq!(literal(text, ty), None, "{text} as {ty}");
    }
}

#[test]
fn an_error_in_a_later_piece_has_the_line_of_the_file() {
    let source =
        Source::new("f.mlir", "func.func private @a()\r\n// -----\r\nfunc.func @b() {\r\n  return %x : i8\r\n}\r\n");
    let error = parse_piece(&source.pieces()[1]).unwrap_err();
    assert_eq!(
        source.message(error.offset, &error.message),
        "f.mlir:4:10: `%x` is not defined\n  return %x : i8\n         ^"
    );
}

#[test]
fn a_use_may_precede_its_definition_only_where_that_dominates_it() {
    let broken = |first| {
        let text = format!(
            "func.func @f() -> i8 {{ cf.br {first} ^use: return %x : i8 ^def: %x = arith.constant 1 : i8  cf.br ^use }}"
        );
        verify(&parse(&text).unwrap()).violations.iter().map(|violation| violation.name()).collect::<Vec<_>>()
    };
    assert_eq!(broken("^def"), [""; 0]);
    assert_eq!(broken("^use"), ["ssa.dominance"]);
}

#[test]
fn no_prefix_of_a_program_panics() {
    let text = &std::fs::read_to_string("../corpus/linalg-specialize-drops-unary.mlir").unwrap();
    let start = text.find("func.func").unwrap() + 1;
    let readable = (start..text.trim_end().len())
        .filter(|&end| parse(&text[..end]).is_ok_and(|module| verify(&module).is_well_typed()));
    assert_eq!(readable.count(), 0);
}

#[test]
fn pipelines_are_read_as_people_paste_them() {
    for (text, textual) in [
        (
            "-cse --canonicalize=\"top-down=false max-iterations=2\"",
            "builtin.module(cse,canonicalize{top-down=false max-iterations=2})",
        ),
        (
            "--pass-pipeline='builtin.module(func.func(a, b{x={1,2}}))'",
            "builtin.module(func.func(a),func.func(b{x={1,2}}))",
        ),
        ("none", "builtin.module()"),
    ] {
        let pipeline: Pipeline = text.parse().unwrap();
        assert_eq!(pipeline.textual(), textual);
        assert_eq!(pipeline.to_string().parse(), Ok(pipeline));
    }
    assert!("--cse='},snapshot-op-locations{'".parse::<Pipeline>().is_err());
}

#[test]
fn a_module_keeps_its_name_out_of_its_attributes() {
    let text = "module @\"jit f\" attributes {a.b = 1 : i32} {\n}\n";
    assert_eq!(plumbline_ir::parse(text).unwrap().to_string(), text);
}
