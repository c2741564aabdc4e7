//! Loops and conditionals, whose regions become nested functions.

use plumbline_ir::{Block, Op, Value};

use super::Writer;

impl<'m> Writer<'m> {
    pub(super) fn control(&mut self, op: &'m Op) -> Option<String> {
        if op.regions.iter().any(|region| region.blocks.len() > 1) || op.types().any(|ty| ty.is_memref()) {
            return None;
        }
        match op.name() {
            "scf.for" if !op.is_set("unsignedCmp") => self.counted_loop(op),
            "scf.while" => self.while_loop(op),
            "scf.if" => {
                let then = self.function("then", "", |writer| writer.body(op.block(0)?))?;
                let otherwise = match op.block(1) {
                    Some(block) => self.function("otherwise", "", |writer| writer.body(block))?,
                    None => "lambda: None".to_owned(),
                };
                Some(format!("lax.cond({}, {then}, {otherwise})", self.operand(op, 0)?))
            }
            "tpu.region" => {
                Some(format!("pl.run_scoped({})", self.function("scope", "", |writer| writer.body(op.block(0)?))?))
            }
            _ => None,
        }
    }

    fn function(&mut self, stem: &str, parameters: &str, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<String> {
        let name = self.fresh(stem);
        self.line(&format!("def {name}({parameters}):"));
        self.depth += 1;
        fill(self)?;
        self.depth -= 1;
        Some(name)
    }

    fn unpack(&mut self, carried: &[Value]) {
        if !carried.is_empty() {
            self.assign(carried, "carry");
        }
    }

    /// What a loop starts with. A body that yields nothing returns `None`.
    fn carry(&self, initial: &[Value]) -> Option<String> {
        if initial.is_empty() { Some("None".to_owned()) } else { self.bundle(initial) }
    }

    fn counted_loop(&mut self, op: &'m Op) -> Option<String> {
        let ([lower, upper, step], initial) = op.operands.split_first_chunk()?;
        let block = op.block(0)?;
        let (counter, carried) = block.args.split_first().filter(|(counter, _)| counter.ty.width() >= Some(32))?;
        let (lower, upper, step) = (self.index(lower)?, self.index(upper)?, self.known(step).filter(|&step| step > 0)?);
        // `fori_loop` only counts in ones.
        let (bounds, position) = match step {
            1 => (format!("{lower}, {upper}"), "jnp.int32(i)".to_owned()),
            _ => (format!("0, pl.cdiv({upper} - {lower}, {step})"), format!("jnp.int32({lower} + i * {step})")),
        };
        let body = self.function("loop", "i, carry", |writer| {
            writer.assign(std::slice::from_ref(counter), &position);
            writer.unpack(carried);
            writer.body(block)
        })?;
        Some(format!("lax.fori_loop({bounds}, {body}, {})", self.carry(initial)?))
    }

    /// Only a loop whose first region is a pure test that passes its arguments on.
    fn while_loop(&mut self, op: &'m Op) -> Option<String> {
        let (test, step): (&Block, &Block) = (op.block(0)?, op.block(1)?);
        let (condition, passed) = test.yielded()?.split_first()?;
        if passed != test.args || !test.ops.iter().all(|op| op.is_terminator() || op.is_pure()) {
            return None;
        }
        let test = self.function("test", "carry", |writer| {
            writer.unpack(&test.args);
            writer.statements(test)?;
            writer.line(&format!("return {}", writer.name(condition)?));
            Some(())
        })?;
        let step = self.function("step", "carry", |writer| {
            writer.unpack(&step.args);
            writer.body(step)
        })?;
        Some(format!("lax.while_loop({test}, {step}, {})", self.carry(&op.operands)?))
    }
}
