//! Affine expressions, maps and integer sets.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOperator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Dim(usize),
    Symbol(usize),
    Constant(i64),
    Binary(AffineOperator, Box<AffineExpr>, Box<AffineExpr>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: usize,
    pub symbols: usize,
    pub results: Vec<AffineExpr>,
}

/// The points where each result of `map` is zero (where `equalities` says so) or at least zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    pub map: AffineMap,
    pub equalities: Vec<bool>,
}

impl AffineExpr {
    pub fn binary(operator: AffineOperator, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
        AffineExpr::Binary(operator, Box::new(lhs), Box::new(rhs))
    }

    pub fn as_dim(&self) -> Option<usize> {
        match self {
            AffineExpr::Dim(dim) => Some(*dim),
            _ => None,
        }
    }

    /// Whether `test` holds for this expression or one inside it.
    pub fn any(&self, test: &impl Fn(&AffineExpr) -> bool) -> bool {
        test(self) || matches!(self, AffineExpr::Binary(_, lhs, rhs) if lhs.any(test) || rhs.any(test))
    }

    /// `None` on overflow, a divisor that is not positive, or a missing operand.
    pub fn eval(&self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        match self {
            AffineExpr::Dim(dim) => dims.get(*dim).copied(),
            AffineExpr::Symbol(symbol) => symbols.get(*symbol).copied(),
            AffineExpr::Constant(value) => Some(*value),
            AffineExpr::Binary(operator, lhs, rhs) => {
                operator.apply(lhs.eval(dims, symbols)?, rhs.eval(dims, symbols)?)
            }
        }
    }
}

impl AffineOperator {
    /// `None` when the result overflows, or the divisor is not positive.
    #[inline]
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        match self {
            AffineOperator::Add => lhs.checked_add(rhs),
            AffineOperator::Mul => lhs.checked_mul(rhs),
            _ if rhs <= 0 => None,
            AffineOperator::Mod => Some(lhs.rem_euclid(rhs)),
            AffineOperator::FloorDiv => Some(lhs.div_euclid(rhs)),
            AffineOperator::CeilDiv => Some(lhs.div_euclid(rhs) + i64::from(lhs.rem_euclid(rhs) != 0)),
        }
    }
}

impl AffineMap {
    /// The map from `dims` dimensions to the listed ones.
    pub fn projection(dims: usize, kept: impl IntoIterator<Item = usize>) -> AffineMap {
        AffineMap { dims, symbols: 0, results: kept.into_iter().map(AffineExpr::Dim).collect() }
    }

    pub fn identity(dims: usize) -> AffineMap {
        AffineMap::projection(dims, 0..dims)
    }

    pub fn is_identity(&self) -> bool {
        *self == AffineMap::identity(self.dims)
    }

    /// The results for `operands`: the dimensions, then the symbols.
    pub fn eval(&self, operands: &[i64]) -> Option<Vec<i64>> {
        let (dims, symbols) = operands.split_at_checked(self.dims)?;
        self.results.iter().map(|result| result.eval(dims, symbols)).collect()
    }

    fn write_inputs(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |prefix, count| (0..count).map(|i| format!("{prefix}{i}")).collect::<Vec<_>>().join(", ");
        write!(f, "({})", names('d', self.dims))?;
        if self.symbols > 0 {
            write!(f, "[{}]", names('s', self.symbols))?;
        }
        Ok(())
    }
}

impl IntegerSet {
    pub fn contains(&self, operands: &[i64]) -> Option<bool> {
        let values = self.map.eval(operands)?;
        Some(values.iter().zip(&self.equalities).all(|(&value, &equal)| if equal { value == 0 } else { value >= 0 }))
    }
}

impl fmt::Display for AffineExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AffineExpr::Dim(dim) => write!(f, "d{dim}"),
            AffineExpr::Symbol(symbol) => write!(f, "s{symbol}"),
            AffineExpr::Constant(value) => write!(f, "{value}"),
            AffineExpr::Binary(operator, lhs, rhs) => {
                let sign = match operator {
                    AffineOperator::Add => "+",
                    AffineOperator::Mul => "*",
                    AffineOperator::Mod => "mod",
                    AffineOperator::FloorDiv => "floordiv",
                    AffineOperator::CeilDiv => "ceildiv",
                };
                // Everything associates to the left, and only a sum binds more weakly than the rest.
                let is_sum = |expr: &AffineExpr| matches!(expr, AffineExpr::Binary(AffineOperator::Add, ..));
                if is_sum(lhs) && !is_sum(self) { write!(f, "({lhs})") } else { write!(f, "{lhs}") }?;
                if matches!(**rhs, AffineExpr::Binary(..)) && (is_sum(rhs) || !is_sum(self)) {
                    write!(f, " {sign} ({rhs})")
                } else {
                    write!(f, " {sign} {rhs}")
                }
            }
        }
    }
}

impl fmt::Display for AffineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_inputs(f)?;
        write!(f, " -> ({})", crate::print::Commas(&self.results))
    }
}

impl fmt::Display for IntegerSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.map.write_inputs(f)?;
        let constraints = self.map.results.iter().zip(&self.equalities);
        let constraints: Vec<_> =
            constraints.map(|(expr, &equal)| format!("{expr} {} 0", if equal { "==" } else { ">=" })).collect();
        write!(f, " : ({})", constraints.join(", "))
    }
}
