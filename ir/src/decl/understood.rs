//! Whether plumbline understands all of an op's attributes.
//!
//! An inherent attribute is part of the op's meaning, so one that is not declared makes the op unknown. A discardable
//! one can be ignored. Whatever stands in `<{..}>` is inherent. In `{..}` the two kinds are mixed, and only the name
//! tells them apart.

use super::OpDef;
use crate::{Attr, Op};

/// An attribute that an op may have, but that no rule checks and no generator writes.
#[derive(Clone, Debug)]
pub struct Tolerated {
    pub name: &'static str,
    /// Whether this value leaves the op's meaning as it is.
    pub allows: fn(&Attr) -> bool,
}

/// Discardable attributes that well-known passes put on any op, without the dialect prefix that they should have.
const MARKERS: &[&str] = &[
    // Mosaic's vector layouts.
    "in_layout",
    "out_layout",
    // IREE's code generation.
    "compilation_info",
    "lowering_config",
    "root_op",
    "translation_info",
    // XLA's layouts.
    "result_layout",
    "xla_shape",
    // MLIR's test passes find ops by it.
    "tag",
];

/// An inherent attribute is named like a C++ member. That rules out `dialect.name` and `__marker__`.
pub(crate) fn could_be_inherent(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !MARKERS.contains(&name)
}

impl OpDef {
    /// Attributes that change nothing in what the op computes, or that only the interpreter reads.
    pub fn tolerates(self, names: &[&'static str]) -> OpDef {
        names.iter().fold(self, |def, name| def.tolerates_if(name, |_| true))
    }

    /// An attribute that plumbline understands only with the values that pass the test.
    pub fn tolerates_if(mut self, name: &'static str, allows: fn(&Attr) -> bool) -> OpDef {
        self.tolerated.push(Tolerated { name, allows });
        self
    }

    pub(crate) fn understands(&self, name: &str, value: &Attr) -> bool {
        self.attr_def(name).is_some() || self.tolerated.iter().any(|attr| attr.name == name && (attr.allows)(value))
    }
}

impl Op {
    /// An attribute of a known op that may be inherent, and that plumbline does not understand.
    pub fn unknown_attribute(&self) -> Option<&str> {
        if self.attrs.is_empty() && self.properties.is_none() {
            return None;
        }
        let def = self.def()?;
        if let Some(Attr::Dict(properties)) = &self.properties {
            return properties.iter().next().map(|(name, _)| name);
        }
        let unknown = self.attrs.iter().find(|(name, value)| !def.understands(name, value) && could_be_inherent(name));
        unknown.map(|(name, _)| name)
    }
}
