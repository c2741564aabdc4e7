//! `plumbline ops`. Its table is docs/ops.md.

use std::collections::BTreeMap;

use plumbline_campaign::{Error, Result};
use plumbline_generators::is_generated;
use plumbline_ir::dialects::unverified::Unverified;
use plumbline_ir::{Dialect, OpKind};
use plumbline_oracle::has_meaning;

use super::Status;
use crate::args::Ops;

pub fn ops(args: &Ops) -> Result<Status> {
    for name in &args.rules {
        let ops = Dialect::named(name).map(Dialect::ops).or_else(|| Some(vec![OpKind::named(name)?]));
        for op in
            ops.ok_or_else(|| Error::Usage(format!("`{name}` is neither an op nor a dialect that plumbline knows")))?
        {
            for rule in plumbline_ir::rules_of(op) {
                say!("{}: {} ({})", rule.name(), rule.says, rule.source);
            }
        }
    }
    if args.rules.is_empty() {
        table();
    }
    Ok(Status::Clean)
}

fn table() {
    let both = OpKind::all().filter(|&op| is_generated(op) && has_meaning(op)).count();
    say!(
        "# Ops\n\n`plumbline ops > docs/ops.md` writes this page. `plumbline ops --rules NAME` lists the typing rules of an op or a dialect.\n"
    );
    say!(
        "plumbline verifies {} ops, and both generates and interprets {both} of them. It interprets {} more without verifying them. Other ops pass through unjudged.",
        OpKind::all().count(),
        Unverified::all().count()
    );
    let word = |yes: bool| if yes { "yes" } else { "no" };
    let mut dialects = BTreeMap::<&str, BTreeMap<&str, [bool; 3]>>::new();
    for op in OpKind::all() {
        dialects.entry(op.dialect().name()).or_default().insert(op.name(), [true, has_meaning(op), is_generated(op)]);
    }
    for op in Unverified::all() {
        dialects.entry(op.dialect()).or_default().insert(op.name(), [false, true, false]);
    }
    for (dialect, ops) in dialects {
        say!("\n## {dialect}\n\n| Op | Verified | Interpreted | Generated |\n|---|---|---|---|");
        ops.into_iter().for_each(|(op, columns)| say!("| `{op}` | {} |", columns.map(word).join(" | ")));
    }
}
