//! A case being edited. An edit may remove a definition and leave its uses: they are mended here.

use std::collections::BTreeSet;

use plumbline_ir::{Attr, Dialect, Module, Op, OpKind, Placement, Value, ValueId, signature, update_signature};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edits::{Edit, as_constant, is_buffer_for};
use crate::tree::{self, OpId, Site};
use crate::{Case, constants, tidy};

/// The smallest failing case so far, with what edits need to know about it.
pub(crate) struct Base<'a> {
    pub case: &'a Case,
    pub sites: Vec<Site<'a>>,
    pub definitions: FxHashMap<ValueId, &'a Op>,
    pub used: FxHashSet<ValueId>,
    pub used_symbols: BTreeSet<&'a str>,
    pub observed: FxHashMap<ValueId, Attr>,
    /// The dialect that all new constants are of, if the program has one that mixes with no other.
    own_dialect: Option<Dialect>,
    /// The entry's arguments with their inputs. `None` when the failure needs no input.
    pub inputs: Option<Vec<(ValueId, Attr)>>,
    /// Where the inputs that are placed lie. `inputs` has only their contents.
    pub placements: Vec<(ValueId, Placement<'a>)>,
}

/// What stands in for a value whose definition is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fill {
    Arguments,
    Constants,
}

impl Fill {
    pub const BOTH: [Fill; 2] = [Fill::Arguments, Fill::Constants];
}

/// For each op, the values that are to be defined there, each with the kind of its first user.
type Missing = FxHashMap<OpId, Vec<(Value, Option<OpKind>)>>;

pub(crate) struct Draft<'a> {
    pub base: &'a Base<'a>,
    pub module: Module,
    pub inputs: FxHashMap<ValueId, Attr>,
    pub placements: FxHashMap<ValueId, Placement<'a>>,
    pub fill: Fill,
    /// Whether to remove what was unused already. The failure may depend on it, so by default it stays.
    pub thorough: bool,
}

impl<'a> Base<'a> {
    pub fn new(case: &'a Case, mut observed: FxHashMap<ValueId, Attr>) -> Base<'a> {
        let sites = tree::sites(&case.module);
        let parameters = case.entry.as_ref().and_then(|name| Some(&case.module.function(name)?.block(0)?.args));
        let parameters = parameters.filter(|parameters| parameters.len() == case.args.len());
        let given =
            || parameters.into_iter().flatten().map(|value| value.id).zip(case.args.iter().map(Placement::split));
        let inputs: Option<Vec<_>> =
            parameters.map(|_| given().map(|(id, (contents, _))| (id, contents.clone())).collect());
        let placed = given().filter(|(_, (_, placement))| !placement.is_plain());
        let placements = placed.map(|(id, (_, placement))| (id, placement)).collect();
        observed.extend(inputs.iter().flatten().cloned());
        Base {
            case,
            definitions: sites
                .iter()
                .flat_map(|site| site.op.results.iter().map(|value| (value.id, site.op)))
                .collect(),
            used: sites.iter().flat_map(|site| &site.op.operands).map(|value| value.id).collect(),
            used_symbols: case.module.used_symbols(),
            own_dialect: sites
                .iter()
                .filter_map(|site| site.op.kind())
                .map(OpKind::dialect)
                .find(|it| it.stands_alone()),
            sites,
            observed,
            inputs,
            placements,
        }
    }

    pub fn is_entry(&self, op: &Op) -> bool {
        op.symbol().is_some() && op.symbol() == self.case.entry.as_deref()
    }

    /// Whether a function's arguments and results can change without a caller or a kernel's launch minding.
    pub fn is_open(&self, function: &Op) -> bool {
        signature(function).is_some()
            && !function.is_kernel()
            && function.symbol().is_some_and(|name| !self.used_symbols.contains(name))
    }

    pub fn edited(&self, edit: &Edit<'_>) -> Option<Case> {
        let inputs = self.inputs.iter().flatten().cloned().collect();
        let placements = self.placements.iter().copied().collect();
        let mut draft = Draft {
            base: self,
            module: self.case.module.clone(),
            inputs,
            placements,
            fill: Fill::Constants,
            thorough: false,
        };
        (edit.apply)(&mut draft)?;
        draft.finish()
    }
}

impl Draft<'_> {
    pub fn op(&mut self, id: OpId) -> Option<&mut Op> {
        tree::locate(&mut self.module.ops, id).map(|(ops, position)| &mut ops[position])
    }

    /// Puts `ops` in the place of one, which it returns.
    pub fn splice(&mut self, id: OpId, ops: Vec<Op>) -> Option<Op> {
        let (around, position) = tree::locate(&mut self.module.ops, id)?;
        around.splice(position..=position, ops).next()
    }

