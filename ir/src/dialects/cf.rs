//! The `cf` dialect.

use std::ops::Range;

use crate::decl::{ANY, AttrKind, BOOL, OpDef, Role, TypeSet, elems, op, shapes};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Type, Value};

dialect! {
    Cf "cf", docs: "ControlFlow dialect documentation (ControlFlowOps.td)";

    Assert "assert" => op()
        .role(Role::Assertion)
        .operand("arg", BOOL)
        .attr("msg", AttrKind::Str)
        .effects()
        .syntax("$arg , $msg attrs"),
    Br "br" => branch(),
    CondBr "cond_br" => conditional_branch(),
    Switch "switch" => multiway_branch(),
}

pub(super) fn branch() -> OpDef {
    op().role(Role::Jump)
        .operands("destOperands", ANY)
        .branch(|op| Some(vec![op.range("destOperands")]))
        .syntax("^destOperands attrs")
}

pub(super) fn conditional_branch() -> OpDef {
    op().operand("condition", BOOL)
        .operands("trueDestOperands", ANY)
        .operands("falseDestOperands", ANY)
        .optional_attr("branch_weights", AttrKind::List(Type::I32))
        .segments()
        .branch(|op| Some(vec![op.range("trueDestOperands"), op.range("falseDestOperands")]))
        .syntax("$condition (? weights ( $branch_weights ) ?) , ^trueDestOperands , ^falseDestOperands attrs")
}

pub(super) fn multiway_branch() -> OpDef {
    op().operand("flag", TypeSet::new(shapes::SCALAR, elems::INTEGER))
        .operands("defaultOperands", ANY)
        .operands("caseOperands", ANY)
        .optional_attr("case_values", AttrKind::ELEMENTS)
        .attr("case_operand_segments", AttrKind::List(Type::I32))
        .segments()
        .branch(switch_operands)
        .custom_syntax(parse_switch)
        .rule("case-count", "there is one case value for each case destination", |op, _| {
            let values = op.attr("case_values").map_or(Some(0), |values| values.ty()?.element_count())?;
            Some(values + 1 == op.successors.len())
        })
        .rule("case-type", "the case values have the type of `flag`", |op, _| {
            Some(op.attr("case_values")?.ty()?.elem() == op.ty("flag")?)
        })
}

/// A switch on `flag`. Each destination is a block and the values passed to it; each case also has its value's bits.
pub fn switch(flag: Value, default: (usize, Vec<Value>), cases: Vec<(u128, usize, Vec<Value>)>) -> Op {
    let mut op = Op::new(Cf::Switch, &[]).with_successors(&[default.0]);
    op.successors.extend(cases.iter().map(|case| case.1));
    set_cases(&mut op, flag, default.1, cases.into_iter().map(|(bits, _, operands)| (bits, operands)).collect());
    op
}

fn set_cases(op: &mut Op, flag: Value, default: Vec<Value>, cases: Vec<(u128, Vec<Value>)>) {
    let (values, operands): (Vec<u128>, Vec<Vec<Value>>) = cases.into_iter().unzip();
    if !values.is_empty() {
        op.attrs.set("case_values", Attr::dense(Type::vector(&[values.len() as i64], flag.ty.clone()), values));
    }
    let sizes: Vec<i64> = operands.iter().map(|operands| operands.len() as i64).collect();
    op.attrs.set("case_operand_segments", Attr::i32s(&sizes));
    op.set_groups(&[vec![flag], default, operands.concat()]);
}

fn switch_operands(op: &Op) -> Option<Vec<Range<usize>>> {
    let mut ranges = vec![op.range("defaultOperands")];
    let mut cases = op.range("caseOperands");
    for size in op.ints("case_operand_segments")? {
        let end = cases.start.checked_add(usize::try_from(size).ok()?)?;
        ranges.push(cases.start..end);
        cases.start = end;
    }
    (cases.start == cases.end).then_some(ranges)
}

/// `%flag : type, [default: ^a, 1: ^b(..)]`, or with the default before the bracket, as `llvm.switch` has it.
fn parse_switch(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let mut flag = [parser.operand()?];
    parser.expect(":")?;
    let (at, ty) = (parser.offset(), parser.ty()?);
    parser.bind(&mut flag, std::slice::from_ref(&ty), at)?;
    parser.expect(",")?;
    let inside = parser.eat("[");
    if inside {
        parser.expect("default")?;
        parser.expect(":")?;
    }
    let default = parser.successor_with_operands(op)?;
    if !inside {
        parser.expect("[")?;
    }
    let mut cases = Vec::new();
    while !parser.eat("]") {
        if inside || !cases.is_empty() {
            parser.expect(",")?;
        }
        let bits = parser.number_attr(Some(&ty))?.bits().map_or(0, |bits| bits[0]);
        parser.expect(":")?;
        cases.push((bits, parser.successor_with_operands(op)?));
    }
    let [flag] = flag;
    set_cases(op, flag, default, cases);
    parser.attr_dict(op).map(|()| Vec::new())
}
