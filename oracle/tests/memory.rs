//! The rules and meanings of `tensor`, `memref` and `bufferization`.

use plumbline_ir::{Module, parse, verify};
use plumbline_oracle::{Interpreter, Stop};

/// A function with this body, which can use `%c0` to `%c3`, `%t` and `%m`. Both hold `[[1, 2, 3], [4, 5, 6]]`.
fn program(result: &str, body: &str) -> Module {
    let text = format!(
        r#"memref.global "private" constant @g : memref<2x3xi8> = dense<[[1, 2, 3], [4, 5, 6]]>
        func.func @f() -> ({result}) {{
          %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index  %c3 = arith.constant 3 : index
          %nine = arith.constant 9 : i8
          %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
          %g = memref.get_global @g : memref<2x3xi8>
          %m = memref.alloc() : memref<2x3xi8>
          memref.copy %g, %m : memref<2x3xi8> to memref<2x3xi8>
          {body}
          return {}
        }}"#,
        if result.is_empty() { String::new() } else { format!("%r : {result}") }
    );
    parse(&text).unwrap_or_else(|error| panic!("{error}: {body}"))
}

fn run(result: &str, body: &str) -> Result<String, Stop> {
    let module = program(result, body);
    assert_eq!(verify(&module).violations, [], "{body}");
    Ok(Interpreter::new(&module).run("f", &[])?.outputs.iter().map(ToString::to_string).collect())
}

/// Each case is the type of `%r`, its value, and the ops that compute it.
fn assert_values(cases: &[(&str, &str, &str)]) {
    for (ty, value, body) in cases {
        assert_eq!(run(ty, body).as_deref(), Ok(*value), "{body}");
    }
}

#[test]
fn tensor_ops_move_elements() {
    assert_values(&[
        (
            "tensor<2xi8>",
            "dense<[4, 6]>",
            "%r = tensor.extract_slice %t[%c1, 0] [1, 2] [1, 2] : tensor<2x3xi8> to tensor<2xi8>",
        ),
        (
            "tensor<2x3xi8>",
            "dense<[[1, 9, 3], [4, 9, 6]]>",
            "%s = tensor.splat %nine[%c2] : tensor<?xi8>
             %r = tensor.insert_slice %s into %t[0, 1] [%c2, 1] [1, 1] : tensor<?xi8> into tensor<2x3xi8>",
        ),
        (
            "tensor<2x?xi8>",
            "dense<[[0, 1, 2, 3, 4], [0, 4, 5, 6, 4]]>",
            "%r = tensor.pad %t low[0, %c1] high[0, 1] { ^bb0(%i: index, %j: index):
               %x = arith.index_cast %j : index to i8
               tensor.yield %x : i8 } : tensor<2x3xi8> to tensor<2x?xi8>",
        ),
        (
            "tensor<2x4xi8>",
            "dense<[[1, 2, 3, 9], [4, 5, 6, 9]]>",
            "%s = tensor.from_elements %nine, %nine : tensor<2x1xi8>
             %r = tensor.concat dim(1) %t, %s : (tensor<2x3xi8>, tensor<2x1xi8>) -> tensor<2x4xi8>",
        ),
        (
            "tensor<3x2xi8>",
            "dense<[[1, 2], [3, 4], [5, 6]]>",
            "%s = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
             %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 2] : tensor<6xi8> into tensor<3x2xi8>",
        ),
        (
            "tensor<2x2xi8>",
            "dense<[[3, 6], [1, 4]]>",
            "%i = tensor.from_elements %c2, %c0 : tensor<2x1xindex>
             %r = tensor.gather %t[%i] gather_dims([1]) : (tensor<2x3xi8>, tensor<2x1xindex>) -> tensor<2x2xi8>",
        ),
        (
            "tensor<2x3xi8>",
            "dense<[[1, 2, 3], [9, 5, 6]]>",
            "%i = tensor.from_elements %c1, %c0 : tensor<1x2xindex>
             %s = tensor.splat %nine : tensor<1xi8>
             %r = tensor.scatter %s into %t[%i] scatter_dims([0, 1]) unique
               : (tensor<1xi8>, tensor<2x3xi8>, tensor<1x2xindex>) -> tensor<2x3xi8>",
        ),
        (
            "tensor<2x3xi8>",
            "dense<[[9, 2, 3], [4, 9, 6]]>",
            "%s = tensor.splat %nine : tensor<i8>
             %r = scf.forall (%i) in (2) shared_outs(%o = %t) -> tensor<2x3xi8> { scf.forall.in_parallel {
               tensor.parallel_insert_slice %s into %o[%i, %i] [1, 1] [1, 1] : tensor<i8> into tensor<2x3xi8> } }",
        ),
        ("tensor<?xi8>", "dense<[uninitialised]>", "%r = tensor.empty(%c1) : tensor<?xi8>"),
    ]);
}

