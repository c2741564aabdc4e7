//! The rules that the TOSA specification has and the dialect does not. They are held against `tosa-validate`.
//!
//! They are those of version 1.0 at level 8K, with both profiles and the extensions `int16`, `int4`, `bf16`,
//! `controlflow`, `doubleround` and `inexactround`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tosa;
use super::shape::infer_statically;
use crate::{Attr, Module, Op, OpKind, Type, Value, ValueId, Violation};

const MAX_RANK: usize = 6;
const MAX_KERNEL: i64 = 8192;
const MAX_SCALE: i64 = 256;
const MAX_LIST: usize = 64;

/// The element types that the specification lists for an op: each pair is that of its data, then of its result.
pub fn supported_types(op: Tosa) -> Vec<(Type, Type)> {
    use Tosa::*;
    let (i1, i8, i16, i32, i48) = (Type::I1, Type::I8, Type::I16, Type::I32, Type::int(48));
    let floats = [Type::F32, Type::F16, Type::BF16];
    let ints = [i32.clone(), i8.clone(), i16.clone()];
    let same = |types: &[Type]| -> Vec<_> { types.iter().map(|ty| (ty.clone(), ty.clone())).collect() };
    let each = |from: &[Type], to: &[Type]| -> Vec<_> {
        from.iter().flat_map(|from| to.iter().map(move |to| (from.clone(), to.clone()))).collect()
    };
    let wide = [&ints[..1], &floats].concat();
    let narrow = [&ints[1..], &floats].concat();
    let numbers = [ints.clone(), floats.clone()].concat();
    let all = [&numbers[..], &[Type::I1]].concat();
    let sums = vec![(i8.clone(), i32.clone()), (i16.clone(), i48.clone())];
    match op {
        Ceil | Cos | Erf | Exp | Floor | Log | Reciprocal | Rsqrt | Sigmoid | Sin | Tanh | Pow | ReduceProduct => {
            same(&floats)
        }
        Abs | Add | Sub | Maximum | Minimum | ReduceSum => same(&wide),
        Clz | IntDiv => same(&[i32]),
        BitwiseNot | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalLeftShift | LogicalRightShift
        | ArithmeticRightShift => same(&ints),
        LogicalNot | LogicalAnd | LogicalOr | LogicalXor | ReduceAll | ReduceAny => same(&[i1]),
        Negate | ReduceMax | ReduceMin | Gather | Scatter => same(&numbers),
        Clamp | AvgPool2d | MaxPool2d => same(&narrow),
        Select | Concat | Pad | Reshape | Reverse | Slice | Tile | Transpose => same(&all),
        Const | Identity => same(&[all, vec![Type::int(4), i48]].concat()),
        Equal | Greater | GreaterEqual => each(&wide, &[i1]),
        ArgMax => each(&narrow, &[i32]),
        Mul => [each(&ints, &[i32]), same(&floats)].concat(),
        Table => vec![(i8.clone(), i8), (i16, i32)],
        Rescale => each(&[&ints[..], &[i48]].concat(), &ints),
        Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d => [sums, same(&floats)].concat(),
        MatMul => [sums, each(&floats, &[Type::F32]), same(&[Type::F16])].concat(),
        Resize => [sums, same(&narrow)].concat(),
        Cast => {
            let mut pairs = each(&all, &all);
            pairs.retain(|(from, to)| {
                let either = |a: &Type, b: fn(&Type) -> bool| (from == a && b(to)) || (to == a && b(from));
                from != to && !either(&i1, |ty| ty.float().is_some()) && !either(&Type::F16, |ty| *ty == Type::BF16)
            });
            pairs
        }
        ConstShape | ApplyScale | CondIf | WhileLoop | Yield => Vec::new(),
    }
}

