//! The `@main` of a regression test, written to be read: constants go in, and each value comes out under its `CHECK`.

use std::collections::BTreeSet;
use std::fmt::Write;

use plumbline_ir::{Attr, Container, DYNAMIC, Float, Literal, Sign, Signature, Type, int};

use super::wire;
use crate::{ExpectedElement, ExpectedValue, ValueSource};

/// The most elements that are spelled out for one input.
const MOST_ELEMENTS: usize = 1 << 16;

const PRINTF: &str = "\nllvm.func @printf(!llvm.ptr, ...) -> i32\n";
const CALL_PRINTF: &str = "%0 = llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>)";
/// Old releases cannot bufferize a module with an `llvm.call`, and a `func.call` has one signature. Integers and floats
/// travel in different registers, so a format finds the one that it wants.
const OLD_PRINTF: &str = "\nfunc.func private @printf(!llvm.ptr, i64, f64) -> i32 attributes {func.varargs = true}\n";
const OLD_TYPE: &str = " : (!llvm.ptr, i64, f64) -> i32";

/// The runner's own printing functions are in a library that not every installation has, so these call `printf`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Printer {
    Signed,
    Unsigned,
    Single,
    Double,
}

impl Printer {
    /// Its name, its format and the type that it takes.
    fn parts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Printer::Signed => ("signed", "%lld", "i64"),
            Printer::Unsigned => ("unsigned", "%llu", "i64"),
            Printer::Single => ("float", "%.9g", "f64"),
            Printer::Double => ("double", "%.17g", "f64"),
        }
    }
}

/// What C's `%.{digits}g` prints.
fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific.to_lowercase() };
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match exponent.parse::<i32>().unwrap_or_default() {
        exponent if (-4..digits as i32).contains(&exponent) => {
            trimmed(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize))
        }
        exponent => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}

#[derive(Default)]
pub(super) struct Main {
    /// The tool is older than MLIR 18, which changed how some of these ops are written.
    old_syntax: bool,
    globals: String,
    body: String,
    values: usize,
    indices: BTreeSet<usize>,
    printers: BTreeSet<Printer>,
    /// A name for each line that it prints, and the line's right text.
    pub lines: Vec<(String, String)>,
}

impl Main {
    /// `None` if an input cannot be written as a constant.
    pub fn new(
        entry: &str,
        signature: &Signature,
        input: &[Attr],
        expected: &[ExpectedValue],
        major: u32,
    ) -> Option<Main> {
        let mut main = Main { old_syntax: major < 18, ..Main::default() };
        let args = input.iter().zip(&signature.inputs).enumerate();
        let args: Vec<String> = args.map(|(at, (value, ty))| main.input(at, value, ty)).collect::<Option<_>>()?;
        let results: Vec<String> = (0..signature.results.len()).map(|at| format!("%result{at}")).collect();
        let assign = if results.is_empty() { String::new() } else { format!("{} = ", results.join(", ")) };
        let ty = Type::function(signature.inputs.clone(), signature.results.clone());
        main.line(&format!("{assign}call @{entry}({}) : {ty}", args.join(", ")));
        for value in expected {
            let (label, name, ty) = match value.source {
                ValueSource::Result(at) => (format!("result {at}"), results.get(at)?, signature.results.get(at)?),
                ValueSource::Argument(at) => (format!("argument {at}"), args.get(at)?, signature.inputs.get(at)?),
            };
            if ty.elem().is_scalar() && !ty.is_scalable() {
                main.check(&label, name.clone(), ty, value)?;
            }
        }
        Some(main)
    }

    pub fn text(&self) -> String {
        let mut text = self.globals.clone() + "\nfunc.func @main() {\n";
        self.indices.iter().for_each(|index| _ = writeln!(text, "  %c{index} = arith.constant {index} : index"));
        text += &format!("{}  return\n}}\n", self.body);
        if !self.printers.is_empty() {
            text += if self.old_syntax { OLD_PRINTF } else { PRINTF };
        }
        for (name, format, ty) in self.printers.iter().map(|printer| printer.parts()) {
            let call = match (self.old_syntax, ty) {
                (false, _) => format!("{CALL_PRINTF} : (!llvm.ptr, {ty}) -> i32"),
                (true, "i64") => {
                    format!("%0 = arith.constant 0.0 : f64\n  %1 = call @printf(%format, %value, %0){OLD_TYPE}")
                }
                (true, _) => format!("%0 = arith.constant 0 : i64\n  %1 = call @printf(%format, %0, %value){OLD_TYPE}"),
            };
            _ = writeln!(
                text,
                "llvm.mlir.global internal constant @{name}_format(\"{format}\\0A\\00\")
func.func @print_{name}(%value: {ty}) {{
  %format = llvm.mlir.addressof @{name}_format : !llvm.ptr
  {call}
  return
}}"
            );
        }
        text
    }

    fn line(&mut self, line: &str) {
        _ = writeln!(self.body, "  {line}");
    }

    fn value(&mut self, op: String) -> String {
        let name = format!("%{}", self.values);
        self.values += 1;
        self.line(&format!("{name} = {op}"));
        name
    }

