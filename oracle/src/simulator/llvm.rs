//! The `llvm` ops in a thread. Those that compute on floats are left to the interpreter.

use plumbline_ir::dialects::llvm::{Llvm, OVERFLOW_FLAGS, stored};
use plumbline_ir::dialects::unverified::Unverified;
use plumbline_ir::dialects::unverified::llvm::{DYNAMIC_INDEX, LowLevel};
use plumbline_ir::{Attr, Op, OpKind, Type};

use super::access::Access;
use super::memory::{Space, size};
use super::threads::{Threads, Value, result_type, scalars};
use super::word::{Column, Word, regrouped, width};
use super::{integers, library, ptx};
use crate::dialects::llvm::memory::{PACKED, atomic_operator};
use crate::dialects::unverified::understood;
use crate::scalar::int::{Flags, IntOp};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, dialects};

/// No access of NVIDIA's is wider.
const WIDEST_ACCESS: usize = 16;

pub(super) fn eval(t: &mut Threads<'_, '_>, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    let text = |name| op.attr(name).and_then(Attr::as_str).verified();
    match (op.kind(), op.name()) {
        (Some(OpKind::Llvm(Llvm::Call)), _) => library::call(t, text("callee")?, op, args),
        (Some(OpKind::Llvm(kind)), _) => on_values(t, kind, op, args),
        (_, "llvm.call_intrinsic") => library::call(t, text("intrin")?, op, args),
        (_, "llvm.inline_asm") => ptx::run(t, text("asm_string")?, text("constraints")?, op, args),
        // Each write is seen at once.
        (_, "llvm.fence") => Ok(Vec::new()),
        _ => match understood(op)? {
            Unverified::LowLevel(kind) => on_memory(t, kind, op, args),
            _ => Err(Stop::unsupported(op.name())),
        },
    }
}

fn flags(op: &Op) -> Flags {
    let bits = op.int("overflowFlags").unwrap_or(0);
    let [nsw, nuw] = [0, 1].map(|bit| bits >> bit & 1 == 1 || op.has_flag("overflowFlags", OVERFLOW_FLAGS[bit]));
    Flags { nsw, nuw, exact: op.is_set("isExact") }
}

/// Applies `element` at each position of the operands. A scalar is repeated beside vectors.
pub(super) fn elementwise(
    args: &[Value],
    mut element: impl FnMut(&[&Column]) -> Result<Column>,
) -> Result<Vec<Column>> {
    let count = args.iter().map(|arg| arg.len()).max().verified()?;
    ensure(args.iter().all(|arg| arg.len() == count || arg.len() == 1))?;
    (0..count).map(|at| element(&args.iter().map(|arg| &arg[at % arg.len()]).collect::<Vec<_>>())).collect()
}

fn exactly<'c, const N: usize>(columns: &[&'c Column]) -> Result<[&'c Column; N]> {
    columns.try_into().ok().verified()
}

/// Lets the interpreter run an elementwise op, with the threads as the lanes of a vector.
pub(super) fn interpreted(t: &mut Threads<'_, '_>, op: &Op, columns: &[&Column]) -> Result<Column> {
    let threads = columns.iter().map(|column| column.words().len()).max().verified()?;
    let array = |column: &&Column| {
        Datum::from(Array { dims: vec![threads], lanes: (0..threads).map(|at| column.at(at).lane()).collect() })
    };
    let results = dialects::eval(t.machine, op, &columns.iter().map(array).collect::<Vec<_>>())?;
    let (lanes, width) = (results.first().verified()?.lanes(), width(result_type(op)?)?);
    ensure(lanes.len() == threads)?;
    Ok(lanes.iter().map(|&lane| Word::of(lane, width)).collect())
}

fn filled(t: &mut Threads<'_, '_>, ty: &Type, word: Word) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    for member in t.members(ty).chunks(1) {
        columns.extend(vec![Column::uniform(word.field(0, width(&member[0])?)); Threads::columns(member)?]);
    }
    Ok(columns)
}

/// Where the field that the op names lies among the columns of its struct.
fn field(t: &mut Threads<'_, '_>, op: &Op) -> Result<std::ops::Range<usize>> {
    let members = t.members(&op.operands.first().verified()?.ty);
    let [position] = op.ints("position").verified()?[..] else { return Err(Stop::unsupported("a struct in a struct")) };
    let (before, rest) = members.split_at_checked(position as usize).verified()?;
    let start = Threads::columns(before)?;
    Ok(start..start + Threads::columns(rest.get(..1).verified()?)?)
}

