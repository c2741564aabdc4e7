//! Rewrites that let the interpreter call a function which it otherwise could not, or in a way that shows more.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialects::arith::Arith;
use crate::dialects::func::{Func, function, is_public, signature};
use crate::{Attr, Block, Module, Op, Signature, Type, Value, types_of};

fn call(callee: &str, operands: &[Value], results: Vec<Value>) -> Op {
    Op::new(Func::Call, operands).with_attr("callee", Attr::Symbol(callee.into())).with_results(results)
}

/// Whether a function of an unknown dialect does nothing but what `func.func` would do with its body.
fn is_ordinary(function: &Op) -> bool {
    let Some((signature, entry)) = signature(function).zip(function.block(0)) else { return false };
    let is_plain = |exit: &Op| exit.name().ends_with("return") && types_of(&exit.operands) == signature.results;
    function.kind().is_none()
        && function.is_function()
        && !function.is_kernel()
        && types_of(&entry.args) == signature.inputs
        && function.returns().all(is_plain)
}

/// The module with each ordinary function of an unknown dialect as a `func.func`, and its calls as `func.call`.
pub fn with_plain_functions(module: &Module) -> Cow<'_, Module> {
    if !module.ops.iter().any(is_ordinary) {
        return Cow::Borrowed(module);
    }
    let (mut module, mut converted) = (module.clone(), FxHashMap::default());
    for op in module.ops.iter_mut().filter(|op| is_ordinary(op)) {
        let (Some(name), Some(ty)) = (op.symbol().map(str::to_owned), signature(op).cloned()) else { continue };
        op.returns_mut().for_each(|exit| *exit = Op::new(Func::Return, &exit.operands));
        let visibility = if is_public(op) { "public" } else { "private" };
        let blocks = std::mem::take(&mut op.regions[0].blocks);
        *op = function(&name, blocks, ty.results.clone()).with_attr("sym_visibility", Attr::str(visibility));
        converted.insert(name, ty);
    }
    module.walk_mut(&mut |op| {
        if let (None, true, Some(Attr::Symbol(callee))) = (op.kind(), op.name().ends_with(".call"), op.attr("callee"))
            && let Some(ty) = converted.get(&**callee)
            && (types_of(&op.operands), types_of(&op.results)) == (ty.inputs.clone(), ty.results.clone())
        {
            *op = call(callee, &op.operands, op.results.clone());
        }
    });
    Cow::Owned(module)
}

/// Whether an op only materialises an attribute. An unknown one is taken to if it has that shape.
pub fn looks_constant(op: &Op) -> bool {
    let has_attrs = op.properties.is_some() || !op.attrs.is_empty();
    match op.kind() {
        Some(_) => op.constant().is_some(),
        None => has_attrs && op.operands.is_empty() && op.regions.is_empty() && op.results.len() == 1,
    }
}

/// The module with each constant that an unknown op uses passed through a call, so that no folder can see it. `None`
/// if there is no such constant.
pub fn with_hidden_constants(module: &Module) -> Option<Module> {
    let mut used = FxHashSet::default();
    module.walk(&mut |op| {
        if op.kind().is_none() && !op.results.is_empty() {
            used.extend(op.operands.iter().map(|operand| operand.id));
        }
    });
    let (mut module, mut types) = (module.clone(), Vec::<Type>::new());
    let mut functions = std::mem::take(&mut module.ops);
    let identity = |position: usize| format!("plumbline_identity_{position}");
    let mut hide = |block: &mut Block| {
        for mut op in std::mem::take(&mut block.ops) {
            if !(looks_constant(&op) && used.contains(&op.results[0].id)) {
                block.ops.push(op);
                continue;
            }
            let ty = op.results[0].ty.clone();
            let position = types.iter().position(|known| *known == ty).unwrap_or(types.len());
            if position == types.len() {
                types.push(ty.clone());
            }
            let shown = std::mem::replace(&mut op.results, vec![module.new_value(ty)]);
            let hidden = call(&identity(position), &op.results, shown);
            block.ops.extend([op, hidden]);
        }
    };
    for function in functions.iter_mut().filter(|op| op.is_function()) {
        function.walk_mut(&mut |op| op.blocks_mut().for_each(&mut hide));
    }
    if types.is_empty() {
        return None;
    }
    for (position, ty) in types.into_iter().enumerate() {
        let args = vec![module.new_value(ty.clone())];
        let ops = vec![Op::new(Func::Return, &args)];
        functions.push(function(&identity(position), vec![Block { args, ops }], vec![ty]));
    }
    module.ops = functions;
    Some(module)
}

