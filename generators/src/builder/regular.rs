//! Ops whose declaration says all that is needed to build them.

use plumbline_ir::decl::{Arity, AttrDef, AttrKind, BOOL_LIKE, Group, TypeSet, Typing};
use plumbline_ir::{Attr, Op, OpKind, Type, Value};

use super::Builder;
use crate::NoCandidate;
use crate::config;
use crate::constants::{self, Numbers};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Builder<'_, '_> {
    /// Builds an op that has one value in each group and no regions. `first` is its first operand, if that is settled.
    pub fn regular(&mut self, kind: OpKind, first: Option<&Value>) -> Result<Vec<Value>> {
        let def = kind.def();
        let mut operands: Vec<Value> = first.into_iter().cloned().collect();
        for group in &def.operands[operands.len()..] {
            let source = group.typing.source().and_then(|name| operands.get(def.operand_group(name)?)).cloned();
            operands.push(self.operand_for(group, source.as_ref())?);
        }
        let mut op = Op::new(kind, &operands);
        for attr in &def.attrs {
            if (attr.required || self.chance(self.profile.flag_percent))
                && let Some(value) = self.attr_for(attr)
            {
                op.attrs.set(attr.name, value);
            }
        }
        let tries = if def.rules.is_empty() { 1 } else { config::RESULT_TYPE_TRIES };
        let emit = |_| {
            let results =
                def.results.iter().map(|group| self.result_for(group, &op)).collect::<Result<Vec<_>>>().ok()?;
            self.emit(op.clone(), &results).ok()
        };
        (0..tries).find_map(emit).candidate()
    }

    /// A value whose type is in the set: mostly one in scope.
    pub fn value_in(&mut self, set: &TypeSet) -> Result<Value> {
        self.pick_or(
            |b, value| set.contains(&value.ty) && !value.ty.is_memref() && (!b.scalar || value.ty.shaped().is_none()),
            |b| b.type_in(set).and_then(|(ty, sizes)| b.fresh_sized(&ty, &sizes, b.profile.numbers)),
        )
    }

    fn operand_for(&mut self, group: &Group, source: Option<&Value>) -> Result<Value> {
        match (group.arity, &group.typing, source) {
            (Arity::One, Typing::In(set), _) => self.value_in(set),
            (Arity::One, Typing::Same(_), Some(source)) if self.chance(config::SAME_OPERAND_PERCENT) => {
                Ok(source.clone())
            }
            (Arity::One, typing, Some(source)) => {
                let ty = self.tied_type(typing, source)?;
                self.value_sized(&ty, &if ty.shaped().is_some() { self.sizes(source) } else { Vec::new() })
            }
            _ => Err(NoCandidate),
        }
    }

    fn result_for(&mut self, group: &Group, op: &Op) -> Result<Type> {
        match group.typing {
            Typing::In(set) => self.elem_such(|elem| set.contains(elem)),
            typing => self.tied_type(&typing, op.group(typing.source().candidate()?).first().candidate()?),
        }
    }

    fn tied_type(&mut self, typing: &Typing, source: &Value) -> Result<Type> {
        let Typing::ShapeOf(_, set) = typing else { return typing.derive(Some(&source.ty)).candidate() };
        let origin =
            self.definition(source).and_then(|op| op.operands.first()).map(|operand| operand.ty.elem().clone());
        let elem = match origin.filter(|origin| origin != source.ty.elem() && set.allows_elem(origin)) {
            Some(origin) if self.chance(config::CAST_BACK_PERCENT) => origin,
            _ if set.elems == BOOL_LIKE.elems || self.chance(config::IDLE_CAST_PERCENT) => {
                self.elem_such(|elem| set.allows_elem(elem))?
            }
            _ => self.elem_such(|elem| set.allows_elem(elem) && elem != source.ty.elem())?,
        };
        Ok(source.ty.with_elem(elem))
    }

    /// A random value for an attribute of a simple kind.
    pub fn attr_for(&mut self, attr: &AttrDef) -> Option<Attr> {
        let keywords = attr.kind.keywords();
        match &attr.kind {
            AttrKind::Unit => Some(Attr::Unit),
            AttrKind::Scalar(ty) => Some(constants::constant(self.u, ty, Numbers::Any, 0)),
            AttrKind::Enum(..) => attr.kind.encode_keyword(self.any_of(keywords)?),
            AttrKind::Flags(..) => {
                let mut chosen = [self.below(keywords.len()), self.below(keywords.len())];
                chosen.sort_unstable();
                let both = chosen[0] != chosen[1] && self.chance(config::TWO_FLAGS_PERCENT);
                let words: Vec<_> = chosen[usize::from(!both && self.coin())..]
                    .iter()
                    .take(1 + usize::from(both))
                    .map(|&i| keywords[i])
                    .collect();
                attr.kind.encode_keyword(&words.join(", "))
            }
            _ => None,
        }
    }
}
