//! The function that feeds a program its inputs and prints what comes back.

use plumbline_ir::{Container, DYNAMIC, Sign, Signature, Type};

/// The name of the function that [`driver`] writes.
pub(super) const DRIVER: &str = "plumbline_run";
/// What the driver calls in the runtime.
pub(super) const DECLARATIONS: &str = "func.func private @plumbline_seek(index)
func.func private @plumbline_read() -> i64
func.func private @plumbline_char(i32)
func.func private @plumbline_print(i64, i32)
";

/// A function that calls `entry` on `count` inputs, which it reads from word `start` on. The types of the signature
/// have passed [`super::wire::check`].
pub(super) fn driver(entry: &str, signature: &Signature, start: usize, count: usize) -> String {
    let mut code = Code::default();
    code.line(format!("func.func @{DRIVER}() {{"));
    code.line("%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index".to_owned());
    let (start, count) = (code.index(start), code.index(count));
    code.line(format!("func.call @plumbline_seek({start}) : (index) -> ()"));
    code.line(format!("scf.for %input = %c0 to {count} step %c1 {{"));
    let args: Vec<String> = signature.inputs.iter().map(|ty| code.read(ty)).collect();
    let results: Vec<String> = signature.results.iter().map(|_| code.name()).collect();
    let assign = if results.is_empty() { String::new() } else { format!("{} = ", results.join(", ")) };
    let ty = Type::function(signature.inputs.clone(), signature.results.clone());
    code.line(format!("{assign}func.call @{entry}({}) : {ty}", args.join(", ")));
    let memrefs = args.iter().zip(&signature.inputs).filter(|(_, ty)| ty.is_memref());
    for (value, ty) in results.iter().zip(&signature.results).chain(memrefs) {
        code.print(value, ty);
    }
    code.text + "}\nreturn\n}\n"
}

#[derive(Default)]
struct Code {
    text: String,
    values: usize,
}

impl Code {
    fn line(&mut self, line: String) {
        self.text += &line;
        self.text.push('\n');
    }

    fn name(&mut self) -> String {
        self.values += 1;
        format!("%{}", self.values)
    }

