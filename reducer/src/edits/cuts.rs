//! Edits that take ops away.

use std::ops::{Range, RangeInclusive};

use plumbline_ir::decl::Role;
use plumbline_ir::{Block, Op, Value, update_signature};
use rustc_hash::FxHashSet;

use super::Edits;
use crate::draft::{Base, Draft, Fill};
use crate::tree::{self, OpId, Site};

/// Shorter runs are bypassed op by op.
const SHORTEST_BYPASS: usize = 16;

impl Edits<'_> {
    pub(super) fn unused(&mut self) {
        self.add("unused", |draft| {
            draft.thorough = true;
            Some(())
        });
    }

    /// Deletes the ops whose numbers lie in a run, for each length that is a power of two.
    pub(super) fn runs(&mut self, lengths: Range<usize>) {
        let base = self.base;
        let mut ids: Vec<OpId> = base.sites.iter().map(Site::id).collect();
        ids.sort_unstable();
        let mut before = Vec::new();
        for length in (1..usize::BITS).rev().map(|power| 1 << power).filter(|length| lengths.contains(length)) {
            let runs: Vec<&[OpId]> = ids.chunk_by(|a, b| a / length == b / length).collect();
            // Later ops go first, because earlier ones cannot depend on them.
            for run in
                runs.iter().rev().filter(|run| run.len() >= lengths.start / 2 && before.binary_search(*run).is_err())
            {
                let span = run[0]..=run[run.len() - 1];
                for fill in Fill::BOTH {
                    let span = span.clone();
                    self.add(("run", length, run[0] / length, fill), move |draft| {
                        delete(draft, fill, |op| {
                            let mut inside = op.constant().is_none();
                            op.walk(&mut |op| inside &= span.contains(&op.offset) || op.constant().is_some());
                            inside
                        })
                    });
                }
                if run.len() >= SHORTEST_BYPASS {
                    self.add(("bypass-run", length, run[0] / length), move |draft| bypass(draft, &span));
                }
            }
            before = runs;
        }
    }

    pub(super) fn deletions(&mut self) {
        for site in self.base.sites.iter().rev().filter(|site| site.is_work() || site.op.symbol().is_some()) {
            for fill in Fill::BOTH {
                self.add(("delete", site.id(), fill), move |draft| delete(draft, fill, |op| op.offset == site.id()));
            }
        }
    }

    pub(super) fn constants_to_arguments(&mut self) {
        let passable = |op: &Op| op.constant().is_some() && !op.has_role(Role::DemandedConstant);
        let each = self.base.sites.iter().filter(|site| passable(site.op)).map(|site| Some(site.id()));
        for only in [None].into_iter().chain(each) {
            self.add(("pass", only), move |draft| {
                delete(draft, Fill::Arguments, |op| passable(op) && only.is_none_or(|id| id == op.offset))
            });
        }
    }

    /// Uses an operand, or an earlier value of the same type, in place of a result.
    pub(super) fn forwards(&mut self) {
        const EARLIER: usize = 2;
        const LOOK_BACK: usize = 32;
        for site in self.base.sites.iter().rev().filter(|site| site.is_work()) {
            for result in &site.op.results {
                let fits = |value: &&Value| value.ty == result.ty;
                let earlier = site.before.iter().rev().take(LOOK_BACK).flat_map(|op| &op.results).chain(site.args);
                let earlier = earlier.filter(fits).filter(|value| !site.op.operands.contains(value)).take(EARLIER);
                for value in site.op.operands.iter().filter(fits).chain(earlier) {
                    self.add(("forward", result.id, value.id), move |draft| {
                        draft.substitute([(result.id, value.clone())]);
                        if site.op.results.len() == 1 {
                            draft.splice(site.id(), Vec::new())?;
                        }
                        Some(())
                    });
                }
            }
        }
    }

    /// Makes a program of one op and those that feed it, from however deep inside loops and calls.
    pub(super) fn excerpts(&mut self) {
        let base = self.base;
        let entry = base.case.entry.as_ref().and_then(|name| base.case.module.function(name));
        for depth in 1..=3 {
            for site in base.sites.iter().filter(|site| site.is_work() && !site.op.results.is_empty()) {
                let Some(host) = entry.or(site.function).filter(|host| base.is_open(host)) else { continue };
                for fill in Fill::BOTH {
                    self.add(("excerpt", site.id(), depth, fill), move |draft| {
                        (draft.fill, draft.thorough) = (fill, true);
                        excerpt(draft, host, cone(base, site.op, depth), &site.op.results)
                    });
                }
            }
        }
    }
}

