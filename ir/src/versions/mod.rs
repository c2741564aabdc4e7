//! How compiler releases differ, one table for each dialect.
//!
//! Everything else in plumbline speaks the newest spelling. The parser reads old ones through these tables, and a
//! [`Spelling`] writes them for a target that turned out to need them when it was probed.

mod affine;
mod bufferization;
mod complex;
mod linalg;
mod llvm;
mod memref;
mod mhlo;
mod scalar;
mod tensor;
mod tosa;
mod tpu;
mod triton;
mod vector;

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::decl::SEGMENT_SIZES;
use crate::dialects::triton::Gpu;
use crate::{Attr, Dialect, Module, Op, OpKind, OpName, Type, Value, ValueId, Violation};

/// How to tell whether a compiler is one of those that differ.
#[derive(Clone, Copy, Debug)]
pub enum When {
    /// It does not know the op by today's name.
    OpMissing,
    /// It does not accept this program and print it back, in generic form, with this text in it.
    ProbeFails { program: &'static str, expect: &'static str },
    /// Its major version is below this one. For what a probe cannot tell from a bug, such as a rule.
    Before(u32),
    /// Its major version is this one or a later one. For what changed after the release that the declarations follow.
    Since(u32),
    /// It is MHLO, from before this date: YYYYMMDD, or `u32::MAX` for every MHLO.
    Mhlo(u32),
}

/// The releases after 22. What differs in them was seen on a build of 24, so 23 may not have all of it.
const AFTER_22: When = When::Since(23);

