//! Ops and regions, and the pieces that custom syntax is made of.

use super::{ParseError, Parser, Result};
use crate::decl::{Blocks, OpDef, Syntax, could_be_inherent};
use crate::dialects::llvm;
use crate::dialects::unverified::Unverified;
use crate::{Attr, Block, DYNAMIC, Op, OpKind, OpName, Region, Type, Value, versions};

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self) -> Result<Op> {
        let offset = self.at;
        let mut names = Vec::new();
        if self.peek("%") {
            names =
                self.commas(|parser| Ok((parser.value_name()?, if parser.eat(":") { parser.integer()? } else { 1 })))?;
            self.expect("=")?;
        }
        let alone = self.no_values_around();
        let (mut op, types) = if self.peek("\"") { self.generic() } else { self.custom() }?;
        op.offset = offset;
        self.location()?;
        if alone && op.def().is_some_and(|def| def.isolated) {
            self.finish_values(std::slice::from_mut(&mut op))?;
        }
        if names.is_empty() {
            op.results = self.module.new_values(&types);
            return Ok(op);
        }
        let named: i128 = names.iter().map(|&(_, count)| i128::from(count.max(1))).sum();
        if named != types.len() as i128 {
            return self
                .error_at(offset, format!("`{}` has {} results here, but {named} are named", op.name(), types.len()));
        }
        let names = names.into_iter().flat_map(|(name, count)| (0..count.max(1) as usize).map(move |i| (name, i)));
        op.results = names.zip(types).map(|(name, ty)| self.define_value(name, ty)).collect::<Result<_>>()?;
        Ok(op)
    }

    fn generic(&mut self) -> Result<(Op, Vec<Type>)> {
        let name = self.string()?;
        let kind = crate::registry::declared(&name);
        let mut op = Op::named(kind.map_or_else(|| OpName::Unknown(name.into()), OpName::Known));
        op.operands = self.list("(", ")", Self::operand)?;
        if self.peek("[") {
            op.successors = self.list("[", "]", Self::successor)?;
        }
        if self.eat("<") {
            if kind.is_some() {
                self.properties(&mut op)?;
            } else {
                op.properties = Some(self.attr()?);
            }
            self.expect(">")?;
        }
        if self.peek("(") {
            op.regions = self.list("(", ")", |parser| parser.region(Vec::new()))?;
        }
        self.attr_dict(&mut op)?;
        self.expect(":")?;
        let results = self.functional_type(&mut op.operands)?;
        Ok((op, results))
    }

    /// The `{..}` inside `<..>` of a known op.
    fn properties(&mut self, op: &mut Op) -> Result<()> {
        self.attr_dict(op)?;
        let Some(def) = op.def() else { return Ok(()) };
        let keeps_apart = |name: &str, value: &Attr| !def.understands(name, value) && !could_be_inherent(name);
        if op.attrs.iter().any(|(name, value)| keeps_apart(name, value)) {
            let mut apart = op.attrs.clone();
            apart.retain(keeps_apart);
            op.attrs.retain(|name, value| !keeps_apart(name, value));
            op.properties = Some(Attr::Dict(apart));
        }
        Ok(())
    }

    fn custom(&mut self) -> Result<(Op, Vec<Type>)> {
        let at = self.at;
        if self.peek_word().is_empty() {
            return self.expected("an op");
        }
        let name = self.word()?;
        let kind = if name.contains('.') { OpKind::named(name) } else { OpKind::unprefixed(name) };
        let unknown = || {
            let message = format!("plumbline does not know the custom syntax of `{name}`; write it in generic form");
            Err(ParseError { unknown_syntax: true, ..ParseError::at(at, message) })
        };
        let Some(kind) = kind.or_else(|| versions::formerly(name)) else {
            // A schedule says how to compile the program, and is no part of a run.
            if self.only_to_run && matches!(name, "transform.named_sequence" | "transform.sequence") {
                self.skip_through_body()?;
                return Ok((Op::named(OpName::Unknown(name.into())), Vec::new()));
            }
            if self.only_to_run
                && let Some(kind) = Unverified::written(name)
            {
                let mut op = Op { offset: at, ..Op::named(OpName::Unknown(kind.name().into())) };
                let Some(results) = self.syntax_of(kind.def(), &mut op)? else { return unknown() };
                kind.add_implicit_terminators(&mut op);
                return Ok((op, results));
            }
            return if name.contains('.') {
                unknown()
            } else {
                self.error_at(at, format!("expected an op, found `{name}`"))
            };
        };
        let mut op = Op { offset: at, ..Op::new(kind, &[]) };
        let results = match (self.syntax_of(kind.def(), &mut op)?, kind) {
            (Some(results), _) => results,
            (None, OpKind::Llvm(kind)) if self.only_to_run => llvm::syntax(kind)(self, &mut op)?,
            (None, _) => return unknown(),
        };
        add_implicit_terminators(&mut op);
        Ok((op, results))
    }

    /// Reads what follows the op's name, and returns its result types. `None` if no custom syntax is declared.
    fn syntax_of(&mut self, def: &'static OpDef, op: &mut Op) -> Result<Option<Vec<Type>>> {
        match &def.syntax {
            Syntax::Format(format) => format.parse(def, self, op).map(Some),
            Syntax::Custom(parse) => parse(self, op).map(Some),
            Syntax::GenericOnly => Ok(None),
        }
    }

    /// `{ blocks }`. Where custom syntax has named the entry block's arguments already, they are passed in.
    pub(crate) fn region(&mut self, args: Vec<(&'a str, Type)>) -> Result<Region> {
        self.expect("{")?;
        self.names.open_region();
        let mut region = Region::default();
        if !args.is_empty() || !(self.peek("^") || self.peek("}")) {
            let args = self.define_arguments(args)?;
            region.blocks.push(self.block(args)?);
        }
        while self.peek("^") {
            self.define_block(region.blocks.len())?;
            let args = if self.peek("(") { self.list("(", ")", Self::argument)? } else { Vec::new() };
            let args = self.define_arguments(args)?;
            self.expect(":")?;
            region.blocks.push(self.block(args)?);
        }
        self.expect("}")?;
        self.close_region(&mut region)?;
        Ok(region)
    }

    fn define_arguments(&mut self, args: Vec<(&'a str, Type)>) -> Result<Vec<Value>> {
        args.into_iter().map(|(name, ty)| self.define_value((name, 0), ty)).collect()
    }

    fn block(&mut self, args: Vec<Value>) -> Result<Block> {
        let mut ops = Vec::new();
        while !(self.peek("}") || self.peek("^") || self.at_end()) {
            ops.push(self.nested(Self::operation)?);
        }
        Ok(Block { args, ops })
    }

    /// `%name: type`.
    pub(crate) fn argument(&mut self) -> Result<(&'a str, Type)> {
        let name = self.value_name()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.location()?;
        Ok((name, ty))
    }

    /// `(%name = %value, ..)`: the names, each with its value's type, and the values.
    #[expect(clippy::type_complexity)]
    pub(crate) fn assignments(&mut self) -> Result<(Vec<(&'a str, Type)>, Vec<Value>)> {
        let pairs = self.list("(", ")", |parser| {
            let name = parser.value_name()?;
            parser.expect("=")?;
            parser.operand().map(|value| ((name, value.ty.clone()), value))
        })?;
        Ok(pairs.into_iter().unzip())
    }

    /// `(operand types) -> result types`. Returns the latter.
    pub(crate) fn functional_type(&mut self, operands: &mut [Value]) -> Result<Vec<Type>> {
        let (at, signature) = (self.at, self.signature()?);
        self.bind(operands, &signature.inputs, at)?;
        Ok(signature.results)
    }

    /// `%a, %b : type, type`, or nothing.
    pub(crate) fn typed_operands(&mut self) -> Result<Vec<Value>> {
        let mut operands = self.operands()?;
        if !operands.is_empty() {
            self.expect(":")?;
            let (at, types) = (self.at, self.types()?);
            self.bind(&mut operands, &types, at)?;
        }
        Ok(operands)
    }

    /// `^block(%a : type)`. Adds the successor to `op`, and returns the values passed to it.
    pub(crate) fn successor_with_operands(&mut self, op: &mut Op) -> Result<Vec<Value>> {
        op.successors.push(self.successor()?);
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let operands = self.typed_operands()?;
        self.expect(")").map(|()| operands)
    }

    /// A list of constants and values, such as `[0, %i]`: the values, and the constants with [`DYNAMIC`] in between.
    pub(crate) fn mixed_list(&mut self, open: &str, close: &str) -> Result<(Vec<Value>, Attr)> {
        let mut values = Vec::new();
        let constants = self.list(open, close, |parser| {
            if !parser.peek("%") {
                return parser.integer();
            }
            values.push(parser.operand()?);
            Ok(DYNAMIC)
        })?;
        Ok((values, Attr::i64s(&constants)))
    }
}

/// Custom syntax may leave out a terminator that hands nothing back.
fn add_implicit_terminators(op: &mut Op) {
    let (Some(def), offset) = (op.def(), op.offset) else { return };
    for (position, region) in op.regions.iter_mut().enumerate() {
        let Some(declared) = def.region_def(position) else { continue };
        if region.blocks.is_empty() && matches!(declared.blocks, Blocks::One | Blocks::Graph) {
            region.blocks.push(Block::default());
        }
        if let (Some(terminator), [block]) = (declared.terminator, region.blocks.as_mut_slice())
            && declared.blocks != Blocks::Any
            && !block.ops.last().is_some_and(Op::is_terminator)
        {
            let offset = block.ops.last().map_or(offset, |last| last.offset);
            block.ops.push(Op { offset, ..Op::new(terminator, &[]) });
        }
    }
}
