//! Every kind of loop, with bounds and steps that do and do not divide, run once or never, or come from outside. Each
//! leaves a hash of what it visited, so a trip too many, too few or out of order shows.

use super::Point;

/// `None` is an argument, whose four bits are few enough to try them all.
const LOWER_BOUNDS: [Option<i64>; 6] = [Some(0), Some(1), Some(-1), Some(-4), Some(3), None];
const UPPER_BOUNDS: [Option<i64>; 9] = [Some(0), Some(1), Some(2), Some(3), Some(4), Some(7), Some(8), Some(-2), None];
const STEPS: [i64; 5] = [1, 2, 3, 4, 9];
/// What the body does with the induction variable, and the constant that it uses.
const USES: [(&str, i64); 9] = [
    ("addi", 0),
    ("addi", 3),
    ("addi", -2),
    ("muli", 2),
    ("muli", 0),
    ("muli", -1),
    ("minsi", 2),
    ("divsi", 2),
    ("remsi", 4),
];
/// The trips of a loop around it.
const OUTER_TRIPS: [Option<i64>; 3] = [None, None, Some(2)];

#[derive(Clone, Copy)]
enum Kind {
    For(&'static str),
    AffineFor,
    AffineOnMemory,
    Parallel,
}

const KINDS: [Kind; 7] = [
    Kind::For("index"),
    Kind::For("i8"),
    Kind::For("i32"),
    Kind::AffineFor,
    Kind::AffineFor,
    Kind::AffineOnMemory,
    Kind::Parallel,
];

/// A loop that takes `%start` and gives `%end`. `bounds` are as an affine loop writes them.
fn loop_text(kind: Kind, ty: &str, bounds: &str, value: &str) -> String {
    let hashed =
        format!("{value}  %shifted = arith.muli %hash, %prime : {ty}  %next = arith.addi %shifted, %value : {ty}");
    match kind {
        Kind::For(_) => format!(
            "%end = scf.for %i = %lower to %upper step %step iter_args(%hash = %start) -> ({ty}) {} {{
               {hashed}  scf.yield %next : {ty}
             }}",
            if ty == "index" { String::new() } else { format!(": {ty}") }
        ),
        Kind::AffineFor => format!(
            "%end = affine.for %i = {bounds} iter_args(%hash = %start) -> index {{ {hashed}  affine.yield %next : index }}"
        ),
        Kind::AffineOnMemory => format!(
            "affine.for %i = {bounds} {{
               %hash = affine.load %memory[%i + 8] : memref<17xindex>
               {hashed}
               affine.store %next, %memory[%i + 9] : memref<17xindex>
             }}
             %end = affine.load %memory[9] : memref<17xindex>"
        ),
        Kind::Parallel => format!(
            "%end = scf.parallel (%i) = (%lower) to (%upper) step (%step) init (%start) -> index {{
               {value}
               %square = arith.muli %value, %value : index
               %term = arith.addi %square, %prime : index
               scf.reduce(%term : index) {{
               ^bb0(%left: index, %right: index):
                 %sum = arith.addi %left, %right : index
                 scf.reduce.return %sum : index
               }}
             }}"
        ),
    }
}

pub(super) fn text(position: u64) -> String {
    let size = KINDS.len() * LOWER_BOUNDS.len() * UPPER_BOUNDS.len() * STEPS.len() * USES.len() * OUTER_TRIPS.len();
    let mut point = Point::at(position, size);
    let (kind, step, (op, operand)) = (point.next(&KINDS), point.next(&STEPS), point.next(&USES));
    let ty = if let Kind::For(ty) = kind { ty } else { "index" };
    let (mut arguments, mut constants) = (Vec::new(), String::new());
    let mut define = |name: &str, number: Option<i64>| {
        let cast = if ty == "index" { "index_cast" } else { "extsi" };
        constants += &match number {
            Some(number) => format!("%{name} = arith.constant {number} : {ty}\n"),
            None => format!("%{name} = arith.{cast} %{name}_bits : i4 to {ty}\n"),
        };
        arguments.extend(number.is_none().then(|| format!("%{name}_bits: i4")));
        number.map_or(format!("%{name}"), |number| number.to_string())
    };
    let (lower, upper) = (define("lower", point.next(&LOWER_BOUNDS)), define("upper", point.next(&UPPER_BOUNDS)));
    for (name, number) in [("step", step), ("operand", operand), ("prime", 31), ("seed", 1)] {
        define(name, Some(number));
    }
    if let Kind::AffineOnMemory = kind {
        arguments.push("%memory: memref<17xindex>".to_owned());
    }
    let value = format!("%value = arith.{op} %i, %operand : {ty}");
    let inner = loop_text(kind, ty, &format!("{lower} to {upper} step {step}"), &value);
    let body = match (point.next(&OUTER_TRIPS), kind) {
        (None, _) => format!("{}  return %end : {ty}", inner.replace("%start", "%seed")),
        (Some(trips), Kind::AffineFor | Kind::AffineOnMemory) => format!(
            "%all = affine.for %j = 0 to {trips} iter_args(%start = %seed) -> index {{ {inner}  affine.yield %end : index }}
             return %all : index"
        ),
        (Some(trips), Kind::For(_) | Kind::Parallel) => format!(
            "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %trips = arith.constant {trips} : index
             %all = scf.for %j = %c0 to %trips step %c1 iter_args(%start = %seed) -> ({ty}) {{ {inner}  scf.yield %end : {ty} }}
             return %all : {ty}"
        ),
    };
    format!("func.func @main({}) -> {ty} {{ {constants} {body} }}", arguments.join(", "))
}
