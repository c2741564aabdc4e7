//! What `vector` ops compute.

use plumbline_ir::{parse, parse_attr, verify};
use plumbline_oracle::{Interpreter, Stop};

const VALUES: &str = "
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %pad = arith.constant 50 : i8
    %v = arith.constant dense<[7, -8]> : vector<2xi8>
    %u = arith.constant dense<[10, 20, 30]> : vector<3xi8>
    %w = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
    %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
    %k = arith.constant dense<[true, false, true]> : vector<3xi1>
    %kk = arith.constant dense<[[true, false, true], [false, true, true]]> : vector<2x3xi1>";

/// The value `%r`, of type `ty`, that `body` computes. `%m` is a memref with the contents of `%t`.
fn run(body: &str, ty: &str) -> Result<String, Stop> {
    let module =
        parse(&format!("func.func @f(%m: memref<2x3xi8>) -> {ty} {{ {VALUES} {body} return %r : {ty} }}")).unwrap();
    assert_eq!(verify(&module).violations, [], "{body}");
    let contents = parse_attr("dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>").unwrap();
    Interpreter::new(&module).run("f", &[contents]).map(|evaluation| evaluation.outputs[0].to_string())
}

/// Checks a body whose last word is the type of `%r`.
fn gives(body: &str, lanes: &str) {
    let ty = body.rsplit(' ').next().unwrap();
    let expected = if ty.contains('<') { format!("dense<{lanes}>") } else { lanes.to_owned() };
    assert_eq!(run(body, ty), Ok(expected), "{body}");
}

#[test]
fn lanes_move_as_documented() {
    gives("%r = vector.broadcast %v : vector<2xi8> to vector<2x2xi8>", "[[7, -8], [7, -8]]");
    gives("%r = vector.transpose %w, [1, 0] : vector<2x3xi8> to vector<3x2xi8>", "[[1, 4], [2, 5], [3, 6]]");
    gives("%r = vector.insert %u, %w[%c1] : vector<3xi8> into vector<2x3xi8>", "[[1, 2, 3], [10, 20, 30]]");
    gives("%r = vector.insert %pad, %v[%c2] : i8 into vector<2xi8>", "[poison, poison]");
    gives("%r = vector.interleave %v, %v : vector<2xi8> -> vector<4xi8>", "[7, 7, -8, -8]");
    gives("%r = vector.bitcast %v : vector<2xi8> to vector<1xi16>", "[-2041]");
    gives("%r = vector.bitcast %v : vector<2xi8> to vector<4xi4>", "[7, 0, -8, -1]");
    gives("%r = vector.create_mask %c2, %c1 : vector<2x2xi1>", "[[true, false], [true, false]]");
    gives(
        "%r = vector.extract_strided_slice %w {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]}
           : vector<2x3xi8> to vector<2x2xi8>",
        "[[2, 3], [5, 6]]",
    );
    gives(
        "%r = vector.insert_strided_slice %v, %w {offsets = [1, 1], strides = [1]} : vector<2xi8> into vector<2x3xi8>",
        "[[1, 2, 3], [4, 7, -8]]",
    );
    let shuffle = "%r = vector.shuffle %v, %u [4, -1, 1] : vector<2xi8>, vector<3xi8>";
    assert_eq!(run(shuffle, "vector<3xi8>").unwrap(), "dense<[30, poison, -8]>");
}

const MATVEC: &str = r#"vector.contract {iterator_types = ["parallel", "reduction"], indexing_maps =
    [affine_map<(a, b) -> (a, b)>, affine_map<(a, b) -> (b)>, affine_map<(a, b) -> (a)>]"#;

#[test]
fn reductions_take_their_accumulator_and_mask() {
    gives("%r = vector.reduction <maxui>, %v, %pad : vector<2xi8> into i8", "-8");
    gives("%r = vector.multi_reduction <add>, %w, %u [0] : vector<2x3xi8> to vector<3xi8>", "[15, 27, 39]");
    gives("%r = vector.mask %k { vector.reduction <add>, %u : vector<3xi8> into i8 } : vector<3xi1> -> i8", "40");
    gives(
        &format!(
            "%a = arith.constant dense<1> : vector<2xi32>
             %r = vector.mask %kk {{ {MATVEC}}} %w, %u, %a : vector<2x3xi8>, vector<3xi8> into vector<2xi32> }}
               : vector<2x3xi1> -> vector<2xi32>"
        ),
        "[101, 281]",
    );
    let outer = "%r = vector.outerproduct %v, %u, %w {kind = #vector.kind<maxsi>} : vector<2xi8>, vector<3xi8>";
    assert_eq!(run(outer, "vector<2x3xi8>").unwrap(), "dense<[[70, 2, 3], [4, 96, 16]]>");
    let scan =
        "%r, %s = vector.scan <add>, %w, %v {inclusive = false, reduction_dim = 1} : vector<2x3xi8>, vector<2xi8>";
    assert_eq!(run(scan, "vector<2x3xi8>").unwrap(), "dense<[[7, 8, 10], [-8, -4, 1]]>");
}

