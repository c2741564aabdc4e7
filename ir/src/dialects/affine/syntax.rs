//! The custom syntax of `affine` ops.

use super::{Affine, REDUCTION};
use crate::affine::{AffineExpr, AffineMap};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Region, Type, Value};

/// `(dimensions)[symbols]`, after the map or set that they are bound to.
fn bindings(parser: &mut Parser<'_>, map: Option<&AffineMap>) -> Result<Vec<Value>> {
    let (at, mut operands) = (parser.offset(), parser.list("(", ")", Parser::operand)?);
    if map.is_some_and(|map| map.dims != operands.len()) {
        return parser.error_at(at, "expected one value for each dimension");
    }
    if parser.peek("[") {
        operands.extend(parser.list("[", "]", Parser::operand)?);
    }
    Ok(operands)
}

/// Builds a map from expressions that name their operands in place, such as `%i + symbol(%n)`.
#[derive(Default)]
struct InlineMap {
    dims: Vec<Value>,
    symbols: Vec<Value>,
    results: Vec<AffineExpr>,
}

impl InlineMap {
    fn read(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        let position = |known: &mut Vec<Value>, value: Value| {
            known.iter().position(|other| *other == value).unwrap_or_else(|| {
                known.push(value);
                known.len() - 1
            })
        };
        let expr = parser.affine_expr(&mut |parser| {
            if !parser.eat("symbol") {
                return Ok(AffineExpr::Dim(position(&mut self.dims, parser.operand()?)));
            }
            parser.expect("(")?;
            let symbol = position(&mut self.symbols, parser.operand()?);
            parser.expect(")").map(|()| AffineExpr::Symbol(symbol))
        })?;
        self.results.push(expr);
        Ok(())
    }

    fn finish(self, op: &mut Op, name: &'static str) {
        let map = AffineMap { dims: self.dims.len(), symbols: self.symbols.len(), results: self.results };
        op.attrs.set(name, map.into());
        op.operands.extend(self.dims.into_iter().chain(self.symbols));
    }
}

pub(super) fn computation(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let map = parser.attr()?;
    op.operands = bindings(parser, map.as_map())?;
    op.attrs.set("map", map);
    parser.attr_dict(op).map(|()| vec![Type::Index])
}

fn bound(parser: &mut Parser<'_>, op: &mut Op, keyword: &str, name: &'static str) -> Result<Vec<Value>> {
    parser.eat(keyword);
    let single = |symbols, expr| Attr::from(AffineMap { dims: 0, symbols, results: vec![expr] });
    let (map, operands) = if parser.peek("%") {
        (single(1, AffineExpr::Symbol(0)), vec![parser.operand()?])
    } else if parser.peek_number() {
        (single(0, AffineExpr::Constant(parser.integer()?)), Vec::new())
    } else {
        let map = parser.attr()?;
        let operands = bindings(parser, map.as_map())?;
        (map, operands)
    };
    op.attrs.set(name, map);
    Ok(operands)
}

pub(super) fn for_loop(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let mut args = vec![(parser.value_name()?, Type::Index)];
    parser.expect("=")?;
    let lower = bound(parser, op, "max", "lowerBoundMap")?;
    parser.expect("to")?;
    let upper = bound(parser, op, "min", "upperBoundMap")?;
    op.attrs.set("step", Attr::index(if parser.eat("step") { parser.integer()? } else { 1 }));
    let (carried, mut inits) = if parser.eat("iter_args") { parser.assignments()? } else { Default::default() };
    let (at, results) = (parser.offset(), parser.arrow_types()?);
    parser.bind(&mut inits, &results, at)?;
    op.set_groups(&[lower, upper, inits]);
    args.extend(carried.into_iter().map(|(name, _)| name).zip(results.clone()));
    op.regions.push(parser.region(args)?);
    parser.attr_dict(op).map(|()| results)
}

pub(super) fn conditional(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let condition = parser.attr()?;
    op.operands = bindings(parser, condition.as_set().map(|set| &set.map))?;
    op.attrs.set("condition", condition);
    let results = parser.arrow_types()?;
    op.regions.push(parser.region(Vec::new())?);
    op.regions.push(if parser.eat("else") { parser.region(Vec::new())? } else { Region::default() });
    parser.attr_dict(op).map(|()| results)
}

pub(super) fn parallel(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let args = parser.list("(", ")", |parser| Ok((parser.value_name()?, Type::Index)))?;
    let bounds =
        [("=", "max", "lowerBoundsMap", "lowerBoundsGroups"), ("to", "min", "upperBoundsMap", "upperBoundsGroups")];
    for (before, keyword, map_name, groups_name) in bounds {
        parser.expect(before)?;
        let mut map = InlineMap::default();
        let sizes = parser.list("(", ")", |parser| match parser.eat(keyword) {
            true => Ok(parser.list("(", ")", |parser| map.read(parser))?.len() as u128),
            false => map.read(parser).map(|()| 1),
        })?;
        map.finish(op, map_name);
        op.attrs.set(groups_name, Attr::dense(Type::tensor(&[sizes.len() as i64], Type::I32), sizes));
    }
    let steps = if parser.eat("step") { parser.list("(", ")", Parser::integer)? } else { vec![1; args.len()] };
    op.attrs.set("steps", Attr::array(steps.into_iter().map(Attr::i64)));
    let kinds =
        if parser.eat("reduce") { parser.list("(", ")", |parser| parser.attr_of(&REDUCTION))? } else { Vec::new() };
    op.attrs.set("reductions", Attr::array(kinds));
    let results = parser.arrow_types()?;
    op.regions.push(parser.region(args)?);
    parser.attr_dict(op).map(|()| results)
}

/// Loads and stores, of elements and of vectors.
pub(super) fn access(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let stores = op.is(Affine::Store) || op.is(Affine::VectorStore);
    if stores {
        op.operands.push(parser.operand()?);
        parser.expect(",")?;
    }
    op.operands.push(parser.operand()?);
    let mut map = InlineMap::default();
    parser.list("[", "]", |parser| map.read(parser))?;
    map.finish(op, "map");
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let (at, memref) = (parser.offset(), parser.ty()?);
    let vectors = op.is(Affine::VectorLoad) || op.is(Affine::VectorStore);
    let moved = if vectors { parser.expect(",").and_then(|()| parser.ty())? } else { memref.elem().clone() };
    if stores {
        parser.bind(&mut op.operands[..2], &[moved, memref], at).map(|()| Vec::new())
    } else {
        parser.bind(&mut op.operands[..1], &[memref], at).map(|()| vec![moved])
    }
}

/// `(basis) attributes : types`, after the indices.
fn basis(parser: &mut Parser<'_>, op: &mut Op, indices: Vec<Value>) -> Result<Vec<Type>> {
    let (dynamic, basis) = parser.mixed_list("(", ")")?;
    op.set_groups(&[indices, dynamic]);
    op.attrs.set("static_basis", basis);
    parser.attr_dict(op)?;
    parser.expect(":")?;
    parser.types()
}

pub(super) fn delinearize(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let index = parser.operand()?;
    parser.expect("into")?;
    basis(parser, op, vec![index])
}

pub(super) fn linearize(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    if parser.eat("disjoint") {
        op.attrs.set("disjoint", Attr::Unit);
    }
    let indices = parser.list("[", "]", Parser::operand)?;
    parser.expect("by")?;
    basis(parser, op, indices)
}
