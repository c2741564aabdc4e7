//! The `scf` dialect.

mod syntax;

use crate::decl::Typing::Same;
use crate::decl::{ANY, AttrKind, BOOL, Blocks, INDEX, RANKED_TENSOR, Role, TypeSet, elems, op, shapes};
use crate::{DYNAMIC, Op, OpKind, Type, Value, types_of};

const YIELD: Option<OpKind> = Some(OpKind::Scf(Scf::Yield));
const FORALL_BOUNDS: [(&str, &str); 3] = [
    ("dynamicLowerBound", "staticLowerBound"),
    ("dynamicUpperBound", "staticUpperBound"),
    ("dynamicStep", "staticStep"),
];

dialect! {
    Scf "scf", docs: "SCF dialect documentation (SCFOps.td)";

    Yield "yield" => op()
        .operands("results", ANY)
        .terminator()
        .inside(&[Scf::ExecuteRegion, Scf::For, Scf::If, Scf::IndexSwitch, Scf::While].map(OpKind::from))
        .syntax("attrs (? $results : type:results ?)"),
    If "if" => op()
        .operand("condition", BOOL)
        .results("results", ANY)
        .region("then", Blocks::One, YIELD)
        .region("else", Blocks::AtMostOne, YIELD)
        .custom_syntax(syntax::conditional)
        .rule("no-arguments", NO_ARGUMENTS, |op, _| no_arguments(op))
        .rule("else-with-results", "with results, there is an else block", |op, _| Some(op.results.is_empty() || op.block(1).is_some()))
        .rule("yield-types", YIELD_TYPES, |op, _| yields_results(op)),
    IndexSwitch "index_switch" => op()
        .operand("arg", INDEX)
        .results("results", ANY)
        .attr("cases", AttrKind::I64S)
        .region("default", Blocks::One, YIELD)
        .regions("case", Blocks::One, YIELD)
        .custom_syntax(syntax::index_switch)
        .rule("case-count", "there is one region for each case value", |op, _| Some(op.ints("cases")?.len() + 1 == op.regions.len()))
        .rule("distinct-cases", "no case value occurs twice", |op, _| {
            let cases = op.ints("cases")?;
            Some(cases.iter().collect::<std::collections::BTreeSet<_>>().len() == cases.len())
        })
        .rule("no-arguments", NO_ARGUMENTS, |op, _| no_arguments(op))
        .rule("yield-types", YIELD_TYPES, |op, _| yields_results(op)),
    ExecuteRegion "execute_region" => op()
        .results("results", ANY)
        .optional_attr("no_inline", AttrKind::Unit)
        .region("region", Blocks::Any, YIELD)
        .custom_syntax(syntax::execute_region)
        .rule("not-empty", "the region has a block", |op, _| Some(op.block(0).is_some()))
        .rule("no-arguments", NO_ARGUMENTS, |op, _| no_arguments(op))
        .rule("yield-types", YIELD_TYPES, |op, _| yields_results(op)),
    For "for" => op()
        .operand("lowerBound", TypeSet::new(shapes::SCALAR, elems::SIGNLESS | elems::INDEX))
        .operand("upperBound", Same("lowerBound"))
        .operand("step", Same("lowerBound"))
        .operands("initArgs", ANY)
        .results("results", ANY)
        .optional_attr("unsignedCmp", AttrKind::Unit)
        .region("body", Blocks::One, YIELD)
        .custom_syntax(syntax::for_loop)
        .rule("init-types", "the initial values have the result types", |op, _| Some(same_types(op.group("initArgs"), &op.results)))
        .rule("body-arguments", "the body takes the induction variable, then the loop-carried values", |op, _| {
            Some(same_types(&op.block(0)?.args, &op.operands[2..]))
        })
        .rule("yield-types", YIELD_TYPES, |op, _| yields_results(op)),
    While "while" => op()
        .role(Role::TwoPhaseLoop)
        // Copied from the `scf.for` that it was made of. It means nothing here.
        .tolerates(&["unsignedCmp"])
        .operands("inits", ANY)
        .results("results", ANY)
        .region("before", Blocks::One, Some(Scf::Condition.into()))
        .region("after", Blocks::One, YIELD)
        .custom_syntax(syntax::while_loop)
        .rule("before-arguments", "`before` takes the types of the initial values", |op, _| Some(same_types(&op.block(0)?.args, &op.operands)))
        .rule("after-arguments", "`after` takes the result types", |op, _| Some(same_types(&op.block(1)?.args, &op.results)))
        .rule("condition-types", "scf.condition forwards the result types", |op, _| {
            Some(same_types(op.block(0)?.yielded()?.get(1..)?, &op.results))
        })
        .rule("yield-types", "`after` yields the types of the initial values", |op, _| Some(same_types(op.block(1)?.yielded()?, &op.operands))),
    Condition "condition" => op()
        .operand("condition", BOOL)
        .operands("args", ANY)
        .terminator()
        .inside(&[Scf::While.into()])
        .syntax("( $condition ) attrs (? $args : type:args ?)"),
    Parallel "parallel" => op()
        .role(Role::ReducingLoop)
        .tolerates(&["mapping"])
        .operands("lowerBound", INDEX)
        .operands("upperBound", INDEX)
        .operands("step", INDEX)
        .operands("initVals", ANY)
        .results("results", ANY)
        .segments()
        .region("body", Blocks::One, Some(Scf::Reduce.into()))
        .custom_syntax(syntax::parallel)
        .rule("bound-count", "each of at least one dimension has a lower bound, an upper bound and a step", |op, _| {
            let rank = op.group("step").len();
            Some(rank > 0 && op.group("lowerBound").len() == rank && op.group("upperBound").len() == rank)
        })
        .rule("body-arguments", "the body takes one index for each dimension", |op, _| Some(same_types(&op.block(0)?.args, op.group("step"))))
        .rule("positive-step", "a constant step is positive", |op, scope| {
            Some(op.group("step").iter().filter_map(|step| scope.constant(step)?.as_int()).all(|step| step > 0))
        })
        .rule("init-types", "the initial values have the result types", |op, _| Some(same_types(op.group("initVals"), &op.results)))
        .rule("reduction-types", "scf.reduce takes the result types", |op, _| Some(same_types(op.block(0)?.yielded()?, &op.results))),
    Reduce "reduce" => op()
        .operands("operands", ANY)
        .regions("reduction", Blocks::One, Some(Scf::ReduceReturn.into()))
        .terminator()
        .inside(&[Scf::Parallel.into()])
        .custom_syntax(syntax::reduce)
        .rule("reduction-count", "there is one region for each operand", |op, _| Some(op.regions.len() == op.operands.len()))
        .rule("reduction-arguments", "each region takes two values of its operand's type", |op, _| {
            Some(op.blocks().zip(&op.operands).all(|(block, operand)| types_of(&block.args) == [operand.ty.clone(), operand.ty.clone()]))
        })
        .rule("reduction-result", "each region returns its operand's type", |op, _| {
            let returns = |(block, operand): (&crate::Block, &Value)| block.yielded()?.first().map(|value| value.ty == operand.ty);
            Some(op.blocks().zip(&op.operands).filter_map(returns).all(|same| same))
        }),
    ReduceReturn "reduce.return" => op()
        .operand("result", ANY)
        .terminator()
        .inside(&[Scf::Reduce.into()])
        .syntax("$result attrs : type:result"),
    Forall "forall" => op()
        .operands("dynamicLowerBound", INDEX)
        .operands("dynamicUpperBound", INDEX)
        .operands("dynamicStep", INDEX)
        .operands("outputs", RANKED_TENSOR)
        .results("results", ANY)
        .attr("staticLowerBound", AttrKind::I64S)
        .attr("staticUpperBound", AttrKind::I64S)
        .attr("staticStep", AttrKind::I64S)
        .tolerates(&["mapping"])
        .segments()
        .region("body", Blocks::One, Some(Scf::InParallel.into()))
        .custom_syntax(syntax::forall)
        .rule("bound-count", "each dimension has a lower bound, an upper bound and a step, constant or not", |op, _| {
            let rank = op.ints("staticLowerBound")?.len();
            Some(FORALL_BOUNDS.iter().all(|(values, constants)| {
                let constants = op.ints(constants).unwrap_or_default();
                constants.len() == rank && constants.iter().filter(|&&bound| bound == DYNAMIC).count() == op.group(values).len()
            }))
        })
        .rule("output-types", "the shared outputs have the result types", |op, _| Some(same_types(op.group("outputs"), &op.results)))
        .rule("body-arguments", "the body takes one index for each dimension, then the shared outputs", |op, _| {
            let indices = vec![Type::Index; op.ints("staticLowerBound")?.len()];
            Some(types_of(&op.block(0)?.args) == [indices, types_of(op.group("outputs"))].concat())
        }),
    InParallel "forall.in_parallel" => op()
        .region("region", Blocks::Graph, None)
        .terminator()
        .inside(&[Scf::Forall.into()])
        .syntax("$region attrs")
        .rule("shared-destinations", "each op inside writes to a shared output of the loop", |op, scope| {
            let shared = &scope.parent()?.block(0)?.args;
            Some(op.block(0)?.ops.iter().all(|write| write.kind().is_none() || write.group("dest").iter().any(|dest| shared.contains(dest))))
        }),
}

const NO_ARGUMENTS: &str = "its regions take no arguments";
const YIELD_TYPES: &str = "scf.yield hands back the result types";

pub fn same_types(a: &[Value], b: &[Value]) -> bool {
    a.iter().map(|value| &value.ty).eq(b.iter().map(|value| &value.ty))
}

fn no_arguments(op: &Op) -> Option<bool> {
    Some(op.regions.iter().filter_map(|region| region.blocks.first()).all(|entry| entry.args.is_empty()))
}

fn yields_results(op: &Op) -> Option<bool> {
    let mut yields = op.blocks().filter_map(|block| block.ops.last()).filter(|last| last.is(Scf::Yield));
    Some(yields.all(|end| same_types(&end.operands, &op.results)))
}
