//! Ill-typed programs. An op is cut out of a well-typed program and disturbed at random; the result is kept if the
//! reference verifier finds exactly one broken rule in it. So every declared rule gets mutants without further code.

mod disturb;
mod isolate;

use arbitrary::Unstructured;
use plumbline_ir::decl::Rule;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Module, Op, OpKind, Violation, parse, verify};

pub(crate) use self::disturb::{other_attr, other_list, other_number, other_type};
use crate::config;
use crate::draw::{Draw, entropy};
use crate::generator::{Candidate, Result};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mutant {
    pub module: Module,
    /// The one rule that it breaks.
    pub violation: Violation,
    /// The same op as it was, which a verifier must accept.
    pub twin: Module,
}

impl Mutant {
    /// The one rule that `module` breaks, if the compiler's documentation has that rule too and it is still broken in
    /// the text that the compiler gets.
    pub fn sole_violation(module: &Module, spelling: &Spelling) -> Option<Violation> {
        let sole = |module: &Module| {
            let mut verdict = verify(module);
            let violation = verdict.violations.pop();
            if verdict.is_well_typed() { violation } else { None }
        };
        let violation = sole(module).filter(|violation| spelling.has_rule(violation))?;
        // MLIR drops an optional attribute of the wrong kind as it parses, so its verifier never sees one.
        let dropped = violation.rule.strip_suffix("-attribute").and_then(|name| violation.op?.def().attr_def(name));
        let printed = parse(&spelling.spell(module).ok()?.to_string()).ok()?;
        (dropped.is_none_or(|attr| attr.required) && sole(&printed)?.name() == violation.name()).then_some(violation)
    }
}

pub(crate) fn mutate(
    u: &mut Unstructured<'_>,
    program: &Module,
    spelling: &Spelling,
    wanted: impl Fn(OpKind) -> bool,
) -> Result<Mutant> {
    let mut ops: Vec<(&Op, usize)> = Vec::new();
    program.walk(&mut |op| {
        let frame = op.symbol().is_some() || (op.is_terminator() && op.successors.is_empty());
        let weight = config::MUTATED_OP_WEIGHT + config::MUTATED_RULE_WEIGHT * aims(op).len();
        if op.kind().is_some_and(&wanted) {
            ops.push((op, if frame || op.constant().is_some() { 1 } else { weight }));
        }
    });
    let op = *u.weighted(&ops).candidate()?;
    let (twin, position) = isolate::isolate(program, op, spelling)?;
    let aim = u.any_of(aims(op)).map(|rule| rule.name);
    let aim = u.sometimes((config::AIM_PERCENT_PER_RULE * aims(op).len()).min(config::MOST_AIM_PERCENT), aim);
    let attempt = |u: &mut Unstructured<'_>, aim: Option<&str>| {
        let mut module = twin.clone();
        disturb::disturb(u, &mut module, position)?;
        let hits = |rule| matches!(&verify(&module).violations[..], [only] if only.rule == rule);
        if !aim.is_none_or(hits) {
            return None;
        }
        let violation = Mutant::sole_violation(&module, spelling).filter(|violation| violation.op.is_some())?;
        Some(Mutant { module, violation, twin: twin.clone() })
    };
    let aimed = aim.and_then(|_| {
        let bytes = entropy(&[u.seed()], config::EDIT_BYTES * config::AIMED_EDITS);
        let mut u = Unstructured::new(&bytes);
        (0..config::AIMED_EDITS).find_map(|_| attempt(&mut u, aim))
    });
    aimed.or_else(|| (0..config::UNAIMED_EDITS).find_map(|_| attempt(u, None))).candidate()
}

/// The rules that a mutant may aim for.
fn aims(op: &Op) -> &'static [Rule] {
    op.kind().map_or(&[], |kind| &kind.def().rules)
}
