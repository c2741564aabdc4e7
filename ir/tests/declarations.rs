use plumbline_ir::OpKind;

#[test]
fn every_declaration_is_consistent() {
    for kind in OpKind::all() {
        let def = kind.def();
        assert_eq!(OpKind::named(kind.name()), Some(kind));
        for group in def.operands.iter().chain(&def.results) {
            let declared = |name| def.operand_group(name).or(def.result_group(name)).is_some();
            assert!(group.typing.source().is_none_or(declared), "{}: `{}` is tied to nothing", kind.name(), group.name);
        }
        for (i, rule) in def.rules.iter().enumerate() {
            assert!(
                def.rules[..i].iter().all(|other| other.name != rule.name),
                "{}: two rules `{}`",
                kind.name(),
                rule.name
            );
        }
    }
}
