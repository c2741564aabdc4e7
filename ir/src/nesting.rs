//! Functions in nested modules. They go by a path such as `inner::f`, where `#0` stands for the first unnamed module.

use std::borrow::Cow;

use crate::{Module, Op};

fn contents(op: &Op) -> impl Iterator<Item = &Op> {
    op.blocks().flat_map(|block| &block.ops)
}

/// Each op that has a body, with its step of a path.
fn labelled<'m>(ops: impl Iterator<Item = &'m Op>) -> Vec<(String, &'m Op)> {
    let mut unnamed = 0..;
    let label = |op: &'m Op| match op.symbol() {
        Some(name) => (name.to_owned(), op),
        None => (format!("#{}", unnamed.next().unwrap_or(0)), op),
    };
    ops.filter(|op| op.blocks().next().is_some()).map(label).collect()
}

impl Module {
    /// Every function with a body, of any dialect and at any depth, with its path.
    pub fn all_functions(&self) -> Vec<(String, &Op)> {
        fn collect<'m>(ops: Vec<(String, &'m Op)>, prefix: &str, found: &mut Vec<(String, &'m Op)>) {
            for (label, op) in ops {
                if op.is_function() {
                    found.push((format!("{prefix}{label}"), op));
                } else {
                    collect(labelled(contents(op)), &format!("{prefix}{label}::"), found);
                }
            }
        }
        let mut found = Vec::new();
        collect(labelled(self.ops.iter()), "", &mut found);
        found
    }

    /// The module that directly holds the function at `path`, as a module of its own, and the function's name in it.
    pub fn scope_of<'p>(&self, path: &'p str) -> (Cow<'_, Module>, &'p str) {
        let (mut holder, mut name): (Option<&Op>, _) = (None, path);
        while name.contains("::") {
            let ops = holder.map_or_else(|| labelled(self.ops.iter()), |holder| labelled(contents(holder)));
            let mut modules = ops.into_iter().filter(|(_, op)| !op.is_function());
            let step = modules.find_map(|(label, op)| Some((op, name.strip_prefix(&label)?.strip_prefix("::")?)));
            let Some((inner, rest)) = step else { break };
            (holder, name) = (Some(inner), rest);
        }
        let Some(holder) = holder else { return (Cow::Borrowed(self), name) };
        let mut attrs = holder.attrs.clone();
        attrs.retain(|name, _| name.contains('.'));
        let (ops, resources) = (contents(holder).cloned().collect(), self.resources.clone());
        (Cow::Owned(Module { ops, attrs, resources, pipeline: None, next_value: self.next_value }), name)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn functions_of_any_dialect_are_found_at_any_depth() {
        let module = crate::parse(
            r#"func.func @"a::b"() { return }
            func.func private @declared()
            module @inner { module { func.func @f() { return } func.func @g() { return } } }
            "my.func"() <{sym_name = "h", function_type = () -> ()}> ({ "my.return"() : () -> () }) : () -> ()"#,
        )
        .unwrap();
        let paths: Vec<String> = module.all_functions().into_iter().map(|(path, _)| path).collect();
        assert_eq!(paths, ["a::b", "inner::#0::f", "inner::#0::g", "h"]);
        let (scope, name) = module.scope_of("inner::#0::g");
        assert_eq!((scope.ops.len(), name, scope.function(name).is_some()), (2, "g", true));
        assert_eq!(module.scope_of("a::b").1, "a::b");
    }
}