/// The rules of the specification that a well-typed program's `tosa` ops break.
pub fn specification_violations(module: &Module) -> Vec<Violation> {
    let mut constants = FxHashMap::default();
    module.walk(&mut |op| {
        if let (Some(value), [result]) = (op.constant(), op.results.as_slice()) {
            constants.insert(result.id, value);
        }
    });
    let mut violations = Vec::new();
    module.walk(&mut |op| {
        // The specification does not know `tosa.apply_scale`, which is a step in MLIR's own lowering.
        let Some(OpKind::Tosa(kind)) = op.kind() else { return };
        if kind == Tosa::ApplyScale {
            return;
        }
        let subject = Subject { op, kind, constants: &constants };
        let shapes = infer_statically(op, |value| constants.get(&value.id).copied()).broken;
        let others = RULES.iter().filter(|(_, _, check)| check(&subject) == Some(false));
        let broken =
            shapes.iter().map(|rule| (rule.name(), rule.says())).chain(others.map(|&(name, says, _)| (name, says)));
        violations.extend(broken.map(|(rule, says)| Violation {
            op: op.kind(),
            rule: rule.into(),
            says: says.into(),
            source: format!("TOSA specification 1.0, {}", op.name()["tosa.".len()..].to_uppercase()).into(),
            offset: op.offset,
        }));
    });
    violations
}

struct Subject<'a> {
    op: &'a Op,
    kind: Tosa,
    constants: &'a FxHashMap<ValueId, &'a Attr>,
}

