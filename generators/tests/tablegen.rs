//! TableGen's JSON becomes descriptions, and a verifier's answers complete them.

use std::convert::Infallible;

use arbitrary::Unstructured;
use plumbline_generators::{Definitions, Generator, Learner, Selection, entropy};
use plumbline_ir::registry::{Arity, Registry, Relation, RelationKind, Terminator};
use plumbline_ir::{Module, Op, Type, parse, parse_attr, parse_type};
use serde_json::{Map, Value, json};

/// Records as `llvm-tblgen --dump-json` prints them.
#[derive(Default)]
struct Dump(Map<String, Value>);

impl Dump {
    fn def(&mut self, name: &str, classes: &[&str], mut fields: Value) -> Value {
        (fields["!name"], fields["!superclasses"]) = (json!(name), json!(classes));
        self.0.insert(name.to_owned(), fields);
        for class in classes {
            let names = &mut self.0.entry("!instanceof").or_insert(json!({}))[class];
            *names = names.as_array().into_iter().flatten().cloned().chain([json!(name)]).collect();
        }
        json!({"def": name})
    }

    fn anonymous(&mut self, classes: &[&str], fields: Value) -> Value {
        self.def(&format!("anonymous_{}", self.0.len()), classes, fields)
    }

    /// A constraint that all these pieces of C++ make up.
    fn constraint(&mut self, classes: &[&str], code: &[&str]) -> Value {
        let leaves: Vec<Value> =
            code.iter().map(|code| self.anonymous(&["CPred"], json!({"predExpr": code}))).collect();
        let predicate = self.anonymous(&["And"], json!({"children": leaves}));
        self.anonymous(classes, json!({"predicate": predicate}))
    }

    fn native(&mut self, name: &str) -> Value {
        self.anonymous(&["NativeTrait"], json!({"trait": name}))
    }

    fn op(&mut self, class: &str, name: &str, mut fields: Value) {
        (fields["opName"], fields["opDialect"]) = (json!(name), json!({"def": "Dsp"}));
        fields["cppNamespace"] = json!("::acme::dsp");
        self.def(&format!("Dsp_{class}"), &["Op"], fields);
    }
}

fn dag(arguments: &[(&Value, &str)]) -> Value {
    json!({"args": arguments})
}

fn dump() -> String {
    let mut d = Dump::default();
    let code = r#"static StringRef getRealtimeAttrName() { return "dsp.realtime"; }"#;
    let dsp = d.def(
        "Dsp",
        &["Dialect"],
        json!({"name": "dsp", "cppNamespace": "::acme::dsp", "extraClassDeclaration": code}),
    );
    let cases = ["wrap", "clamp"].map(|case| d.anonymous(&["EnumCase"], json!({"str": case})));
    d.anonymous(&["EnumInfo"], json!({"className": "Edge", "enumerants": cases}));
    let mut parametric = |kind, class: &str, mnemonic, format, parameter: &str| {
        let fields = json!({"dialect": dsp, "cppClassName": class, "mnemonic": mnemonic, "assemblyFormat": format,
            "parameters": dag(&[(&json!(parameter), "value")])});
        d.anonymous(&["AttrOrTypeDef", kind], fields);
    };
    parametric("AttrDef", "EdgeAttr", "edge", "$value", "::acme::dsp::Edge");
    parametric("TypeDef", "StreamType", "stream", "`<` $value `>`", "::mlir::Type");

    let ty = |d: &mut Dump, code: &[&str]| d.constraint(&["TypeConstraint"], code);
    let taps = [
        "::llvm::isa<::mlir::VectorType>($_self)",
        "::llvm::cast<::mlir::VectorType>($_self).getNumElements()\n == 8",
        "::llvm::cast<::mlir::ShapedType>($_self).getElementType().isSignlessInteger(16)",
    ];
    let (taps, any) = (ty(&mut d, &taps), ty(&mut d, &["true"]));
    let stream = ty(&mut d, &["::llvm::isa<::acme::dsp::StreamType>($_self)"]);
    let gain = d.constraint(&["TypeConstraint", "Optional"], &["$_self.isF32()"]);
    let edge = d.constraint(&["Attr"], &["::llvm::isa<::acme::dsp::EdgeAttr>($_self)"]);
    let order = [
        "::llvm::isa<::mlir::IntegerAttr>($_self)",
        "::llvm::cast<::mlir::IntegerAttr>($_self).getType().isSignlessInteger(32)",
        "::llvm::cast<::mlir::IntegerAttr>($_self).getInt() >= 5",
    ];
    let order = d.constraint(&["Attr"], &order);
    let same = d.anonymous(&["AllTypesMatch"], json!({"values": ["taps", "out"]}));
    let traits = [d.native("AttrSizedOperandSegments"), d.anonymous(&["TraitList"], json!({"traits": [same]}))];
    let arguments = dag(&[(&taps, "taps"), (&edge, "edge"), (&gain, "gain"), (&order, "order")]);
    d.op("FirOp", "fir", json!({"arguments": arguments, "results": dag(&[(&any, "out")]), "traits": traits}));

    let getter = "::llvm::cast<StreamType>($_self).getValueType()";
    let held = d.anonymous(&["TypesMatchWith"], json!({"lhs": "stream", "rhs": "sample", "transformer": getter}));
    let (arguments, results) = (dag(&[(&stream, "stream")]), dag(&[(&any, "sample")]));
    d.op("NextOp", "next", json!({"arguments": arguments, "results": results, "traits": [held]}));

    let region = d.anonymous(&["Region"], json!({"summary": "region with 1 blocks"}));
    let traits = [d.native("SingleBlockImplicitTerminator<dsp::YieldOp>::Impl")];
    d.op("LoopOp", "loop", json!({"regions": dag(&[(&region, "body")]), "traits": traits}));
    let traits = [d.native("IsTerminator"), d.native("HasParent<LoopOp>::Impl")];
    d.op("YieldOp", "yield", json!({"traits": traits}));

    let example = "Counts.\n```mlir\n// In a port.\n%n = \"dsp.count\"(%port) : (!dsp.port<left>) -> i3\n```";
    let (arguments, results) = (dag(&[(&any, "port")]), dag(&[(&any, "count")]));
    d.op(
        "CountOp",
        "count",
        json!({"arguments": arguments, "results": results, "hasVerifier": 1, "description": example}),
    );
    d.op("FutureOp", "future", json!({}));
    Value::Object(d.0).to_string()
}

