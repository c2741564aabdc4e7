//! `plumbline reduce`.

use plumbline_campaign::commands::reduce;
use plumbline_campaign::{Error, Result};

use super::Status;
use crate::args::Reduce;

pub fn reduce(args: &Reduce) -> Result<Status> {
    let mut options = args.target.options()?;
    args.schedule.iter().try_for_each(|path| options.read_schedule(path))?;
    let reduced = match &args.test {
        Some(script) => reduce::by_script(&options, &args.file, script, args.test_exit.unwrap_or(0)),
        None => reduce::by_oracles(&options, &args.function.request(), &args.file),
    };
    let Some(reduced) = reduced? else {
        note!("{} does not fail, so there is nothing to reduce", args.file.display());
        return Ok(Status::NotJudged);
    };
    match args.output.as_ref().filter(|path| path.as_os_str() != "-") {
        Some(path) => std::fs::write(path, &reduced.text).map_err(Error::io("write", path))?,
        None => say!("{}", reduced.text.trim_end()),
    }
    note!("reduced {} ops to {}", reduced.sizes.0, reduced.sizes.1);
    Ok(Status::Clean)
}