type Rule = (&'static str, &'static str, fn(&Subject<'_>) -> Option<bool>);

const RULES: &[Rule] = &[
    ("supported-types", "the element types are a row of the operator's supported data types", supported),
    ("static-shapes", "every size is known", |it| Some(it.op.types().all(|ty| ty.static_dims().is_some()))),
    ("level", "ranks, windows, scales and lists are within level 8K", level),
    ("constant-operands", "zero points, shifts, multipliers, tables and the padding value are constants", |it| {
        let names = [
            "input_zp",
            "input1_zp",
            "weight_zp",
            "output_zp",
            "a_zp",
            "b_zp",
            "shift",
            "multiplier",
            "table",
            "pad_const",
        ];
        let mut operands = names.iter().flat_map(|name| it.op.group(name));
        Some(operands.all(|value| it.constants.contains_key(&value.id)))
    }),
    ("closed-shapes", "no entry of a shape operand is left open as -1", |it| {
        let lists = ["padding", "shape", "start", "size", "multiples"];
        Some(lists.iter().filter_map(|name| it.values(name)).flatten().all(|entry| entry >= 0))
    }),
    ("shift-range", "`shift` is from 0 to 63 on i32, and else 0", |it| {
        if it.kind != Tosa::Mul {
            return None;
        }
        let shift = *it.values("shift")?.first()?;
        Some(shift == 0 || (*it.elem("input1")? == Type::I32 && (0..64).contains(&shift)))
    }),
    ("table-size", "the table has 256 entries for i8, and 513 for i16", |it| {
        let size = it.op.ty("table")?.element_count()?;
        Some(size == if *it.elem("input1")? == Type::I8 { 256 } else { 513 })
    }),
    (
        "rescale-mode",
        "i48 takes no `scale32`, double rounding needs it, and only 8 and 16 bits go to or from unsigned",
        |it| {
            if it.kind != Tosa::Rescale {
                return None;
            }
            let (op, from, to) = (it.op, it.elem("input")?.width()?, it.elem("output")?.width()?);
            let scale = if op.is_set("scale32") { from != 48 } else { op.keyword("rounding_mode")? != "DOUBLE_ROUND" };
            let unsigned = usize::from(op.is_set("input_unsigned")) + usize::from(op.is_set("output_unsigned"));
            Some(scale && (unsigned == 0 || (unsigned == 1 && from <= 16 && to <= 16)))
        },
    ),
    (
        "resize-ranges",
        "sizes, scales, offsets and borders are within their ranges, and give the result's size",
        resize_ranges,
    ),
    ("distinct-indices", "no constant index occurs twice in a batch", |it| {
        if it.kind != Tosa::Scatter {
            return None;
        }
        let width = *it.op.ty("indices")?.static_dims()?.get(1)?;
        Some(
            it.values("indices")?
                .chunks(width.max(1))
                .all(|batch| batch.iter().collect::<FxHashSet<_>>().len() == batch.len()),
        )
    }),
    ("isolated-regions", "a region uses no value from outside it", |it| {
        let (mut inside, mut used) = (FxHashSet::default(), Vec::new());
        it.op.walk(&mut |op| {
            inside.extend(op.results.iter().chain(op.blocks().flat_map(|block| &block.args)).map(|value| value.id))
        });
        it.op.blocks().flat_map(|block| &block.ops).for_each(|op| op.walk(&mut |op| used.extend(&op.operands)));
        Some(used.iter().all(|value: &&Value| inside.contains(&value.id)))
    }),
];

impl Subject<'_> {
    fn elem(&self, name: &str) -> Option<&Type> {
        self.op.ty(name).map(Type::elem)
    }

    fn values(&self, name: &str) -> Option<Vec<i64>> {
        self.constants.get(&self.op.group(name).first()?.id)?.as_ints()
    }
}

fn supported(it: &Subject<'_>) -> Option<bool> {
    let rows = supported_types(it.kind);
    if rows.is_empty() {
        let known = |ty: &Type| supported_types(Tosa::Const).iter().any(|(elem, _)| elem == ty.elem());
        return Some(it.kind == Tosa::ConstShape || it.op.types().all(known));
    }
    let result = it.op.results.first()?.ty.elem();
    let data = it.op.operands.get(usize::from(it.kind == Tosa::Select)).map_or(result, |value| value.ty.elem());
    let is = |name, wanted: &Type| it.elem(name).is_none_or(|elem| elem == wanted);
    let weight = if data.float().is_some() {
        is("weight", data)
    } else {
        is("weight", &Type::I8) || (*data == Type::I8 && is("weight", &Type::int(4)))
    };
    let mode =
        data.float().is_some() || it.op.keyword("mode").is_none_or(|mode| (mode == "BILINEAR") == (data != result));
    let others = is("bias", result) && is("b", data) && is("table", data) && is("indices", &Type::I32);
    Some(weight && mode && others && rows.contains(&(data.clone(), result.clone())))
}

fn level(it: &Subject<'_>) -> Option<bool> {
    let op = it.op;
    let mut windows =
        ["kernel", "stride", "pad", "out_pad", "dilation"].into_iter().filter_map(|name| op.ints(name)).flatten();
    let scale = it.values("scale").unwrap_or_default();
    Some(
        op.types().all(|ty| ty.rank().unwrap_or(0) <= MAX_RANK)
            && op.operands.len().max(op.results.len()) <= MAX_LIST
            && windows.all(|entry| entry <= MAX_KERNEL)
            && scale.chunks_exact(2).all(|ratio| ratio[0].checked_div(ratio[1]).is_none_or(|ratio| ratio <= MAX_SCALE)),
    )
}

fn resize_ranges(it: &Subject<'_>) -> Option<bool> {
    let (scale, offset, border) = (it.values("scale")?, it.values("offset")?, it.values("border")?);
    let (input, output) = (it.op.ty("input")?.static_dims()?, it.op.ty("output")?.static_dims()?);
    let holds = |i: usize| {
        let (n, d, offset, border) = (*scale.get(2 * i)?, *scale.get(2 * i + 1)?, *offset.get(i)?, *border.get(i)?);
        let (from, to) = (*input.get(i + 1)? as i64, *output.get(i + 1)? as i64);
        Some(
            from.max(to) < 16384
                && (1..=2048).contains(&n)
                && (1..16 * n).contains(&d)
                && (-n..16 * n).contains(&offset)
                && (-16 * n..n).contains(&border)
                && (from - 1) * n - offset + border == (to - 1) * d,
        )
    };
    Some(holds(0)? && holds(1)?)
}