    fn cast(&mut self, op: &str, value: String, from: &Type, to: &Type) -> String {
        if from == to { value } else { self.value(format!("{op} {value} : {from} to {to}")) }
    }

    fn index(&mut self, index: usize) -> String {
        self.indices.insert(index);
        format!("%c{index}")
    }

    /// A scalar or a vector. Only signless integers can be constants.
    fn constant(&mut self, value: &Attr) -> Option<String> {
        let (ty, bits) = (value.ty()?, value.bits()?);
        let Type::Int(width, Sign::Signed | Sign::Unsigned) = *ty.elem() else {
            return Some(self.value(format!("arith.constant {value}")));
        };
        let signless = ty.with_elem(Type::int(width));
        let value = match value {
            Attr::Scalar(bits, _) => Attr::Scalar(*bits, signless.clone()),
            _ => Attr::dense(signless.clone(), bits.to_vec()),
        };
        let value = self.value(format!("arith.constant {value}"));
        Some(self.cast("builtin.unrealized_conversion_cast", value, &signless, ty))
    }

    fn input(&mut self, at: usize, value: &Attr, ty: &Type) -> Option<String> {
        let (sizes, bits) = (value.ty()?.dims().unwrap_or_default(), value.bits()?);
        let count = Type::tensor(sizes, Type::Index).element_count().filter(|&count| count <= MOST_ELEMENTS)?;
        let (fixed, elem) = (ty.with_dims(sizes), ty.elem());
        let elements = || bits.iter().copied().cycle().take(count);
        match ty.container() {
            None | Some(Container::Vector) => self.constant(value),
            Some(Container::Tensor) => {
                let tensor = if count == 0 {
                    self.value(format!("tensor.empty() : {fixed}"))
                } else if matches!(elem, Type::Int(_, Sign::Signed | Sign::Unsigned)) {
                    // Bufferization cannot see through a cast of the whole tensor.
                    let scalars = elements().map(|bits| self.constant(&Attr::Scalar(bits, elem.clone())));
                    let scalars: Vec<String> = scalars.collect::<Option<_>>()?;
                    self.value(format!("tensor.from_elements {} : {fixed}", scalars.join(", ")))
                } else {
                    self.constant(&Attr::dense(fixed.clone(), bits.to_vec()))?
                };
                Some(self.cast("tensor.cast", tensor, &fixed, ty))
            }
            Some(Container::MemRef) if ty.shaped()?.layout.is_none() => {
                let memref = self.buffer(at, &fixed, bits.to_vec());
                Some(self.cast("memref.cast", memref, &fixed, ty))
            }
            Some(Container::MemRef) => self.view(at, ty, sizes, elements()),
        }
    }

    /// A memref of a static shape, with no layout.
    fn buffer(&mut self, at: usize, ty: &Type, bits: Vec<u128>) -> String {
        // A global with no elements has no address.
        if ty.element_count() == Some(0) {
            return self.value(format!("memref.alloc() : {ty}"));
        }
        let contents = Attr::dense(Type::tensor(ty.dims().unwrap_or_default(), ty.elem().clone()), bits);
        _ = writeln!(self.globals, "\nmemref.global @input{at} : {ty} = {}", Literal(&contents));
        self.value(format!("memref.get_global @input{at} : {ty}"))
    }

    fn view(&mut self, at: usize, ty: &Type, sizes: &[i64], elements: impl Iterator<Item = u128>) -> Option<String> {
        let layout = wire::layout(ty, sizes)?;
        let [length, offset, strides @ ..] = &layout[..] else { return None };
        let mut bits = vec![0; usize::try_from(*length).ok().filter(|&length| length <= MOST_ELEMENTS)?];
        for (position, element) in elements.enumerate() {
            let (mut rest, mut address) = (position as i64, *offset);
            for (size, stride) in sizes.iter().zip(strides).rev() {
                (rest, address) = (rest / size, address + rest % size * stride);
            }
            *bits.get_mut(usize::try_from(address).ok()?)? = element;
        }
        let flat = ty.with_dims(&[*length]).modified(|flat| flat.layout = None);
        let buffer = self.buffer(at, &flat, bits);
        let fixed = ty.with_dims(sizes).modified(|fixed| fixed.layout = Some(Attr::Strided(strides.into(), *offset)));
        let layout = format!("offset: [{offset}], sizes: {sizes:?}, strides: {strides:?}");
        let view = self.value(format!("memref.reinterpret_cast {buffer} to {layout} : {flat} to {fixed}"));
        Some(self.cast("memref.cast", view, &fixed, ty))
    }