fn on_values(t: &mut Threads<'_, '_>, kind: Llvm, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    use Llvm::*;
    let ty = result_type(op)?;
    let (from, to) = (|| width(&op.operands.first().verified()?.ty), || width(ty));
    let integer = |operator: IntOp| {
        let (flags, width) = (flags(op), to()?);
        elementwise(args, |columns| exactly(columns).map(|[a, b]| integers::binary(operator, flags, width, a, b)))
    };
    match (kind, args) {
        (Constant, _) => {
            let (value, width) = (dialects::eval(t.machine, op, &[])?.pop().verified()?, to()?);
            Ok(value.lanes().iter().map(|&lane| Column::uniform(Word::of(lane, width))).collect())
        }
        (Undef | Poison, _) => filled(t, ty, Word::GARBAGE),
        (Zero, _) => filled(t, ty, Word::exact(0)),
        // Triton declares one array of no size, which stands for all of shared memory.
        (AddressOf, _) => {
            let global = t.machine.symbol(op.attr("global_name").and_then(Attr::as_str).verified()?)?;
            let size = global.attr("global_type").and_then(Attr::as_type).and_then(stored).map(|ty| ty.size());
            ensure(Space::of(ty)? == Space::Shared && size == Some(0)).map(|()| vec![Column::exact(0)])
        }

        (Or, _) if op.is_set("isDisjoint") => {
            elementwise(args, |columns| exactly(columns).and_then(|[a, b]| Ok(integers::disjoint_or(to()?, a, b))))
        }
        (Add, _) => integer(IntOp::Add),
        (Sub, _) => integer(IntOp::Sub),
        (Mul, _) => integer(IntOp::Mul),
        (UDiv, _) => integer(IntOp::DivU),
        (SDiv, _) => integer(IntOp::DivS),
        (URem, _) => integer(IntOp::RemU),
        (SRem, _) => integer(IntOp::RemS),
        (Shl, _) => integer(IntOp::Shl),
        (LShr, _) => integer(IntOp::ShrU),
        (AShr, _) => integer(IntOp::ShrS),
        (And, _) => integer(IntOp::And),
        (Or, _) => integer(IntOp::Or),
        (Xor, _) => integer(IntOp::Xor),
        (ZExt, [value]) if !op.is_set("nonNeg") => Ok(value.to_vec()),
        (SExt | Trunc, [value]) => {
            let (flags, from, to) = (flags(op), from()?, to()?);
            let resize = |word: Word| match kind {
                SExt => word.sign_extended(from, to),
                _ => integers::truncate(flags, word, from, to),
            };
            Ok(value.iter().map(|column| column.map(resize)).collect())
        }
        (Bitcast, [value]) => regrouped(value, from()?, to()?),
        (Select, [condition, if_true, if_false]) => match condition[..] {
            [ref condition] if condition.constant() == Some(1) => Ok(if_true.to_vec()),
            [ref condition] if condition.constant() == Some(0) => Ok(if_false.to_vec()),
            _ => {
                let members = t.members(ty);
                let widths = members.iter().map(|ty| Ok(vec![width(ty)?; Threads::columns(std::slice::from_ref(ty))?]));
                let mut widths = widths.collect::<Result<Vec<_>>>()?.into_iter().flatten();
                elementwise(args, |columns| {
                    let width = widths.next().verified()?;
                    Ok(Column::zip(exactly(columns)?, |words| integers::select(width, words)))
                })
            }
        },

        (ExtractValue, [container]) => container.get(field(t, op)?).map(<[Column]>::to_vec).verified(),
        (InsertValue, [container, value]) => {
            let (field, mut container) = (field(t, op)?, container.to_vec());
            container.get_mut(field).filter(|field| field.len() == value.len()).verified()?.clone_from_slice(value);
            Ok(container)
        }
        (ExtractElement, [vector, position]) => Ok(vec![extracted(t, vector, position.first().verified()?, to()?)?]),
        (InsertElement, [vector, rest @ ..]) => {
            let ([value, position], width) = (scalars(rest)?, to()?);
            let element = |(at, old): (u64, &Column)| match position.constant() {
                Some(position) => if position == at { value } else { old }.clone(),
                None => Column::zip([position, value, old], |[position, new, old]| {
                    if position.bits == at { new } else { old }.given(position, width)
                }),
            };
            Ok((0..).zip(&**vector).map(element).collect())
        }
        (ShuffleVector, [first, second]) => {
            let (both, poison) = ([&**first, &**second].concat(), Column::uniform(Word::GARBAGE.field(0, to()?)));
            let element = |at: i64| both.get(at as usize).unwrap_or(&poison).clone();
            Ok(op.ints("mask").verified()?.into_iter().map(element).collect())
        }

        (IsFPClass, _) => elementwise(args, |columns| interpreted(t, op, columns)),
        _ if kind.def().elementwise => elementwise(args, |columns| interpreted(t, op, columns)),
        _ => Err(Stop::unsupported(format_args!("{} in a thread", op.name()))),
    }
}

fn extracted(t: &Threads<'_, '_>, vector: &[Column], position: &Column, width: u32) -> Result<Column> {
    let poison = Column::uniform(Word::GARBAGE.field(0, width));
    let element = |at: u64| vector.get(at as usize).unwrap_or(&poison);
    match position.constant() {
        Some(at) => Ok(element(at).clone()),
        None => t.each(|thread| Ok(element(position.at(thread).bits).at(thread).given(position.at(thread), width))),
    }
}

