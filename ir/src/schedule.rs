//! Transform schedules: ops of the `transform` dialect that stand beside a payload, and say how to rewrite it.
//!
//! To the verifier and the interpreter they are unknown ops that nothing calls.

use rustc_hash::FxHashMap;

use crate::{Attr, Attrs, Block, Module, Op, OpName, Pass, Pipeline, Type, Value};

pub const DIALECT: &str = "transform";
/// The pass that runs the schedule in a program.
pub const INTERPRETER: &str = "transform-interpreter";
const PREFIX: &str = "transform.";
const ENTRY: &str = "__transform_main";
const HAS_SEQUENCES: &str = "transform.with_named_sequence";
/// With a number: the attribute on the payload ops that one operand of a step stands for.
const MARK: &str = "plumbline.operand";

impl Pass {
    /// Whether it runs the schedule in the program. Old releases and other projects have their own pass for that.
    pub fn runs_schedule(&self) -> bool {
        self.name == INTERPRETER || self.name.ends_with("-transform-dialect-interpreter")
    }
}

impl Pipeline {
    pub fn runs_schedule(&self) -> bool {
        self.passes.iter().any(Pass::runs_schedule)
    }
}

impl Op {
    /// For an op of a schedule: its name without the dialect.
    pub fn step_name(&self) -> Option<&str> {
        if self.kind().is_some() { None } else { self.name().strip_prefix(PREFIX) }
    }

    /// Whether it only holds a schedule together, or finds the ops for a step.
    pub(crate) fn frames_schedule(&self) -> bool {
        matches!(
            self.step_name(),
            Some("named_sequence" | "sequence" | "yield" | "structured.match" | "apply_patterns")
        )
    }
}

/// An op of a schedule.
pub fn op(step: &str) -> Op {
    Op::named(OpName::Unknown(format!("{PREFIX}{step}").into()))
}

/// The type of a handle to ops of one name, or of any.
pub fn handle(name: Option<&str>) -> Type {
    Type::Opaque(name.map_or("!transform.any_op".to_owned(), |name| format!("!transform.op<\"{name}\">")).into())
}

fn is_handle(ty: &Type) -> bool {
    *ty == handle(None) || matches!(ty, Type::Opaque(text) if text.starts_with("!transform.op<"))
}

/// The outermost ops of the schedule, wherever they stand.
pub fn roots(module: &Module) -> Vec<&Op> {
    fn collect<'m>(ops: &'m [Op], found: &mut Vec<&'m Op>) {
        for op in ops {
            match op.step_name() {
                Some(_) => found.push(op),
                None => op.blocks().for_each(|block| collect(&block.ops, found)),
            }
        }
    }
    let mut found = Vec::new();
    collect(&module.ops, &mut found);
    found
}

/// Every op of the schedule.
pub fn all_ops(module: &Module) -> Vec<&Op> {
    let mut ops = Vec::new();
    roots(module).into_iter().for_each(|root| root.walk(&mut |op| ops.push(op)));
    ops
}

fn is_entry(op: &Op) -> bool {
    op.step_name() == Some("named_sequence") && op.symbol() == Some(ENTRY)
}

/// The steps of the sequence at which the interpreter starts. None unless there is exactly one such.
pub fn steps(module: &Module) -> &[Op] {
    let mut entries = roots(module).into_iter().filter(|op| is_entry(op));
    match (entries.next().and_then(|entry| entry.block(0)?.ops.split_last()), entries.next()) {
        (Some((_, steps)), None) => steps,
        _ => &[],
    }
}

/// The name of the last step or, where that applies one set of patterns, of the set.
pub fn last_step(module: &Module) -> Option<&str> {
    let last = steps(module).last()?;
    Some(if let Some([set]) = last.block(0).map(|body| body.ops.as_slice()) { set.name() } else { last.name() })
}

/// The program without its schedule.
pub fn payload(module: &Module) -> Module {
    fn strip(ops: &mut Vec<Op>) {
        ops.retain_mut(|op| {
            let held_schedule = op.is_module() && op.attrs.remove(HAS_SEQUENCES).is_some();
            op.blocks_mut().for_each(|block| strip(&mut block.ops));
            op.step_name().is_none() && !(held_schedule && op.blocks().all(|block| block.ops.is_empty()))
        });
    }
    let mut payload = module.clone();
    payload.attrs.remove(HAS_SEQUENCES);
    strip(&mut payload.ops);
    payload
}

/// The payload of `module` under the schedule of another file.
pub fn attach(module: &Module, schedule: &Module) -> Module {
    let mut joined = payload(module);
    for root in roots(schedule) {
        let root = adopted(&mut joined, root);
        joined.ops.push(root);
    }
    joined.attrs.set(HAS_SEQUENCES, Attr::Unit);
    joined
}

/// A copy of an op from elsewhere, with values that are new to the module.
fn adopted(module: &mut Module, op: &Op) -> Op {
    let (mut op, mut renamed) = (op.clone(), FxHashMap::default());
    op.walk_values_mut(&mut |value| {
        value.id = *renamed.entry(value.id).or_insert_with(|| module.new_value(value.ty.clone()).id);
    });
    op
}

