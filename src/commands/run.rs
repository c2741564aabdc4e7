//! `plumbline run`.

use plumbline_campaign::files::{self, File};
use plumbline_campaign::{Error, Result};
use plumbline_ir::Piece;
use plumbline_oracle::{Interpreter, Stop};

use super::{Status, complain};
use crate::args::Run;

pub fn run(args: &Run) -> Result<Status> {
    let file = File::read(&args.file)?;
    let pieces = file.pieces();
    let statuses = pieces.iter().filter_map(|piece| {
        run_piece(args, &file, piece, pieces.len() > 1).unwrap_or_else(|error| Some(complain(error)))
    });
    statuses.max().ok_or_else(|| {
        Error::Usage(match &args.function.entry {
            Some(entry) => format!("{} has no function `{entry}` with a body", file.source.name()),
            None => {
                format!("{} has no function that is clearly the one to run; name one with --entry", file.source.name())
            }
        })
    })
}

/// `None` when the piece has nothing to run.
fn run_piece(args: &Run, file: &File, piece: &Piece<'_>, among_others: bool) -> Result<Option<Status>> {
    let module = file.parse(piece, None)?;
    if let Some(violation) = plumbline_ir::verify(&module).violations.first() {
        return Err(file.unreadable(violation.offset, &violation.to_string()));
    }
    let (interpreter, functions) =
        (Interpreter::new(&module), files::runnable(&module, args.function.entry.as_deref()));
    let mut worst = None;
    for function in &functions {
        let name = function.symbol().unwrap_or_default();
        let inputs = files::arguments(function, &args.function.args)?;
        if among_others || functions.len() > 1 {
            say!("// @{name}");
        }
        let status = match interpreter.run(name, &inputs) {
            Ok(evaluation) => {
                for output in &evaluation.outputs {
                    let label = output.argument.map(|position| format!("%arg{position} = ")).unwrap_or_default();
                    say!("{label}{output} : {}", output.runtime_type());
                }
                Status::Clean
            }
            Err(stop @ Stop::CheckFailed { offset, .. }) => {
                note!("{}", file.source.message(offset, &stop.to_string()));
                Status::Found
            }
            Err(stop) => {
                let (line, column) = file.source.position(function.offset);
                note!("{}:{line}:{column}: skipped @{name}: {stop}", file.source.name());
                Status::NotJudged
            }
        };
        worst = worst.max(Some(status));
    }
    Ok(worst)
}