#[test]
fn an_old_expand_shape_works_out_its_sizes() {
    let body = "%d = tensor.cast %t : tensor<2x3xi8> to tensor<?x3xi8>
        %s = tensor.collapse_shape %d [[0, 1]] : tensor<?x3xi8> into tensor<?xi8>
        %r = tensor.expand_shape %s [[0, 1]] : tensor<?xi8> into tensor<?x2xi8>";
    assert_values(&[("tensor<?x2xi8>", "dense<[[1, 2], [3, 4], [5, 6]]>", body)]);
}

#[test]
fn views_share_their_buffer() {
    assert_values(&[
        (
            "i8",
            "9",
            "%v = memref.subview %m[0, 2] [2, 1] [1, 1] : memref<2x3xi8> to memref<2xi8, strided<[3], offset: 2>>
             memref.store %nine, %v[%c1] : memref<2xi8, strided<[3], offset: 2>>
             %r = memref.load %m[%c1, %c2] : memref<2x3xi8>",
        ),
        // The strides do not tell which unit dimension goes, but the sizes do.
        (
            "memref<1x2x3xi8, strided<[?, ?, ?], offset: ?>>",
            "dense<[[[1, 2, 3], [4, 5, 6]]]>",
            "%e = memref.expand_shape %m [[0, 1], [2, 3]] output_shape [1, 2, 1, 3] : memref<2x3xi8> into memref<1x2x1x3xi8>
             %d = memref.cast %e : memref<1x2x1x3xi8> to memref<?x?x?x?xi8, strided<[?, ?, ?, ?], offset: ?>>
             %r = memref.subview %d[0, 0, 0, 0] [1, 2, 1, 3] [1, 1, 1, 1]
               : memref<?x?x?x?xi8, strided<[?, ?, ?, ?], offset: ?>> to memref<1x2x3xi8, strided<[?, ?, ?], offset: ?>>",
        ),
        (
            "memref<3x2xi8, affine_map<(d0, d1) -> (d0 + d1 * 3)>>",
            "dense<[[1, 4], [2, 5], [3, 6]]>",
            "%r = memref.transpose %m (i, j) -> (j, i) : memref<2x3xi8> to memref<3x2xi8, affine_map<(d0, d1) -> (d0 + d1 * 3)>>",
        ),
        // The offset counts from the start of the buffer, not of the view.
        (
            "memref<2xi8, strided<[?], offset: 1>>",
            "dense<[2, 5]>",
            "%v = memref.subview %m[1, 0] [1, 3] [1, 1] : memref<2x3xi8> to memref<1x3xi8, strided<[3, 1], offset: 3>>
             %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %v
               : memref<1x3xi8, strided<[3, 1], offset: 3>> -> memref<i8>, index, index, index, index, index
             %r = memref.reinterpret_cast %v to offset: [1], sizes: [2], strides: [%offset]
               : memref<1x3xi8, strided<[3, 1], offset: 3>> to memref<2xi8, strided<[?], offset: 1>>",
        ),
        (
            "memref<2xi8>",
            "dense<[9, uninitialised]>",
            "%a = memref.alloc() : memref<1xi8>
             memref.store %nine, %a[%c0] : memref<1xi8>
             %r = memref.realloc %a : memref<1xi8> to memref<2xi8>",
        ),
        (
            "i8",
            "27",
            "%old = memref.atomic_rmw muli %nine, %m[%c0, %c2] : (i8, memref<2x3xi8>) -> i8
             %r = memref.load %m[%c0, %c2] : memref<2x3xi8>",
        ),
        (
            "i1",
            "true",
            "%yes = arith.constant true
             %v = memref.cast %m : memref<2x3xi8> to memref<*xi8>
             %r, %other = bufferization.dealloc (%m : memref<2x3xi8>) if (%yes) retain (%v, %g : memref<*xi8>, memref<2x3xi8>)
             %x = memref.load %m[%c0, %c0] : memref<2x3xi8>",
        ),
    ]);
}

