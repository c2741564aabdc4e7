//! `plumbline generate`.

use std::io::Write;

use plumbline_campaign::Result;
use plumbline_campaign::commands::generate;

use super::{Status, stdout};
use crate::args::Generate;

pub fn generate(args: &Generate) -> Result<Status> {
    let (options, seed) = (args.target.options()?, args.programs.seed());
    let target = options.target(None)?;
    if args.programs.seed.is_none() {
        note!("seed {seed}");
    }
    let (mut out, mut separator) = (std::io::BufWriter::new(std::io::stdout()), "");
    generate::generate(&*target, &args.programs.wanted(&options), args.ill_typed, seed, args.count, |text| {
        let written = write!(out, "{}{text}", std::mem::replace(&mut separator, "// -----\n"));
        stdout::written(written) && !options.settings.cancel.is_cancelled()
    })?;
    stdout::written(out.flush());
    Ok(Status::Clean)
}
