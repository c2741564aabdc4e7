//! Copies of a function that can be judged where the function itself cannot.

mod smaller;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::linalg::{Linalg, implicit_body};
use plumbline_ir::dialects::tensor::Tensor;
use plumbline_ir::{Attr, Block, Module, Op, Value, ValueId};
use rustc_hash::FxHashSet;

pub use self::smaller::{smaller, work};

/// The program without the functions that the one at `path` does not need.
fn alone(program: &Module, path: &str) -> Module {
    let (mut alone, name) = (program.clone(), path.rsplit("::").next());
    let used = program.used_symbols();
    let is_needed =
        |op: &Op| !op.is_function() || op.symbol() == name || op.symbol().is_some_and(|it| used.contains(it));
    alone.ops.retain(is_needed);
    alone.walk_mut(&mut |op| op.blocks_mut().for_each(|block| block.ops.retain(is_needed)));
    alone
}

/// The ops that fill `empty` with ones, the last of which gives the filled tensor.
fn filling(module: &mut Module, empty: &Value) -> Option<[Op; 2]> {
    let elem = Some(empty.ty.elem().clone()).filter(plumbline_ir::Type::is_scalar)?;
    let one = elem.float().map_or_else(|| Attr::int(1, elem.clone()), |format| Attr::float(1.0, format));
    let constant = Op::new(Arith::Constant, &[]).with_attr("value", one).with_results(vec![module.new_value(elem)]);
    let fill = Op::grouped(Linalg::Fill, &[&constant.results, std::slice::from_ref(empty)]);
    let body = implicit_body(&fill, &mut |ty| module.new_value(ty))?;
    Some([constant, fill.with_region(body).with_results(vec![module.new_value(empty.ty.clone())])])
}

/// A copy of the function at `path` in which no structured op reads an empty tensor, as tests often have them do
/// because only the form of the result is checked. `None` if none does.
pub fn initialised(program: &Module, path: &str) -> Option<Module> {
    let (mut copy, mut empties, mut changed) = (alone(program, path), FxHashSet::<ValueId>::default(), false);
    copy.walk(&mut |op| empties.extend(op.results.iter().filter(|_| op.is(Tensor::Empty)).map(|result| result.id)));
    let reads = |op: &Op, position: usize| {
        let body = op.block(0).filter(|body| body.args.len() == op.operands.len() && !op.range("outputs").is_empty());
        body.is_some_and(|body| body.ops.iter().any(|inner| inner.operands.contains(&body.args[position])))
    };
    let mut ops = std::mem::take(&mut copy.ops);
    let mut fill = |block: &mut Block| {
        for mut op in std::mem::take(&mut block.ops) {
            for position in 0..op.operands.len() {
                if empties.contains(&op.operands[position].id)
                    && reads(&op, position)
                    && let Some(filling) = filling(&mut copy, &op.operands[position])
                {
                    (op.operands[position], changed) = (filling[1].results[0].clone(), true);
                    block.ops.extend(filling);
                }
            }
            block.ops.push(op);
        }
    };
    ops.iter_mut().for_each(|op| op.walk_mut(&mut |op| op.blocks_mut().for_each(&mut fill)));
    copy.ops = ops;
    changed.then_some(copy)
}
