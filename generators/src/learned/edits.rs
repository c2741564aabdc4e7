//! Small random changes to a described op. Those that keep its description are variations, and the others mutants.

use std::sync::Arc;

use arbitrary::Unstructured;
use plumbline_ir::dialects::func::update_signature;
use plumbline_ir::registry::{Breach, Description, breaches};
use plumbline_ir::{Module, Op, Type, Value, parse, verify};

use super::types::Palette;
use crate::NoCandidate;
use crate::draw::Draw;
use crate::mutants::{other_attr, other_type};

/// A program that breaks one learned constraint and no typing rule. A compiler may accept it or refuse it, but must not
/// crash.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LearnedMutant {
    pub module: Module,
    pub breach: Breach,
    /// The program as it was.
    pub twin: Module,
}

/// A mutant of a program that has described ops and keeps their descriptions.
pub fn learned_mutant(u: &mut Unstructured<'_>, program: &Module) -> Result<LearnedMutant, NoCandidate> {
    for _ in 0..24 {
        let mut module = program.clone();
        if edit(u, &mut module).is_some()
            && let Ok([breach]) = <[Breach; 1]>::try_from(breaches(&module))
            && verify(&module).violations.is_empty()
        {
            return Ok(LearnedMutant { module, breach, twin: program.clone() });
        }
    }
    Err(NoCandidate)
}

/// What an edit asks of the function around the op.
enum Aftermath {
    Nothing,
    /// These values have new types, wherever they appear.
    Retype(Vec<Value>),
    /// Every value of the first type gets the second.
    RetypeAll(Type, Type),
    /// The function must supply this new value.
    Supply(Value),
}

/// Changes one described op. The caller finds out what that breaks.
pub(crate) fn edit(u: &mut Unstructured<'_>, module: &mut Module) -> Option<()> {
    let mut sites = Vec::new();
    for (host, top) in module.ops.iter().enumerate() {
        let mut position = 0;
        top.walk(&mut |op| {
            sites.extend(op.description().map(|description| (host, position, Arc::clone(description))));
            position += 1;
        });
    }
    let (host, position, description) = u.any_of(&sites)?;
    let spare = module.new_value(Type::Index);
    let (host, mut seen, mut aftermath) = (&mut module.ops[*host], 0, None);
    host.walk_mut(&mut |op| {
        if seen == *position {
            aftermath = edit_op(u, op, description, spare.clone());
        }
        seen += 1;
    });
    match aftermath? {
        Aftermath::Nothing => {}
        Aftermath::Retype(values) => host.walk_values_mut(&mut |value| {
            if let Some(new) = values.iter().find(|new| new.id == value.id) {
                value.ty = new.ty.clone();
            }
        }),
        Aftermath::RetypeAll(from, to) => host.walk_values_mut(&mut |value| {
            if value.ty == from {
                value.ty = to.clone();
            }
        }),
        Aftermath::Supply(value) if host.is_function() => host.blocks_mut().next()?.args.push(value),
        Aftermath::Supply(_) => return None,
    }
    if host.is_function() {
        update_signature(host);
    }
    // Not every changed type can be written.
    parse(&host.to_string()).ok().map(drop)
}

fn edit_op(u: &mut Unstructured<'_>, op: &mut Op, description: &Description, spare: Value) -> Option<Aftermath> {
    let inner = op.blocks().flat_map(|block| &block.args);
    let values: Vec<Value> = op.operands.iter().chain(&op.results).chain(inner).cloned().collect();
    match u.below(10) {
        0..=2 => edit_attr(u, op, description).map(|()| Aftermath::Nothing),
        3 | 4 => {
            let value = u.any_of(&values)?;
            Some(Aftermath::Retype(vec![Value { ty: other_type(u, &value.ty), ..value.clone() }]))
        }
        5 | 6 => {
            let from = u.any_of(&values)?.ty.clone();
            let groups = description.operands.iter().chain(&description.results);
            let seen: Vec<&Type> = groups.flat_map(|group| &group.seen).collect();
            let to = match u.any_of(&seen) {
                Some(&ty) if u.chance(50) => ty.clone(),
                _ => other_type(u, &from),
            };
            Some(Aftermath::RetypeAll(from, to))
        }
        7 => {
            let at = u.below(op.operands.len());
            let operand = op.operands.get_mut(at)?;
            *operand = Value { ty: other_type(u, &operand.ty), ..spare };
            Some(Aftermath::Supply(operand.clone()))
        }
        8 => {
            let mut groups = op.groups()?;
            let at = u.below(groups.len());
            let group = groups.get_mut(at)?;
            let last = group.pop()?;
            if u.chance(50) {
                group.extend([last.clone(), last]);
            }
            op.set_groups(&groups);
            Some(Aftermath::Nothing)
        }
        _ => {
            let at = u.below(op.blocks().count());
            let block = op.blocks_mut().nth(at)?;
            if u.chance(50) {
                block.args.push(spare);
            } else {
                block.ops.last_mut()?.operands.pop()?;
            }
            Some(Aftermath::Nothing)
        }
    }
}

fn edit_attr(u: &mut Unstructured<'_>, op: &mut Op, description: &Description) -> Option<()> {
    let attr = u.any_of(&description.attrs)?;
    if op.symbol().is_some() && attr.name == "sym_name" {
        return None;
    }
    let value = match u.below(5) {
        0 => return op.remove_attr(&attr.name).map(drop),
        1 | 2 => other_attr(u, op.attr(&attr.name)?)?,
        _ => Palette::default().attr(u, attr, None)?,
    };
    op.set_attr(attr.name.clone(), value);
    Some(())
}
