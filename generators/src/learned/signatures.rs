//! Puts into signatures what the builder never does: unranked types, and a dialect's types, encodings and attributes.
//! A pass that converts types meets these in every real program, and seldom in its tests.

use arbitrary::Unstructured;
use plumbline_ir::dialects::func::{self, Func};
use plumbline_ir::registry::Registry;
use plumbline_ir::{Attr, Container, DYNAMIC, Module, Op, Shaped, Type, Value, parse, verify};

use super::types::{Palette, is_of};
use crate::draw::Draw;

/// Ops that take a value of any type, `%x`, and give `%y` of the same type. `%c` is a condition.
const CARRIERS: [&str; 4] = [
    r#"%y = "arith.select"(%c, %x, %x) : (i1, T, T) -> T"#,
    r#"%y = "scf.if"(%c) ({ "scf.yield"(%x) : (T) -> () }, { "scf.yield"(%x) : (T) -> () }) : (i1) -> T"#,
    r#"%y = "scf.execute_region"() ({ "scf.yield"(%x) : (T) -> () }) : () -> T"#,
    r#"%y = "builtin.unrealized_conversion_cast"(%x) : (T) -> T"#,
];

const MOST_FLAGS: usize = 8;

/// The program after one edit that breaks no typing rule.
pub(super) fn edit(u: &mut Unstructured<'_>, program: &Module, registry: &Registry, dialect: &str) -> Option<Module> {
    let own: Vec<&Type> = registry.types.iter().filter(|ty| is_of(ty, dialect)).collect();
    let mut attempt = || {
        let mut module = program.clone();
        match u.below(6) {
            0 | 1 => retype(u, &mut module, |u, ty| decorated(u, ty, &own)),
            2 => retype(u, &mut module, |_, ty| unranked(ty)),
            3 => mark(u, &mut module, registry, dialect),
            _ => {
                let ty = match u.any_of(&own) {
                    Some(&ty) if u.chance(70) => ty.clone(),
                    _ => Palette::default().any_type(u),
                };
                let ty = if u.chance(25) { unranked(&ty).unwrap_or(ty) } else { ty };
                pass_through(u, &mut module, &ty)
            }
        }?;
        verify(&module).violations.is_empty().then_some(module)
    };
    (0..6).find_map(|_| attempt())
}

fn unranked(ty: &Type) -> Option<Type> {
    let shaped = ty.shaped().filter(|shaped| shaped.container != Container::Vector && shaped.dims.is_some())?;
    Some(Shaped::new(shaped.container, None, shaped.elem.clone()).into())
}

/// The type with the encoding or memory space of one of `own`. An encoding suits one rank only.
fn decorated(u: &mut Unstructured<'_>, ty: &Type, own: &[&Type]) -> Option<Type> {
    let suits = |other: &&Shaped| match other.container {
        Container::Tensor => {
            ty.is_tensor() && other.encoding.is_some() && other.dims.as_ref().map(Vec::len) == ty.rank()
        }
        _ => ty.is_memref() && other.space.is_some(),
    };
    let suited: Vec<&Shaped> = own.iter().filter_map(|other| other.shaped()).filter(suits).collect();
    let other = u.any_of(&suited)?;
    let is_sized = ty.dims()?.iter().all(|&dim| dim > 0 || dim == DYNAMIC);
    is_sized
        .then(|| ty.modified(|shaped| (shaped.encoding, shaped.space) = (other.encoding.clone(), other.space.clone())))
}

fn function<'m>(u: &mut Unstructured<'_>, module: &'m mut Module) -> Option<&'m mut Op> {
    let mut functions: Vec<&mut Op> = module.ops.iter_mut().filter(|op| op.is_function()).collect();
    let at = u.below(functions.len());
    (at < functions.len()).then(|| functions.swap_remove(at))
}

/// Changes the type of one argument, or of all values that have that type. A constant that changes becomes an argument.
fn retype(
    u: &mut Unstructured<'_>,
    module: &mut Module,
    change: impl FnOnce(&mut Unstructured<'_>, &Type) -> Option<Type>,
) -> Option<()> {
    let function = function(u, module)?;
    let entry = function.blocks_mut().next()?;
    let is_shaped_constant = |op: &mut Op| op.constant().is_some() && op.types().any(Type::is_tensor);
    let constants: Vec<Value> = entry.ops.extract_if(.., is_shaped_constant).flat_map(|op| op.results).collect();
    entry.args.extend(constants);
    let shaped: Vec<&Value> = entry.args.iter().filter(|arg| arg.ty.shaped().is_some()).collect();
    let old = Value::clone(u.any_of(&shaped)?);
    let (new, all) = (change(u, &old.ty)?, u.chance(35));
    function.walk_values_mut(&mut |value| {
        if value.id == old.id || (all && value.ty == old.ty) {
            value.ty = new.clone();
        }
    });
    func::update_signature(function);
    Some(())
}

/// Gives a function one more argument, and returns that, at times after an op has carried it.
fn pass_through(u: &mut Unstructured<'_>, module: &mut Module, ty: &Type) -> Option<()> {
    let [x, c, y] = [ty.clone(), Type::I1, ty.clone()].map(|ty| module.new_value(ty));
    let mut carrier = None;
    if u.chance(50) {
        let text = u.one_of(CARRIERS).replace('T', &ty.to_string());
        let parsed = parse(&format!("func.func @f(%x: {ty}, %c: i1) {{\n{text}\nreturn\n}}")).ok()?;
        let block = parsed.ops.first()?.block(0)?;
        let mut op = block.ops.first()?.clone();
        let renamed = [(block.args[0].id, x.id), (block.args[1].id, c.id), (op.results.first()?.id, y.id)];
        op.walk_values_mut(&mut |value| {
            value.id = renamed.iter().find(|(old, _)| *old == value.id).map_or(value.id, |&(_, new)| new);
        });
        carrier = Some(op);
    }
    let (returns, function) = (u.chance(75), function(u, module)?);
    let entry = function.blocks_mut().next()?;
    entry.args.push(x.clone());
    let result = if carrier.is_some() { y } else { x };
    if let Some(carrier) = carrier {
        entry.args.push(c);
        entry.ops.insert(0, carrier);
    }
    if returns {
        function.returns_mut().for_each(|exit| exit.operands.push(result.clone()));
    }
    func::update_signature(function);
    Some(())
}

/// Puts attributes that dialects name on a function. Not on its arguments: there they must suit the type, which a
/// verifier may check only after a lowering.
fn mark(u: &mut Unstructured<'_>, module: &mut Module, registry: &Registry, dialect: &str) -> Option<()> {
    let mut names: Vec<&String> = registry.discardable_attrs.iter().collect();
    let is_own = |name: &&String| name.split('.').next() == Some(dialect);
    if names.iter().any(is_own) && u.chance(50) {
        names.retain(is_own);
    }
    let name = String::clone(u.any_of(&names)?);
    let value = u.one_of([Attr::Unit, Attr::Unit, Attr::Unit, Attr::bool(true), Attr::bool(false), Attr::i64(4)]);
    let function = function(u, module).filter(|function| function.is(Func::Func))?;
    function.set_attr(name, value);
    // Most are flags, and most passes heed few of them, so several are tried at once.
    for _ in 0..u.below(MOST_FLAGS) {
        function.set_attr(String::clone(u.any_of(&names)?), Attr::Unit);
    }
    Some(())
}
