//! What StableHLO leaves to the implementation is not held against one.

use plumbline_ir::{parse, parse_attr};
use plumbline_oracle::{Interpreter, State};

/// That of the first lane of the first result.
fn state(program: &str, inputs: &[&str], loose: bool) -> State {
    let (module, inputs) = (parse(program).unwrap(), inputs.iter().map(|text| parse_attr(text).unwrap()));
    let evaluation = Interpreter::new(&module).with_loose_floats(loose).run("main", &inputs.collect::<Vec<_>>());
    evaluation.unwrap().outputs[0].datum.lanes()[0].state
}

#[test]
fn a_reduction_is_not_exact_where_an_initial_value_between_two_elements_would_change_it() {
    let (list, one) = ("tensor<3xi32>", "tensor<i32>");
    let program = format!(
        "func.func @main(%keys: {list}, %values: {list}, %zero: {one}) -> {one} {{
          %r:2 = stablehlo.reduce(%keys init: %zero), (%values init: %zero) across dimensions = [0]
              : ({list}, {list}, {one}, {one}) -> ({one}, {one})
            reducer(%k: {one}, %l: {one}) (%v: {one}, %w: {one}) {{
            %more = stablehlo.compare GT, %k, %l : ({one}, {one}) -> tensor<i1>
            %kept = stablehlo.select %more, %v, %w : tensor<i1>, {one}
            stablehlo.return %l, %kept : {one}, {one}
          }}
          return %r#1 : {one}
        }}"
    );
    let inputs = ["dense<[0, 1, 0]> : tensor<3xi32>", "dense<[0, 0, 7]> : tensor<3xi32>", "dense<0> : tensor<i32>"];
    assert_eq!(state(&program, &inputs, false), State::Inexact);
}

#[test]
fn a_compiler_with_loose_floats_may_sort_a_nan_anywhere() {
    let program = r#"func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = "stablehlo.sort"(%x) <{is_stable = true}> ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %less : tensor<i1>
      }) : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }"#;
    let with_nan = ["dense<[0x7FC00000, 1.0]> : tensor<2xf32>"];
    assert_eq!([false, true].map(|loose| state(program, &with_nan, loose)), [State::Exact, State::Inexact]);
    assert_eq!(state(program, &["dense<[2.0, 1.0]> : tensor<2xf32>"], true), State::Exact);
}
