//! `plumbline verify`.

use plumbline_campaign::Result;
use plumbline_campaign::input::files::File;
use plumbline_ir::Piece;

use super::{Status, complain};
use crate::args::Verify;

pub fn verify(args: &Verify) -> Status {
    let file = |path| {
        let file = File::read(path)?;
        let status = file.pieces().iter().map(|piece| verify_piece(&file, piece).unwrap_or_else(complain)).max();
        if status == Some(Status::Clean) {
            say!("{}: no rule is broken", file.source.name());
        }
        Ok(status.unwrap_or(Status::Clean))
    };
    args.files.iter().map(|path| file(path).unwrap_or_else(complain)).max().unwrap_or(Status::Clean)
}

fn verify_piece(file: &File, piece: &Piece<'_>) -> Result<Status> {
    let verdict = plumbline_ir::verify(&file.parse(piece, None)?);
    for violation in &verdict.violations {
        say!("{}", file.source.message(violation.offset, &violation.to_string()));
    }
    Ok(match verdict.unchecked.first() {
        _ if !verdict.violations.is_empty() => Status::Found,
        None => Status::Clean,
        Some((offset, op)) => {
            let message = format!("skipped: plumbline does not know `{op}`, or a type or attribute that it has");
            say!("{}", file.source.message(*offset, &message));
            Status::NotJudged
        }
    })
}
