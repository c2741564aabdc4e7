//! Runs the inline PTX that Triton writes.

mod arithmetic;
mod mma;
mod syntax;

use plumbline_ir::{Op, Type};
use rustc_hash::FxHashMap;

use super::access::Access;
use super::matrix::Element;
use super::memory::{Space, size};
use super::nvvm::{self, WARP};
use super::threads::{Threads, Value};
use super::word::{Column, Word, regrouped, width};
use crate::stop::{Result, Stop, Verified, ensure};
use syntax::{Instruction, Operand};

#[derive(Default)]
struct Registers(FxHashMap<String, Column>);

impl Registers {
    fn named(&self, t: &Threads<'_, '_>, name: &str) -> Result<Column> {
        match name.strip_prefix('%') {
            Some(special) => nvvm::special_register(t, special).verified(),
            None => self.0.get(name).cloned().verified(),
        }
    }

    /// A column for each item of the operand.
    fn read(&self, t: &Threads<'_, '_>, operand: &Operand<'_>) -> Result<Vec<Column>> {
        let item = |item: &Operand<'_>| match *item {
            Operand::Name(name) => self.named(t, name),
            Operand::Number(bits) => Ok(Column::exact(bits)),
            Operand::Address(base, 0) => self.named(t, base),
            Operand::Address(base, offset) => Ok(self.named(t, base)?.advanced(offset)),
            Operand::List(_) => None.verified(),
        };
        operand.items().iter().map(item).collect()
    }

    fn write(&mut self, t: &Threads<'_, '_>, operand: &Operand<'_>, columns: Vec<Column>) -> Result<()> {
        ensure(operand.items().len() == columns.len())?;
        for (item, new) in operand.items().iter().zip(columns) {
            let Operand::Name(name) = *item else { return None.verified() };
            let new = match self.0.get(name) {
                _ if t.converged => new,
                Some(old) => t.merged(&new, old),
                None => t.merged(&new, &Column::uniform(Word::GARBAGE)),
            };
            self.0.insert(name.to_owned(), new);
        }
        Ok(())
    }
}

/// The width of an element, and that of the register that holds all the elements.
fn widths(ty: &Type) -> Result<(u32, u32)> {
    let element = width(ty)?;
    let count = ty.element_count().filter(|count| (1..=64 / element as usize).contains(count)).verified()?;
    Ok((element, element * count as u32))
}

pub(super) fn run(
    t: &mut Threads<'_, '_>,
    text: &str,
    constraints: &str,
    op: &Op,
    args: &[Value],
) -> Result<Vec<Column>> {
    if t.launch.warp_size != WARP {
        return super::amd::assembly(text, args);
    }
    let instructions = syntax::parse(text).ok_or_else(|| Stop::unsupported("this syntax of inline PTX"))?;
    let outputs = op.results.first().map(|result| t.members(&result.ty)).unwrap_or_default();
    let constraints: Vec<&str> = constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~')).collect();
    ensure(constraints.len() == outputs.len() + args.len())?;

    let mut registers = Registers::default();
    for (at, (arg, operand)) in (outputs.len()..).zip(args.iter().zip(&op.operands)) {
        let (element, whole) = widths(&operand.ty)?;
        let column = regrouped(arg, element, whole)?.pop().verified()?;
        // A number ties the input to that output.
        if constraints[at].parse::<usize>().is_ok() {
            registers.0.insert(format!("${}", constraints[at]), column.clone());
        }
        registers.0.insert(format!("${at}"), column);
    }
    for instruction in &instructions {
        match instruction.guard {
            Some((name, wanted)) => {
                t.predicated(&registers.named(t, name)?, wanted, |t| execute(t, &mut registers, instruction))?;
            }
            None => execute(t, &mut registers, instruction)?,
        }
    }
    let mut columns = Vec::new();
    for (at, ty) in outputs.iter().enumerate() {
        let (element, whole) = widths(ty)?;
        columns.extend(regrouped(
            &[registers.named(t, &format!("${at}"))?.map(|it| it.field(0, whole))],
            whole,
            element,
        )?);
    }
    Ok(columns)
}

fn unknown(opcode: &[&str]) -> Stop {
    Stop::unsupported(format_args!("the PTX instruction {}", opcode.join(".")))
}

/// A type such as `f32` or `f16x2`: its element, and how many of those a register holds.
fn packed(name: &str) -> Option<(Element, u32)> {
    match name.strip_suffix("x2") {
        Some(element) => Element::named(element).filter(|element| element.width() == 16).map(|element| (element, 2)),
        None => Element::named(name).map(|element| (element, 1)),
    }
}

/// PTX demands that a vector be aligned as a whole.
fn access<'a>(space: &str, address: &'a [Column], width: u32, count: usize) -> Result<Access<'a>> {
    let space = match space {
        "global" => Space::Global,
        "shared" => Space::Shared,
        _ => return Err(Stop::unsupported(format_args!("the PTX state space {space}"))),
    };
    Ok(Access { space, address: address.first().verified()?, width, alignment: size(width) * count })
}

