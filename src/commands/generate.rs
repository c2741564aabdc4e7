//! `plumbline generate`.

use plumbline_campaign::Result;
use plumbline_generators::{Generator, Selection, entropy};

use super::Status;
use crate::args::Generate;

pub fn generate(args: &Generate) -> Result<Status> {
    let (d, o): (Vec<&str>, Vec<&str>) =
        (args.dialect.iter().map(|s| &**s).collect(), args.ops.iter().map(|s| &**s).collect());
    let generator = Generator::new(Selection::new(&d, &o)?, Default::default())?;
    for number in 0..args.count {
        let profile = generator.profile(&mut arbitrary::Unstructured::new(&entropy(&[args.seed, number], 4096)));
        if number > 0 {
            say!("// -----");
        }
        if args.ill_typed {
            if let Ok(mutant) = generator.persist(&[args.seed, number, 1], &profile.for_verifiers(), Generator::mutant)
            {
                say!("// rule: {}\n{}", mutant.violation.name(), mutant.module);
            }
        } else if let Ok(program) = generator.persist(&[args.seed, number, 1], &profile, Generator::program) {
            say!("{}", program.module);
        }
    }
    Ok(Status::Clean)
}
