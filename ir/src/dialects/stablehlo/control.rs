//! Control flow, calls and tuples.

use super::types::*;
use super::{Stablehlo, syntax};
use crate::decl::{ANY, AttrKind, Blocks, OpDef, op};
use crate::dialects::func::{self, Func};
use crate::{Attr, Op, Scope, Signature, Type, types_of};

pub(super) fn terminator() -> OpDef {
    op().operands("results", ANY).terminator().syntax("$results attrs (? : type:results ?)")
}

const NO_ARGUMENTS: &str = "the branches take no arguments";
const BRANCHES_AGREE: &str = "the branches return the same types";
const BRANCH_RESULTS: &str = "the results have the types that the first branch returns";

fn takes_nothing(op: &Op) -> Option<bool> {
    Some(op.blocks().all(|block| block.args.is_empty()))
}

fn branches_agree(op: &Op) -> Option<bool> {
    let first = returned(op, 0)?;
    Some((1..op.regions.len()).filter_map(|branch| returned(op, branch)).all(|other| alike(first, other)))
}

pub(super) fn case() -> OpDef {
    op().operand("index", SCALAR_I32)
        .results("results", VALUE)
        .regions("branches", Blocks::One, Some(Stablehlo::Return.into()))
        .rule("C1", "there is a branch", |op, _| Some(!op.regions.is_empty()))
        .rule("C2", NO_ARGUMENTS, |op, _| takes_nothing(op))
        .rule("C3", BRANCHES_AGREE, |op, _| branches_agree(op))
        .rule("C4", BRANCH_RESULTS, |op, _| Some(alike(&op.results, returned(op, 0)?)))
}

pub(super) fn if_else() -> OpDef {
    op().operand("pred", SCALAR_BOOL)
        .results("results", VALUE)
        .function("true_branch")
        .function("false_branch")
        .rule("C1", NO_ARGUMENTS, |op, _| takes_nothing(op))
        .rule("C2", BRANCHES_AGREE, |op, _| branches_agree(op))
        .rule("C3", BRANCH_RESULTS, |op, _| Some(alike(&op.results, returned(op, 0)?)))
}

pub(super) fn while_loop() -> OpDef {
    op().operands("operand", VALUE)
        .results("results", VALUE)
        .function("cond")
        .function("body")
        .custom_syntax(syntax::while_loop)
        .rule("C1", "`cond` takes the operands' types, and returns a tensor<i1> of rank 0", |op, _| {
            Some(alike(&op.block(0)?.args, &op.operands) && are_scalars(returned(op, 0)?, &[&Type::I1]))
        })
        .rule("C2", "`body` takes and returns the operands' types", |op, _| {
            Some(alike(&op.block(1)?.args, &op.operands) && alike(returned(op, 1)?, &op.operands))
        })
        .rule("C3", "the results have the operands' types", |op, _| Some(alike(&op.results, &op.operands)))
}

fn decomposition<'a>(op: &Op, scope: &Scope<'a>) -> Option<&'a Signature> {
    func::signature(scope.symbol(op.attr("decomposition")?.as_str()?).filter(|symbol| symbol.is(Func::Func))?)
}

pub(super) fn composite() -> OpDef {
    op().operands("inputs", VALUE)
        .results("results", VALUE)
        .attr("name", AttrKind::Str)
        .attr("decomposition", AttrKind::Symbol)
        .default_attr("version", AttrKind::I32, Attr::i32(0))
        // The decomposition alone gives its meaning.
        .tolerates(&["composite_attributes"])
        .regions("composite_regions", Blocks::Any, None)
        .effects()
        .syntax("$name $inputs (? ( $composite_regions ) ?) attrs : signature")
        .rule("C1", "`name` has a namespace, as in `my.op`", |op, _| {
            let parts = op.attr("name")?.as_str()?.split_once('.');
            Some(parts.is_some_and(|(space, name)| !space.is_empty() && !name.is_empty()))
        })
        .rule("C2", "`decomposition` names a function", |op, scope| Some(decomposition(op, scope).is_some()))
        .rule("C3", "the inputs have the decomposition's types", |op, scope| {
            Some(types_of(&op.operands) == decomposition(op, scope)?.inputs)
        })
        .rule("C4", "the results have the decomposition's types", |op, scope| {
            Some(types_of(&op.results) == decomposition(op, scope)?.results)
        })
}

pub(super) fn custom_call() -> OpDef {
    op().operands("inputs", ANY)
        .results("results", ANY)
        .attr("call_target_name", AttrKind::Str)
        .tolerates(&["api_version", "custom_call_schedule", "has_side_effect", "operand_layouts", "result_layouts"])
        .tolerates_if("backend_config", |config| config.as_str() == Some(""))
        .tolerates_if("called_computations", |list| list.as_array().is_some_and(<[Attr]>::is_empty))
        .tolerates_if("output_operand_aliases", |list| list.as_array().is_some_and(<[Attr]>::is_empty))
        .effects()
        .custom_syntax(syntax::custom_call)
}

pub(super) fn optimization_barrier() -> OpDef {
    op().operands("operand", TENSOR)
        .results("result", TENSOR)
        .infer(|op| Some(types_of(&op.operands)))
        .syntax("attrs (? $operand : type:operand ?) (? ( ) ?)")
        .rule("C1", "the results have the operands' types", |op, _| Some(alike(&op.operands, &op.results)))
}

const TUPLE: crate::decl::TypeSet =
    ANY.such_that("that is a tuple of StableHLO values", |ty| matches!(ty, Type::Tuple(_)) && VALUE.contains(ty));

pub(super) fn tuple() -> OpDef {
    op().operands("val", VALUE).result("result", TUPLE).custom_syntax(syntax::tuple).rule(
        "C1",
        "the result is a tuple of the operands' types",
        |op, _| Some(compatible(op.ty("result")?, &Type::Tuple(types_of(&op.operands).into()))),
    )
}

pub(super) fn get_tuple_element() -> OpDef {
    fn element(op: &Op) -> Option<&Type> {
        let Type::Tuple(items) = op.ty("operand")? else { return None };
        items.get(usize::try_from(op.int("index")?).ok()?)
    }
    op().operand("operand", TUPLE)
        .result("result", VALUE)
        .attr("index", AttrKind::I32)
        .syntax("$operand [ $index ] attrs : signature")
        .rule("C1", "the tuple has an element at `index`", |op, _| Some(element(op).is_some()))
        .rule("C2", "the result has that element's type", |op, _| Some(compatible(element(op)?, op.ty("result")?)))
}
