//! Affine expressions, maps and sets.

use super::{Parser, Result};
use crate::affine::{AffineExpr, AffineMap, AffineOperator, IntegerSet};

/// Reads a dimension or a symbol.
pub(crate) type Leaf<'l, 'a> = &'l mut dyn FnMut(&mut Parser<'a>) -> Result<AffineExpr>;

fn negated(expr: AffineExpr) -> AffineExpr {
    match expr {
        AffineExpr::Constant(value) => AffineExpr::Constant(value.wrapping_neg()),
        expr => AffineExpr::binary(AffineOperator::Mul, expr, AffineExpr::Constant(-1)),
    }
}

impl<'a> Parser<'a> {
    pub(crate) fn affine_expr(&mut self, leaf: Leaf<'_, 'a>) -> Result<AffineExpr> {
        // A chain of operators is a tree as deep as it is long, so each one counts towards the limit of nesting.
        let outer = self.depth;
        let expr = self.affine_sum(leaf);
        self.depth = outer;
        expr
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        self.reach_depth(self.depth)
    }

    fn affine_sum(&mut self, leaf: Leaf<'_, 'a>) -> Result<AffineExpr> {
        let mut sum = self.affine_product(leaf)?;
        while self.peek("+") || (self.peek("-") && !self.peek("->")) {
            let minus = self.advance(1) == "-";
            self.deepen()?;
            let term = self.affine_product(leaf)?;
            sum = AffineExpr::binary(AffineOperator::Add, sum, if minus { negated(term) } else { term });
        }
        Ok(sum)
    }

    fn affine_product(&mut self, leaf: Leaf<'_, 'a>) -> Result<AffineExpr> {
        use AffineOperator::{CeilDiv, FloorDiv, Mod, Mul};
        let operators = [("*", Mul), ("mod", Mod), ("floordiv", FloorDiv), ("ceildiv", CeilDiv)];
        let mut product = self.affine_factor(leaf)?;
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.eat(sign)) {
            self.deepen()?;
            let (at, factor) = (self.at, self.affine_factor(leaf)?);
            let has_dim = |expr: &AffineExpr| expr.any(&|inner| inner.as_dim().is_some());
            if has_dim(&factor) && (operator != Mul || has_dim(&product)) {
                return self.error_at(at, "this is not affine: expected a constant or a symbol");
            }
            product = AffineExpr::binary(operator, product, factor);
        }
        Ok(product)
    }

    fn affine_factor(&mut self, leaf: Leaf<'_, 'a>) -> Result<AffineExpr> {
        if self.peek_number() {
            self.integer().map(AffineExpr::Constant)
        } else if self.eat("-") {
            self.deepen()?;
            self.affine_factor(leaf).map(negated)
        } else if self.eat("(") {
            self.deepen()?;
            let expr = self.affine_sum(leaf)?;
            self.expect(")").map(|()| expr)
        } else {
            leaf(self)
        }
    }

    /// `keyword<(dims)[symbols] arrow (items)>`, where `item` reads each one.
    fn affine_attr(
        &mut self,
        arrow: &str,
        mut item: impl FnMut(&mut Self, Leaf<'_, 'a>) -> Result<AffineExpr>,
    ) -> Result<AffineMap> {
        self.word()?;
        self.expect("<")?;
        let dims = self.list("(", ")", Self::word)?;
        let symbols = if self.peek("[") { self.list("[", "]", Self::word)? } else { Vec::new() };
        self.expect(arrow)?;
        let names = dims.iter().enumerate().map(|(i, name)| (*name, AffineExpr::Dim(i)));
        let names = names.chain(symbols.iter().enumerate().map(|(i, name)| (*name, AffineExpr::Symbol(i))));
        let names: rustc_hash::FxHashMap<_, _> = names.collect();
        let mut leaf = |parser: &mut Self| match names.get(parser.peek_word()) {
            Some(expr) => parser.word().map(|_| expr.clone()),
            None => parser.expected("a dimension, a symbol or a constant"),
        };
        let results = self.list("(", ")", |parser| item(parser, &mut leaf))?;
        self.expect(">")?;
        Ok(AffineMap { dims: dims.len(), symbols: symbols.len(), results })
    }

    pub(super) fn affine_map_attr(&mut self) -> Result<AffineMap> {
        self.affine_attr("->", Self::affine_expr)
    }

    pub(super) fn integer_set_attr(&mut self) -> Result<IntegerSet> {
        let mut equalities = Vec::new();
        let map = self.affine_attr(":", |parser, leaf| {
            let lhs = parser.affine_expr(leaf)?;
            let Some(relation) = ["==", ">=", "<="].into_iter().find(|relation| parser.eat(relation)) else {
                return parser.expected("`==`, `>=` or `<=`");
            };
            let rhs = parser.affine_expr(leaf)?;
            equalities.push(relation == "==");
            Ok(match if relation == "<=" { (rhs, lhs) } else { (lhs, rhs) } {
                (greater, AffineExpr::Constant(0)) => greater,
                (greater, lesser) => AffineExpr::binary(AffineOperator::Add, greater, negated(lesser)),
            })
        })?;
        Ok(IntegerSet { map, equalities })
    }
}