#[test]
fn a_contraction_that_reads_two_ways_is_not_judged() {
    gives(
        &format!(
            "%r = {MATVEC}, kind = #vector.kind<xor>}} %w, %u, %v : vector<2x3xi8>, vector<3xi8> into vector<2xi8>"
        ),
        "[unknown, unknown]",
    );
}

#[test]
fn transfers_pad_permute_and_mask() {
    gives(
        "%r = vector.transfer_read %m[%c1, %c1], %pad : memref<2x3xi8>, vector<2x3xi8>",
        "[[5, 6, 50], [50, 50, 50]]",
    );
    gives(
        "%r = vector.transfer_read %t[%c0, %c0], %pad, %kk {permutation_map = affine_map<(a, b) -> (b, 0, a)>}
           : tensor<2x3xi8>, vector<3x1x2xi8>",
        "[[[1, 50]], [[50, 5]], [[3, 6]]]",
    );
    gives(
        "%r = vector.transfer_write %u, %t[%c0, %c2], %k {permutation_map = affine_map<(a, b) -> (a)>}
           : vector<3xi8>, tensor<2x3xi8>",
        "[[1, 2, 10], [4, 5, 6]]",
    );
}

#[test]
fn masked_accesses_touch_only_their_lanes() {
    let types = ": memref<2x3xi8>, vector<3xi1>, vector<3xi8>";
    gives(&format!("%r = vector.maskedload %m[%c1, %c0], %k, %u {types} into vector<3xi8>"), "[4, 20, 6]");
    gives(&format!("%r = vector.expandload %m[%c1, %c1], %k, %u {types} into vector<3xi8>"), "[5, 20, 6]");
    gives(
        &format!(
            "vector.compressstore %m[%c0, %c1], %k, %u {types}
             %r = vector.load %m[%c0, %c0] : memref<2x3xi8>, vector<2x3xi8>"
        ),
        "[[1, 10, 30], [4, 5, 6]]",
    );
    gives(
        "%i = arith.constant dense<[2, 9, 0]> : vector<3xi32>
         %r = vector.gather %t[%c1, %c0] [%i], %k, %u
           : tensor<2x3xi8>, vector<3xi32>, vector<3xi1>, vector<3xi8> into vector<3xi8>",
        "[6, 20, 4]",
    );
}

#[test]
fn going_out_of_bounds_is_undefined() {
    for read in ["vector.load %m[%c0, %c1]", "vector.transfer_read %m[%c0, %c1], %pad {in_bounds = [true]}"] {
        let stop = run(&format!("%r = {read} : memref<2x3xi8>, vector<3xi8>"), "vector<3xi8>");
        assert!(matches!(stop, Err(Stop::Undefined(_))), "{read}: {stop:?}");
    }
}

#[test]
fn a_memref_of_vectors_can_be_viewed_by_rows() {
    gives(
        "%whole = memref.alloca() : memref<vector<2x3xi8>>
         memref.store %w, %whole[] : memref<vector<2x3xi8>>
         %rows = vector.type_cast %whole : memref<vector<2x3xi8>> to memref<2xvector<3xi8>>
         memref.store %u, %rows[%c1] : memref<2xvector<3xi8>>
         %one = memref.load %whole[] : memref<vector<2x3xi8>>
         %r = vector.shape_cast %one : vector<2x3xi8> to vector<6xi8>",
        "[1, 2, 3, 10, 20, 30]",
    );
}

#[test]
fn a_result_that_a_conversion_gives_another_rank_is_not_wrong() {
    let run = |ending: &str| {
        let text = format!("func.func @f() -> vector<i8> {{ %0 = arith.constant dense<1> : vector<i8> {ending} }}");
        plumbline_oracle::Interpreter::new(&plumbline_ir::parse(&text).unwrap()).run("f", &[]).unwrap()
    };
    let converted = r#"%1 = "builtin.unrealized_conversion_cast"(%0) : (vector<i8>) -> vector<1xi8>
        "llvm.return"(%1) : (vector<1xi8>) -> ()"#;
    let comparison = plumbline_oracle::compare(&run("return %0 : vector<i8>"), &run(converted));
    assert_eq!(comparison, plumbline_oracle::Comparison::NothingToCompare);
}
