//! The bodies that named ops imply. Generic form spells them out.

use super::{Linalg, Nest};
use crate::dialects::arith::Arith;
use crate::dialects::math::Math;
use crate::{Attr, Block, Op, OpKind, Type, Value, ValueId};

/// What a named op computes at one point. Inputs are converted to the output's type, except for a `Function`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// The input.
    Cast,
    /// One of [`FUNCTIONS`].
    Function(&'static str),
    /// The function that this attribute names.
    Chosen(&'static str),
    /// `out + a * b`.
    Product,
    /// `out + (a - a_zero) * (b - b_zero)`.
    Quantized,
    /// The function of `out` and the first input. The second gives only the window's shape.
    Pool(&'static str),
}

/// The functions of one operand, then of two, then `select`.
pub const FUNCTIONS: &[&str] = &[
    "exp",
    "log",
    "abs",
    "ceil",
    "floor",
    "negf",
    "reciprocal",
    "round",
    "sqrt",
    "rsqrt",
    "square",
    "tanh",
    "erf",
    "add",
    "sub",
    "mul",
    "div",
    "div_unsigned",
    "max_signed",
    "min_signed",
    "max_unsigned",
    "min_unsigned",
    "powf",
    "select",
];
const UNARY_FUNCTIONS: usize = 13;

impl Payload {
    /// The payload of an op whose body is implicit, with any function that it chooses looked up.
    pub fn of(op: &Op) -> Option<Payload> {
        let OpKind::Linalg(kind) = op.kind()? else { return None };
        match kind.row() {
            Some((Payload::Chosen(attr), _)) => op.keyword(attr).map(Payload::Function),
            Some((payload, _)) => Some(payload),
            None => matches!(kind, Linalg::Transpose | Linalg::Broadcast).then_some(Payload::Cast),
        }
    }

    pub fn inputs(self) -> usize {
        match self {
            Payload::Function("select") => 3,
            Payload::Function(name) if FUNCTIONS[..UNARY_FUNCTIONS].contains(&name) => 1,
            Payload::Cast => 1,
            Payload::Quantized => 4,
            _ => 2,
        }
    }
}

struct Body<'a> {
    ops: Vec<Op>,
    unsigned: bool,
    new_value: &'a mut dyn FnMut(Type) -> Value,
}

impl Body<'_> {
    fn push(&mut self, op: Op, ty: &Type) -> Value {
        let result = (self.new_value)(ty.clone());
        self.ops.push(op.with_results(vec![result.clone()]));
        result
    }

    fn cast(&mut self, value: &Value, to: &Type) -> Option<Value> {
        let either = |signed, unsigned| if self.unsigned { unsigned } else { signed };
        let kind = match (&value.ty, to) {
            (from, to) if from == to => return Some(value.clone()),
            (Type::Index, Type::Int(..)) => Arith::IndexCast,
            (Type::Int(from, _), Type::Int(to, _)) if from < to => either(Arith::ExtSI, Arith::ExtUI),
            (Type::Int(..), Type::Int(..)) => Arith::TruncI,
            (Type::Int(..), Type::Float(_)) => either(Arith::SIToFP, Arith::UIToFP),
            (Type::Float(_), Type::Int(..)) => either(Arith::FPToSI, Arith::FPToUI),
            (Type::Float(from), Type::Float(to)) if from.width() < to.width() => Arith::ExtF,
            (Type::Float(from), Type::Float(to)) if from.width() > to.width() => Arith::TruncF,
            _ => return None,
        };
        Some(self.push(Op::new(kind, std::slice::from_ref(value)), to))
    }

    fn call(&mut self, function: &str, args: &[Value]) -> Option<Value> {
        let ty = &args.last()?.ty;
        let kind: OpKind = match (function, ty) {
            ("select", _) => Arith::Select.into(),
            ("square", Type::Float(_)) => return self.call("mul", &[args[0].clone(), args[0].clone()]),
            ("reciprocal", Type::Float(format)) => {
                let one = self.push(Op::new(Arith::Constant, &[]).with_attr("value", Attr::float(1.0, *format)), ty);
                return self.call("div", &[one, args[0].clone()]);
            }
            ("abs", Type::Float(_)) => Math::AbsF.into(),
            ("negf", Type::Float(_)) => Arith::NegF.into(),
            ("add", Type::Float(_)) => Arith::AddF.into(),
            ("sub", Type::Float(_)) => Arith::SubF.into(),
            ("mul", Type::Float(_)) => Arith::MulF.into(),
            ("div", Type::Float(_)) => Arith::DivF.into(),
            ("max_signed", Type::Float(_)) => Arith::MaximumF.into(),
            ("min_signed", Type::Float(_)) => Arith::MinimumF.into(),
            (_, Type::Float(_)) => OpKind::named(&format!("math.{function}"))?,
            ("add" | "sub" | "mul" | "div", Type::Complex(_)) => OpKind::named(&format!("complex.{function}"))?,
            ("add", Type::Int(1, _)) => Arith::OrI.into(),
            ("mul", Type::Int(1, _)) => Arith::AndI.into(),
            ("sub" | "div" | "div_unsigned" | "max_unsigned" | "min_unsigned", Type::Int(1, _)) => return None,
            ("add", Type::Int(..)) => Arith::AddI.into(),
            ("sub", Type::Int(..)) => Arith::SubI.into(),
            ("mul", Type::Int(..)) => Arith::MulI.into(),
            ("div", Type::Int(..)) => Arith::DivSI.into(),
            ("div_unsigned", Type::Int(..)) => Arith::DivUI.into(),
            ("max_signed", Type::Int(..)) => Arith::MaxSI.into(),
            ("min_signed", Type::Int(..)) => Arith::MinSI.into(),
            ("max_unsigned", Type::Int(..)) => Arith::MaxUI.into(),
            ("min_unsigned", Type::Int(..)) => Arith::MinUI.into(),
            _ => return None,
        };
        Some(self.push(Op::new(kind, args), ty))
    }

    fn cast_and_call(&mut self, function: &str, args: &[&Value], ty: &Type) -> Option<Value> {
        let args: Vec<Value> = args.iter().map(|arg| self.cast(arg, ty)).collect::<Option<_>>()?;
        self.call(function, &args)
    }
}