#[test]
fn misuse_of_memory_is_undefined() {
    for body in [
        "memref.load %m[%c0, %c3] : memref<2x3xi8>",
        "tensor.extract %t[%c2, %c0] : tensor<2x3xi8>",
        "tensor.dim %t, %c2 : tensor<2x3xi8>",
        "tensor.extract_slice %t[0, %c2] [2, 2] [1, 1] : tensor<2x3xi8> to tensor<2x2xi8>",
        "%e = tensor.empty(%c2) : tensor<?xi8>  tensor.cast %e : tensor<?xi8> to tensor<3xi8>",
        "memref.store %nine, %g[%c0, %c0] : memref<2x3xi8>",
        "memref.dealloc %g : memref<2x3xi8>",
        "memref.dealloc %m : memref<2x3xi8>  memref.dealloc %m : memref<2x3xi8>",
        "memref.dealloc %m : memref<2x3xi8>  memref.load %m[%c0, %c0] : memref<2x3xi8>",
        "%a = memref.alloca_scope -> memref<i8> { %s = memref.alloca() : memref<i8>
           memref.alloca_scope.return %s : memref<i8> }
         memref.load %a[] : memref<i8>",
        "%v = memref.subview %m[0, 0] [2, %c2] [1, 1] : memref<2x3xi8> to memref<2x?xi8, strided<[3, 1]>>
         memref.cast %v : memref<2x?xi8, strided<[3, 1]>> to memref<2x2xi8, strided<[?, 1]>>
         memref.collapse_shape %v [[0, 1]] : memref<2x?xi8, strided<[3, 1]>> into memref<?xi8, strided<[?]>>",
    ] {
        assert!(matches!(run("", body), Err(Stop::Undefined(_))), "{body}");
    }
}

#[test]
fn what_the_documentation_leaves_open_is_not_judged() {
    for body in [
        "%v = memref.subview %m[0, 0] [2, %c1] [1, 1] : memref<2x3xi8> to memref<2x?xi8, strided<[3, 1]>>
         memref.collapse_shape %v [[0, 1]] : memref<2x?xi8, strided<[3, 1]>> into memref<?xi8, strided<[?]>>",
        "tensor.extract_slice %t[0, 0] [2, 4] [1, %c0] : tensor<2x3xi8> to tensor<2x4xi8>",
        "tensor.extract_slice %t[%c3, 0] [1, 0] [1, 1] : tensor<2x3xi8> to tensor<0xi8>",
        "bufferization.to_tensor %m : memref<2x3xi8> to tensor<2x3xi8>  memref.store %nine, %m[%c0, %c0] : memref<2x3xi8>",
        "%b = bufferization.to_buffer %t : tensor<2x3xi8> to memref<2x3xi8>  memref.store %nine, %b[%c0, %c0] : memref<2x3xi8>",
        "bufferization.clone %m : memref<2x3xi8> to memref<2x3xi8>  memref.store %nine, %m[%c0, %c0] : memref<2x3xi8>",
        "bufferization.to_tensor %m : memref<2x3xi8>  bufferization.to_tensor %m restrict : memref<2x3xi8>",
        "bufferization.to_tensor %m : memref<2x3xi8>  memref.dealloc %m : memref<2x3xi8>",
        "%a = memref.subview %m[0, 0] [1, 2] [1, 1] : memref<2x3xi8> to memref<2xi8, strided<[1]>>
         %b = memref.subview %m[0, 1] [1, 2] [1, 1] : memref<2x3xi8> to memref<2xi8, strided<[1], offset: 1>>
         memref.copy %a, %b : memref<2xi8, strided<[1]>> to memref<2xi8, strided<[1], offset: 1>>",
    ] {
        assert!(matches!(run("", body), Err(Stop::Unclear(_))), "{body}");
    }
    assert_values(&[
        (
            "i8",
            "unknown",
            "bufferization.to_tensor %m restrict writable : memref<2x3xi8> to tensor<2x3xi8>
             %r = memref.load %m[%c0, %c0] : memref<2x3xi8>",
        ),
        ("index", "unknown", "%r = memref.extract_aligned_pointer_as_index %m : memref<2x3xi8> -> index"),
    ]);
}