    fn check(&mut self, label: &str, mut value: String, ty: &Type, expected: &ExpectedValue) -> Option<()> {
        let dialect = if ty.is_tensor() { "tensor" } else { "memref" };
        let mut ranked = ty.clone();
        if ty.is_vector() && expected.sizes.is_empty() {
            // Releases differ in how they take the element of a 0-d vector.
            ranked = ty.with_dims(&[1]);
            value = self.cast("vector.broadcast", value, ty, &ranked);
        } else if ty.shaped().is_some() && ty.rank().is_none() {
            ranked = ty.with_dims(&vec![DYNAMIC; expected.sizes.len()]);
            value = self.cast(&format!("{dialect}.cast"), value, ty, &ranked);
        }
        let dims = ranked.dims().unwrap_or_default().iter().zip(&expected.sizes).enumerate();
        for (dim, (_, &size)) in dims.filter(|(_, (declared, _))| **declared == DYNAMIC) {
            let position = self.index(dim);
            let actual = self.value(format!("{dialect}.dim {value}, {position} : {ranked}"));
            self.check_integer(format!("size {dim} of {label}"), actual, &Type::Index, size as u128)?;
        }
        for element in &expected.elements {
            let actual = self.element(&value, &ranked, &element.index);
            let label = if element.index.is_empty() { label.to_owned() } else { format!("{label}{:?}", element.index) };
            match ty.float() {
                Some(format) => self.check_float(label, actual, format, element),
                None => self.check_integer(label, actual, ty.elem(), element.bits)?,
            }
        }
        Some(())
    }

    fn element(&mut self, value: &str, ty: &Type, index: &[usize]) -> String {
        let Some(container) = ty.container() else { return value.to_owned() };
        if container == Container::Vector {
            let position = if index.is_empty() { &[0] } else { index };
            let from = if self.old_syntax { String::new() } else { format!("{} from ", ty.elem()) };
            return self.value(format!("vector.extract {value}{position:?} : {from}{ty}"));
        }
        let load = if container == Container::Tensor { "tensor.extract" } else { "memref.load" };
        let index: Vec<String> = index.iter().map(|&at| self.index(at)).collect();
        self.value(format!("{load} {value}[{}] : {ty}", index.join(", ")))
    }

    fn check_integer(&mut self, label: String, value: String, ty: &Type, bits: u128) -> Option<()> {
        let (width, word) = (ty.width().filter(|width| (1..=128).contains(width))?, Type::int(64));
        let (signless, op) = (
            Type::int(width),
            if *ty == Type::Index { "arith.index_cast" } else { "builtin.unrealized_conversion_cast" },
        );
        let value = self.cast(op, value, ty, &signless);
        if width > 64 {
            let shift = self.value(format!("arith.constant 64 : {signless}"));
            let high = self.value(format!("arith.shrui {value}, {shift} : {signless}"));
            for (half, value, bits) in [("high", high, bits >> 64), ("low", value, bits)] {
                let value = self.cast("arith.trunci", value, &signless, &word);
                self.print(format!("{half} 64 bits of {label}"), &value, Printer::Unsigned, (bits as u64).to_string());
            }
        } else if width == 1 || ty.is_unsigned() {
            let value = self.cast("arith.extui", value, &signless, &word);
            self.print(label, &value, Printer::Unsigned, bits.to_string());
        } else {
            let value = self.cast("arith.extsi", value, &signless, &word);
            self.print(label, &value, Printer::Signed, int::signed(bits, width).to_string());
        }
        Some(())
    }

    fn check_float(&mut self, mut label: String, value: String, format: Float, expected: &ExpectedElement) {
        let (printer, digits) = if format == Float::F64 { (Printer::Double, 17) } else { (Printer::Single, 9) };
        let mut value = self.cast("arith.extf", value, &Type::Float(format), &Type::Float(Float::F64));
        let right = format.decode(expected.bits);
        if let Some((low, high)) = expected.bounds {
            let [from, to, shown] = [low, high, right].map(|number| general(number, digits));
            self.line(&format!("// Any value from {from} to {to} is right, and is printed as {shown}."));
            _ = write!(label, " (from {from} to {to})");
            let [low, high, right] = [low, high, right]
                .map(|number| self.value(format!("arith.constant {}", Attr::float(number, Float::F64))));
            let above = self.value(format!("arith.cmpf oge, {value}, {low} : f64"));
            let below = self.value(format!("arith.cmpf ole, {value}, {high} : f64"));
            let within = self.value(format!("arith.andi {above}, {below} : i1"));
            value = self.value(format!("arith.select {within}, {right}, {value} : f64"));
        }
        self.print(label, &value, printer, general(right, digits));
    }

    fn print(&mut self, label: String, value: &str, printer: Printer, right: String) {
        let ((name, _, ty), next) = (printer.parts(), if self.lines.is_empty() { "" } else { "-NEXT" });
        // A NaN may have either sign.
        self.line(&format!("// CHECK{next}: {}", right.replace("nan", "{{-?}}nan")));
        self.line(&format!("call @print_{name}({value}) : ({ty}) -> ()"));
        self.printers.insert(printer);
        self.lines.push((label, right));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_written_as_printf_writes_them() {
        let values = [0.1f32.into(), -0.0, 100.0, 123456789.0, 1e9, 0.0001, 2.5e-5, f64::NAN, f64::NEG_INFINITY];
        let texts = ["0.100000001", "-0", "100", "123456789", "1e+09", "0.0001", "2.5e-05", "nan", "-inf"];
        assert_eq!(values.map(|value| general(value, 9)), texts);
        assert_eq!(general(f64::MAX, 17), "1.7976931348623157e+308");
    }
}
