//! Small programs, one after another, so that none is left to chance. Each sweep is a cycle through a finite space.

mod affine;
mod chains;
mod loops;

use arbitrary::Unstructured;
use plumbline_ir::{Dialect, Module};

use crate::draw::Draw;
use crate::{Discard, Generator, Program, config, defined_inputs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sweep {
    /// Each op of the first dialect, feeding each op of the second.
    Chains(Dialect, Dialect),
    AffineExpressions,
    Loops,
}

/// The choices of one point in a space, as the digits of its number.
struct Point(u64);

impl Point {
    /// Positions in a row give points that are far apart, and any `size` of them in a row give every point once.
    fn at(position: u64, size: usize) -> Point {
        const PRIME: u128 = 2_654_435_761;
        Point((u128::from(position) * PRIME % size.max(1) as u128) as u64)
    }

    fn next<T: Copy>(&mut self, options: &[T]) -> T {
        let count = options.len() as u64;
        let digit = self.0 % count;
        self.0 /= count;
        options[digit as usize]
    }
}

impl Generator {
    /// One of the sweeps that the selection allows.
    #[doc(hidden)]
    pub fn sweep(&self, u: &mut Unstructured<'_>) -> Option<Sweep> {
        if !self.selection.ops.is_empty() || !self.selection.one_of.is_empty() {
            return None;
        }
        let selected =
            |dialects: &[Dialect]| usize::from(dialects.iter().all(|it| self.selection.dialects.contains(it)));
        let sweeps = [
            (chains::dialects(self, u), config::CHAIN_SWEEP_WEIGHT),
            (Some(Sweep::AffineExpressions), config::AFFINE_SWEEP_WEIGHT * selected(&[Dialect::Affine])),
            (Some(Sweep::Loops), config::LOOP_SWEEP_WEIGHT * selected(&[Dialect::Affine, Dialect::Scf])),
        ];
        *u.weighted(&sweeps)?
    }

    /// The program at a position of a sweep.
    #[doc(hidden)]
    pub fn swept(&self, u: &mut Unstructured<'_>, sweep: Sweep, position: u64) -> Result<Program, Discard> {
        let text = match sweep {
            Sweep::Chains(first, second) => return chains::program(self, u, [first, second], position),
            Sweep::AffineExpressions => affine::text(position),
            Sweep::Loops => loops::text(position),
        };
        let module: Module = plumbline_ir::parse(&text).or(Err(Discard::IllTyped))?;
        if !plumbline_ir::verify(&module).is_well_typed() {
            return Err(Discard::IllTyped);
        }
        if !self.can_spell(&module) {
            return Err(Discard::Unspellable);
        }
        let inputs = defined_inputs(&module, &module, &[], position);
        if inputs.is_empty() { Err(Discard::Undefined) } else { Ok(Program { module, inputs }) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Selection;

    #[test]
    fn a_cycle_has_every_point_once_from_any_start() {
        let point = |position| {
            let mut point = Point::at(position, 12);
            (point.next(&[0, 1, 2]), point.next(&['a', 'b', 'c', 'd']))
        };
        assert_eq!((1000..1012).map(point).collect::<BTreeSet<_>>().len(), 12);
    }

    #[test]
    fn nearly_every_position_gives_a_program_of_its_own() {
        let generator = Generator::new(Selection::new(&[], &[]).unwrap(), Default::default()).unwrap();
        for sweep in [Sweep::AffineExpressions, Sweep::Loops, Sweep::Chains(Dialect::Arith, Dialect::Arith)] {
            let program = |position| {
                let bytes = crate::entropy(&[position], config::PROGRAM_BYTES);
                generator.swept(&mut Unstructured::new(&bytes), sweep, position)
            };
            let programs: Vec<_> = (0..200).map(program).collect();
            assert!(!programs.contains(&Err(Discard::IllTyped)), "{sweep:?}");
            let texts: BTreeSet<String> = programs.iter().flatten().map(|it| it.module.to_string()).collect();
            assert!(texts.len() > 150, "{sweep:?}: {}", texts.len());
        }
    }
}
