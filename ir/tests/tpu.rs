use plumbline_ir::dialects::tpu::{Tiling, Tpu};
use plumbline_ir::versions::{Spelling, When, differences};
use plumbline_ir::{Module, Op, parse, parse_type, verify};

fn function(args: &str, body: &str) -> Module {
    parse(&format!("func.func @f({args}) {{\n{body}\nreturn }}")).unwrap()
}

fn find(module: &Module, kind: Tpu) -> Op {
    let mut found = None;
    module.walk(&mut |op| found = found.take().or(op.is(kind).then(|| op.clone())));
    found.unwrap()
}

#[test]
fn reads_the_syntax_of_libtpu_dumps() {
    let (m, r) = ("memref<8x128xi32, #tpu.tiled<(8,128),[1,1]>, #tpu.memory_space<vmem, tc>>", "vector<8x128xi32>");
    let module = function(
        &format!("%m: {m}, %i: index, %n: i32"),
        &format!(
            "%s = tpu.memref_slice %m[%n, %n] : {m} -> {m}
             %a = tpu.load %s[%i, %i] sublanes [true, false] sublane_stride 2 : {m}, {r}
             %b = tpu.dynamic_rotate %a by %n dims [1] : {r}, i32 -> {r}
             %c = tpu.gather %b[[0, 0, 7]] in [0] : {r} -> {r}
             %d = tpu.dynamic_gather %c[%a] in [1] : {r}, {r} -> {r}
             %e = tpu.unpack_subelements %d, 1 <pack_format = interleaved, integer_extended = false> : {r} -> {r}
             %p = tpu.matmul %e, %e, %e <dimension_numbers = <[1], [0], [0], [1], [0, 0, 1, 1], [], []>> : {r}, {r}, {r} -> {r}
             %k = tpu.create_mask[%i, %i] [%i, %i] : vector<8x128xi1>
             tpu.store %s[%i, %i], %e sublanes [true] : {m}, {r},
             tpu.store %s[%i, %i], %p masked %k sublanes [true] : {m}, {r}, vector<8x128xi1>"
        ),
    );
    assert_eq!(find(&module, Tpu::Load).int("sublane_stride"), Some(2));
    assert_eq!(find(&module, Tpu::DynamicRotate).int("dimension"), Some(1));
    assert_eq!(find(&module, Tpu::Gather).ints("indices"), Some(vec![0, 0, 7]));
    assert_eq!(find(&module, Tpu::UnpackSubelements).keyword("pack_format"), Some("interleaved"));
    assert_eq!(find(&module, Tpu::CreateMask).group("high").len(), 2);
    assert_eq!(find(&module, Tpu::Store).group("mask").len(), 0);
    // An 8x128 matrix cannot be multiplied by itself, and nothing else is wrong.
    let broken: Vec<String> = verify(&module).violations.iter().map(|violation| violation.name()).collect();
    assert_eq!(broken, ["tpu.matmul.contraction"]);
}

#[test]
fn rules_have_names() {
    let v = "vector<4x8xi32>";
    for (op, rule) in [
        (format!("tpu.concatenate %v, %v in 0 : {v}, {v} -> vector<4x16xi32>"), "tpu.concatenate.shape"),
        (format!("tpu.dynamic_rotate %v by %n dim 2 : {v}, i32 -> {v}"), "tpu.dynamic_rotate.dimension"),
        (format!("tpu.bitcast %v : {v} -> vector<4x16xi16>"), "tpu.bitcast.shape"),
        (format!("tpu.transpose %v, [1, 0] : {v} -> {v}"), "tpu.transpose.shape"),
        (format!("tpu.iota {{dimensions = array<i32: 1, 1>}} : {v}"), "tpu.iota.dimensions"),
    ] {
        let verdict = verify(&function(&format!("%v: {v}, %n: i32"), &format!("%r = {op}")));
        assert_eq!(verdict.violations.iter().map(|violation| violation.name()).collect::<Vec<_>>(), [rule]);
    }
}

#[test]
fn tiles_nest() {
    let offset = |ty: &str, index: &[i64]| Tiling::of(&parse_type(ty).unwrap())?.offset(index);
    // Rows 8 and 9 share the words of the first sublane of the fourth tile.
    assert_eq!(offset("memref<16x256xbf16, #tpu.tiled<(8,128)(2,1),[2,1]>>", &[9, 130]), Some(3 * 1024 + 2 * 2 + 1));
    assert_eq!(offset("memref<300xi8, #tpu.tiled<(512)(128)(4,1),[1]>>", &[257]), Some(4 + 2));
    assert_eq!(offset("memref<8x128xi8, #tpu.tiled<(2,128)(4,1),[1,1]>>", &[0, 0]), None);
    assert_eq!(Tiling::contiguous(vec![vec![8, 128]], &[3, 9, 130]).strides, [4, 2, 1]);
}

#[test]
fn old_releases_get_their_own_spelling() {
    let module = function("", "%r = tpu.iota {dimensions = array<i32: 1>} : vector<4x8xi32>");
    let rows = differences().iter().filter(|row| matches!(row.when, When::Before(version) if 434 < version));
    let old = Spelling::new(rows, []).spell(&module).unwrap().to_string();
    assert!(old.contains("{dimension = 1 : i32}"), "{old}");
    assert_eq!(parse(&old).unwrap().to_string(), module.to_string());
}