/// The program with only the first `count` of its [`steps`], and then `more`.
fn cut_with(module: &Module, count: usize, more: &[Op]) -> Module {
    let mut module = module.clone();
    module.walk_mut(&mut |op| {
        if is_entry(op)
            && let Some(body) = op.blocks_mut().next()
        {
            let end = body.ops.len().saturating_sub(1);
            body.ops.splice(count.min(end)..end, more.iter().cloned());
        }
    });
    module
}

/// The program with only the first `count` of its [`steps`].
pub fn cut(module: &Module, count: usize) -> Module {
    cut_with(module, count, &[])
}

fn mark_name(operand: usize) -> String {
    format!("{MARK}{operand}")
}

/// The program with a schedule that stops before one of its [`steps`], and marks the ops that the step would be given.
pub fn until(module: &Module, step: usize) -> Module {
    let operands = steps(module).get(step).into_iter().flat_map(|step| step.operands.iter().enumerate());
    let annotation = |(position, operand): (usize, &Value)| {
        Op { operands: vec![operand.clone()], ..op("annotate") }.with_attr("name", Attr::str(&mark_name(position)))
    };
    cut_with(module, step, &operands.filter(|(_, operand)| is_handle(&operand.ty)).map(annotation).collect::<Vec<_>>())
}

/// Marks a payload op as one that an operand of a step stands for.
pub fn mark(op: &mut Op, operand: usize) {
    op.attrs.set(mark_name(operand), Attr::Unit);
}

pub fn is_marked(op: &Op, operand: usize) -> bool {
    !op.attrs.is_empty() && op.attrs.get(&mark_name(operand)).is_some()
}

pub fn remove_marks(module: &mut Module) {
    module.walk_mut(&mut |op| op.attrs.retain(|name, _| !name.starts_with(MARK)));
}

/// The op that finds what is marked for an operand. Marks that the ops' name makes needless are taken off.
fn matcher(payload: &mut Module, operand: usize) -> Option<Op> {
    let (mut marked, mut others) = (std::collections::BTreeSet::new(), std::collections::BTreeSet::new());
    payload.walk(&mut |op| _ = if is_marked(op, operand) { &mut marked } else { &mut others }.insert(op.name()));
    if marked.is_empty() {
        return None;
    }
    let matcher = op("structured.match").with_attr("ops", Attr::array(marked.iter().map(|name| Attr::str(name))));
    if !marked.is_disjoint(&others) {
        return Some(matcher.with_attr("op_attrs", Attr::Dict(Attrs::from_iter([(mark_name(operand), Attr::Unit)]))));
    }
    payload.walk_mut(&mut |op| _ = op.attrs.remove(&mark_name(operand)));
    Some(matcher)
}

/// A marked payload under a schedule of one step. `None` if nothing is marked for one of the step's operands.
pub fn with_step(mut payload: Module, step: &Op) -> Option<Module> {
    let (mut step, root) = (adopted(&mut payload, step), payload.new_value(handle(None)));
    let mut ops = Vec::new();
    for (position, operand) in step.operands.iter_mut().enumerate() {
        if payload.attrs.remove(&mark_name(position)).is_some() {
            *operand = root.clone();
            continue;
        }
        *operand = payload.new_value(operand.ty.clone());
        ops.push(Op {
            operands: vec![root.clone()],
            results: vec![operand.clone()],
            ..matcher(&mut payload, position)?
        });
    }
    ops.extend([step, op("yield")]);
    let is_only_read = Attr::Dict(Attrs::from_iter([("transform.readonly", Attr::Unit)]));
    let entry = op("named_sequence")
        .with_attr("sym_name", Attr::str(ENTRY))
        .with_attr("function_type", Attr::Type(Type::function(vec![root.ty.clone()], Vec::new())))
        .with_attr("arg_attrs", Attr::array([is_only_read]))
        .with_region(Block { args: vec![root], ops });
    payload.ops.push(entry);
    payload.attrs.set(HAS_SEQUENCES, Attr::Unit);
    Some(payload)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ValueId, parse};

    fn names(module: &Module) -> Vec<&str> {
        steps(module).iter().filter_map(Op::step_name).collect()
    }

    #[test]
    fn a_schedule_is_added_cut_and_taken_off_and_is_no_function() {
        let text =
            "func.func @f(%x: i8) -> i8 { %y = arith.addi %x, %x : i8  %z = arith.addi %y, %x : i8  return %z : i8 }";
        let (plain, mut marked) = (parse(text).unwrap(), parse(text).unwrap());
        let step = Op { operands: vec![Value { id: ValueId(0), ty: handle(None) }], ..op("apply_cse") };
        assert_eq!(with_step(plain.clone(), &step), None);
        mark(&mut marked.ops[0].regions[0].blocks[0].ops[1], 0);
        let scheduled = parse(&with_step(marked, &step).unwrap().to_string()).unwrap();
        assert_eq!(names(&scheduled), ["structured.match", "apply_cse"]);
        assert!(steps(&scheduled)[0].attr("op_attrs").is_some() && crate::verify(&scheduled).violations.is_empty());
        assert_eq!((scheduled.all_functions().len(), scheduled.counted_ops().len()), (1, 3));
        assert_eq!(names(&until(&scheduled, 1)), ["structured.match", "annotate"]);
        assert_eq!(names(&attach(&plain, &cut(&scheduled, 1))), ["structured.match"]);
        let mut stripped = payload(&scheduled);
        remove_marks(&mut stripped);
        assert_eq!(stripped.to_string(), plain.to_string());
    }
}
