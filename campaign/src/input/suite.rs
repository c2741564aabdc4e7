//! Reads the pieces of a test file with few runs of the tool, and goes on past those that are invalid.

use std::time::Duration;

use plumbline_ir::{Piece, parse_piece, reproducer_pipeline};
use plumbline_targets::{Outcome, Target, normalise};

use super::files::File;
use super::{Program, apart};
use crate::judge::{Reason, Skip};
use crate::{Error, Result};

/// For the target to read one piece.
pub(super) const READING_TIME: Duration = Duration::from_secs(5);

/// A piece, or one function of a piece that cannot be read whole.
pub(crate) struct Part {
    pub place: String,
    pub expects_error: bool,
    pub program: std::result::Result<Program, Skip>,
}

/// Without its comment lines, any of which the tool might take for a place to split.
pub(super) fn code(piece: &Piece<'_>) -> String {
    piece.text().split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// Nothing, if the target reads no text.
pub(super) fn read_texts(target: &dyn Target, texts: &[String]) -> Result<Vec<Outcome>> {
    let Some(reader) = target.capabilities().bulk_reader else { return Ok(Vec::new()) };
    Ok(reader.read(&texts.iter().map(String::as_str).collect::<Vec<_>>(), READING_TIME)?)
}

pub(crate) fn expects_error(piece: &Piece<'_>) -> bool {
    piece.text().contains("expected-error")
}

impl Part {
    fn new(file: &File, piece: &Piece<'_>, outcome: Outcome) -> Part {
        let place = file.place(piece);
        let program = match outcome {
            Outcome::Compiled(mut module) => {
                module.pipeline = module.pipeline.or_else(|| reproducer_pipeline(piece.text()));
                Ok(Program { place: place.clone(), header: Default::default(), module })
            }
            Outcome::Lacks(what) => Err(Skip::new(Reason::TargetLacks, normalise(&what))),
            Outcome::Rejected(diagnostic) => Err(Skip::new(Reason::Rejected, diagnostic.signature())),
            Outcome::Unreadable(why) => Err(Skip::new(Reason::Unsupported, normalise(&why))),
            _ => Err(Skip::new(Reason::Rejected, "the target dies as it reads the text")),
        };
        Part { place, expects_error: expects_error(piece), program }
    }
}

/// The parts of these pieces, in order.
pub(crate) fn read(file: &File, pieces: &[Piece<'_>], target: &dyn Target) -> Result<Vec<Part>> {
    let (mut outcomes, mut foreign) = (Vec::new(), Vec::new());
    for (position, piece) in pieces.iter().enumerate() {
        outcomes.push(match parse_piece(piece) {
            Ok(module) => Outcome::Compiled(module),
            Err(error) if error.is_over_limit() => {
                return Err(Error::Unreadable(file.source.message(error.offset, &error.message)));
            }
            Err(error) => {
                foreign.push(position);
                Outcome::Unreadable(error.message)
            }
        });
    }
    let texts: Vec<String> = foreign.iter().map(|&position| code(&pieces[position])).collect();
    for (position, outcome) in foreign.into_iter().zip(read_texts(target, &texts)?) {
        outcomes[position] = outcome;
    }
    let mut parts = Vec::new();
    for (piece, outcome) in pieces.iter().zip(outcomes) {
        // One bad function need not lose the others of its piece.
        let is_whole = matches!(outcome, Outcome::Compiled(_)) || expects_error(piece);
        let functions = if is_whole { Vec::new() } else { read_texts(target, &apart::functions(&code(piece)))? };
        let outcomes = if functions.is_empty() { vec![outcome] } else { functions };
        parts.extend(outcomes.into_iter().map(|outcome| Part::new(file, piece, outcome)));
    }
    Ok(parts)
}
