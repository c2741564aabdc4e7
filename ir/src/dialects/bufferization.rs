//! The `bufferization` dialect.

use super::memref::tensor_of;
use super::tensor::shapes::{SAME_ELEMENTS, SIZE_COUNT, sized};
use crate::decl::Typing::Same;
use crate::decl::{AttrKind, BOOL, INDEX, MEMREF, OpDef, TENSOR, TypeSet, elems, op, shapes};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Type};

dialect! {
    Bufferization "bufferization", docs: "Bufferization dialect documentation (BufferizationOps.td)";

    AllocTensor "alloc_tensor" => op()
        .operands("dynamic_sizes", INDEX)
        .optional_operand("copy", Same("result"))
        .optional_operand("size_hint", INDEX)
        .result("result", TENSOR)
        .optional_attr("memory_space", AttrKind::ANY)
        .segments()
        .syntax("( $dynamic_sizes ) (? copy ( $copy ) ?) (? size_hint = $size_hint ?) attrs : type:result")
        .rule("size-count", SIZE_COUNT, |op, _| {
            if op.ty("copy").is_none() { sized(op, "dynamic_sizes", "result") } else { None }
        })
        .rule("copy-without-sizes", "with `copy`, there are no size operands", |op, _| {
            op.ty("copy").map(|_| op.group("dynamic_sizes").is_empty())
        }),
    DeallocTensor "dealloc_tensor" => op().operand("tensor", TENSOR).effects().syntax("$tensor attrs : type:tensor"),
    ToTensor "to_tensor" => copying(op().operand("buffer", MEMREF).result("result", TENSOR))
        .optional_attr("restrict", AttrKind::Unit)
        .optional_attr("writable", AttrKind::Unit)
        .custom_syntax(to_tensor),
    ToBuffer "to_buffer" => copying(op().operand("tensor", TENSOR).result("buffer", MEMREF))
        .optional_attr("read_only", AttrKind::Unit)
        .custom_syntax(to_buffer),
    Clone "clone" => op().operand("input", MEMREF).result("output", MEMREF).syntax("$input attrs : type:input to type:output"),
    MaterializeInDestination "materialize_in_destination" => copying(op())
        .operand("source", TENSOR)
        .operand("dest", TypeSet::new(shapes::TENSOR | shapes::MEMREF, elems::ANY))
        .optional_result("result", TENSOR)
        .optional_attr("restrict", AttrKind::Unit)
        .optional_attr("writable", AttrKind::Unit)
        .writes_memrefs()
        .syntax("$source in (? restrict $restrict ?) (? writable $writable ?) $dest attrs : signature")
        .rule("result", "the result is a destination tensor's type, and a memref gives none", |op, _| {
            Some(op.ty("result") == Some(op.ty("dest")?).filter(|dest| dest.is_tensor()))
        })
        .rule("writable", "`writable` is set exactly when the destination is a memref", |op, _| {
            Some(op.is_set("writable") == op.ty("dest")?.is_memref())
        })
        .rule("restrict", "`restrict` is set only when the destination is a memref", |op, _| {
            Some(!op.is_set("restrict") || op.ty("dest")?.is_memref())
        }),
    Dealloc "dealloc" => op()
        .operands("memrefs", MEMREF)
        .operands("conditions", BOOL)
        .operands("retained", MEMREF)
        .results("updatedConditions", BOOL)
        .segments()
        .effects()
        .custom_syntax(dealloc)
        .rule("condition-count", "there is one condition for each memref", |op, _| {
            Some(op.group("conditions").len() == op.group("memrefs").len())
        })
        .rule("result-for-each-retained", "there is one result for each retained memref", |op, _| {
            Some(op.results.len() == op.group("retained").len())
        }),
}

/// An op whose first two operands or results hold the same elements.
fn copying(def: OpDef) -> OpDef {
    fn pair(op: &Op) -> Option<(&Type, &Type)> {
        let mut types = op.types();
        types.next().zip(types.next())
    }
    def.rule("element-type", SAME_ELEMENTS, |op, _| pair(op).map(|(from, to)| from.elem() == to.elem())).rule(
        "same-shape",
        "the shape does not change",
        |op, _| pair(op).map(|(from, to)| from.shape_fits(to)),
    )
}

/// The operand, its flags, and the one or two types after the colon. Older releases state only the memref's.
fn conversion(parser: &mut Parser<'_>, op: &mut Op, flags: &[&'static str]) -> Result<(Type, Option<Type>)> {
    op.operands.push(parser.operand()?);
    for &flag in flags {
        if parser.eat(flag) {
            op.attrs.set(flag, Attr::Unit);
        }
    }
    parser.attr_dict(op)?;
    parser.expect(":")?;
    Ok((parser.ty()?, if parser.eat("to") { Some(parser.ty()?) } else { None }))
}

fn to_tensor(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let (at, (buffer, tensor)) = (parser.offset(), conversion(parser, op, &["restrict", "writable"])?);
    let tensor = tensor.unwrap_or_else(|| tensor_of(&buffer));
    parser.bind(&mut op.operands, &[buffer], at).map(|()| vec![tensor])
}

fn to_buffer(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let at = parser.offset();
    let (tensor, buffer) = match conversion(parser, op, &["read_only"])? {
        (tensor, Some(buffer)) => (tensor, buffer),
        (buffer, None) => (tensor_of(&buffer), buffer),
    };
    parser.bind(&mut op.operands, &[tensor], at).map(|()| vec![buffer])
}

fn dealloc(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let mut groups = [Vec::new(), Vec::new(), Vec::new()];
    if parser.eat("(") {
        groups[0] = parser.typed_operands()?;
        [")", "if"].iter().try_for_each(|token| parser.expect(token))?;
        groups[1] = parser.list("(", ")", Parser::operand)?;
    }
    if parser.eat("retain") {
        parser.expect("(")?;
        groups[2] = parser.typed_operands()?;
        parser.expect(")")?;
    }
    op.set_groups(&groups);
    parser.attr_dict(op).map(|()| vec![Type::I1; groups[2].len()])
}