#[test]
fn a_unit_dimension_has_no_known_stride_once_others_like_it_are_dropped() {
    let stride = |sizes: &str, view: &str, dim: usize| {
        let rank = view.matches('x').count();
        let open = format!("memref<{view}i8, strided<[{}], offset: ?>>", vec!["?"; rank].join(", "));
        let body = format!(
            "%a = memref.alloc() : memref<2x3x4xi8>
             %d = memref.cast %a : memref<2x3x4xi8> to memref<2x3x4xi8, strided<[?, ?, ?], offset: ?>>
             %v = memref.subview %d[0, 0, 0] [{sizes}] [1, 1, 1] : memref<2x3x4xi8, strided<[?, ?, ?], offset: ?>> to {open}
             %base, %offset, %sizes:{rank}, %strides:{rank} = memref.extract_strided_metadata %v
               : {open} -> memref<i8>{}
             %r = arith.addi %strides#{dim}, %c0 : index",
            ", index".repeat(1 + 2 * rank)
        );
        run("index", &body).unwrap()
    };
    assert_eq!(stride("1, 1, 4", "1x4x", 0), "unknown");
    assert_eq!(stride("1, 1, 4", "1x4x", 1), "1");
    assert_eq!(stride("1, 1, 4", "1x1x4x", 1), "4");
}

#[test]
fn each_fault_breaks_its_own_rule() {
    for (rule, body) in [
        ("tensor.empty.size-count", "tensor.empty() : tensor<?xi8>"),
        ("tensor.extract.index-count", "tensor.extract %t[%c0] : tensor<2x3xi8>"),
        (
            "tensor.extract_slice.in-bounds",
            "tensor.extract_slice %t[0, 1] [2, 2] [1, 2] : tensor<2x3xi8> to tensor<2x2xi8>",
        ),
        (
            "tensor.extract_slice.slice-shape",
            "tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<2x3xi8> to tensor<2xi8>",
        ),
        ("tensor.collapse_shape.reassociation", "tensor.collapse_shape %t [[1, 0]] : tensor<2x3xi8> into tensor<6xi8>"),
        ("tensor.collapse_shape.group-sizes", "tensor.collapse_shape %t [[0, 1]] : tensor<2x3xi8> into tensor<?xi8>"),
        (
            "tensor.concat.result-shape",
            "tensor.concat dim(0) %t, %t : (tensor<2x3xi8>, tensor<2x3xi8>) -> tensor<2x6xi8>",
        ),
        ("memref.alloc.symbol-count", "memref.alloc() : memref<2xi8, strided<[?]>>"),
        ("memref.get_global.global-type", "memref.get_global @g : memref<6xi8>"),
        ("memref.cast.compatible-layout", "memref.cast %m : memref<2x3xi8> to memref<2x3xi8, strided<[4, 1]>>"),
        (
            "memref.subview.result-layout",
            "memref.subview %m[0, 0] [2, 1] [1, 1] : memref<2x3xi8> to memref<2xi8, strided<[1]>>",
        ),
        (
            "memref.collapse_shape.contiguous",
            "%v = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<2x3xi8> to memref<2x2xi8, strided<[3, 1]>>
             memref.collapse_shape %v [[0, 1]] : memref<2x2xi8, strided<[3, 1]>> into memref<4xi8, strided<[1]>>",
        ),
        (
            "bufferization.materialize_in_destination.writable",
            "bufferization.materialize_in_destination %t in %m : (tensor<2x3xi8>, memref<2x3xi8>) -> ()",
        ),
    ] {
        let broken: Vec<String> =
            verify(&program("", body)).violations.iter().map(|violation| violation.name()).collect();
        assert_eq!(broken, [rule], "{body}");
    }
}

#[test]
fn an_allocation_of_negative_size_is_left_open() {
    let body = "%n = arith.constant -1 : index  %b = memref.alloc(%n) : memref<?xi8>";
    assert!(matches!(run("", body), Err(Stop::Unclear(_))));
}
