//! A kernel that takes a vector from one arbitrary layout to another.

use arbitrary::{Result, Unstructured};
use plumbline_compiler::Layout;
use plumbline_ir::{Attr, Type};

const ELEMENTS: [(Type, i64); 5] = [(Type::I32, 32), (Type::I16, 16), (Type::I8, 8), (Type::F32, 32), (Type::BF16, 16)];

/// Replicated along some of the axes that `may_replicate`.
fn layout(u: &mut Unstructured<'_>, width: i64, may_replicate: [bool; 2]) -> Result<(Attr, [bool; 2])> {
    let rows = 8 * 32 / width;
    let tile_rows = rows >> u.int_in_range(0..=rows.ilog2())?;
    let mut offsets = [None; 2];
    for (axis, span) in [tile_rows, rows / tile_rows * 128].into_iter().enumerate() {
        if !may_replicate[axis] || u.ratio(1, 3)? {
            offsets[axis] = Some(u.int_in_range(0..=span - 1)?);
        }
    }
    let layout = Layout::new(width, tile_rows, offsets).ok_or(arbitrary::Error::IncorrectFormat)?;
    Ok((layout.attr(), offsets.map(|offset| offset.is_none())))
}

pub(super) fn kernel(u: &mut Unstructured<'_>) -> Result<String> {
    let ((elem, width), is_mask) = (u.choose(&ELEMENTS)?.clone(), u.ratio(1, 3)?);
    let sizes = [u.int_in_range(1..=3)?, u.int_in_range(1..=40)?, u.int_in_range(1..=300)?];
    let uniform = [u.ratio(1, 4)?, u.ratio(1, 4)?];
    let loaded = [sizes[0], if uniform[0] { 1 } else { sizes[1] }, if uniform[1] { 1 } else { sizes[2] }];
    let minor = u.int_in_range(0..=2)?;
    let (source, whole) = (Type::vector(&loaded[minor..], elem.clone()), Type::vector(&sizes[minor..], elem.clone()));
    // A mask may change its width on the way.
    let mut hop = |may_replicate| {
        let width = if is_mask { *u.choose(&[32, 16, 8])? } else { width };
        layout(u, width, may_replicate)
    };
    let (first, replicated) = hop(uniform)?;
    let (second, _) = hop(replicated)?;

    let memory = |ty: &Type| ty.to_string().replace("vector", "memref").replace('>', ", #tpu.memory_space<vmem>>");
    let (input, output, origin) = (memory(&source), memory(&whole), ["%0"; 3][minor..].join(", "));
    let (compare, zero) = if elem.float().is_some() { ("cmpf ogt", "0.0") } else { ("cmpi sgt", "0") };
    let (moved, start, end, before, after) = match is_mask {
        true => (
            whole.with_elem(Type::I1),
            "%mask",
            "%kept",
            format!("%zero = arith.constant dense<{zero}> : {whole}\n%mask = arith.{compare}, %all, %zero : {whole}"),
            format!("%kept = arith.select %there, %all, %zero : {}, {whole}", whole.with_elem(Type::I1)),
        ),
        false => (whole.clone(), "%all", "%there", String::new(), String::new()),
    };
    Ok(format!(
        "func.func @main(%in: {input}, %out: {output}) attributes {{dimension_semantics = []}} {{
          %0 = arith.constant 0 : index
          %some = vector.load %in[{origin}] : {input}, {source}
          %all = vector.broadcast %some : {source} to {whole}
          {before}
          %here = \"tpu.relayout\"({start}) {{out_layout = [{first}]}} : ({moved}) -> {moved}
          %there = \"tpu.relayout\"(%here) {{out_layout = [{second}]}} : ({moved}) -> {moved}
          {after}
          vector.store {end}, %out[{origin}] : {output}, {whole}
          return
        }}"
    ))
}