    fn value(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    fn index(&mut self, value: usize) -> String {
        self.value(format!("arith.constant {value} : index"))
    }

    fn cast(&mut self, op: &str, value: String, from: &Type, to: &Type) -> String {
        if from == to { value } else { self.value(format!("{op} {value} : {from} to {to}")) }
    }

    fn resize(&mut self, value: String, from: u32, to: u32) -> String {
        self.cast(if to < from { "arith.trunci" } else { "arith.extui" }, value, &Type::int(from), &Type::int(to))
    }

    fn read(&mut self, ty: &Type) -> String {
        let Some(shaped) = ty.shaped() else { return self.read_scalar(ty) };
        let (dims, elem) = (ty.dims().unwrap_or_default(), ty.elem());
        if shaped.container == Container::Vector {
            let first = self.read_scalar(elem);
            let mut vector = self.value(format!("vector.broadcast {first} : {elem} to {ty}"));
            for position in positions(dims).iter().skip(1) {
                let element = self.read_scalar(elem);
                vector = self.value(format!("vector.insert {element}, {vector}[{position}] : {elem} into {ty}"));
            }
            return vector;
        }
        let sizes: Vec<String> = dims.iter().map(|_| self.read_scalar(&Type::Index)).collect();
        let dynamic = dims.iter().zip(&sizes).filter(|&(&dim, _)| dim == DYNAMIC).map(|(_, size)| size.as_str());
        let dynamic = dynamic.collect::<Vec<_>>().join(", ");
        if shaped.container == Container::Tensor {
            let empty = self.value(format!("tensor.empty({dynamic}) : {ty}"));
            return self.fill_tensor(empty, ty, &sizes, &[]);
        }
        let memref = match shaped.layout {
            None => self.value(format!("memref.alloc({dynamic}) : {ty}")),
            Some(_) => self.strided_memref(ty, &sizes),
        };
        self.for_each(&sizes, |code, at| {
            let element = code.read_scalar(elem);
            code.line(format!("memref.store {element}, {memref}[{at}] : {ty}"));
        });
        memref
    }

    fn strided_memref(&mut self, ty: &Type, sizes: &[String]) -> String {
        let (strides, offset) = ty.strides_and_offset().unwrap_or_default();
        let flat = ty.with_dims(&[DYNAMIC]).modified(|flat| flat.layout = None);
        let length = self.read_scalar(&Type::Index);
        let buffer = self.value(format!("memref.alloc({length}) : {flat}"));
        let either = |fixed: i64, read: &String| if fixed == DYNAMIC { read.clone() } else { fixed.to_string() };
        let offset = either(offset, &self.read_scalar(&Type::Index));
        let strides: Vec<String> =
            strides.iter().map(|&fixed| either(fixed, &self.read_scalar(&Type::Index))).collect();
        let sizes: Vec<String> =
            ty.dims().into_iter().flatten().zip(sizes).map(|(&dim, size)| either(dim, size)).collect();
        let layout = format!("offset: [{offset}], sizes: [{}], strides: [{}]", sizes.join(", "), strides.join(", "));
        self.value(format!("memref.reinterpret_cast {buffer} to {layout} : {flat} to {ty}"))
    }

    fn fill_tensor(&mut self, tensor: String, ty: &Type, sizes: &[String], at: &[String]) -> String {
        let Some((size, inner_sizes)) = sizes.split_first() else {
            let element = self.read_scalar(ty.elem());
            return self.value(format!("tensor.insert {element} into {tensor}[{}] : {ty}", at.join(", ")));
        };
        let (index, carried) = (self.name(), self.name());
        let filled = self
            .value(format!("scf.for {index} = %c0 to {size} step %c1 iter_args({carried} = {tensor}) -> ({ty}) {{"));
        let inner = self.fill_tensor(carried, ty, inner_sizes, &[at, &[index]].concat());
        self.line(format!("scf.yield {inner} : {ty}\n}}"));
        filled
    }

    /// Nested loops over `sizes`. The body gets the indices, joined by commas.
    fn for_each(&mut self, sizes: &[String], body: impl FnOnce(&mut Code, &str)) {
        let indices: Vec<String> = sizes.iter().map(|_| self.name()).collect();
        for (index, size) in indices.iter().zip(sizes) {
            self.line(format!("scf.for {index} = %c0 to {size} step %c1 {{"));
        }
        body(self, &indices.join(", "));
        self.text += &"}\n".repeat(sizes.len());
    }

    fn read_scalar(&mut self, ty: &Type) -> String {
        let width = ty.width().unwrap_or(64);
        let mut word = || {
            let word = self.value("func.call @plumbline_read() : () -> i64".to_owned());
            self.resize(word, 64, width)
        };
        let mut bits = word();
        if width > 64 {
            let (high, shift) = (word(), self.value(format!("arith.constant 64 : i{width}")));
            let high = self.value(format!("arith.shli {high}, {shift} : i{width}"));
            bits = self.value(format!("arith.ori {high}, {bits} : i{width}"));
        }
        self.cast(reinterpretation(ty), bits, &Type::int(width), ty)
    }

    fn print(&mut self, value: &str, ty: &Type) {
        let (dims, elem) = (ty.dims().unwrap_or_default(), ty.elem());
        match ty.container() {
            None => self.print_scalar(value.to_owned(), ty, ' '),
            Some(Container::Vector) => {
                // Releases differ in how they take the element of a 0-d vector.
                let ranked = if dims.is_empty() { ty.with_dims(&[1]) } else { ty.clone() };
                let vector = self.cast("vector.broadcast", value.to_owned(), ty, &ranked);
                for position in positions(ranked.dims().unwrap_or_default()) {
                    let element = self.value(format!("vector.extract {vector}[{position}] : {elem} from {ranked}"));
                    self.print_scalar(element, elem, ' ');
                }
            }
            Some(container) => {
                let (dialect, load) =
                    if container == Container::Tensor { ("tensor", "extract") } else { ("memref", "load") };
                let size = |dim: usize| {
                    let dim = self.index(dim);
                    let size = self.value(format!("{dialect}.dim {value}, {dim} : {ty}"));
                    self.print_scalar(size.clone(), &Type::Index, 'x');
                    size
                };
                let sizes: Vec<String> = (0..dims.len()).map(size).collect();
                self.for_each(&sizes, |code, at| {
                    let element = code.value(format!("{dialect}.{load} {value}[{at}] : {ty}"));
                    code.print_scalar(element, elem, ' ');
                });
            }
        }
        let newline = self.char('\n');
        self.line(format!("func.call @plumbline_char({newline}) : (i32) -> ()"));
    }

    fn print_scalar(&mut self, value: String, ty: &Type, then: char) {
        let width = ty.width().unwrap_or(64);
        let bits = self.cast(reinterpretation(ty), value, ty, &Type::int(width));
        if width > 64 {
            let shift = self.value(format!("arith.constant 64 : i{width}"));
            let high = self.value(format!("arith.shrui {bits}, {shift} : i{width}"));
            self.print_word(high, width, ':');
        }
        self.print_word(bits, width, then);
    }

    fn print_word(&mut self, bits: String, width: u32, then: char) {
        let (word, then) = (self.resize(bits, width, 64), self.char(then));
        self.line(format!("func.call @plumbline_print({word}, {then}) : (i64, i32) -> ()"));
    }

    fn char(&mut self, c: char) -> String {
        self.value(format!("arith.constant {} : i32", u32::from(c)))
    }
}

/// The op that goes between a scalar and the signless integer with its bits.
fn reinterpretation(ty: &Type) -> &'static str {
    match ty {
        Type::Index => "arith.index_cast",
        Type::Int(_, Sign::Signed | Sign::Unsigned) => "builtin.unrealized_conversion_cast",
        _ => "arith.bitcast",
    }
}

/// Every position in a static shape, in row-major order, joined by commas.
fn positions(dims: &[i64]) -> Vec<String> {
    dims.iter().fold(vec![String::new()], |outer, &dim| {
        let comma = |outer: &String| if outer.is_empty() { "" } else { ", " };
        outer.iter().flat_map(|outer| (0..dim).map(move |at| format!("{outer}{}{at}", comma(outer)))).collect()
    })
}
