use std::collections::BTreeSet;

use arbitrary::Unstructured;
use plumbline_generators::{Generator, Profile, Program, Selection, is_generated};
use plumbline_ir::{Dialect, Type};
use plumbline_oracle::Interpreter;

fn generator(ops: &[&str]) -> (Generator, Profile) {
    let generator = Generator::new(Selection::new(&["kernel"], ops).unwrap(), Default::default()).unwrap();
    let profile = generator.profile(&mut Unstructured::new(&[]));
    (generator, profile)
}

fn kernels(ops: &[&str], count: u64) -> impl Iterator<Item = Program> {
    let (generator, profile) = generator(ops);
    (0..count).map(move |seed| generator.persist(&[seed], &profile, Generator::program).unwrap())
}

#[test]
fn kernels_are_short_and_varied() {
    let (mut types, mut ranks, mut names) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for Program { module, .. } in kernels(&[], 300) {
        assert!(module.counted_ops().len() <= 24, "{module}");
        names.extend(module.op_names().into_iter().map(str::to_owned));
        module.walk(&mut |op| {
            for ty in op.results.iter().map(|result| &result.ty).filter(|ty| **ty != Type::Index) {
                types.insert(ty.elem().to_string());
                ranks.extend(ty.rank());
            }
        });
    }
    assert_eq!(Vec::from_iter(types), ["bf16", "f32", "i1", "i16", "i32", "i8"]);
    assert_eq!(Vec::from_iter(ranks), [0, 1, 2, 3, 4]);
    for name in ["scf.for", "scf.if", "memref.load", "vector.multi_reduction", "vector.transpose"] {
        assert!(names.contains(name), "{name}");
    }
}

#[test]
fn kernels_are_defined_on_their_inputs() {
    for Program { module, inputs, .. } in kernels(&[], 100) {
        let evaluation = Interpreter::new(&module).run(Program::ENTRY, &inputs[0]);
        assert!(!evaluation.unwrap_or_else(|stop| panic!("{stop}: {module}")).saw_poison, "{module}");
    }
}

#[test]
fn each_generated_op_soon_comes_when_it_is_asked_for() {
    for op in Dialect::Tpu.ops().into_iter().filter(|&op| is_generated(op)) {
        let (generator, profile) = generator(&[op.name()]);
        let mut discarded = 0;
        for seed in 0..5 {
            generator.persist_noting(&[seed], &profile, Generator::program, |_| discarded += 1).unwrap();
        }
        assert!(discarded <= 150, "{}: {discarded} attempts were discarded", op.name());
    }
}

#[test]
fn ill_typed_kernels_break_named_rules() {
    let (generator, profile) = generator(&["tpu.concatenate"]);
    let rule = |seed| generator.persist(&[seed], &profile, Generator::mutant).unwrap().violation.name();
    let rules: BTreeSet<String> = (0..40).map(rule).collect();
    assert!(rules.contains("tpu.concatenate.shape") && rules.contains("tpu.concatenate.element-type"), "{rules:?}");
}
