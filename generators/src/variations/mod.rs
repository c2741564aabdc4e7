//! Variations of a user's own programs, made with what all of their programs show.
//!
//! Most edits keep a program valid for reasons that need no knowledge of its ops: they change a type everywhere at
//! once, or put a value where another of its type stood. Only the compiler can say whether they did.

mod attributes;
mod corpus;
mod forms;
mod operands;
mod retype;
mod site;
mod sizes;
mod splice;
mod substitution;
mod text;
mod typed;
mod windows;

use arbitrary::Unstructured;
use plumbline_ir::{Module, verify};

pub use self::corpus::Corpus;
pub(crate) use self::site::{free_values, refers_to_a_symbol, size_of};
pub use self::sizes::{cost, is_small};
pub use self::typed::variation;
pub use self::windows::windows;
use crate::draw::Draw;

/// A program being edited. An edit that gives `None` did not apply, and the program is thrown away.
struct Editor<'a, 'u> {
    u: &'a mut Unstructured<'u>,
    corpus: &'a Corpus,
    module: Module,
}

struct Edit {
    name: &'static str,
    weight: usize,
    apply: fn(&mut Editor<'_, '_>) -> Option<()>,
}

const fn edit(name: &'static str, weight: usize, apply: fn(&mut Editor<'_, '_>) -> Option<()>) -> Edit {
    Edit { name, weight, apply }
}

const EDITS: &[Edit] = &[
    edit("splice", 14, splice::from_another_test),
    edit("chain", 8, splice::chain),
    edit("replace-op", 6, splice::replace),
    edit("related-op", 8, typed::related_op),
    edit("remove-op", 4, splice::remove),
    edit("trim", 3, windows::trim),
    edit("argument-to-constant", 8, operands::argument_to_constant),
    edit("all-constants", 6, operands::all_constants),
    edit("constant-to-argument", 6, operands::constant_to_argument),
    edit("repeat-operand", 5, operands::repeat),
    edit("other-operand", 6, operands::other),
    edit("constant-operand", 6, operands::constant),
    edit("constant", 10, attributes::constant),
    edit("attribute", 8, attributes::vary),
    edit("seen-attribute", 5, attributes::as_seen),
    edit("drop-attribute", 3, attributes::remove),
    edit("size", 9, retype::size),
    edit("dynamic-size", 3, retype::dynamic_size),
    edit("rank", 4, retype::rank),
    edit("element-type", 8, retype::element),
    edit("container", 4, retype::container),
    edit("dialect-type", 5, retype::dialect_type),
    edit("dialect-parameter", 8, retype::parameter),
    edit("one-type", 2, retype::one_value),
    edit("into-a-region", 4, forms::into_a_region),
    edit("signature", 3, forms::signature),
    edit("declaration", 2, forms::declaration),
    edit("call", 2, forms::call),
    edit("second-function", 1, forms::second_function),
    edit("global", 1, forms::global),
    edit("nested-module", 1, forms::nested_module),
    edit("typed", 6, typed::edit),
];
const SHRINK: Edit = edit("shrink", 0, retype::shrink);
/// How often a program with large sizes is first given small ones.
const SHRINK_PERCENT: usize = 70;
/// A longer program is mostly cut down first.
const LONG: usize = 40;
const TRIM: Edit = edit("trim", 0, windows::trim);
const TRIM_PERCENT: usize = 70;
/// The edits of what stands around a program's ops.
const FORMS: [&str; 7] =
    ["into-a-region", "signature", "declaration", "call", "second-function", "global", "nested-module"];
/// Many edits do not apply to a given program.
const ATTEMPTS: usize = 16;

#[derive(Clone, Debug)]
pub struct Variant {
    pub module: Module,
    /// The names of the edits that made it.
    pub edits: Vec<&'static str>,
}

