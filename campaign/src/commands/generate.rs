//! `plumbline generate`: programs as a target spells them.

use arbitrary::Unstructured;
use plumbline_generators::{Generator, entropy};
use plumbline_targets::Target;

use crate::input::Wanted;
use crate::{Error, Result};

/// Gives `each` the text of `count` programs as the target spells them, until it returns false.
pub fn generate(
    target: &dyn Target,
    wanted: &Wanted,
    ill_typed: bool,
    seed: u64,
    count: u64,
    mut each: impl FnMut(&str) -> bool,
) -> Result<()> {
    let generator = wanted.generator(target)?;
    let nothing = |_| Error::Usage("no program came of these dialects and ops".to_owned());
    for number in 0..count {
        let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed, number, 0], 4096)));
        let (note, module) = if ill_typed {
            let mutant =
                generator.persist(&[seed, number, 1], &profile.for_verifiers(), Generator::mutant).map_err(nothing)?;
            (format!("// rule: {}\n", mutant.violation.name()), mutant.module)
        } else {
            (
                String::new(),
                generator.persist(&[seed, number, 1], &profile, Generator::program).map_err(nothing)?.module,
            )
        };
        if !each(&format!("{note}{}", generator.text(&module))) {
            break;
        }
    }
    Ok(())
}