/// A compiler that lacks `dsp.future`, has streams of `f32` and `i32` only, and says which type a value is used with.
fn read(texts: &[String]) -> Result<Vec<Result<Module, String>>, Infallible> {
    let read = |text: &String| match text {
        _ if text.contains("dsp.future") => Err("unregistered operation 'dsp.future'".to_owned()),
        _ if text.contains("stream<") && !text.contains("stream<f32>") && !text.contains("stream<i32>") => {
            Err("invalid sample type".to_owned())
        }
        _ if text.contains("%port: index") => {
            Err("use of value '%port' expects different type than prior uses: '!dsp.port<left>' vs 'index'".to_owned())
        }
        _ => parse(text).map_err(|error| error.message),
    };
    Ok(texts.iter().map(read).collect())
}

/// After being stored and read again, as a cache does.
fn definitions() -> Definitions {
    let mut definitions = Definitions::default();
    definitions.add(&dump()).unwrap();
    definitions.confirm(&read, false).unwrap();
    serde_json::from_str(&serde_json::to_string(&definitions).unwrap()).unwrap()
}

fn registry() -> Registry {
    let mut registry = Registry::default();
    definitions().register(&mut registry, true);
    registry
}

fn probe(learner: &mut Learner, op: &str, seed: u64) -> Module {
    let generator = Generator::new(Selection::new(&["arith"], &[]).unwrap(), Default::default()).unwrap();
    learner.probe(&mut Unstructured::new(&entropy(&[seed], 24_000)), &generator, op).unwrap()
}

fn find<'m>(module: &'m Module, name: &str) -> &'m Op {
    let mut found = None;
    module.walk(&mut |op| found = if op.name() == name { Some(op) } else { found });
    found.unwrap()
}

#[test]
fn records_become_descriptions() {
    let registry = registry();
    let names: Vec<&str> = registry.descriptions().map(|op| op.name.as_str()).collect();
    assert_eq!(names, ["dsp.count", "dsp.fir", "dsp.loop", "dsp.next", "dsp.yield"]);

    let fir = registry.description("dsp.fir").unwrap();
    let taps = |text| fir.operands[0].constraint.test(&parse_type(text).unwrap());
    assert_eq!(
        ["vector<8xi16>", "vector<4xi16>", "vector<8xf16>", "tensor<8xi16>"].map(taps),
        [true, false, false, false].map(Some)
    );
    assert_eq!(
        (fir.operands[1].arity, fir.operand_segments.as_deref()),
        (Arity::Optional, Some("operandSegmentSizes"))
    );
    let order = |text| fir.attr("order").unwrap().constraint.test(&parse_attr(text).unwrap());
    assert_eq!(["5 : i32", "4 : i32", "5 : i64"].map(order), [true, false, false].map(Some));
    assert_eq!(fir.relations, [Relation::new("out", RelationKind::SameType, "taps")]);

    let body = &registry.description("dsp.loop").unwrap().regions[0];
    assert_eq!(body.terminator, Terminator::Named("dsp.yield".to_owned()));
    assert_eq!(registry.description("dsp.yield").unwrap().parents, ["dsp.loop"]);
    assert_eq!(registry.discardable_attrs, ["dsp.realtime"]);
}

