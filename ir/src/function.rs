//! Functions and kernels, of whatever dialect.

use crate::registry::Terminator;
use crate::{Attr, Op, OpName, Signature, Type, Value, types_of};

impl Op {
    /// Whether it is declared or described as a function. Any other op that is not declared in Rust is taken for one if
    /// it has a name, a function type and a region.
    pub fn is_function(&self) -> bool {
        match &self.name {
            OpName::Known(kind) => kind.def().returns_with.is_some(),
            _ if self.frames_schedule() => false,
            OpName::Described(description) if description.traits.function => true,
            _ => !self.regions.is_empty() && self.symbol().is_some() && self.attr("function_type").is_some(),
        }
    }

    /// Whether it is a function that is launched on a device, and not called.
    pub fn is_kernel(&self) -> bool {
        match &self.name {
            OpName::Known(kind) => kind.def().kernel_if.is_some_and(|is_kernel| is_kernel(self)),
            OpName::Described(description) => description.traits.kernel,
            OpName::Unknown(_) => false,
        }
    }

    /// The ops that return from this function.
    pub fn returns(&self) -> impl Iterator<Item = &Op> {
        let declared = self.def().and_then(|def| def.returns_with);
        self.regions.iter().take(1).flat_map(|body| body.exits()).filter(move |exit| exit.kind() == declared)
    }

    pub fn returns_mut(&mut self) -> impl Iterator<Item = &mut Op> {
        let declared = self.def().and_then(|def| def.returns_with);
        let blocks = self.regions.iter_mut().take(1).flat_map(|body| &mut body.blocks);
        let ends = blocks.filter_map(|block| block.ops.last_mut());
        ends.filter(move |end| end.successors.is_empty() && end.kind() == declared)
    }

    /// A new op that returns these values from this function. `None` when nothing says which op that is.
    pub fn new_return(&self, values: &[Value]) -> Option<Op> {
        if let Some(def) = self.def() {
            return Some(Op::new(def.returns_with?, values));
        }
        let name = match (self.returns().next(), self.description().and_then(|description| description.body(0))) {
            (Some(exit), _) => exit.name.clone(),
            (None, Some(body)) => match &body.terminator {
                Terminator::Named(name) => OpName::Unknown(name.as_str().into()),
                Terminator::Any | Terminator::None => return None,
            },
            (None, None) => return None,
        };
        Some(Op { operands: values.to_vec(), ..Op::named(name) })
    }
}

/// The type of a function of any dialect, if it is a builtin function type.
pub fn signature(function: &Op) -> Option<&Signature> {
    function.attr("function_type")?.as_type()?.signature()
}

pub fn is_public(symbol: &Op) -> bool {
    symbol.attr("sym_visibility").and_then(Attr::as_str).is_none_or(|visibility| visibility == "public")
}

/// Makes a function's type agree with its entry block and its first return, after either has been edited.
pub fn update_signature(function: &mut Op) {
    let Some((entry, old)) = function.block(0).zip(signature(function)) else { return };
    let exit = function.returns().next();
    let results = exit.map_or_else(|| old.results.clone(), |exit| types_of(&exit.operands));
    let (inputs_changed, results_changed) = (entry.args.len() != old.inputs.len(), results.len() != old.results.len());
    function.set_attr("function_type", Attr::Type(Type::function(types_of(&entry.args), results)));
    if inputs_changed {
        function.remove_attr("arg_attrs");
    }
    if results_changed {
        function.remove_attr("res_attrs");
    }
}
