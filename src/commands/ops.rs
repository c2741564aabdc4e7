//! `plumbline ops`. Its table is docs/ops.md.

use plumbline_campaign::{Error, Result};
use plumbline_generators::is_generated;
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
        "plumbline verifies {} ops, and both generates and interprets {both} of them. Other ops pass through unjudged.",
        OpKind::all().count()
    );
    let word = |yes: bool| if yes { "yes" } else { "no" };
    for dialect in Dialect::ALL {
        say!("\n## {}\n\n| Op | Verified | Interpreted | Generated |\n|---|---|---|---|", dialect.name());
        let mut ops = dialect.ops();
        ops.sort_by_key(|op| op.name());
        ops.into_iter()
            .for_each(|op| say!("| `{}` | yes | {} | {} |", op.name(), word(has_meaning(op)), word(is_generated(op))));
    }
}