/// The narrower of each pair of types, if they differ at most in the width of their integers.
pub fn common_signature(one: &Signature, other: &Signature) -> Option<Signature> {
    let narrower = |(one, other): (&Type, &Type)| match (one.elem(), other.elem()) {
        _ if one == other => Some(one.clone()),
        (Type::Int(a, _), Type::Int(b, _)) if !one.is_memref() && one.with_elem(other.elem().clone()) == *other => {
            Some(if a < b { one } else { other }.clone())
        }
        _ => None,
    };
    let each = |one: &[Type], other: &[Type]| {
        if one.len() == other.len() { one.iter().zip(other).map(narrower).collect() } else { None }
    };
    Some(Signature { inputs: each(&one.inputs, &other.inputs)?, results: each(&one.results, &other.results)? })
}

/// Gives the function `name` a [`common_signature`]: it widens its arguments, and truncates its results.
pub fn narrow_function(module: &mut Module, name: &str, narrow: &Signature) -> Option<()> {
    let wide = module.signature(name)?.clone();
    if wide == *narrow {
        return Some(());
    }
    let inner = format!("plumbline_wide_{name}");
    if module.used_symbols().contains(name) {
        return None;
    }
    module.function_mut(name)?.attrs.set("sym_name", Attr::str(&inner));
    let (args, results) = (module.new_values(&narrow.inputs), module.new_values(&wide.results));
    let mut ops = Vec::new();
    let mut cast = |ops: &mut Vec<Op>, kind: Arith, value: &Value, ty: &Type| {
        if value.ty == *ty {
            return value.clone();
        }
        let result = module.new_value(ty.clone());
        ops.push(Op::new(kind, std::slice::from_ref(value)).with_results(vec![result.clone()]));
        result
    };
    let widened: Vec<_> =
        args.iter().zip(&wide.inputs).map(|(arg, ty)| cast(&mut ops, Arith::ExtUI, arg, ty)).collect();
    ops.push(call(&inner, &widened, results.clone()));
    let narrowed = results.iter().zip(&narrow.results).map(|(result, ty)| cast(&mut ops, Arith::TruncI, result, ty));
    let exit = Op::new(Func::Return, &narrowed.collect::<Vec<_>>());
    ops.push(exit);
    module.ops.push(function(name, vec![Block { args, ops }], narrow.results.clone()));
    Some(())
}

/// The dialects of the ops and types that plumbline does not know. Ordinary functions and their calls do not count.
pub fn unknown_dialects(module: &Module) -> BTreeSet<String> {
    let mut dialects = BTreeSet::new();
    let mut note = |name: &str| {
        let dialect = name.split(['.', '<']).next().unwrap_or_default();
        if !dialects.contains(dialect) {
            dialects.insert(dialect.to_owned());
        }
    };
    with_plain_functions(module).walk(&mut |op| {
        if op.kind().is_none() {
            note(op.name());
        }
        for value in op.results.iter().chain(op.blocks().flat_map(|block| &block.args)) {
            if let Type::Opaque(text) = value.ty.elem() {
                text.strip_prefix('!').into_iter().for_each(&mut note);
            }
        }
    });
    dialects
}