/// An access to a value of type `ty` through the operand at `pointer`.
fn access<'a>(t: &Threads<'_, '_>, op: &Op, args: &'a [Value], pointer: usize, ty: &Type) -> Result<Access<'a>> {
    let (width, count) = (width(ty)?, ty.element_count().verified()?);
    if count > 1 && width as usize != 8 * size(width) {
        return Err(PACKED);
    }
    // AMD's GPUs allow any address.
    let natural = count.saturating_mul(size(width)).min(WIDEST_ACCESS).next_power_of_two();
    let alignment = match op.int("alignment") {
        _ if t.launch.warp_size == 64 => 1,
        Some(promised) => natural.min(promised.max(1) as usize),
        None => natural,
    };
    Ok(Access { space: Space::of(&op.operands[pointer].ty)?, address: &args[pointer][0], width, alignment })
}

fn on_memory(t: &mut Threads<'_, '_>, kind: LowLevel, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    use LowLevel::*;
    ensure(args.iter().all(|arg| !arg.is_empty()))?;
    match kind {
        GetElementPtr => element_pointer(op, args).map(|pointer| vec![pointer]),
        Load => {
            let ty = result_type(op)?;
            t.load(access(t, op, args, 0, ty)?, Threads::columns(std::slice::from_ref(ty))?)
        }
        Store => t.store(access(t, op, args, 1, &op.operands[0].ty)?, &args[0]).map(|()| Vec::new()),
        MaskedLoad => {
            let (ty, [_, masks, others]) = (result_type(op)?, args) else { return None.verified() };
            masked(t, access(t, op, args, 0, ty)?, masks, others, |t, access, other| {
                let loaded = t.load(access, 1)?;
                Ok(t.merged(&loaded[0], other))
            })
        }
        MaskedStore => {
            let access = access(t, op, args, 1, &op.operands[0].ty)?;
            let store = |t: &mut Threads<'_, '_>, access: Access<'_>, value: &Column| {
                t.store(access, std::slice::from_ref(value))
            };
            masked(t, access, &args[2], &args[0], store).map(|_| Vec::new())
        }
        AtomicRmw => {
            let ty = &op.operands[1].ty;
            t.atomic(access(t, op, args, 0, ty)?, atomic_operator(op)?, ty.elem(), &args[1])
        }
        CmpXchg => {
            let [_, expected, new] = scalars(args)?;
            let old = t.compare_and_swap(access(t, op, args, 0, &op.operands[1].ty)?, expected, new)?;
            let succeeded = Column::zip([&old, expected], |[old, expected]| Word::exact((old == expected).into()));
            Ok(vec![old, succeeded])
        }
        AddrSpaceCast => {
            ensure(Space::of(&op.operands[0].ty)? == Space::of(result_type(op)?)?).map(|()| args[0].to_vec())
        }
        PtrToInt | IntToPtr => {
            let width = width(result_type(op)?)?;
            Ok(args[0].iter().map(|column| column.map(|word| word.field(0, width))).collect())
        }
        Freeze => {
            Ok(args[0].iter().map(|column| column.map(|it| Word { inexact: it.inexact | it.garbage, ..it })).collect())
        }
        Assume | Prefetch => Ok(Vec::new()),
        _ => Err(Stop::unsupported(format_args!("{} in a thread", op.name()))),
    }
}

/// Runs `element` on each element of a vector in memory, in the threads whose mask has it.
fn masked<T>(
    t: &mut Threads<'_, '_>,
    vector: Access<'_>,
    masks: &[Column],
    values: &[Column],
    element: impl Fn(&mut Threads<'_, '_>, Access<'_>, &Column) -> Result<T>,
) -> Result<Vec<T>> {
    let one = |(at, (mask, value)): (usize, (&Column, &Column))| {
        let address = vector.address.advanced((at * size(vector.width)) as u64);
        t.predicated(mask, true, |t| element(t, Access { address: &address, alignment: 1, ..vector }, value))
    };
    masks.iter().zip(values).enumerate().map(one).collect()
}

fn element_pointer(op: &Op, args: &[Value]) -> Result<Column> {
    let stride = op.attr("elem_type").and_then(Attr::as_type).and_then(stored).verified()?.size();
    let (base, index, from) = match op.ints("rawConstantIndices").verified()?[..] {
        [DYNAMIC_INDEX] => {
            let [base, index] = scalars(args)?;
            (base, index.clone(), width(&op.operands[1].ty)?)
        }
        [index] => (scalars::<1>(args)?[0], Column::exact(index as u64), 64),
        _ => return Err(Stop::unsupported("a pointer into a struct or an array in a thread")),
    };
    Ok(Column::zip([base, &index], |[base, index]| {
        let offset = index.sign_extended(from, 64).bits.wrapping_mul(stride);
        Word::exact(base.bits.wrapping_add(offset)).given(base, 64).given(index, 64)
    }))
}
