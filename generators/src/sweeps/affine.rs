//! Every sum of two simple terms under a further operator, in each place where an affine expression is simplified.

use super::Point;

const OPERATORS: [&str; 4] = ["*", "floordiv", "ceildiv", "mod"];
/// With and without common factors.
const NUMBERS: [i64; 5] = [2, 3, 4, 6, 8];
const SECOND_TERMS: [&str; 5] = ["", "+ d0", "- d0", "+ d1", "+ s0"];
const OFFSETS: [i64; 4] = [0, 1, -1, 4];

/// Each has `%x` and `%y`, and gives `%r`. Arguments of four bits are few enough to try them all.
const PLACES: [&str; 4] = [
    "%r = affine.apply affine_map<(d0, d1)[s0] -> (EXPRESSION)>(%x, %y)[%y]",
    "%r = affine.min affine_map<(d0, d1)[s0] -> (EXPRESSION, d0 + 2, 5)>(%x, %y)[%y]",
    "%inner = affine.apply affine_map<(d0) -> (d0 * 4 + 2)>(%x)
     %r = affine.apply affine_map<(d0, d1)[s0] -> (EXPRESSION)>(%inner, %y)[%x]",
    // The simplifier knows the bounds and the step of an induction variable.
    "%prime = arith.constant 31 : index
     %r = affine.for %i = 2 to 12 step 2 iter_args(%hash = %x) -> index {
       %value = affine.apply affine_map<(d0, d1)[s0] -> (EXPRESSION)>(%i, %i)[%y]
       %shifted = arith.muli %hash, %prime : index
       %next = arith.addi %shifted, %value : index
       affine.yield %next : index
     }",
];

pub(super) fn text(position: u64) -> String {
    let mut steps = vec![String::new()];
    steps.extend(OPERATORS.iter().flat_map(|operator| NUMBERS.map(|number| format!(" {operator} {number}"))));
    let steps: Vec<&str> = steps.iter().map(String::as_str).collect();
    let mut point = Point::at(position, steps.len().pow(3) * SECOND_TERMS.len() * OFFSETS.len() * PLACES.len());
    let [first, second, outer] = [(); 3].map(|()| point.next(&steps));
    let (term, offset) = (point.next(&SECOND_TERMS), point.next(&OFFSETS));
    let sum = if term.is_empty() { format!("(d0{first}){second}") } else { format!("d0{first} {term}{second}") };
    let body = point.next(&PLACES).replace("EXPRESSION", &format!("({sum} + {offset}){outer}"));
    format!(
        "func.func @main(%a: i4, %b: i4) -> index {{
           %x = arith.index_cast %a : i4 to index
           %y = arith.index_cast %b : i4 to index
           {body}
           return %r : index
         }}"
    )
}
