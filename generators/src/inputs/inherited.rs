//! Inputs on which a variant is defined, starting from those of the program that it came from.

use plumbline_ir::{Attr, Module, Type, signature};
use plumbline_oracle::Interpreter;

use super::inputs;
use crate::config;

/// So many inputs are tried, to find so many.
const TRIED: usize = 5;
const WANTED: usize = 2;

fn entry(module: &Module) -> Option<(&str, &[Type])> {
    let function = module.functions().next()?;
    Some((function.symbol()?, &signature(function)?.inputs))
}

/// For the first function of `variant`, where `known` are for that of `parent`. None if it seems defined on no input.
pub fn defined_inputs(variant: &Module, parent: &Module, known: &[Vec<Attr>], seed: u64) -> Vec<Vec<Attr>> {
    let (Some((name, types)), Some((_, old_types))) = (entry(variant), entry(parent)) else { return Vec::new() };
    let fresh = inputs(variant, name, &[], seed, TRIED, 0).sets;
    // An index or a size is seldom in range by chance, so an argument keeps the value of one that had its type.
    let inherit = |(fresh, known): (&Vec<Attr>, &Vec<Attr>)| {
        let value = |(at, ty): (usize, &Type)| {
            let old = [at].into_iter().chain(0..old_types.len()).find(|&old| old_types.get(old) == Some(ty));
            old.and_then(|old| known.get(old)).unwrap_or(&fresh[at]).clone()
        };
        types.iter().enumerate().map(value).collect::<Vec<Attr>>()
    };
    let interpreter = Interpreter::new(variant).with_step_limit(config::OP_STEPS);
    let candidates = fresh.iter().cycle().zip(known).map(inherit).chain(fresh.iter().cloned()).take(TRIED);
    let mut defined: Vec<_> = candidates.filter(|input| interpreter.run(name, input).is_ok()).take(WANTED).collect();
    defined.dedup();
    defined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_keeps_the_inputs_that_it_needs_and_an_undefined_one_gets_none() {
        let reading = |elem: &str, offset: i64| {
            let text = format!(
                "func.func @f(%t: tensor<2x{elem}>, %i: index) -> {elem} {{
                   %offset = arith.constant {offset} : index
                   %j = arith.subi %i, %offset : index
                   %k = arith.ori %j, %j : index
                   %x = tensor.extract %t[%k] : tensor<2x{elem}>
                   return %x : {elem}
                 }}"
            );
            plumbline_ir::parse(&text).unwrap()
        };
        let known = [vec![Attr::splat(&Type::tensor(&[2], Type::I8), 1), Attr::index(7001)]];
        let inputs = defined_inputs(&reading("i32", 7000), &reading("i8", 7000), &known, 1);
        assert_eq!(inputs[0][1], Attr::index(7001));
        let by_zero =
            "func.func @f(%x: i8) -> i8 { %z = arith.constant 0 : i8  %y = arith.divui %x, %z : i8  return %y : i8 }";
        assert!(defined_inputs(&plumbline_ir::parse(by_zero).unwrap(), &reading("i8", 0), &known, 1).is_empty());
    }
}
