//! The parser, for generic and custom syntax.
//!
//! It reads characters rather than tokens, because `4x?xi8` and the bodies of dialect types have no fixed tokens.
//! Locations are dropped and aliases are expanded. Old spellings are read as today's (see [`crate::versions`]).

mod affine;
mod attrs;
mod cursor;
mod file;
mod format;
mod names;
mod ops;
mod resources;
mod types;

pub(crate) use format::Format;

use crate::{Attr, Module, Piece, Type};

/// How deep regions, types and attributes may nest, all counted together.
pub const MAX_DEPTH: usize = 200;
/// The largest input, with its aliases expanded.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ParseError {
    /// In bytes from the start of the file; [`crate::Source::message`] turns it into a line and column.
    pub offset: usize,
    pub message: String,
    /// The text may well be valid: it is custom syntax that plumbline does not know.
    pub unknown_syntax: bool,
}

impl ParseError {
    pub fn at(offset: usize, message: impl Into<String>) -> ParseError {
        ParseError { offset, message: message.into(), unknown_syntax: false }
    }

    /// The text passes a limit of size or nesting, so no other reader should be troubled with it.
    pub fn is_over_limit(&self) -> bool {
        self.message.ends_with(OVER_LIMIT)
    }
}

const OVER_LIMIT: &str = ", which is the limit";

pub(crate) type Result<T> = std::result::Result<T, ParseError>;

pub(crate) struct Parser<'a> {
    /// The file up to the end of the piece.
    text: &'a str,
    /// Always at the start of a token: consuming one also skips the blanks and comments after it.
    at: usize,
    /// Where the last token ended.
    token_end: usize,
    depth: usize,
    /// No compiler gets the program, so custom syntax may be read that loses what only a compiler needs.
    only_to_run: bool,
    aliases: file::Aliases<'a>,
    blobs: resources::Blobs<'a>,
    names: names::Names<'a>,
    pub(crate) module: Module,
}

pub fn parse(text: &str) -> Result<Module> {
    parse_piece(&Piece { file: text, range: 0..text.len() })
}

pub fn parse_piece(piece: &Piece<'_>) -> Result<Module> {
    Parser::new(&piece.file[..piece.range.end], piece.range.start).file()
}

/// As [`parse_piece`], with the custom syntax of `async`, `emitc`, `gpu`, `llvm`, `shape` and `spirv` too. The result is
/// for the interpreter alone: it is in no release's spelling.
pub fn parse_to_run(piece: &Piece<'_>) -> Result<Module> {
    Parser { only_to_run: true, ..Parser::new(&piece.file[..piece.range.end], piece.range.start) }.file()
}

/// The pipeline of a crash reproducer whose program need not be readable.
pub fn reproducer_pipeline(text: &str) -> Option<String> {
    parse(&text[text.rfind("{-#")?..]).ok()?.pipeline
}

pub fn parse_type(text: &str) -> Result<Type> {
    Parser::new(text, 0).whole(Parser::ty)
}

pub fn parse_attr(text: &str) -> Result<Attr> {
    Parser::new(text, 0).whole(Parser::attr)
}

/// Reads a constant for a value of type `ty`: `-3`, `true`, `0x7FC00000`, `dense<[1, 2]>`. The result has a static
/// shape: the literal settles the sizes that `ty` leaves open. For a memref it holds the contents, as a tensor.
pub fn parse_literal(text: &str, ty: &Type) -> Result<Attr> {
    Parser::new(text, 0).whole(|parser| parser.literal(ty))
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, at: usize) -> Parser<'a> {
        let (aliases, names, module) = Default::default();
        let mut parser = Parser {
            text,
            at,
            token_end: at,
            depth: 0,
            only_to_run: false,
            aliases,
            blobs: Default::default(),
            names,
            module,
        };
        parser.advance(0);
        parser
    }

    fn whole<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let value = read(&mut self)?;
        if self.at_end() { Ok(value) } else { self.expected("nothing more") }
    }
}
