use std::collections::BTreeSet;

use arbitrary::Unstructured;
use plumbline_generators::{Generator, Mutant, Selection, entropy, is_generated};
use plumbline_ir::dialects::stablehlo::Stablehlo;
use plumbline_ir::{Dialect, OpKind, Type};

fn mutants(op: OpKind) -> impl Iterator<Item = Mutant> {
    let generator = Generator::new(Selection::new(&[], &[op.name()]).unwrap(), Default::default()).unwrap();
    (0..30_000).filter_map(move |seed| {
        let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed], 4096))).for_verifiers();
        generator.persist(&[seed], &profile, Generator::mutant).ok()
    })
}

#[test]
fn every_numbered_constraint_has_a_mutant() {
    let mut missing = Vec::new();
    for op in Dialect::Stablehlo.ops().into_iter().filter(|&op| is_generated(op)) {
        let mut wanted: BTreeSet<&str> = op.def().rules.iter().map(|rule| rule.name).collect();
        let mut mutants = mutants(op);
        while !wanted.is_empty()
            && let Some(mutant) = mutants.next()
        {
            wanted.retain(|rule| mutant.violation.op != Some(op) || mutant.violation.rule != *rule);
        }
        missing.extend(wanted.into_iter().map(|rule| format!("{}.{rule}", op.name())));
    }
    assert_eq!(missing, [""; 0]);
}

#[test]
fn mutants_reach_the_arguments_and_results_of_regions() {
    let signature = |module: &plumbline_ir::Module| {
        let cond = module.counted_ops().into_iter().find(|op| op.is(Stablehlo::While))?.block(0)?;
        Some([&cond.args[..], cond.yielded()?].map(plumbline_ir::types_of))
    };
    let change = |old: &[Type], new: &[Type]| match old.iter().zip(new).find(|(old, new)| old != new) {
        _ if old.len() != new.len() => Some("count"),
        Some((old, new)) if old.rank() != new.rank() => Some("rank"),
        Some((old, new)) if old.elem() != new.elem() => Some("element type"),
        Some((old, new)) if old.dims() != new.dims() => Some("shape"),
        _ => None,
    };
    let (mut seen, mut mutants) = (BTreeSet::new(), mutants(Stablehlo::While.into()));
    // A condition of rank 0 has no shape to change.
    while seen.len() < 7 {
        let mutant = mutants.next().unwrap_or_else(|| panic!("only these changes were made: {seen:?}"));
        if let (Some(old), Some(new)) = (signature(&mutant.twin), signature(&mutant.module)) {
            seen.extend((0..2).filter_map(|side| Some((side, change(&old[side], &new[side])?))));
        }
    }
}

#[test]
fn it_is_generated_only_when_asked_for() {
    assert!(!Selection::new(&[], &[]).unwrap().reach().contains(&Dialect::Stablehlo));
    assert!(Selection::new(&["stablehlo", "tosa"], &[]).unwrap().reach().contains(&Dialect::Stablehlo));
}
