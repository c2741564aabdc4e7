//! Edits of what stands around the ops: regions, signatures, declarations, calls, globals and nested modules. Tests
//! seldom have these, so passes are seldom tried on them.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::dialects::func::{Func, signature as signature_of};
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Attr, Block, Container, Op, Region, Shaped, Type, Value, parse, types_of};

use super::Editor;
use super::site::{Site, refit_signature, replace_uses};
use crate::draw::Draw;

impl Editor<'_, '_> {
    fn new_name(&mut self) -> String {
        format!("s{}", self.module.new_value(Type::Index).id.0)
    }

    fn index(&mut self, site: &mut Site, number: i64) -> Option<Value> {
        let value = self.module.new_value(Type::Index);
        let constant = Op::new(Arith::Constant, &[]).with_attr("value", Attr::index(number));
        site.insert(&mut self.module, constant.with_results(vec![value.clone()])).map(|()| value)
    }

    /// A loop that runs the op a few times, each time on what it gave before.
    fn looped(&mut self, site: &mut Site, mut op: Op) -> Option<Op> {
        let end = match self.u.one_of([0, 1, 2, 3, 5, -1]) {
            -1 => self.add_argument(site, &Type::Index)?,
            end => self.index(site, end)?,
        };
        let mut operands = vec![self.index(site, 0)?, end, self.index(site, 1)?];
        let mut args = vec![self.module.new_value(Type::Index)];
        for result in &op.results {
            args.push(self.module.new_value(result.ty.clone()));
            operands.push(match op.operands.iter_mut().find(|it| it.ty == result.ty && !args.contains(it)) {
                Some(operand) => std::mem::replace(operand, args.last()?.clone()),
                None => self.supply(site, &result.ty)?,
            });
        }
        let end = Op::new(Scf::Yield, &op.results);
        Some(Op::new(Scf::For, &operands).with_region(Block { args, ops: vec![op, end] }))
    }

    fn conditional(&mut self, site: &mut Site, op: Op) -> Option<Op> {
        let condition = self.supply(site, &Type::I1)?;
        let others = op.results.iter().map(|result| self.supply(site, &result.ty)).collect::<Option<Vec<_>>>()?;
        let (end, block) = (Op::new(Scf::Yield, &op.results), |ops| Block { args: Vec::new(), ops });
        let branch = Op::new(Scf::If, &[condition]).with_region(block(vec![op, end]));
        Some(branch.with_region(block(vec![Op::new(Scf::Yield, &others)])))
    }

    /// Moves an op into a new function, which has no body if `declared`, and calls that.
    fn outline(&mut self, declared: bool) -> Option<()> {
        let (site, mut op) = self.pick(|op| !op.is_terminator() && op.regions.is_empty())?;
        // From inside another op with symbols, the new function could not be seen.
        let is_container = |op: &Op| !op.is_function() && !op.regions.is_empty();
        if !self.corpus.dialects.contains("func") || self.module.ops.iter().any(is_container) {
            return None;
        }
        let name = self.new_name();
        let call = Op::new(Func::Call, &op.operands).with_attr("callee", Attr::Symbol(name.as_str().into()));
        *site.op_mut(&mut self.module)? = call.with_results(op.results.clone());
        let (inputs, results) = (types_of(&op.operands), types_of(&op.results));
        (op.operands, op.results) = (self.module.new_values(&inputs), self.module.new_values(&results));
        let (args, end) = (op.operands.clone(), Op::new(Func::Return, &op.results));
        let body = if declared { Region::default() } else { Block { args, ops: vec![op, end] }.into() };
        let function = Op::new(Func::Func, &[])
            .with_attr("sym_name", Attr::str(&name))
            .with_attr("sym_visibility", Attr::str("private"))
            .with_attr("function_type", Attr::Type(Type::function(inputs, results)));
        self.module.ops.push(function.with_region(body));
        Some(())
    }

    /// A copy of a function under a new name.
    fn copy_of_a_function(&mut self) -> Option<Op> {
        let mut copy = Op::clone(self.u.any_of(&self.module.functions().collect::<Vec<_>>())?);
        self.rename_values(&mut copy);
        copy.set_attr("sym_name", Attr::str(&self.new_name()));
        Some(copy)
    }
}

pub(super) fn into_a_region(e: &mut Editor<'_, '_>) -> Option<()> {
    let (mut site, mut op) = e.pick(|op| !op.is_terminator() && !op.operands.is_empty())?;
    if !e.corpus.dialects.contains("scf") {
        return None;
    }
    let results = op.results.clone();
    e.rename_values(&mut op);
    let around = if e.u.chance(50) { e.looped(&mut site, op) } else { e.conditional(&mut site, op) }?;
    *site.op_mut(&mut e.module)? = around.with_results(results);
    Some(())
}

