//! Writes a kernel without layouts as a `@triton.jit` function.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::dialects::triton::kernel::LOOP_HINTS;
use plumbline_ir::dialects::triton::pointee;
use plumbline_ir::dialects::triton::tt::{ATOMICS, IEEE, Tt};
use plumbline_ir::{Attr, Block, Float, Op, OpKind, Type, Value, ValueId, int};
use rustc_hash::FxHashMap;

/// The hints about arguments that Triton's launcher gives too.
const HINTS: [&str; 2] = ["tt.divisibility", "tt.pointer_range"];

/// The functions, and a `source` that can be compiled. `None` if Python has no way to say something in the kernel.
pub(super) fn source(kernel: &Op) -> Option<String> {
    let (mut writer, body) = (Writer::default(), kernel.block(0)?);
    let function = writer.function("kernel", body)?;
    let parameter = |value: &Value| {
        let star = if value.ty.is_scalar() { "" } else { "*" };
        let elem = pointee(&value.ty).unwrap_or(value.ty.clone()).to_string();
        let elem = elem.strip_prefix('f').map_or(elem.clone(), |width| format!("fp{width}"));
        format!("\"{}\": \"{star}{elem}\"", writer.name(value))
    };
    let hint = |(position, attrs): (usize, &Attr)| {
        let Attr::Dict(attrs) = attrs else { return None };
        let given = HINTS.iter().filter_map(|name| Some(format!("[\"{name}\", {}]", attrs.get(name)?.as_int()?)));
        (!attrs.is_empty()).then(|| format!("{position}: [{}]", list(given)))
    };
    let attrs = kernel.attr("arg_attrs").and_then(Attr::as_array).unwrap_or_default();
    let (signature, hints) = (list(body.args.iter().map(parameter)), list(attrs.iter().enumerate().filter_map(hint)));
    Some(format!(
        "{}{function}source = from_python(kernel, {{{signature}}}, hints={{{hints}}})\n",
        writer.combiners.concat()
    ))
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

fn shape(ty: &Type) -> String {
    format!("[{}]", list(ty.dims().unwrap_or_default()))
}

fn dtype(ty: &Type) -> Option<String> {
    match ty.elem() {
        Type::Int(width @ (1 | 8 | 16 | 32 | 64), _) => Some(format!("tl.int{width}")),
        Type::Float(Float::BF16) => Some("tl.bfloat16".to_owned()),
        Type::Float(format @ (Float::F16 | Float::F32 | Float::F64)) => Some(format!("tl.float{}", format.width())),
        _ => None,
    }
}

fn constant(op: &Op, ty: &Type) -> Option<String> {
    let &[bits] = op.constant()?.bits()? else { return None };
    let number = match ty.float().map(|format| format.decode(bits)) {
        Some(number) if number.is_finite() => format!("{number:?}"),
        Some(number) => format!("float(\"{number}\")"),
        None if ty.width()? == 1 => bits.to_string(),
        None => int::signed(bits, ty.width()?).to_string(),
    };
    Some(format!("tl.full({}, {number}, {})", shape(ty), dtype(ty)?))
}

#[derive(Default)]
struct Writer {
    names: FxHashMap<ValueId, String>,
    /// What defines each constant.
    constants: FxHashMap<ValueId, String>,
    combiners: Vec<String>,
}

impl Writer {
    fn name(&self, value: &Value) -> String {
        self.names.get(&value.id).cloned().unwrap_or_default()
    }

    fn names(&self, values: &[Value]) -> String {
        list(values.iter().map(|value| self.name(value)))
    }

    fn define(&mut self, values: &[Value]) -> String {
        for value in values {
            self.names.insert(value.id, format!("v{}", self.names.len()));
        }
        self.names(values)
    }

    fn unsigned(&self, value: &Value) -> Option<String> {
        Some(match value.ty.width()? {
            1 => self.name(value),
            width => format!("{}.to(tl.uint{width})", self.name(value)),
        })
    }

    fn function(&mut self, name: &str, body: &Block) -> Option<String> {
        // A function sees nothing of the one that names it, so outer constants are defined again.
        let outer = body.ops.iter().flat_map(|op| &op.operands).filter(|value| self.names.contains_key(&value.id));
        let again = |value: &Value| Some(format!("{} = {}", self.name(value), self.constants.get(&value.id)?));
        let mut lines = outer.map(again).collect::<Option<Vec<_>>>()?;
        let parameters = self.define(&body.args);
        lines.extend(self.statements(body)?);
        if lines.is_empty() || !body.yielded()?.is_empty() {
            lines.push(format!("return {}", self.names(body.yielded()?)));
        }
        Some(format!("@triton.jit\ndef {name}({parameters}):\n    {}\n\n\n", lines.join("\n    ")))
    }

    /// All but the terminator.
    fn statements(&mut self, block: &Block) -> Option<Vec<String>> {
        let (end, ops) = block.ops.split_last()?;
        let mut lines = Vec::new();
        for op in ops {
            match op.kind()? {
                OpKind::Scf(kind) => lines.extend(self.control(kind, op)?),
                OpKind::Tt(kind) => {
                    let call = self.call(kind, op)?;
                    lines.push(if op.results.is_empty() {
                        call
                    } else {
                        format!("{} = {call}", self.define(&op.results))
                    });
                }
                OpKind::Arith(kind) => {
                    let expression = self.expression(kind, op)?;
                    if kind == Arith::Constant {
                        self.constants.insert(op.results.first()?.id, expression.clone());
                    }
                    lines.push(format!("{} = {expression}", self.define(&op.results)));
                }
                _ => return None,
            }
        }
        end.successors.is_empty().then_some(lines)
    }

    /// An indented block that ends by assigning to `results`.
    fn suite(&mut self, block: &Block, results: &str) -> Option<Vec<String>> {
        let mut lines = self.statements(block)?;
        lines.push(if results.is_empty() {
            "pass".to_owned()
        } else {
            format!("{results} = {}", self.names(block.yielded()?))
        });
        Some(lines.iter().map(|line| format!("    {line}")).collect())
    }

    fn control(&mut self, kind: Scf, op: &Op) -> Option<Vec<String>> {
        let (results, body, mut lines) = (self.define(&op.results), op.block(0)?, Vec::new());
        match kind {
            Scf::For => {
                let ((bounds, starts), (counter, carried)) =
                    (op.operands.split_at_checked(3)?, body.args.split_at_checked(1)?);
                for (carried, result) in carried.iter().zip(&op.results) {
                    self.names.insert(carried.id, self.name(result));
                }
                lines.extend((!starts.is_empty()).then(|| format!("{results} = {}", self.names(starts))));
                let hint = |name: &&str| Some(format!(", {}={}", name.strip_prefix("tt.")?, op.int(name)?));
                let hints = String::from_iter(LOOP_HINTS.iter().filter_map(hint));
                lines.push(format!("for {} in tl.range({}{hints}):", self.define(counter), self.names(bounds)));
                lines.extend(self.suite(body, &results)?);
            }
            Scf::If => {
                lines.push(format!("if {}:", self.names(&op.operands)));
                lines.extend(self.suite(body, &results)?);
                if let Some(otherwise) = op.block(1) {
                    lines.push("else:".to_owned());
                    lines.extend(self.suite(otherwise, &results)?);
                }
            }
            _ => return None,
        }
        Some(lines)
    }

    fn expression(&self, kind: Arith, op: &Op) -> Option<String> {
        use Arith::*;
        let (ty, all) = (&op.results.first()?.ty, self.names(&op.operands));
        let predicate = op.keyword("predicate").unwrap_or_default();
        let is_unsigned = matches!(kind, DivUI | RemUI | ShRUI | MaxUI | MinUI | ExtUI | UIToFP)
            || (kind == CmpI && predicate.starts_with('u'));
        let operand = |at: usize| {
            if is_unsigned { self.unsigned(op.operands.get(at)?) } else { Some(self.name(op.operands.get(at)?)) }
        };
        let is_of_booleans = op.operands.first().is_some_and(|first| *first.ty.elem() == Type::I1);
        let infix = |operator: &str| Some(format!("{} {operator} {}", operand(0)?, operand(1)?));
        let expression = match kind {
            Constant => return constant(op, ty),
            Select => return Some(format!("tl.where({all})")),
            // Python's booleans are unsigned, and a cast to one is a comparison.
            ExtSI | SIToFP | MaxSI | MinSI if is_of_booleans => return None,
            TruncI | FPToSI if *ty.elem() == Type::I1 => return None,
            ExtSI | ExtUI | TruncI | ExtF | TruncF | SIToFP | UIToFP | FPToSI => {
                return Some(format!("{}.to({})", operand(0)?, dtype(ty)?));
            }
            CmpI | CmpF => {
                return infix(match predicate {
                    "eq" | "oeq" => "==",
                    "ne" | "une" => "!=",
                    _ if (kind == CmpF && !predicate.starts_with('o')) || (is_of_booleans && !is_unsigned) => {
                        return None;
                    }
                    _ => {
                        [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")]
                            .iter()
                            .find(|it| predicate.ends_with(it.0))?
                            .1
                    }
                });
            }
            AddI | AddF => infix("+")?,
            SubI | SubF => infix("-")?,
            MulI | MulF => infix("*")?,
            DivSI | DivUI => infix("//")?,
            RemSI | RemUI => infix("%")?,
            AndI => infix("&")?,
            OrI => infix("|")?,
            XOrI => infix("^")?,
            ShLI => infix("<<")?,
            ShRSI | ShRUI => infix(">>")?,
            MaxSI | MaxUI | MaxNumF => format!("tl.maximum({}, {})", operand(0)?, operand(1)?),
            MinSI | MinUI | MinNumF => format!("tl.minimum({}, {})", operand(0)?, operand(1)?),
            _ => return None,
        };
        // The front end computes some ops on `bf16` in 32 bits.
        Some(if is_unsigned || *ty.elem() == Type::BF16 {
            format!("({expression}).to({})", dtype(ty)?)
        } else {
            expression
        })
    }

    fn call(&mut self, kind: Tt, op: &Op) -> Option<String> {
        let (all, result, axis) = (self.names(&op.operands), op.results.first().map(|it| &it.ty), op.int("axis"));
        let first = || op.operands.first().map(|operand| self.name(operand));
        Some(match kind {
            Tt::GetProgramId => format!("tl.program_id({})", axis?),
            Tt::GetNumPrograms => format!("tl.num_programs({})", axis?),
            Tt::AddPtr => all.replace(", ", " + "),
            Tt::Load => format!("tl.load({all})"),
            Tt::Store => format!("tl.store({all})"),
            Tt::AtomicRmw => {
                let name = ATOMICS.get(usize::try_from(op.int("atomic_rmw_op")? - 1).ok()?)?;
                let name = if *name == "fadd" { "add" } else { name };
                if !["and", "or", "xor", "add", "max", "min"].contains(&name) {
                    return None;
                }
                format!("tl.atomic_{name}({all}{})", if op.int("sem")? == 1 { ", sem=\"relaxed\"" } else { "" })
            }
            Tt::Bitcast => format!("{all}.to({}, bitcast=True)", dtype(result?)?),
            Tt::MulHiUI => format!("tl.umulhi({all})"),
            Tt::MakeRange => format!("tl.arange({}, {})", op.int("start")?, op.int("end")?),
            Tt::Splat | Tt::Broadcast => format!("tl.broadcast_to({all}, {})", shape(result?)),
            Tt::ExpandDims => format!("tl.expand_dims({all}, {})", axis?),
            Tt::Reshape if !op.is_set("allow_reorder") => format!("tl.reshape({all}, {})", shape(result?)),
            Tt::Trans => format!("tl.permute({all}, {:?})", op.ints("order")?),
            Tt::Join => format!("tl.join({all})"),
            Tt::Split => format!("tl.split({all})"),
            Tt::Gather => format!("tl.gather({all}, {})", axis?),
            Tt::Histogram => {
                let mask = op.operands.get(1).map(|mask| format!(", {}", self.name(mask))).unwrap_or_default();
                format!("tl.histogram({}, {}{mask})", first()?, result?.element_count()?)
            }
            Tt::Dot => {
                let precision = if op.int("inputPrecision")? == IEEE { "ieee" } else { "tf32" };
                format!("tl.dot({all}, input_precision=\"{precision}\", out_dtype={})", dtype(result?)?)
            }
            Tt::Reduce | Tt::Scan => {
                let name = format!("combine{}", self.combiners.len());
                let combiner = self.function(&name, op.block(0)?)?;
                self.combiners.push(combiner);
                let inputs = if op.operands.len() == 1 { all } else { format!("({all})") };
                let function = if kind == Tt::Scan { "associative_scan" } else { "reduce" };
                format!(
                    "tl.{function}({inputs}, {}, {name}{})",
                    axis?,
                    if op.is_set("reverse") { ", reverse=True" } else { "" }
                )
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_combining_function_defines_outer_constants_again_and_can_use_no_other_outer_value() {
        let python = |returned: &str| {
            let text = format!(
                r#""tt.func"() ({{ ^bb0(%n: i32):
                  %one = arith.constant 1 : i32
                  %x = "tt.splat"(%n) : (i32) -> tensor<2xi32>
                  %y = "tt.reduce"(%x) ({{ ^bb0(%a: i32, %b: i32): "tt.reduce.return"({returned}) : (i32) -> () }})
                    {{axis = 0 : i32}} : (tensor<2xi32>) -> i32
                  "tt.return"() : () -> ()
                }}) {{sym_name = "k", function_type = (i32) -> ()}} : () -> ()"#
            );
            source(&plumbline_ir::parse(&text).unwrap().ops[0])
        };
        assert!(
            python("%one").unwrap().contains("def combine0(v3, v4):\n    v1 = tl.full([], 1, tl.int32)\n    return v1")
        );
        assert_eq!(python("%n"), None);
    }
}
