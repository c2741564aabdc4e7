//! The ops that one campaign knows: those declared in Rust, and those described at run time.
//!
//! A registry is a plain value. [`Registry::bind`] gives each op of a module a pointer to its description, so code that
//! handles the module afterwards needs no registry.
//!
//! ```
//! use plumbline_ir::registry::{Description, Group, Registry, TypeConstraint, breaches};
//!
//! let mut registry = Registry::default();
//! registry.add(Description {
//!     results: vec![Group::one("sample", TypeConstraint::Float)],
//!     ..Description::new("dsp.noise")
//! });
//! let module = registry.parse(r#"%x = "dsp.noise"() : () -> i8"#)?;
//! assert_eq!(breaches(&module)[0].name(), "dsp.noise.sample-type");
//! # Ok::<(), plumbline_ir::ParseError>(())
//! ```

mod breaches;
mod constraints;
mod description;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use breaches::{Breach, breaches, breaches_of};
pub use constraints::{AttrConstraint, Relation, RelationKind, TypeConstraint};
pub use description::{Attribute, Body, Description, Group, Terminator, Traits};

pub use crate::decl::{Arity, Blocks};
use crate::{Attr, Module, Op, OpKind, OpName, ParseError, Type, versions};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registry {
    described: BTreeMap<String, Arc<Description>>,
    /// Dialect types that the compiler reads. A constraint can name a dialect type, but not spell out its parameters.
    pub types: Vec<Type>,
    /// Dialect attributes that the compiler reads.
    pub attrs: Vec<Attr>,
    /// The names under which dialects put attributes on other dialects' ops, such as `dsp.realtime`.
    pub discardable_attrs: Vec<String>,
}

/// The op that is declared in Rust under this name, or under a former one.
pub(crate) fn declared(name: &str) -> Option<OpKind> {
    OpKind::named(name).or_else(|| versions::formerly(name))
}

impl Registry {
    /// Adds a description, or replaces the one of that name. Returns false, and adds nothing, if the op is declared in
    /// Rust.
    pub fn add(&mut self, description: Description) -> bool {
        if declared(&description.name).is_some() {
            return false;
        }
        self.described.insert(description.name.clone(), Arc::new(description));
        true
    }

    pub fn remove(&mut self, name: &str) -> Option<Arc<Description>> {
        self.described.remove(name)
    }

    pub fn description(&self, name: &str) -> Option<&Arc<Description>> {
        self.described.get(name)
    }

    /// In the order of their names.
    pub fn descriptions(&self) -> impl Iterator<Item = &Arc<Description>> {
        self.described.values()
    }

    /// What is known of the op with this name: its declaration, its description, or nothing.
    pub fn lookup(&self, name: &str) -> OpName {
        match (declared(name), self.description(name)) {
            (Some(kind), _) => OpName::Known(kind),
            (None, Some(description)) => OpName::Described(Arc::clone(description)),
            (None, None) => OpName::Unknown(name.into()),
        }
    }

    /// The declared ops, then the described ones.
    pub fn ops(&self) -> impl Iterator<Item = OpName> {
        OpKind::all().map(OpName::Known).chain(self.descriptions().cloned().map(OpName::Described))
    }

    /// Described ops are read in generic form only.
    pub fn parse(&self, text: &str) -> Result<Module, ParseError> {
        let mut module = crate::parse(text)?;
        self.bind(&mut module);
        Ok(module)
    }

    /// Gives each op that is not declared in Rust this registry's description, in place of any that it had.
    pub fn bind(&self, module: &mut Module) {
        module.ops.iter_mut().for_each(|op| self.bind_op(op));
    }

    /// The same for one op and those under it.
    pub fn bind_op(&self, op: &mut Op) {
        op.walk_mut(&mut |op| match self.description(op.name()) {
            Some(description) => op.name = OpName::Described(Arc::clone(description)),
            None if op.description().is_some() => op.name = OpName::Unknown(op.name().into()),
            None => {}
        });
    }
}