/// An argument that nothing uses, one more result, or none.
pub(super) fn signature(e: &mut Editor<'_, '_>) -> Option<()> {
    let (site, exit) = e.pick(Op::is_terminator)?;
    match e.u.below(4) {
        0 => {
            let container = e.u.one_of([Container::Tensor, Container::MemRef]);
            let unranked = Shaped::new(container, None, e.u.one_of([Type::F32, Type::I32])).into();
            let argument = e.add_argument(&site, &unranked)?;
            if e.u.chance(50) { e.return_also(&site, &[argument]) } else { Some(()) }
        }
        1 if site.is_in_a_functions_only_block(&e.module) => {
            site.op_mut(&mut e.module)?.operands.truncate(exit.operands.len().checked_sub(1)?);
            refit_signature(site.function(&e.module)?.parent_mut(&mut e.module)?)
        }
        _ => {
            let value = e.u.any_of(&site.scope(&e.module))?.clone();
            e.return_also(&site, &[value])
        }
    }
}

pub(super) fn declaration(e: &mut Editor<'_, '_>) -> Option<()> {
    if e.u.chance(40) {
        return e.outline(true);
    }
    let mut declaration = e.copy_of_a_function()?;
    declaration.regions.first_mut()?.blocks.clear();
    declaration.set_attr("sym_visibility", Attr::str("private"));
    e.module.ops.push(declaration);
    Some(())
}

/// Moves an op into a function, or calls the first function from a new one.
pub(super) fn call(e: &mut Editor<'_, '_>) -> Option<()> {
    let callee = e.module.ops.first().filter(|op| op.is(Func::Func) && op.block(0).is_some()).cloned();
    let (Some(callee), true) = (callee, e.u.chance(50)) else { return e.outline(false) };
    let types = signature_of(&callee)?;
    let (args, results) = (e.module.new_values(&types.inputs), e.module.new_values(&types.results));
    let call = Op::new(Func::Call, &args).with_attr("callee", Attr::Symbol(callee.symbol()?.into()));
    let mut caller = callee.clone().with_attr("sym_name", Attr::str(&e.new_name()));
    let ops = vec![call.with_results(results.clone()), Op::new(Func::Return, &results)];
    caller.regions = vec![Block { args, ops }.into()];
    e.module.ops[0].set_attr("sym_visibility", Attr::str("private"));
    e.module.ops.insert(0, caller);
    Some(())
}

pub(super) fn second_function(e: &mut Editor<'_, '_>) -> Option<()> {
    let copy = e.copy_of_a_function()?;
    e.module.ops.push(copy);
    Some(())
}

/// A buffer that was an argument or an allocation becomes a global, with or without contents.
pub(super) fn global(e: &mut Editor<'_, '_>) -> Option<()> {
    let is_buffer = |value: &&Value| value.ty.is_memref() && value.ty.elem().is_scalar();
    let (mut site, op) = e.pick(|op| op.operands.iter().any(|value| is_buffer(&value)))?;
    let (old, name) = (op.operands.iter().find(is_buffer)?, e.new_name());
    let contents = e.u.one_of(["", " = uninitialized", " = dense<0>"]);
    let contents = if old.ty.float().is_some() { contents.replace('0', "0.0") } else { contents.to_owned() };
    let text =
        format!("memref.global \"private\" @{name} : {0}{contents}\n%0 = memref.get_global @{name} : {0}", old.ty);
    let [global, mut getter] = <[Op; 2]>::try_from(parse(&text).ok()?.ops).ok()?;
    let new = e.module.new_value(old.ty.clone());
    getter.results = vec![new.clone()];
    site.insert(&mut e.module, getter)?;
    replace_uses(site.block_mut(&mut e.module)?.ops.get_mut(site.at..)?, old, &new);
    e.module.ops.push(global);
    Some(())
}

pub(super) fn nested_module(e: &mut Editor<'_, '_>) -> Option<()> {
    let ops = if e.u.chance(50) { std::mem::take(&mut e.module.ops) } else { Vec::from_iter(e.copy_of_a_function()) };
    let mut nested = Op::new(Builtin::Module, &[]).with_region(Block { args: Vec::new(), ops });
    if e.u.chance(50) {
        nested.set_attr("sym_name", Attr::str(&e.new_name()));
    }
    e.module.ops.push(nested);
    Some(())
}
