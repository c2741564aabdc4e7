//! Gives `dense_resource` constants their elements, which stand at the end of the file.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::attrs::{has_bits, hex_bytes, stored_elements};
use super::{MAX_INPUT_BYTES, Parser, Result};
use crate::{Attr, Module, Type};

/// A blob starts with its alignment.
const HEADER_BYTES: usize = 4;

/// The text of each builtin blob, by its name.
pub(super) type Blobs<'a> = FxHashMap<&'a str, &'a str>;

impl<'a> Parser<'a> {
    /// `{ name: "0x..", .. }`.
    pub(super) fn blobs(&mut self) -> Result<()> {
        let text = self.text;
        let blobs = self.list("{", "}", |parser| {
            let start = parser.at;
            parser.word_or_string()?;
            let name = &text[start..parser.token_end];
            parser.expect(":")?;
            if !parser.peek("\"") {
                return parser.expected("the data of a resource");
            }
            Ok((name, parser.advance(parser.string_length(0)?).trim_matches('"')))
        })?;
        self.blobs.extend(blobs);
        Ok(())
    }
}

fn constant(name: &str, blob: &str, ty: &Type) -> Option<Attr> {
    if ty.shaped().is_none() || !has_bits(ty.elem()) {
        return None;
    }
    let bytes = hex_bytes(blob.as_bytes())?;
    let bits = stored_elements(bytes.get(HEADER_BYTES..)?, ty.stored_width()?, ty.element_count()?)?;
    let mut constant = Attr::dense(ty.clone(), bits);
    if let Attr::Dense(dense) = &mut constant {
        Arc::make_mut(dense).resource = Some(name.into());
    }
    Some(constant)
}

/// A constant whose blob is missing, or of another size, stays text.
pub(super) fn resolve(module: &mut Module, blobs: &Blobs<'_>) {
    if blobs.is_empty() {
        return;
    }
    // One blob can be read as many types, so the input's size alone does not bound the work.
    let (mut resolved, mut budget) = (FxHashMap::default(), MAX_INPUT_BYTES);
    module.walk_mut(&mut |op| {
        for attr in op.attrs.values_mut() {
            let Attr::Opaque(text, Some(ty)) = &*attr else { continue };
            let name = text.strip_prefix("dense_resource<").and_then(|rest| rest.strip_suffix('>'));
            let Some((name, blob)) = name.and_then(|name| blobs.get_key_value(name.trim())) else { continue };
            let read = || {
                budget = budget.checked_sub(blob.len())?;
                constant(name, blob, ty)
            };
            if let Some(constant) = resolved.entry((*name, ty.clone())).or_insert_with(read) {
                *attr = constant.clone();
            }
        }
    });
}