#[test]
fn only_what_the_compiler_reads_is_kept_of_types_attributes_and_examples() {
    let registry = registry();
    let types: Vec<String> = registry.types.iter().map(Type::to_string).collect();
    assert_eq!(types, ["!dsp.port<left>", "!dsp.stream<f32>", "!dsp.stream<i32>"]);
    let attrs: Vec<String> = registry.attrs.iter().map(ToString::to_string).collect();
    assert_eq!(attrs, ["#dsp<edge wrap>", "#dsp<edge clamp>"]);
    let [example] = &definitions().programs()[..] else { panic!("there is one example") };
    assert_eq!(example.signature("main").unwrap().inputs, [parse_type("!dsp.port<left>").unwrap()]);
}

#[test]
fn generated_ops_keep_their_definitions() {
    let mut learner = Learner::new(registry(), |_| true, Vec::new());
    for seed in 0..8 {
        let program = probe(&mut learner, "dsp.fir", seed);
        let fir = find(&program, "dsp.fir");
        assert_eq!((fir.results[0].ty.element_count(), fir.results[0].ty.elem()), (Some(8), &Type::I16));
        assert!(fir.int("order") >= Some(5) && fir.attr("edge").unwrap().to_string().starts_with("#dsp<edge "));
        let program = probe(&mut learner, "dsp.next", seed);
        let next = find(&program, "dsp.next");
        assert_eq!(next.operands[0].ty.to_string(), format!("!dsp.stream<{}>", next.results[0].ty));
    }
}

#[test]
fn a_refusal_says_what_to_try_next() {
    let mut learner = Learner::new(registry(), |_| true, Vec::new());
    let program = probe(&mut learner, "dsp.count", 1);
    let inferred = "'dsp.count' op inferred type(s) 'i77' are incompatible with return type(s) of operation 'i1'";
    let repaired = learner.refused(&program, inferred).unwrap();
    assert_eq!(find(&repaired, "dsp.count").results[0].ty, Type::int(77));
    assert_eq!(repaired.signature("main").unwrap().results, [Type::int(77)]);

    assert_eq!(learner.refused(&program, "'dsp.count' op expects parent op 'dsp.loop'"), None);
    let program = probe(&mut learner, "dsp.count", 2);
    assert!(find(&program, "dsp.loop").block(0).unwrap().ops.iter().any(|op| op.name() == "dsp.count"));

    let program = probe(&mut learner, "dsp.fir", 1);
    let edge = |program: &Module| find(program, "dsp.fir").attr("edge").unwrap().to_string();
    let other = if edge(&program).contains("wrap") { "clamp" } else { "wrap" };
    let repaired = learner.refused(&program, &format!("'dsp.fir' op supports only '{other}'")).unwrap();
    assert_eq!(edge(&repaired), format!("#dsp<edge {other}>"));
}

#[test]
fn signatures_get_unranked_types_and_a_dialects_types_and_attributes() {
    let learner = Learner::new(registry(), |_| true, Vec::new());
    let program = parse("func.func @main(%t: tensor<4xf32>) -> tensor<4xf32> { return %t : tensor<4xf32> }").unwrap();
    let edit = |seed| learner.resigned(&mut Unstructured::new(&entropy(&[seed], 512)), &program, "dsp");
    let texts: String = (0..40).filter_map(edit).map(|module| module.to_string()).collect();
    for form in ["-> tensor<*xf32>", "!dsp.stream<", "dsp.realtime"] {
        assert!(texts.contains(form), "no `{form}` in {texts}");
    }
}

#[test]
fn a_dump_that_is_malformed_or_circular_is_survived() {
    let mut definitions = Definitions::default();
    assert!(definitions.add("{").is_err() && definitions.add("[1]").is_err());
    let mut d = Dump::default();
    d.def("Dsp", &["Dialect"], json!({"name": "dsp"}));
    let own = json!({"def": "Knot"});
    let fields = json!({"children": [own, own], "predicate": own, "traits": [own, own], "baseAttr": own});
    let knot = d.def("Knot", &["And", "Attr"], fields);
    d.op("TieOp", "tie", json!({"arguments": dag(&[(&knot, "knot")]), "traits": [knot], "results": 3}));
    definitions.add(&Value::Object(d.0).to_string()).unwrap();
    let mut registry = Registry::default();
    definitions.register(&mut registry, true);
    assert_eq!(registry.description("dsp.tie").unwrap().attrs.len(), 1);
}