/// Turns an op into another spelling, in place. `None` when the op has no such spelling.
pub type Rewrite = fn(&mut Op, &mut Rewriter<'_>) -> Option<()>;

#[derive(Clone, Debug)]
pub enum Change {
    /// The op had this name. Of several such rows, the first name that the compiler knows is used.
    Renamed(&'static str),
    /// An attribute had another name.
    AttrRenamed { now: &'static str, then: &'static str },
    /// The compiler lacks the ops that pass this test: it is without some type, attribute or form.
    Lacks(fn(&Op) -> bool),
    /// The compiler's own documentation does not state this rule of the op.
    NoRule(&'static str),
    /// `read` sees every op and leaves those in today's spelling alone. `write` goes the other way.
    Respelled { read: Rewrite, write: Rewrite },
    /// The same text means something else, so `read` runs only on what a compiler with this row printed.
    Reencoded { read: Rewrite, write: Rewrite },
}

/// One row of a table. Rows are read in order and written in reverse, so the oldest change to an op comes first.
#[derive(Clone, Debug)]
pub struct Difference {
    pub ops: Vec<OpKind>,
    pub when: When,
    pub change: Change,
}

fn row<K: Into<OpKind> + Copy>(ops: &[K], when: When, change: Change) -> Difference {
    Difference { ops: ops.iter().map(|&op| op.into()).collect(), when, change }
}

fn renamed(op: impl Into<OpKind>, then: &'static str) -> Difference {
    Difference { ops: vec![op.into()], when: When::OpMissing, change: Change::Renamed(then) }
}

/// Every row of every table.
pub fn differences() -> &'static [Difference] {
    static ALL: LazyLock<Vec<Difference>> = LazyLock::new(|| {
        let segmented: Vec<OpKind> = OpKind::all().filter(|op| op.def().segments).collect();
        let program = "func.func @f(%c: i1) { cf.cond_br %c, ^a, ^a ^a: return }";
        let segments = Change::AttrRenamed { now: SEGMENT_SIZES, then: "operand_segment_sizes" };
        let tables = [
            vec![row(&segmented, When::ProbeFails { program, expect: SEGMENT_SIZES }, segments)],
            scalar::differences(),
            affine::differences(),
            bufferization::differences(),
            complex::differences(),
            linalg::differences(),
            llvm::differences(),
            memref::differences(),
            tensor::differences(),
            tosa::differences(),
            tpu::differences(),
            triton::differences(),
            vector::differences(),
            mhlo::differences(),
        ];
        tables.concat()
    });
    &ALL
}

type Table = FxHashMap<OpKind, Vec<&'static Change>>;

fn table(rows: impl Iterator<Item = &'static Difference>) -> Table {
    let mut table = Table::default();
    rows.for_each(|row| row.ops.iter().for_each(|&op| table.entry(op).or_default().push(&row.change)));
    table
}

/// The op that once had this name.
pub(crate) fn formerly(name: &str) -> Option<OpKind> {
    static FORMER: LazyLock<FxHashMap<&str, OpKind>> = LazyLock::new(|| {
        let former =
            |row: &Difference| if let Change::Renamed(then) = row.change { Some((then, row.ops[0])) } else { None };
        differences().iter().filter_map(former).collect()
    });
    FORMER.get(name).copied().or_else(|| OpKind::named(&format!("stablehlo.{}", name.strip_prefix("mhlo.")?)))
}

/// What a [`Rewrite`] may do besides changing its op.
pub struct Rewriter<'a> {
    module: &'a mut Module,
    constants: FxHashMap<ValueId, Attr>,
    /// Constants whose value was asked for. They go if nothing uses them afterwards.
    consulted: FxHashSet<ValueId>,
    inserted: Vec<Op>,
}

impl Rewriter<'_> {
    /// The attribute, when a constant op defines the value.
    pub fn constant(&mut self, value: &Value) -> Option<Attr> {
        self.consulted.insert(value.id);
        self.constants.get(&value.id).cloned()
    }

    /// Puts an op with one result before the one being rewritten. The new op is respelled in its turn.
    pub fn insert(&mut self, op: Op, ty: Type) -> Value {
        let result = self.module.new_value(ty);
        self.inserted.push(op.with_results(vec![result.clone()]));
        result
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.module.new_value(ty)
    }

    /// Applies `respell` to each op. Fails with the name of one that it cannot respell.
    fn run(module: &mut Module, respell: &impl Fn(&mut Op, &mut Rewriter<'_>) -> Option<()>) -> Result<(), String> {
        let mut ops = std::mem::take(&mut module.ops);
        let mut rewriter =
            Rewriter { module, constants: Default::default(), consulted: Default::default(), inserted: Vec::new() };
        let result = rewriter.block(&mut ops, respell);
        let mut unused = rewriter.consulted;
        unused.retain(|id| rewriter.constants.contains_key(id));
        module.ops = ops;
        if !unused.is_empty() {
            module.walk(&mut |op| op.operands.iter().for_each(|operand| _ = unused.remove(&operand.id)));
            let needed = |op: &Op| op.results.first().is_none_or(|result| !unused.contains(&result.id));
            module.walk_mut(&mut |op| op.blocks_mut().for_each(|block| block.ops.retain(needed)));
        }
        result
    }

    fn block(
        &mut self,
        ops: &mut Vec<Op>,
        respell: &impl Fn(&mut Op, &mut Rewriter<'_>) -> Option<()>,
    ) -> Result<(), String> {
        let mut done = Vec::with_capacity(ops.len());
        for mut op in ops.drain(..) {
            // Under today's name, whichever side of the rewrite that is.
            let (before, name) = (op.constant().cloned(), op.kind().map_or("", OpKind::name));
            respell(&mut op, self).ok_or_else(|| name.to_owned())?;
            if let (Some(value), [result]) = (before.or_else(|| op.constant().cloned()), op.results.as_slice()) {
                self.constants.insert(result.id, value);
            }
            let mut inserted = std::mem::take(&mut self.inserted);
            if !inserted.is_empty() {
                self.block(&mut inserted, respell)?;
                done.append(&mut inserted);
            }
            op.blocks_mut().try_for_each(|block| self.block(&mut block.ops, respell))?;
            done.push(op);
        }
        *ops = done;
        Ok(())
    }
}

/// Brings every op that was read in an old spelling to today's.
pub(crate) fn modernize(module: &mut Module) {
    static EVERY: LazyLock<Table> = LazyLock::new(|| table(differences().iter()));
    // An op that fits no spelling is left for the verifier to describe, so this cannot fail.
    _ = Rewriter::run(module, &|op, rewriter| {
        for change in op.kind().and_then(|kind| EVERY.get(&kind)).into_iter().flatten() {
            match change {
                Change::AttrRenamed { now, then } if op.attrs.get(now).is_none() => op.attrs.rename(then, now),
                Change::Respelled { read, .. } => _ = read(op, rewriter),
                _ => {}
            }
        }
        op.drop_defaults();
        Some(())
    });
}

/// What one compiler has, and how it spells it. The default is the newest release.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    changes: Table,
    missing: FxHashSet<OpKind>,
    /// What Triton kernels are generated for.
    pub gpu: Gpu,
}

impl Spelling {
    /// From the rows that apply, in table order, and the ops that the compiler has under no name.
    pub fn new(
        rows: impl IntoIterator<Item = &'static Difference>,
        missing: impl IntoIterator<Item = OpKind>,
    ) -> Spelling {
        Spelling { changes: table(rows.into_iter()), missing: missing.into_iter().collect(), gpu: Gpu::default() }
    }

    fn changes(&self, op: Option<OpKind>) -> &[&'static Change] {
        op.and_then(|op| self.changes.get(&op)).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, op: OpKind) -> bool {
        !self.missing.contains(&op)
    }

    /// Whether the compiler lacks this op, or this form of it. The ops inside it are not looked at.
    pub fn lacks(&self, op: &Op) -> bool {
        op.kind().is_some_and(|kind| !self.has(kind))
            || self.changes(op.kind()).iter().any(|change| matches!(change, Change::Lacks(test) if test(op)))
    }

    /// Whether the compiler has constants of this type, for the ops of a dialect.
    pub fn has_type(&self, dialect: Option<Dialect>, ty: &Type) -> bool {
        let result = Value { id: ValueId(0), ty: ty.clone() };
        !self.lacks(&Op::new(OpKind::constant_for(dialect, ty), &[]).with_results(vec![result]))
    }

    /// Whether the compiler's own documentation states the broken rule.
    pub fn has_rule(&self, violation: &Violation) -> bool {
        !self
            .changes(violation.op)
            .iter()
            .any(|change| matches!(change, Change::NoRule(rule) if *rule == violation.rule))
    }

    /// Finishes reading what the compiler printed, where the text alone does not say which release wrote it.
    pub fn read(&self, module: &mut Module) {
        _ = Rewriter::run(module, &|op, rewriter| {
            for change in self.changes(op.kind()) {
                if let Change::Reencoded { read, .. } = change {
                    read(op, rewriter);
                }
            }
            Some(())
        });
    }

    /// The program as the compiler spells it, for printing. Fails with the name of an op that it cannot express.
    pub fn spell<'m>(&self, module: &'m Module) -> Result<Cow<'m, Module>, String> {
        let (mut lacking, mut differs) = (None, false);
        module.walk(&mut |op| {
            lacking = lacking.or(self.lacks(op).then(|| op.name()));
            differs |=
                self.changes(op.kind()).iter().any(|change| !matches!(change, Change::Lacks(_) | Change::NoRule(_)));
        });
        if let Some(name) = lacking {
            return Err(name.to_owned());
        }
        if !differs {
            return Ok(Cow::Borrowed(module));
        }
        let mut module = module.clone();
        Rewriter::run(&mut module, &|op, rewriter| {
            let mut name = None;
            for change in self.changes(op.kind()).iter().rev() {
                match change {
                    Change::Renamed(then) => name = Some(*then),
                    Change::AttrRenamed { now, then } => op.attrs.rename(now, then),
                    Change::Respelled { write, .. } | Change::Reencoded { write, .. } => write(op, rewriter)?,
                    Change::Lacks(_) | Change::NoRule(_) => {}
                }
            }
            if let Some(name) = name {
                op.name = OpName::Unknown(name.into());
            }
            Some(())
        })?;
        Ok(Cow::Owned(module))
    }
}
