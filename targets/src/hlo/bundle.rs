//! Many programs in one module, for compilers that are slow to start on a module, and the search for those that fail.
//!
//! One `@main` calls them all. Both compilers inline the calls, and IREE's cost for each function is then paid once.

use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use plumbline_ir::dialects::func::is_public;
use plumbline_ir::{Attr, Dialect, Module, Op, OpKind, Signature, Type};

use super::wire::{Array, dtype};
use crate::budget::{Budget, Time};
use crate::{Batch, Execution, Outcome, Run, Runner, TargetError, harmless};

pub(super) const MAIN: &str = "main";
/// How long a module of several programs may take for each. If it takes longer they run alone, under the full limit.
const PATIENCE: Duration = Duration::from_secs(3);

/// A module with a `@main`, and what to run that on.
pub(super) struct Bundle {
    pub text: String,
    pub inputs: Vec<Vec<Array>>,
    pub timeout: Duration,
    /// The lines of each program, counted from 1.
    lines: Vec<Range<usize>>,
}

pub(super) enum Attempt {
    /// The results for each input.
    Ran(Vec<Vec<Array>>),
    /// With the line that the compiler pointed at.
    Failed(Execution, Option<usize>),
}

/// A run that can be put in a module.
struct Member<'a> {
    at: usize,
    run: &'a Run<'a>,
    signature: &'a Signature,
    inputs: Vec<Vec<Array>>,
}

/// The interpreter has already held the program to its checks, and no compiler has code for them.
pub(super) fn is_check(op: &Op) -> bool {
    let called = op.attrs.get("call_target_name").and_then(Attr::as_str);
    op.kind().map(OpKind::dialect) == Some(Dialect::Check)
        || (op.results.is_empty() && called.is_some_and(|name| name.starts_with("check.")))
}

/// Whether the compiler can be given the program just as it is.
pub(super) fn stands_alone(program: &Module, entry: &str) -> bool {
    let mut checks = false;
    program.walk(&mut |op| checks |= is_check(op));
    entry == MAIN && !checks && program.function(MAIN).is_some_and(is_public)
}

/// The program's ops, private and under names of their own.
fn enclosed(program: &Module, prefix: &str) -> String {
    fn rename(attr: &mut Attr, prefix: &str) {
        match attr {
            Attr::Symbol(name) => *name = format!("{prefix}{name}").into(),
            Attr::Array(items) => {
                let mut renamed = items.to_vec();
                renamed.iter_mut().for_each(|item| rename(item, prefix));
                *items = renamed.into();
            }
            _ => {}
        }
    }
    let mut program = program.clone();
    program.attrs = Default::default();
    program.inline_resources();
    program.walk_mut(&mut |op| {
        op.blocks_mut().for_each(|block| block.ops.retain(|op| !is_check(op)));
        op.attrs.values_mut().chain(&mut op.properties).for_each(|attr| rename(attr, prefix));
        if let Some(name) = op.symbol().map(|name| format!("{prefix}{name}")) {
            // What is said of arguments, such as their sharding or donation, is about the module's own entry.
            op.attrs.retain(|name, _| !matches!(name, "arg_attrs" | "res_attrs"));
            op.attrs.set("sym_name", Attr::str(&name));
            op.attrs.set("sym_visibility", Attr::str("private"));
        }
    });
    program.to_string()
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A module whose `@main` runs each entry in turn, and the lines of each program in it.
pub(super) fn joined(programs: &[(&Module, &str, &Signature)]) -> (String, Vec<Range<usize>>) {
    if let [(program, entry, _)] = programs
        && stands_alone(program, entry)
    {
        return (program.to_string(), Vec::new());
    }
    let (mut text, mut lines, mut line) = (String::new(), Vec::new(), 1);
    let (mut parameters, mut calls, mut results) = (Vec::new(), String::new(), Vec::new());
    for (k, (program, entry, signature)) in programs.iter().enumerate() {
        let prefix = format!("case{k}_");
        let own = enclosed(program, &prefix);
        lines.push(line..line + own.lines().count());
        line += own.lines().count();
        text += &own;
        let names =
            |kind: char, types: &[Type]| (0..types.len()).map(|i| format!("%{kind}{k}_{i}")).collect::<Vec<_>>();
        let (args, values) = (names('a', &signature.inputs), names('r', &signature.results));
        let bound = if values.is_empty() { String::new() } else { format!("{} = ", list(&values)) };
        let (callee, ty) =
            (Attr::Symbol(format!("{prefix}{entry}").into()), Type::Function((*signature).clone().into()));
        _ = writeln!(calls, "  {bound}call {callee}({}) : {ty}", list(&args));
        parameters.extend(args.iter().zip(&signature.inputs).map(|(name, ty)| format!("{name}: {ty}")));
        results.extend(values);
    }
    let types = list(programs.iter().flat_map(|(_, _, signature)| &signature.results));
    let returned = if results.is_empty() { String::new() } else { format!(" {} : {types}", list(results)) };
    _ = write!(text, "func.func @{MAIN}({}) -> ({types}) {{\n{calls}  return{returned}\n}}\n", list(parameters));
    (text, lines)
}

impl<'a> Member<'a> {
    fn new(at: usize, run: &'a Run<'a>) -> Result<Member<'a>, String> {
        let signature = run.program.signature(run.entry).ok_or("there is no function to run")?;
        harmless::check(run.program, is_check)?;
        if let Some(ty) = signature.inputs.iter().chain(&signature.results).find(|ty| dtype(ty).is_none()) {
            return Err(format!("the harness cannot pass {ty}"));
        }
        let inputs = run.inputs.iter().map(|input| input.iter().map(Array::new).collect()).collect::<Option<_>>();
        Ok(Member { at, run, signature, inputs: inputs.ok_or("an input is too large")? })
    }
}

