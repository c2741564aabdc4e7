//! Users' files: reading them, and choosing the function and the arguments that they mean.

use std::io::Read;
use std::path::{Path, PathBuf};

use plumbline_ir::{
    Attr, MAX_INPUT_BYTES, Module, Op, ParseError, Piece, Source, is_public, parse_literal, parse_piece,
};
use plumbline_reports::Header;
use plumbline_targets::Target;

use super::artifact;
use crate::judge::entry;
use crate::output::reading::entries;
use crate::output::store::{CASE, RECORD};
use crate::{Error, Result};

#[derive(Debug)]
pub struct File {
    pub source: Source,
    /// The contents, when they are MLIR bytecode. `source` is then empty.
    bytecode: Option<Vec<u8>>,
}

/// A file's name for messages, and its contents. `-` is standard input.
pub(crate) fn read_bytes(path: &Path) -> Result<(String, Vec<u8>)> {
    let from_input = path == Path::new("-");
    let reader: Box<dyn Read> = match from_input {
        true => Box::new(std::io::stdin()),
        false => Box::new(std::fs::File::open(path).map_err(Error::io("read", path))?),
    };
    let mut bytes = Vec::new();
    reader.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Error::io("read", path))?;
    let name = if from_input { "<stdin>".to_owned() } else { path.display().to_string() };
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(Error::Unreadable(format!(
            "{name} is larger than {} MiB, which is the limit",
            MAX_INPUT_BYTES >> 20
        )));
    }
    Ok((name, bytes))
}

impl File {
    pub fn read(path: &Path) -> Result<File> {
        let (name, bytes) = read_bytes(path)?;
        Ok(match bytes.starts_with(b"ML\xefR") {
            true => File { source: Source::new(name, ""), bytecode: Some(bytes) },
            false => File { source: Source::new(name, &String::from_utf8_lossy(&bytes)), bytecode: None },
        })
    }

    pub(crate) fn is_bytecode(&self) -> bool {
        self.bytecode.is_some()
    }

    /// The pieces that hold more than comments; or the first, if none does.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let has_code = |piece: &Piece<'_>| {
            piece.text().lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with("//"))
        };
        let mut pieces = self.source.pieces();
        if pieces.iter().any(has_code) {
            pieces.retain(has_code)
        } else {
            pieces.truncate(1)
        }
        pieces
    }

    /// `file:line`.
    pub fn place(&self, piece: &Piece<'_>) -> String {
        format!("{}:{}", self.source.name(), self.source.position(piece.offset()).0)
    }

    pub fn unreadable(&self, offset: usize, message: &str) -> Error {
        Error::Unreadable(self.source.message(offset, message))
    }

    /// The piece's own header, or else the one at the top of the file.
    pub fn header(&self, piece: &Piece<'_>) -> Result<Option<Header>> {
        let read = |text, start: usize| {
            Header::parse(text).map_err(|error| self.unreadable(start + error.offset, &error.message))
        };
        read(piece.text(), piece.offset())?.map_or_else(|| read(self.source.text(), 0), |own| Ok(Some(own)))
    }

    /// Parses a piece. What plumbline cannot read itself goes through `target`, if there is one.
    pub fn parse(&self, piece: &Piece<'_>, target: Option<&dyn Target>) -> Result<Module> {
        let own = match &self.bytecode {
            None if target.is_none() => plumbline_ir::parse_to_run(piece),
            None => parse_piece(piece),
            Some(_) => {
                Err(ParseError::at(0, "this is MLIR bytecode, which is read through a --target such as mlir@22"))
            }
        };
        let (error, target) = match (own, target) {
            (Ok(module), _) => return Ok(module),
            (Err(error), Some(target)) if !error.is_over_limit() => (error, target),
            (Err(error), _) => return Err(self.unreadable(error.offset, &error.message)),
        };
        match target
            .syntax()
            .map(|syntax| syntax.to_generic(self.bytecode.as_deref().unwrap_or(piece.text().as_bytes())))
            .transpose()?
        {
            Some(Ok(generic)) => {
                let unreadable = |error: ParseError| {
                    Source::new(format!("{} in generic form", self.source.name()), &generic)
                        .message(error.offset, &error.message)
                };
                let mut module = plumbline_ir::parse(&generic).map_err(|error| Error::Unreadable(unreadable(error)))?;
                module.walk_mut(&mut |op| op.offset = piece.offset());
                module.pipeline = module.pipeline.or_else(|| plumbline_ir::reproducer_pipeline(piece.text()));
                Ok(module)
            }
            Some(Err(complaint)) if error.unknown_syntax || self.bytecode.is_some() => {
                let complaint = complaint.lines().next().unwrap_or_default();
                Err(self.unreadable(
                    error.offset,
                    &format!("neither plumbline nor {} can read this: {complaint}", target.info().name),
                ))
            }
            _ => Err(self.unreadable(error.offset, &error.message)),
        }
    }
}

/// The case files at each path: itself, a finding's, or all under a folder. Links to folders are left out.
pub(crate) fn cases_at(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
        } else if path.join(RECORD).is_file() {
            found.push(path.join(CASE));
        } else {
            let is_case = |path: &Path| {
                path.extension().is_some_and(|end| end == "mlir" || end == "mlirbc")
                    || matches!(artifact::fuzz_target(path, None), Ok(Some(_)))
            };
            let mut inner = entries(path)?;
            inner.retain(|path| if path.is_dir() { !path.is_symlink() } else { is_case(path) });
            found.extend(cases_at(&inner)?);
        }
    }
    Ok(found)
}

/// What `run` runs: the function that was asked for; else `@main`; else the only public one; else every public function
/// that has no arguments and no caller.
pub fn runnable<'m>(module: &'m Module, asked: Option<&str>) -> Vec<&'m Op> {
    let called = module.used_symbols();
    let plain = |function: &&Op| {
        let is_root = function.symbol().is_some_and(|name| !called.contains(name));
        asked.is_none()
            && is_root
            && is_public(function)
            && function.block(0).is_some_and(|entry| entry.args.is_empty())
    };
    entry(module, asked).map_or_else(|| module.functions().filter(plain).collect(), |function| vec![function])
}

/// Reads one literal for each of a function's arguments.
pub fn arguments(function: &Op, literals: &[String]) -> Result<Vec<Attr>> {
    let name = function.symbol().unwrap_or_default();
    let parameters = plumbline_ir::source_signature::parameter_types(function);
    if parameters.len() != literals.len() {
        let types: Vec<_> = parameters.iter().map(|parameter| parameter.to_string()).collect();
        return Err(Error::Usage(format!(
            "@{name} takes ({}), so it needs {} --arg, not {}",
            types.join(", "),
            types.len(),
            literals.len()
        )));
    }
    let read = |(position, (parameter, literal)): (usize, (&plumbline_ir::Type, &String))| {
        let problem =
            |error| Error::Usage(format!("--arg {} of @{name} must be a {}: {error}", position + 1, parameter));
        parse_literal(literal, parameter).map_err(problem)
    };
    parameters.iter().zip(literals).enumerate().map(read).collect()
}
