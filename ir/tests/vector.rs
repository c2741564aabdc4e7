//! The syntax, rules and old spellings of `vector`.

use plumbline_ir::{Module, parse, verify};

fn program(body: &str) -> Module {
    let text = format!(
        "func.func @f(%x: f32, %n: index, %z: vector<f32>, %v: vector<2xf32>, %w: vector<2x3xf32>, %k: vector<2xi1>, \
         %kk: vector<3x2xi1>, %i: vector<2xi32>, %s: vector<[4]xf32>, %m: memref<8x8xf32>, %t: tensor<8x8xf32>) {{
           {body}
           return
         }}"
    );
    parse(&text).unwrap_or_else(|error| panic!("{body}: {error}"))
}

fn broken(body: &str) -> Vec<String> {
    verify(&program(body)).violations.iter().map(|violation| violation.name()).collect()
}

const MATVEC: &str = r#"vector.contract {iterator_types = ["parallel", "reduction"], indexing_maps =
    [affine_map<(a, b) -> (b, a)>, affine_map<(a, b) -> (b)>, affine_map<(a, b) -> (a)>]}"#;

#[test]
fn custom_syntax_is_well_typed_and_survives_printing() {
    let module = program(&format!(
        "%b = vector.broadcast %x : f32 to vector<3xf32>
         vector.extract %w[%n, -1] : f32 from vector<2x3xf32>
         vector.insert %b, %w [1] : vector<3xf32> into vector<2x3xf32>
         %e:2 = vector.to_elements %v : vector<2xf32>
         vector.from_elements %e#1, %e#0 : vector<2xf32>
         vector.shuffle %z, %z [1, 0, -1] : vector<f32>, vector<f32>
         vector.interleave %w, %w : vector<2x3xf32> -> vector<2x6xf32>
         vector.deinterleave %s : vector<[4]xf32> -> vector<[2]xf32>
         vector.bitcast %w : vector<2x3xf32> to vector<2x12xi8>
         vector.transpose %w, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
         vector.extract_strided_slice %w {{offsets = [1], sizes = [1], strides = [1]}} : vector<2x3xf32> to vector<1x3xf32>
         vector.insert_strided_slice %v, %w {{offsets = [1, 1], strides = [1]}} : vector<2xf32> into vector<2x3xf32>
         vector.constant_mask [1] : vector<i1>
         vector.create_mask %n, %n : vector<2x3xi1>
         vector.mask %k {{ vector.reduction <minnumf>, %v, %x fastmath<nnan> : vector<2xf32> into f32 }} : vector<2xi1> -> f32
         vector.multi_reduction <add>, %w, %v [1] : vector<2x3xf32> to vector<2xf32>
         vector.scan <mul>, %v, %z {{inclusive = true, reduction_dim = 0}} : vector<2xf32>, vector<f32>
         vector.mask %kk {{ {MATVEC} %w, %v, %b : vector<2x3xf32>, vector<2xf32> into vector<3xf32> }}
           : vector<3x2xi1> -> vector<3xf32>
         vector.outerproduct %v, %b, %w {{kind = #vector.kind<maximumf>}} : vector<2xf32>, vector<3xf32>
         vector.store %w, %m[%n, %n] {{alignment = 4}} : memref<8x8xf32>, vector<2x3xf32>
         vector.maskedload %m[%n, %n], %k, %v : memref<8x8xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
         vector.scatter %t[%n, %n] [%i], %k, %v : tensor<8x8xf32>, vector<2xi32>, vector<2xi1>, vector<2xf32> -> tensor<8x8xf32>
         vector.scatter %m[%n, %n] [%i], %k, %v : memref<8x8xf32>, vector<2xi32>, vector<2xi1>, vector<2xf32>
         vector.transfer_read %t[%n, %n], %x, %kk {{permutation_map = affine_map<(a, b) -> (b, 0, a)>}}
           : tensor<8x8xf32>, vector<2x5x3xf32>
         vector.mask %k {{ vector.transfer_write %v, %m[%n, %n] : vector<2xf32>, memref<8x8xf32> }} : vector<2xi1>
         vector.type_cast %m : memref<8x8xf32> to memref<8xvector<8xf32>>
         vector.print %v : vector<2xf32> punctuation <comma>
         vector.scalable.extract %s[2] : vector<2xf32> from vector<[4]xf32>
         vector.insertelement %x, %v[%n : index] : vector<2xf32>"
    ));
    assert_eq!(verify(&module).violations, []);
    assert_eq!(parse(&module.to_string()).unwrap().to_string(), module.to_string());
}

#[test]
fn each_mistake_breaks_one_rule() {
    for (rule, body) in [
        ("broadcast.trailing-dims", "vector.broadcast %v : vector<2xf32> to vector<2x3xf32>"),
        ("extract.position-range", "vector.extract %v[2] : f32 from vector<2xf32>"),
        ("shuffle.mask-range", "vector.shuffle %v, %v [4] : vector<2xf32>, vector<2xf32>"),
        ("shape_cast.scalable-count", "vector.shape_cast %s : vector<[4]xf32> to vector<4xf32>"),
        ("bitcast.row-width", "vector.bitcast %v : vector<2xf32> to vector<2xi8>"),
        ("transpose.permutation", "vector.transpose %w, [0, 0] : vector<2x3xf32> to vector<2x2xf32>"),
        ("multi_reduction.kind-fits", "vector.multi_reduction <xor>, %v, %x [0] : vector<2xf32> to f32"),
        ("load.index-count", "vector.load %m[%n] : memref<8x8xf32>, vector<2xf32>"),
        ("transfer_read.mask-shape", "vector.transfer_read %m[%n, %n], %x, %kk : memref<8x8xf32>, vector<2x3xf32>"),
        ("mask.maskable", "vector.mask %k { arith.negf %v : vector<2xf32> } : vector<2xi1> -> vector<2xf32>"),
        ("contract.same-extent", &format!("{MATVEC} %w, %v, %v : vector<2x3xf32>, vector<2xf32> into vector<2xf32>")),
    ] {
        assert_eq!(broken(body), [format!("vector.{rule}")]);
    }
}

#[test]
fn old_spellings_read_as_todays() {
    for (old, new) in [
        ("vector.extract %w[1] : vector<2x3xf32>", "vector.extract %w[1] : vector<3xf32> from vector<2x3xf32>"),
        (
            r#""vector.transpose"(%w) {transp = [1, 0]} : (vector<2x3xf32>) -> vector<3x2xf32>"#,
            "vector.transpose %w, [1, 0] : vector<2x3xf32> to vector<3x2xf32>",
        ),
        (
            r#""vector.multi_reduction"(%v, %x) {kind = #vector.kind<maxf>, reduction_dims = [0]} : (vector<2xf32>, f32) -> f32"#,
            "vector.multi_reduction <maximumf>, %v, %x [0] : vector<2xf32> to f32",
        ),
    ] {
        assert_eq!(program(old).to_string(), program(new).to_string());
    }
}