fn execute(t: &mut Threads<'_, '_>, registers: &mut Registers, instruction: &Instruction<'_>) -> Result<()> {
    let Instruction { opcode, operands, .. } = instruction;
    let read = |t: &Threads<'_, '_>, at: usize| registers.read(t, operands.get(at).verified()?);
    let constant = |t: &Threads<'_, '_>, at| read(t, at)?[0].constant().map(|bits| bits as usize).verified();
    // A load of a signed type would extend its sign.
    let bits = |ty| match Element::named(ty) {
        None | Some(Element::Signed(_)) => Err(unknown(opcode)),
        Some(element) => Ok(element.width()),
    };
    let count = operands.first().map_or(0, |target| target.items().len());
    let results = match opcode[..] {
        ["fence", ..] | ["wgmma", "fence" | "commit_group" | "wait_group"] => return Ok(()),
        ["bar"] if operands[..] == [Operand::Number(0)] => return t.barrier(),
        ["st", space, ty] => {
            let values = read(t, 1)?;
            return t.store(access(space, &read(t, 0)?, bits(ty)?, values.len())?, &values);
        }
        ["stmatrix", "m8n8", "x1" | "x2" | "x4", ref transposed @ .., "shared", "b16"] => {
            return nvvm::store_matrices(t, &read(t, 0)?[0], &read(t, 1)?, !transposed.is_empty());
        }
        ["cp", "async", "shared", "global"] => {
            let (bytes, length) = (constant(t, 2)?, read(t, operands.len() - 1)?);
            ensure(matches!(bytes, 4 | 8 | 16) && operands.len() <= 4)?;
            return t.start_copy(&read(t, 0)?[0], &read(t, 1)?[0], bytes, &length[0]);
        }
        ["cp", "async", "commit_group"] => return t.commit_copies(),
        ["cp", "async", "wait_group"] => return t.wait_for_copies(constant(t, 0)?),
        ["red", space, operator, ty] => {
            return atomic(t, space, operator, ty, &read(t, 0)?, &read(t, 1)?).map(drop);
        }

        ["ld", space, ty] => t.load(access(space, &read(t, 1)?, bits(ty)?, count)?, count)?,
        ["ldmatrix", "m8n8", "x1" | "x2" | "x4", ref transposed @ .., "shared", "b16"] => {
            nvvm::load_matrices(t, &read(t, 1)?[0], count, !transposed.is_empty())?
        }
        ["atom", space, "cas", ty] => {
            vec![t.compare_and_swap(access(space, &read(t, 1)?, bits(ty)?, 1)?, &read(t, 2)?[0], &read(t, 3)?[0])?]
        }
        ["atom", space, operator, ty] => atomic(t, space, operator, ty, &read(t, 1)?, &read(t, 2)?)?,
        ["mma", shape, "row", "col", ref types @ ..] => {
            mma::warp(t, shape, types, [&read(t, 1)?, &read(t, 2)?, &read(t, 3)?])?
        }
        ["wgmma", "mma_async", shape, ref types @ ..] => {
            // Without an accumulator, the registers of the result have no values yet.
            let accumulator = read(t, 0).unwrap_or_else(|_| vec![Column::uniform(Word::GARBAGE); count]);
            let rest = (1..operands.len()).map(|at| read(t, at)).collect::<Result<Vec<_>>>()?;
            mma::warp_group(t, shape, types, &accumulator, &rest)?
        }
        _ => {
            let sources = (1..operands.len()).map(|at| read(t, at)).collect::<Result<Vec<_>>>()?.concat();
            arithmetic::eval(t, opcode, &sources, count)?
        }
    };
    registers.write(t, operands.first().verified()?, results)
}

fn atomic(
    t: &mut Threads<'_, '_>,
    space: &str,
    operator: &str,
    ty: &str,
    address: &[Column],
    values: &[Column],
) -> Result<Vec<Column>> {
    let unknown = || unknown(&["atom", operator, ty]);
    let (element, count) = packed(ty).ok_or_else(unknown)?;
    let operator = match (operator, element) {
        ("exch", _) => "xchg",
        ("add", Element::Float(_)) => "fadd",
        (_, Element::Float(_) | Element::Tf32) => return Err(unknown()),
        ("add", _) | ("max" | "min", Element::Signed(_)) => operator,
        ("max", _) => "umax",
        ("min", _) => "umin",
        ("and", _) => "_and",
        ("or", _) => "_or",
        ("xor", _) => "_xor",
        _ => return Err(unknown()),
    };
    let (width, whole) = (element.width(), element.width() * count);
    let values = regrouped(values, whole, width)?;
    let old = t.atomic(access(space, address, width, values.len())?, operator, &element.ty(), &values)?;
    regrouped(&old, width, whole)
}
