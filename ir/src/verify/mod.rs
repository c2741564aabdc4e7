//! The reference verifier. It says which named rule a program breaks, and where.

mod declared;
mod scope;
mod structure;

use std::borrow::Cow;
use std::fmt;

pub use scope::{Definition, Scope};

use crate::{Module, Op, OpKind};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The op that breaks the rule. `None` for a rule of the language itself, such as `ssa.dominance`.
    pub op: Option<OpKind>,
    /// The rule's name within its op.
    pub rule: Cow<'static, str>,
    /// What the rule demands.
    pub says: Cow<'static, str>,
    /// Where the documentation states it.
    pub source: Cow<'static, str>,
    /// Where the op starts in its source, in bytes.
    pub offset: usize,
}

impl Violation {
    fn of(op: &Op, rule: impl Into<Cow<'static, str>>, says: impl Into<Cow<'static, str>>) -> Violation {
        let source = op.kind().map(|kind| format!("{}, `{}`", kind.dialect().docs(), kind.name()));
        Violation {
            op: op.kind(),
            rule: rule.into(),
            says: says.into(),
            source: source.unwrap_or_default().into(),
            offset: op.offset,
        }
    }

    fn of_rule(op: &Op, rule: &crate::decl::Rule) -> Violation {
        let violation = Violation::of(op, rule.name, rule.says);
        Violation { source: rule.source.map_or(violation.source.clone(), Cow::Borrowed), ..violation }
    }

    /// What checks the rule in a compiler: the verifier of the op's family, or one for its whole dialect.
    pub fn checker(&self) -> Option<String> {
        let op = self.op?;
        let is_shared = op.def().rules.iter().any(|rule| rule.is_shared && rule.name == self.rule);
        Some(if is_shared { op.dialect().name().to_owned() } else { op.family() })
    }

    /// The full name, such as `arith.extsi.widens`.
    pub fn name(&self) -> String {
        match self.op {
            Some(op) => format!("{}.{}", op.name(), self.rule),
            None => self.rule.to_string(),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "breaks {}: {} ({})", self.name(), self.says, self.source)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    pub violations: Vec<Violation>,
    /// The ops that could not be checked, because they, their types or their attributes are unknown: each one's offset
    /// and name.
    pub unchecked: Vec<(usize, String)>,
}

impl Verdict {
    /// Every op was checked, and none breaks a rule.
    pub fn is_well_typed(&self) -> bool {
        self.violations.is_empty() && self.unchecked.is_empty()
    }
}

pub fn verify(module: &Module) -> Verdict {
    structure::Walk::new(module, false).run(module)
}

/// The verdict if the traits and regions in descriptions were certain, and function-like ops were like `func.func`.
pub(crate) fn trusting_descriptions(module: &Module) -> Verdict {
    structure::Walk::new(module, true).run(module)
}

/// The rules that one op breaks, leaving aside the ops inside it and where its operands come from.
pub fn verify_op(op: &Op, scope: &Scope<'_>) -> Vec<Violation> {
    let Some(def) = op.def() else { return Vec::new() };
    let mut broken = declared::check(op, def, scope);
    for tier in def.rules.chunk_by(|_, next| !next.needs_earlier) {
        if broken.is_empty() {
            let failed = tier.iter().filter(|rule| (rule.check)(op, scope) == Some(false));
            broken.extend(failed.map(|rule| Violation::of_rule(op, rule)));
        }
    }
    broken
}

/// The rules on an op's types and attributes, each as the violation that breaking it would be.
#[doc(hidden)]
pub fn rules_of(kind: OpKind) -> Vec<Violation> {
    let (op, def) = (Op::new(kind, &[]), kind.def());
    let mut rules = declared::listed(&op, def);
    rules.extend(def.rules.iter().map(|rule| Violation::of_rule(&op, rule)));
    rules
}