/// The body that the op's name, attributes and operand types imply. `None` when they imply none.
pub fn implicit_body(op: &Op, new_value: &mut dyn FnMut(Type) -> Value) -> Option<Block> {
    let payload = Payload::of(op).filter(|payload| payload.inputs() + 1 == op.operands.len())?;
    let args: Vec<Value> = op.operands.iter().map(|operand| new_value(Nest::element(&operand.ty).clone())).collect();
    let (out, ins) = args.split_last()?;
    let unsigned = op.keyword("cast") == Some("cast_unsigned") || op.name().ends_with("_unsigned");
    let mut body = Body { ops: Vec::new(), unsigned, new_value };
    let result = match payload {
        Payload::Cast => body.cast(&ins[0], &out.ty)?,
        Payload::Function(name) if op.attr("cast").is_some() => {
            body.cast_and_call(name, &Vec::from_iter(ins), &out.ty)?
        }
        Payload::Function(name) | Payload::Chosen(name) => body.call(name, ins)?,
        Payload::Pool(name) => body.cast_and_call(name, &[out, &ins[0]], &out.ty)?,
        Payload::Product | Payload::Quantized => {
            let mut factor = |i: usize| match ins.get(i + 2) {
                Some(zero) => body.cast_and_call("sub", &[&ins[i], zero], &out.ty),
                None => body.cast(&ins[i], &out.ty),
            };
            let factors = [factor(0)?, factor(1)?];
            let product = body.call("mul", &factors)?;
            body.call("add", &[out.clone(), product])?
        }
    };
    body.ops.push(Op::new(Linalg::Yield, &[result]));
    body.ops.iter_mut().for_each(|inner| inner.offset = op.offset);
    Some(Block { args, ops: body.ops })
}

/// Whether the op's body is not written as its name implies. Custom syntax cannot show such a body.
pub fn has_altered_body(op: &Op) -> bool {
    let (Some(body), Some(_)) = (op.block(0), Payload::of(op)) else { return false };
    let mut written = body.args.iter().chain(body.ops.iter().flat_map(|op| &op.results)).map(|value| value.id);
    let implied = implicit_body(op, &mut |ty| Value { id: written.next().unwrap_or(ValueId(0)), ty });
    let gist = |op: &Op| (op.kind(), op.operands.clone(), op.attrs.clone());
    implied.is_none_or(|implied| !implied.ops.iter().map(gist).eq(body.ops.iter().map(gist)))
}