/// A compiler may go by an op's name and ignore a body that the name implies, so no edit may reach into one.
fn could_be_written(program: &Module) -> bool {
    let mut could = true;
    program.walk(&mut |op| could &= !op.defies_custom_syntax());
    could
}

impl Corpus {
    /// The program after a few edits. `scale` gives an edit's weight in percent of its usual one.
    pub fn vary(&self, u: &mut Unstructured<'_>, program: &Module, scale: &dyn Fn(&str) -> usize) -> Variant {
        let mut variant = Variant { module: program.clone(), edits: Vec::new() };
        if program.counted_ops().len() > LONG && u.chance(TRIM_PERCENT) {
            self.attempt(u, &mut variant, &TRIM);
        }
        if u.chance(SHRINK_PERCENT * scale(SHRINK.name) / 100) {
            self.attempt(u, &mut variant, &SHRINK);
        }
        let edits: Vec<_> = EDITS.iter().map(|edit| (edit, edit.weight * scale(edit.name))).collect();
        let wanted = variant.edits.len() + u.one_of([1, 1, 1, 2, 2, 3]);
        for _ in 0..ATTEMPTS {
            match u.weighted(&edits) {
                Some(edit) if variant.edits.len() < wanted => self.attempt(u, &mut variant, edit),
                _ => break,
            }
        }
        variant
    }

    /// The program after an edit or two of what stands around its ops, or of how they are joined.
    pub fn vary_around_ops(&self, u: &mut Unstructured<'_>, program: &Module) -> Module {
        const JOINS: [&str; 5] = ["splice", "chain", "argument-to-constant", "all-constants", "repeat-operand"];
        let scale = |edit: &str| 500 * usize::from(FORMS.contains(&edit)) + 100 * usize::from(JOINS.contains(&edit));
        self.vary(u, program, &scale).module
    }

    /// The program with its arrangement of ops kept, and other widths, shapes, constants, flags or operands.
    pub fn vary_details(&self, u: &mut Unstructured<'_>, program: &Module) -> Variant {
        const OF_OPS: [&str; 5] = ["splice", "replace-op", "related-op", "remove-op", "trim"];
        self.vary(u, program, &|edit| if FORMS.contains(&edit) || OF_OPS.contains(&edit) { 0 } else { 100 })
    }

    /// Keeps the edit if it changed something, and nothing that plumbline knows speaks against it.
    fn attempt(&self, u: &mut Unstructured<'_>, variant: &mut Variant, edit: &Edit) {
        let (before, mut editor) = (&variant.module, Editor { u, corpus: self, module: variant.module.clone() });
        if (edit.apply)(&mut editor).is_none() || editor.module.ops == before.ops {
            return;
        }
        // The compiler may take a test that the reference verifier does not.
        let broken = verify(&editor.module).violations.len();
        if (broken == 0 || broken <= verify(before).violations.len())
            && sizes::stay_modest(before, &editor.module)
            && could_be_written(&editor.module)
        {
            variant.module = editor.module;
            variant.edits.push(edit.name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_edit_reaches_into_a_body_that_a_name_implies() {
        let program = plumbline_ir::parse(
            "func.func @f(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
               %r = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%a : tensor<2x2xf32>) -> tensor<2x2xf32>
               return %r : tensor<2x2xf32>
             }",
        )
        .unwrap();
        let corpus = Corpus::new([&program]);
        for seed in 0..60 {
            let bytes = crate::entropy(&[seed], 4000);
            let u = &mut Unstructured::new(&bytes);
            for variant in [corpus.vary_details(u, &program).module, variation(u, &program)] {
                let bodies = variant
                    .counted_ops()
                    .into_iter()
                    .filter(|op| op.name() == "linalg.matmul")
                    .flat_map(|op| op.blocks());
                assert!(
                    bodies.into_iter().all(|body| body.ops.len() == 3 && body.ops[0].operands == body.args[..2]),
                    "{variant}"
                );
            }
        }
    }
}
