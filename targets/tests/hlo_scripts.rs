//! The scripts that findings on XLA and IREE carry. Run with `--ignored`.

use std::time::Duration;

use plumbline_ir::{Pipeline, parse, parse_attr};
use plumbline_targets::{ExpectedElement, ExpectedValue, Reproduced, Run, Settings, ValueSource, open, run_reproducer};

const HALVE: &str = "func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %half = stablehlo.constant dense<0.5> : tensor<2xf32>
  %y = stablehlo.multiply %x, %half : tensor<2xf32>
  return %x, %y : tensor<2xf32>, tensor<2xf32>
}";

#[test]
#[ignore = "needs xla@0.12.1 and iree@3.14.0"]
fn a_script_fails_when_a_value_is_wrong() {
    let (program, settings) = (parse(HALVE).unwrap(), Settings::default());
    let inputs = [vec![parse_attr("dense<[0.1, -0.0]> : tensor<2xf32>").unwrap()]];
    for name in ["xla@0.12.1", "iree@3.14.0:vmvx"] {
        let target = open(name, &settings).unwrap();
        let ending = |first: u32| {
            let element = |at, bits: u32| ExpectedElement { index: vec![at], bits: bits.into(), bounds: None };
            let elements = vec![element(0, first), element(1, (-0.0f32).to_bits())];
            let expected = [ExpectedValue { source: ValueSource::Result(1), sizes: vec![2], elements }];
            let run = Run { program: &program, entry: "main", inputs: &inputs };
            let script = target.runner().unwrap().native_reproducer(&run, &Pipeline::default(), &expected);
            let mut script = script.unwrap().unwrap();
            script.files.push(("case.mlir".to_owned(), HALVE.to_owned()));
            let line = shlex::try_join(script.command.iter().map(String::as_str)).unwrap();
            run_reproducer(&line, &script.files, Duration::from_secs(120), &settings.cancel).unwrap()
        };
        let right = (0.1f32 * 0.5).to_bits();
        assert!(matches!(ending(right), Reproduced::Succeeded(_)), "{name}");
        assert_eq!(ending(right + 1000), Reproduced::WrongValue, "{name}");
    }
}
