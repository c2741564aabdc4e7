//! `plumbline run`.

use plumbline_campaign::input::files::{self, File};
use plumbline_campaign::{Error, Result};
use plumbline_ir::{Attr, Piece};
use plumbline_oracle::{Evaluation, Event, Interpreter, Stop};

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
    let (interpreter, functions) = (
        Interpreter::new(&module).at_vscale(args.vscale.into()),
        files::runnable(&module, args.function.entry.as_deref()),
    );
    let mut worst = None;
    for function in &functions {
        let name = function.symbol().unwrap_or_default();
        let inputs = files::arguments(function, &args.function.args)?;
        if among_others || functions.len() > 1 {
            say!("// @{name}");
        }
        let status = match interpreter.run_explained(name, &inputs) {
            Ok(evaluation) => report(file, &evaluation),
            Err(stopped) => {
                print_events(&stopped.events);
                if let Stop::CheckFailed { offset, .. } = stopped.stop {
                    note!("{}", file.source.message(offset, &stopped.to_string()));
                    Status::Found
                } else {
                    let offset = stopped.site.as_ref().map_or(function.offset, |site| site.offset);
                    let (line, column) = file.source.position(offset);
                    note!("{}:{line}:{column}: skipped @{name}: {stopped}", file.source.name());
                    Status::NotJudged
                }
            }
        };
        worst = worst.max(Some(status));
    }
    Ok(worst)
}

/// What the program printed, with each call of an external function on a line of its own.
fn print_events(events: &[Event]) {
    let mut text = String::new();
    for event in events {
        let printed = event.printed();
        if printed.is_none() && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += &printed.unwrap_or_else(|| format!("call {event}\n"));
    }
    for line in text.lines() {
        // The text is the file's, and must not steer a terminal.
        say!("{}", line.replace(|c: char| c.is_control() && c != '\t', " "));
    }
}

fn report(file: &File, evaluation: &Evaluation) -> Status {
    let effects = &evaluation.effects;
    print_events(&effects.events);
    if let Some(abort) = &effects.abort {
        note!("{}", file.source.message(abort.offset, &format!("assertion failed: {:?}", abort.message)));
        return Status::Found;
    }
    for output in &evaluation.outputs {
        let label = output.argument.map(|position| format!("%arg{position} = ")).unwrap_or_default();
        say!("{label}{output} : {}", output.runtime_type());
    }
    for position in &effects.freed {
        say!("%arg{position} is freed");
    }
    for global in effects.globals.iter().filter(|global| global.is_used()) {
        if let Some(contents) = global.contents() {
            say!("{} = {}", Attr::Symbol(global.name.as_str().into()), contents.with_shape());
        }
    }
    Status::Clean
}
