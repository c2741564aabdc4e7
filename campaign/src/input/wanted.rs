//! `--dialect` and `--ops`: what to generate.

use plumbline_generators::{Generator, Selection};
use plumbline_targets::Target;

use crate::Result;

/// With no dialects, the target's own are used.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub dialects: Vec<String>,
    pub ops: Vec<String>,
}

impl Wanted {
    pub fn generator(&self, target: &dyn Target) -> Result<Generator> {
        let ops: Vec<&str> = self.ops.iter().map(String::as_str).collect();
        let dialects: Vec<&str> = self.dialects.iter().map(String::as_str).collect();
        let own = &target.info().dialects;
        let only_kernels = target.info().takes_kernels && own.len() == 1;
        let selection = Selection::new(
            if dialects.is_empty() && (ops.is_empty() || only_kernels) { own } else { &dialects },
            &ops,
        )?;
        let spelling = target.spelling(&selection.reach())?;
        Ok(Generator::new(selection, spelling)?)
    }
}
