//! Checks a program against descriptions.
//!
//! A description may be wrong, so a breach is not a [`crate::Violation`]: the compiler may accept the program or refuse
//! it. [`crate::verify`] gives the same verdict with descriptions as without.

use rustc_hash::FxHashMap;

use super::{Blocks, Body, Description, Terminator};
use crate::function::signature;
use crate::{Module, Op, OpKind, Region, types_of, verify};

/// A learned constraint that a program breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breach {
    /// `None` for a rule of the language that applies only if a description is right, such as dominance in a region.
    pub op: Option<String>,
    /// The constraint's name within its op, such as `lhs-type`.
    pub constraint: String,
    /// Where the op starts in its source, in bytes.
    pub offset: usize,
}

impl Breach {
    /// The full name, such as `dsp.fir.taps-type`.
    pub fn name(&self) -> String {
        self.op.as_ref().map_or_else(|| self.constraint.clone(), |op| format!("{op}.{}", self.constraint))
    }
}

/// What the module breaks of its ops' descriptions, and of what any function-like op is taken to demand.
pub fn breaches(module: &Module) -> Vec<Breach> {
    let (mut found, mut assumes) = (Vec::new(), false);
    let mut check = |op: &Op, parent: &str| {
        assumes |= op.description().is_some() || (op.kind().is_none() && op.is_function());
        found.extend(breaches_of(op, Some(parent)));
    };
    module.ops.iter().for_each(|op| check(op, OpKind::MODULE.name()));
    module.walk(&mut |parent| parent.blocks().flat_map(|block| &block.ops).for_each(|op| check(op, parent.name())));
    if assumes {
        found.extend(structural(module));
    }
    found
}

/// The violations that appear only when the descriptions are trusted.
fn structural(module: &Module) -> Vec<Breach> {
    let mut certain: FxHashMap<_, usize> = FxHashMap::default();
    for violation in verify(module).violations {
        *certain.entry((violation.name(), violation.offset)).or_default() += 1;
    }
    let mut found = Vec::new();
    for violation in verify::trusting_descriptions(module).violations {
        match certain.get_mut(&(violation.name(), violation.offset)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => found.push(Breach { op: None, constraint: violation.name(), offset: violation.offset }),
        }
    }
    found
}

/// The breaches of one op, leaving aside the ops inside it and where its operands come from. `parent` is the name of
/// the op around it, if it is in place.
pub fn breaches_of(op: &Op, parent: Option<&str>) -> Vec<Breach> {
    let mut broken = Vec::new();
    if let Some(description) = op.description() {
        broken = described(op, description, parent);
    }
    if op.kind().is_none() && op.is_function() {
        broken.extend(function(op).map(str::to_owned));
    }
    broken.sort();
    broken.dedup();
    broken
        .into_iter()
        .map(|constraint| Breach { op: Some(op.name().to_owned()), constraint, offset: op.offset })
        .collect()
}

fn described(op: &Op, description: &Description, parent: Option<&str>) -> Vec<String> {
    let mut broken = Vec::new();
    for run in description.runs(op) {
        if run.ranges.is_none() {
            broken.push(format!("{}-count", run.what));
        }
        for (group, values) in run.split() {
            if !values.iter().all(|value| group.constraint.allows(&value.ty)) {
                broken.push(format!("{}-type", group.name));
            }
        }
    }
    for attr in &description.attrs {
        if !op.attr(&attr.name).map_or(attr.optional, |value| attr.constraint.allows(value)) {
            broken.push(format!("{}-attribute", attr.name));
        }
    }
    // A type that is not allowed would break its relations too.
    if broken.is_empty() {
        for relation in &description.relations {
            let types = |name| description.types_named(op, name);
            if let (Some(subject), Some(source)) = (types(&relation.subject), types(&relation.source))
                && !relation.kind.holds(&subject, &source)
            {
                broken.push(format!("{}-{}", relation.subject, relation.kind.name()));
            }
        }
    }
    let fixed = description.regions.iter().filter(|body| !body.variadic).count();
    if op.regions.len() < fixed || (op.regions.len() > fixed && fixed == description.regions.len()) {
        broken.push("region-count".to_owned());
    }
    for (position, region) in op.regions.iter().enumerate() {
        broken.extend(description.body(position).and_then(|body| blocks(region, body)));
    }
    if !op.successors.is_empty() && !description.traits.branch {
        broken.push("successor-count".to_owned());
    }
    let parents = &description.parents;
    if parent.is_some_and(|parent| !parents.is_empty() && parents.iter().all(|allowed| allowed != parent)) {
        broken.push("parent".to_owned());
    }
    broken
}

fn blocks(region: &Region, body: &Body) -> Option<String> {
    let fits = match body.blocks {
        Blocks::One | Blocks::Graph => region.blocks.len() == 1,
        Blocks::AtMostOne => region.blocks.len() <= 1,
        Blocks::Any => true,
    };
    match &body.terminator {
        _ if !fits => Some(format!("{}-blocks", body.name)),
        Terminator::Named(name) if region.exits().any(|exit| exit.name() != name) => {
            Some(format!("{}-terminator", body.name))
        }
        _ => None,
    }
}

fn function(op: &Op) -> Option<&'static str> {
    let signature = signature(op)?;
    if types_of(&op.block(0)?.args) != signature.inputs {
        Some("entry-arguments")
    } else if op.returns().any(|exit| types_of(&exit.operands) != signature.results) {
        Some("result-types")
    } else {
        None
    }
}