/// Deletes the chosen ops, and those that refer to a symbol that goes with them.
fn delete(draft: &mut Draft<'_>, fill: Fill, chosen: impl Fn(&Op) -> bool) -> Option<()> {
    let (base, mut symbols, mut any) = (draft.base, FxHashSet::default(), false);
    tree::retain(&mut draft.module.ops, &mut |op| {
        let goes = !op.is_terminator() && op.successors.is_empty() && !base.is_entry(op) && chosen(op);
        if goes {
            symbols.extend(op.symbol().map(str::to_owned));
            any = true;
        }
        !goes
    });
    tree::retain(&mut draft.module.ops, &mut |op| !tree::refers_to(op, |name| symbols.contains(name)));
    draft.fill = fill;
    any.then_some(())
}

/// Takes the ops of a run out of the chains that pass through them, so that what feeds them stays in use. Each result
/// gives way to the latest operand of its type.
fn bypass(draft: &mut Draft<'_>, span: &RangeInclusive<OpId>) -> Option<()> {
    let (base, mut pairs) = (draft.base, Vec::new());
    tree::retain(&mut draft.module.ops, &mut |op| {
        let ([result], true) = (&op.results[..], span.contains(&op.offset)) else { return true };
        let alike = op.operands.iter().filter(|operand| operand.ty == result.ty);
        let latest = alike.max_by_key(|operand| base.definitions.get(&operand.id).map(|source| source.offset));
        pairs.extend(latest.map(|operand| (result.id, operand.clone())));
        latest.is_none()
    });
    (!pairs.is_empty()).then(|| draft.substitute(pairs))
}

/// The ops within `depth` steps of `root`, in program order. Constants and views of memory come along for free.
fn cone(base: &Base<'_>, root: &Op, depth: usize) -> Vec<Op> {
    let mut chosen = FxHashSet::from_iter([root.offset]);
    let mut pending = std::collections::VecDeque::from([(root, 1)]);
    while let Some((op, distance)) = pending.pop_front() {
        for value in tree::captures(op) {
            let Some(&source) = base.definitions.get(&value.id) else { continue };
            let free = source.constant().is_some() || (value.ty.is_memref() && !source.operands.is_empty());
            if (free || distance < depth) && chosen.insert(source.offset) {
                pending.push_back((source, distance + 1));
            }
        }
    }
    base.sites.iter().filter(|site| chosen.contains(&site.id())).map(|site| site.op.clone()).collect()
}

fn excerpt(draft: &mut Draft<'_>, host: &Op, mut ops: Vec<Op>, results: &[Value]) -> Option<()> {
    let base = draft.base;
    ops.push(host.new_return(results)?);
    let calls = ops.iter().any(|op| !op.is_pure());
    draft.module.ops.retain(|op| !op.is_function() || op.offset == host.offset || (calls && !base.is_open(op)));
    let function = draft.op(host.offset)?;
    function.regions = vec![Block { args: Vec::new(), ops }.into()];
    update_signature(function);
    // If the ops were copied from a function that has to stay, their values now have two definitions.
    let (mut defined, mut twice) = (FxHashSet::default(), false);
    draft.module.walk(&mut |op| twice |= !op.results.iter().all(|result| defined.insert(result.id)));
    (!twice).then_some(())
}
