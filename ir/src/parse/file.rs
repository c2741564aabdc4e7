//! The top level of a file: aliases, ops and the metadata section.

use rustc_hash::FxHashMap;

use super::cursor::is_word_byte;
use super::{MAX_INPUT_BYTES, Parser, Result};
use crate::{Attr, Module, Op};

/// An alias remembers its size and depth when expanded, because a few short lines can make both enormous.
struct Alias {
    value: Attr,
    size: usize,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Aliases<'a> {
    /// By name, with its `#` or `!`.
    defined: FxHashMap<&'a str, Alias>,
    /// The bytes that uses of aliases have added so far.
    expanded: usize,
    /// The deepest nesting since the alias being defined began.
    pub(super) deepest: usize,
}

impl Parser<'_> {
    pub(super) fn file(mut self) -> Result<Module> {
        if self.rest().len() > MAX_INPUT_BYTES {
            return self.too_large(self.at);
        }
        let mut ops = Vec::new();
        self.names.open_region();
        while !self.at_end() {
            if self.peek("#") || self.peek("!") {
                self.define_alias()?;
            } else if self.eat("{-#") {
                self.metadata()?;
            } else {
                ops.push(self.operation()?);
            }
        }
        if self.names.mentions_blocks() {
            return self.error_at(ops.first().map_or(0, |op| op.offset), "a branch stands outside any region");
        }
        self.finish_values(&mut ops)?;
        let mut module = self.module;
        let is_plain_module = |op: &Op| {
            let one_block = op.regions.len() == 1 && op.blocks().count() <= 1;
            op.is_module() && one_block && op.types().next().is_none() && op.blocks().all(|b| b.args.is_empty())
        };
        if let [op] = ops.as_mut_slice()
            && is_plain_module(op)
        {
            module.attrs = std::mem::take(&mut op.attrs);
            ops = op.regions[0].blocks.pop().unwrap_or_default().ops;
        }
        module.ops = ops;
        super::resources::resolve(&mut module, &self.blobs);
        crate::versions::modernize(&mut module);
        Ok(module)
    }

    fn too_large<T>(&self, at: usize) -> Result<T> {
        self.over_limit(at, format!("the input is larger than {} MiB with its aliases expanded", MAX_INPUT_BYTES >> 20))
    }

    fn define_alias(&mut self) -> Result<()> {
        let (at, is_type) = (self.at, self.peek("!"));
        let name = self.prefixed(if is_type { "!" } else { "#" }, "an alias name")?;
        self.expect("=")?;
        let expanded = self.aliases.expanded;
        self.aliases.deepest = 0;
        let value = if is_type { Attr::Type(self.ty()?) } else { self.attr()? };
        let alias =
            Alias { value, size: self.token_end - at + self.aliases.expanded - expanded, depth: self.aliases.deepest };
        match self.aliases.defined.insert(name, alias) {
            Some(_) => self.error_at(at, format!("`{name}` is defined twice")),
            None => Ok(()),
        }
    }

    pub(super) fn alias(&mut self, name: &str, at: usize) -> Result<Attr> {
        let Some(alias) = self.aliases.defined.get(name) else {
            return self.error_at(at, format!("the alias `{name}` is not defined"));
        };
        let (value, size, depth) = (alias.value.clone(), alias.size, alias.depth);
        self.reach_depth(self.depth + depth - 1)?;
        self.aliases.expanded += size;
        if self.aliases.expanded > MAX_INPUT_BYTES { self.too_large(at) } else { Ok(value) }
    }

    /// The text of an attribute or type that plumbline does not know, made independent of the file's aliases.
    pub(super) fn expand_aliases(&mut self, text: &str) -> Result<String> {
        let (mut expanded, mut rest) = (String::with_capacity(text.len()), text);
        while let Some(start) = rest.find(['#', '!', '"']) {
            expanded += &rest[..start];
            rest = &rest[start..];
            let length = match rest.starts_with('"') {
                true => self.string_length(text.len() - rest.len())?,
                false => 1 + rest.bytes().skip(1).take_while(|&byte| is_word_byte(byte)).count(),
            };
            let (token, after) = rest.split_at(length);
            if self.aliases.defined.contains_key(token) && !after.starts_with('<') {
                expanded += &self.alias(token, self.at)?.to_string();
            } else {
                expanded += token;
            }
            rest = after;
        }
        Ok(expanded + rest)
    }

    /// The section after `{-#`. A crash reproducer's pipeline is taken out, so that no tool runs it unasked.
    fn metadata(&mut self) -> Result<()> {
        while !self.eat("#-}") {
            let section = self.word()?;
            self.expect(":")?;
            let mut kept = Vec::new();
            self.list("{", "}", |parser| {
                let start = parser.at;
                let name = parser.word_or_string()?;
                parser.expect(":")?;
                if name == "mlir_reproducer" {
                    return parser.reproducer();
                }
                if (section, name.as_str()) == ("dialect_resources", "builtin") {
                    parser.blobs()?;
                } else {
                    parser.advance(parser.group_length()?);
                }
                kept.push(&parser.text[start..parser.token_end]);
                Ok(())
            })?;
            if !kept.is_empty() {
                self.module.resources.push(format!("{section}: {{ {} }}", kept.join(", ")));
            }
            self.eat(",");
        }
        Ok(())
    }

    fn reproducer(&mut self) -> Result<()> {
        let entries = self.list("{", "}", |parser| {
            let key = parser.word_or_string()?;
            parser.expect(":")?;
            Ok((key, parser.word_or_string()?))
        })?;
        self.module.pipeline = entries.into_iter().find(|(key, _)| key == "pipeline").map(|(_, pipeline)| pipeline);
        Ok(())
    }
}
