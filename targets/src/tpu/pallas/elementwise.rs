//! Arithmetic, comparisons and casts.

use plumbline_ir::{Op, Type};

use super::{Writer, dtype};

/// The expression for an op. `$0` is an operand, `#0` is that operand as an unsigned integer, and `@` is the result's type.
fn template(op: &Op) -> Option<&'static str> {
    let (from, to) = (op.operands.first()?.ty.elem(), op.results.first()?.ty.elem());
    let (from_mask, to_mask) = (*from == Type::I1, *to == Type::I1);
    Some(match op.name().strip_prefix("arith.").or(op.name().strip_prefix("math."))? {
        "andi" => "$0 & $1",
        "ori" => "$0 | $1",
        "xori" => "$0 ^ $1",
        "addi" | "subi" if to_mask => "$0 ^ $1",
        "muli" if to_mask => "$0 & $1",
        "select" => "jnp.where($0, $1, $2)",
        "extui" | "uitofp" if from_mask => "$0.astype(@)",
        "extsi" if from_mask => "-$0.astype(@)",
        "sitofp" if from_mask => "jnp.where($0, @(-1), @(0))",
        "cmpi" => integer_comparison(op.keyword("predicate")?, from_mask)?,
        "cmpf" => float_comparison(op.keyword("predicate")?)?,
        "trunci" if to_mask => "($0 & 1) != 0",
        // Python's booleans do not wrap around as one-bit integers do.
        _ if from_mask || to_mask => return None,
        "addi" | "addf" => "$0 + $1",
        "subi" | "subf" => "$0 - $1",
        "muli" | "mulf" => "$0 * $1",
        "divsi" | "divf" => "lax.div($0, $1)",
        "remsi" | "remf" => "lax.rem($0, $1)",
        "divui" => "lax.div(#0, #1).astype(@)",
        "remui" => "lax.rem(#0, #1).astype(@)",
        "maxsi" | "maximumf" => "jnp.maximum($0, $1)",
        "minsi" | "minimumf" => "jnp.minimum($0, $1)",
        "maxui" => "jnp.maximum(#0, #1).astype(@)",
        "minui" => "jnp.minimum(#0, #1).astype(@)",
        "shli" => "$0 << $1",
        "shrsi" => "$0 >> $1",
        "shrui" => "lax.shift_right_logical($0, $1)",
        "negf" => "-$0",
        "truncf" if op.attrs.get("roundingmode").is_some() => return None,
        "extsi" | "trunci" | "index_cast" | "sitofp" | "fptosi" | "extf" | "truncf" => "$0.astype(@)",
        "extui" | "uitofp" => "#0.astype(@)",
        "bitcast" => "lax.bitcast_convert_type($0, @)",
        "absi" | "absf" => "jnp.abs($0)",
        "ctlz" => "lax.clz($0)",
        "ctpop" => "lax.population_count($0)",
        "floor" => "jnp.floor($0)",
        "ceil" => "jnp.ceil($0)",
        "round" => "lax.round($0, lax.RoundingMethod.AWAY_FROM_ZERO)",
        "roundeven" => "lax.round($0, lax.RoundingMethod.TO_NEAREST_EVEN)",
        "copysign" => "jnp.copysign($0, $1)",
        "sqrt" => "jnp.sqrt($0)",
        "rsqrt" => "lax.rsqrt($0)",
        "exp" => "jnp.exp($0)",
        "exp2" => "jnp.exp2($0)",
        "log" => "jnp.log($0)",
        "log1p" => "jnp.log1p($0)",
        "sin" => "jnp.sin($0)",
        "cos" => "jnp.cos($0)",
        "tan" => "jnp.tan($0)",
        "tanh" => "jnp.tanh($0)",
        "powf" => "lax.pow($0, $1)",
        _ => return None,
    })
}

fn integer_comparison(predicate: &str, on_masks: bool) -> Option<&'static str> {
    Some(match predicate {
        "eq" => "$0 == $1",
        "ne" => "$0 != $1",
        _ if on_masks => return None,
        "slt" => "$0 < $1",
        "sle" => "$0 <= $1",
        "sgt" => "$0 > $1",
        "sge" => "$0 >= $1",
        "ult" => "#0 < #1",
        "ule" => "#0 <= #1",
        "ugt" => "#0 > #1",
        "uge" => "#0 >= #1",
        _ => return None,
    })
}

fn float_comparison(predicate: &str) -> Option<&'static str> {
    Some(match predicate {
        "oeq" => "$0 == $1",
        "olt" => "$0 < $1",
        "ole" => "$0 <= $1",
        "ogt" => "$0 > $1",
        "oge" => "$0 >= $1",
        "one" => "($0 < $1) | ($0 > $1)",
        "ord" => "($0 == $0) & ($1 == $1)",
        "une" => "$0 != $1",
        "ult" => "~($0 >= $1)",
        "ule" => "~($0 > $1)",
        "ugt" => "~($0 <= $1)",
        "uge" => "~($0 < $1)",
        "ueq" => "~(($0 < $1) | ($0 > $1))",
        "uno" => "~(($0 == $0) & ($1 == $1))",
        _ => return None,
    })
}

impl Writer<'_> {
    pub(super) fn elementwise(&self, op: &Op) -> Option<String> {
        let mut text = template(op)?.replace('@', dtype(&op.results.first()?.ty)?);
        for (position, operand) in op.operands.iter().enumerate() {
            let name = self.name(operand)?;
            let unsigned = format!("{name}.astype({})", dtype(&operand.ty)?.replace(".int", ".uint"));
            text = text.replace(&format!("${position}"), name).replace(&format!("#{position}"), &unsigned);
        }
        Some(text)
    }
}
