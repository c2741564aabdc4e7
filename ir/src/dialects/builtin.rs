//! The `builtin` dialect.

use crate::decl::{ANY, AttrKind, Blocks, op};

dialect! {
    Builtin "builtin", docs: "Builtin dialect documentation (BuiltinOps.td)";

    Module "module" => op()
        .optional_attr("sym_name", AttrKind::Str)
        .tolerates(&["sym_visibility"])
        .region("body", Blocks::Graph, None)
        .isolated()
        .effects()
        .custom_syntax(|parser, op| {
            if parser.peek("@") {
                op.attrs.set("sym_name", crate::Attr::str(&parser.symbol()?));
            }
            parser.attr_dict_with_keyword(op)?;
            op.regions.push(parser.region(Vec::new())?);
            Ok(Vec::new())
        }),
    UnrealizedConversionCast "unrealized_conversion_cast" => op()
        .operands("inputs", ANY)
        .results("outputs", ANY)
        .syntax("(? $inputs : type:inputs ?) to type:outputs attrs"),
}