    pub fn substitute(&mut self, pairs: impl IntoIterator<Item = (ValueId, Value)>) {
        tree::substitute(&mut self.module.ops, pairs);
    }

    /// What the value held, or failing that, something that it could hold.
    fn content(&self, value: &Value) -> Option<Attr> {
        let written = || self.base.definitions.get(&value.id)?.constant();
        let known = self.inputs.get(&value.id).or(self.base.observed.get(&value.id)).or_else(written);
        let fits = |content: &&Attr| {
            content.bits().is_some()
                && (content.as_dense().is_some() || !value.ty.is_memref())
                && content.ty().is_some_and(|ty| ty.elem() == value.ty.elem() && ty.shape_fits(&value.ty))
        };
        known
            .filter(|content| fits(content) || is_buffer_for(content, &value.ty))
            .cloned()
            .or_else(|| constants::placeholder(&value.ty))
    }

    /// The input for an argument of the entry, with as much of its placement as its type still allows.
    fn input(&self, arg: &Value) -> Option<Attr> {
        let contents = self.content(arg)?;
        let placement = self.placements.get(&arg.id).copied().unwrap_or_default();
        let mut options = [placement, Placement { layout: None, ..placement }].into_iter();
        let allowed = options.find(|placement| placement.applied_to(&arg.ty, &contents).is_some());
        Some(allowed.unwrap_or_default().join(contents))
    }

    fn finish(mut self) -> Option<Case> {
        tidy::sweep(&mut self);
        self.mend()?;
        tidy::sweep(&mut self);
        tidy::drop_unused_parameters(&mut self);
        let Case { entry, pipeline, .. } = self.base.case;
        let mut args = Vec::new();
        if let Some(name) = entry
            && self.base.inputs.is_some()
        {
            args =
                self.module.function(name)?.block(0)?.args.iter().map(|arg| self.input(arg)).collect::<Option<_>>()?;
        }
        Some(Case { module: self.module, entry: entry.clone(), args, pipeline: pipeline.clone() })
    }

    /// Defines again the values that are still used. Where nothing can stand in for one, its users go too.
    fn mend(&mut self) -> Option<()> {
        loop {
            let mut defined = FxHashSet::default();
            self.module.ops.iter().for_each(|op| tree::definitions(op, &mut defined));
            let mut missing = Missing::default();
            for site in tree::sites(&self.module) {
                // Without a function to go by, a constant stands right before its first user.
                let place = site.function.unwrap_or(site.op).offset;
                for value in site.op.operands.iter().filter(|operand| defined.insert(operand.id)) {
                    missing.entry(place).or_default().push((value.clone(), site.op.kind()));
                }
            }
            let (mut ops, mut lost) = (std::mem::take(&mut self.module.ops), FxHashSet::default());
            self.define_all(&mut ops, &mut missing, &mut lost);
            self.module.ops = ops;
            if lost.is_empty() {
                return Some(());
            }
            let mut whole = true;
            tree::retain(&mut self.module.ops, &mut |op| {
                let stays = op.operands.iter().all(|operand| !lost.contains(&operand.id));
                whole &= stays || !op.is_terminator();
                stays
            });
            if !whole {
                return None;
            }
        }
    }

    /// Defines what is missing at and under these ops, and adds to `lost` what cannot be.
    fn define_all(&self, ops: &mut Vec<Op>, missing: &mut Missing, lost: &mut FxHashSet<ValueId>) {
        if missing.is_empty() {
            return;
        }
        for mut op in std::mem::take(ops) {
            let (mut constants, mut arguments) = (Vec::new(), Vec::new());
            let has_body = op.is_function() && op.block(0).is_some();
            for (value, user) in missing.remove(&op.offset).unwrap_or_default() {
                let (content, dialect) = (self.content(&value), self.base.own_dialect.or(user.map(OpKind::dialect)));
                let constant = content
                    .as_ref()
                    .and_then(|it| constants::define(&value, &as_constant(&self.base.case.module, it), dialect));
                let can_pass = has_body && self.base.is_open(&op) && (content.is_some() || self.base.inputs.is_none());
                let wants_argument = self.fill == Fill::Arguments || (constant.is_none() && !value.ty.is_memref());
                match constant {
                    _ if can_pass && wants_argument => arguments.push(value),
                    Some(constant) => constants.push(constant),
                    None => _ = lost.insert(value.id),
                }
            }
            op.blocks_mut().for_each(|block| self.define_all(&mut block.ops, missing, lost));
            match tree::entry_block(&mut op, 0) {
                Some(entry) if has_body => {
                    entry.ops.splice(0..0, constants.into_iter().rev());
                    if !arguments.is_empty() {
                        entry.args.extend(arguments);
                        update_signature(&mut op);
                    }
                }
                _ => ops.extend(constants),
            }
            ops.push(op);
        }
    }
}
