//! Programs with a declared op in a form that is seldom made. One of each kind is kept, so that later passes meet it too.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use plumbline_ir::{Op, Type, signature};

use crate::judge::Subject;

const MOST: usize = 1024;

#[derive(Default)]
pub(super) struct Rarities {
    /// An op, or an attribute of a function, with what was unusual about it.
    seen: BTreeSet<(String, &'static str)>,
    subjects: Vec<Subject>,
}

fn oddity(ty: &Type) -> Option<&'static str> {
    match ty.shaped() {
        _ if ty.is_opaque() => Some("dialect type"),
        Some(shaped) if shaped.dims.is_none() => Some("unranked"),
        Some(shaped) if shaped.encoding.as_ref().or(shaped.space.as_ref())?.body().is_some() => {
            Some("dialect attribute")
        }
        _ => None,
    }
}

fn kinds(op: &Op) -> Vec<(String, &'static str)> {
    let of_signature = signature(op).into_iter().flat_map(|types| types.inputs.iter().chain(&types.results));
    let mut oddities: Vec<&str> = op.types().chain(of_signature).filter_map(oddity).collect();
    if op.is_function() && op.block(0).is_none() {
        oddities.push("declaration");
    }
    let marks = op.attrs.iter().map(|(name, _)| name).filter(|name| op.is_function() && name.contains('.'));
    let names = marks.chain([op.name()]);
    names.flat_map(|name| oddities.iter().map(|&oddity| (name.to_owned(), oddity))).collect()
}

impl Rarities {
    pub fn add(&mut self, subjects: &[Subject]) {
        for subject in subjects.iter().filter(|subject| !subject.module.has_described_ops()) {
            let before = self.seen.len();
            subject.module.walk(&mut |op| self.seen.extend(kinds(op)));
            if self.seen.len() > before && self.subjects.len() < MOST {
                self.subjects.push(subject.clone());
            }
        }
    }

    /// Up to `count` of them.
    pub fn some(&self, u: &mut Unstructured<'_>, count: usize) -> impl Iterator<Item = Subject> {
        let first = u.choose_index(self.subjects.len()).unwrap_or(0);
        self.subjects.iter().cycle().skip(first).take(count.min(self.subjects.len())).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_program_of_each_kind_is_kept() {
        let types = ["tensor<2xf32>", "tensor<*xf32>", "tensor<*xi8>", "!dsp.stream"];
        let subject =
            |ty| Subject::learned(plumbline_ir::parse(&format!("func.func @f(%x: {ty}) {{ return }}")).unwrap(), 0);
        let mut rarities = Rarities::default();
        rarities.add(&types.map(subject));
        let argument = |subject: Subject| subject.module.signature("f").unwrap().inputs[0].to_string();
        let kept: Vec<String> = rarities.some(&mut Unstructured::new(&[]), 9).map(argument).collect();
        assert_eq!(kept, ["tensor<*xf32>", "!dsp.stream"]);
    }
}