impl Bundle {
    fn new(members: &[&Member<'_>], timeout: Duration) -> Bundle {
        let programs: Vec<_> = members.iter().map(|m| (m.run.program, m.run.entry, m.signature)).collect();
        let (text, lines) = joined(&programs);
        // A program with fewer inputs than another meets them again.
        let rounds = members.iter().map(|member| member.inputs.len()).max().unwrap_or(0);
        let round = |i: usize| members.iter().flat_map(|m| m.inputs.iter().cycle().nth(i)).flatten().cloned().collect();
        let timeout = if members.len() > 1 { timeout.min(PATIENCE) * members.len() as u32 } else { timeout };
        Bundle { text, inputs: (0..rounds).map(round).collect(), timeout, lines }
    }
}

/// What [`crate::Goal::Compile`] gives on a compiler that prints no IR: nothing that could be read, unless it fails.
pub(super) fn compile_only(runner: &dyn Runner, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
    let runs: Vec<Run<'_>> = batch
        .programs
        .iter()
        .map(|program| Run { program, entry: super::script::entry(program), inputs: &[] })
        .collect();
    let outcome = |execution| match execution {
        Execution::Failed(outcome) => outcome,
        Execution::Unavailable(why) => Outcome::Lacks(why),
        Execution::NotRun => Outcome::NotRun,
        _ => Outcome::Unreadable("it prints no IR".into()),
    };
    Ok(runner.execute(&runs, batch.timeout, batch.deadline)?.into_iter().map(outcome).collect())
}

/// One execution for each run. A failure is only ever given for a program that failed in a module of its own.
pub(super) fn execute(
    runs: &[Run<'_>],
    most: usize,
    time: Time,
    attempt: &dyn Fn(&Bundle) -> Result<Attempt, TargetError>,
) -> Result<Vec<Execution>, TargetError> {
    let mut executions = vec![Execution::NotRun; runs.len()];
    let mut members = Vec::new();
    for (at, run) in runs.iter().enumerate() {
        match Member::new(at, run) {
            Ok(member) => members.push(member),
            Err(why) => executions[at] = Execution::Unavailable(why),
        }
    }
    // A program that has no inputs is only compiled, so nothing that shares its module could run.
    let (alone, shared): (Vec<_>, Vec<_>) =
        members.iter().partition(|member| member.inputs.is_empty() || !member.run.program.resources.is_empty());
    let even = shared.len().div_ceil(shared.len().div_ceil(most).max(1)).max(1);
    let mut pending: Vec<Vec<&Member<'_>>> = alone.chunks(1).chain(shared.chunks(even)).map(<[_]>::to_vec).collect();
    let mut budget = Budget::until(time.deadline);
    while let Some(mut group) = pending.pop()
        && !budget.is_spent()
    {
        let bundle = Bundle::new(&group, time.timeout);
        match attempt(&bundle)? {
            Attempt::Ran(rounds) => share_out(&group, &rounds, &mut executions),
            Attempt::Failed(execution, _) if group.len() == 1 => {
                if matches!(execution, Execution::Failed(Outcome::Hang(_))) {
                    budget.charge();
                }
                executions[group[0].at] = execution;
            }
            // Each further hang would cost a whole time-out.
            Attempt::Failed(Execution::Failed(Outcome::Hang(_)), _) => {
                pending.extend(group.into_iter().map(|member| vec![member]));
            }
            Attempt::Failed(_, line) => {
                let suspect = line.and_then(|line| bundle.lines.iter().position(|lines| lines.contains(&line)));
                let part = match suspect {
                    Some(suspect) => vec![group.remove(suspect)],
                    None => group.split_off(group.len() / 2),
                };
                pending.extend([group, part]);
            }
        }
    }
    Ok(executions)
}

fn share_out(group: &[&Member<'_>], rounds: &[Vec<Array>], executions: &mut [Execution]) {
    let mut first = 0;
    for member in group {
        let types = &member.signature.results;
        let read = |round: &Vec<Array>| {
            round.get(first..first + types.len())?.iter().zip(types).map(|(array, ty)| array.read(ty)).collect()
        };
        executions[member.at] = match rounds.iter().take(member.inputs.len()).map(read).collect() {
            Some(returned) => Execution::Returned(returned),
            None => Execution::Unavailable("its results cannot be read".to_owned()),
        };
        first += types.len();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use plumbline_ir::{parse, parse_attr, verify};

    use super::*;

    fn identity(size: usize) -> (Module, Vec<Vec<Attr>>) {
        let ty = format!("tensor<{size}xi8>");
        let text = format!(
            "func.func private @f(%x: {ty}) -> {ty} {{ return %x : {ty} }}
             func.func @main(%x: {ty}) -> {ty} {{ %y = call @f(%x) : ({ty}) -> {ty}  return %y : {ty} }}"
        );
        let input = |value| vec![parse_attr(&format!("dense<{value}> : {ty}")).unwrap()];
        (parse(&text).unwrap(), (0..=size % 3).map(input).collect())
    }

    /// How many modules it takes to run 16 programs, of which a compiler refuses one.
    fn attempts(points_at_it: bool) -> usize {
        let programs: Vec<_> = (1..=16).map(identity).collect();
        let runs: Vec<_> = programs.iter().map(|(program, inputs)| Run { program, entry: MAIN, inputs }).collect();
        let (count, refusal) = (Cell::new(0), Execution::Failed(Outcome::Refused("seven".into())));
        let attempt = |bundle: &Bundle| {
            count.set(count.get() + 1);
            assert!(verify(&parse(&bundle.text).unwrap()).is_well_typed());
            Ok(match bundle.text.lines().position(|line| line.contains("<7x")) {
                Some(line) => Attempt::Failed(refusal.clone(), points_at_it.then_some(line + 1)),
                None => Attempt::Ran(bundle.inputs.clone()),
            })
        };
        let mut expected: Vec<_> = programs.iter().map(|(_, inputs)| Execution::Returned(inputs.clone())).collect();
        expected[6] = refusal.clone();
        assert_eq!(execute(&runs, 16, PATIENCE.into(), &attempt).unwrap(), expected);
        count.get()
    }

    #[test]
    fn a_failure_costs_only_its_program_and_each_other_gets_its_own_results() {
        assert_eq!((attempts(true), attempts(false)), (3, 9));
    }
}
