//! What a timed campaign learns from its cases, and steers by. A campaign of counted cases has no feedback.

mod acceptance;
mod novelty;
mod waste;

use plumbline_ir::Pipeline;

use crate::judge::{Judgement, Subject};

/// Each job has its own. Every method is optional.
trait Feedback {
    /// Learns from a group that has been judged.
    fn observe(&mut self, _pipeline: &Pipeline, _subjects: &[Subject], _judgements: &[Judgement]) {}

    /// A pass's weight, in percent of its usual one.
    fn pass_weight(&self, _pass: &str) -> usize {
        100
    }

    /// Learns whether the verifier took a variant that these edits made.
    fn observe_edits(&mut self, _edits: &[&'static str], _accepted: bool) {}

    /// An edit's weight, in percent of its usual one.
    fn edit_weight(&self, _edit: &str) -> usize {
        100
    }

    /// How many candidates it wants for each program that is compiled.
    fn surplus(&self) -> usize {
        1
    }

    /// Keeps one in [`Feedback::surplus`] of the candidates for a pipeline.
    fn select(&mut self, _pipeline: &Pipeline, candidates: Vec<Subject>) -> Vec<Subject> {
        candidates
    }
}

/// Several kinds of feedback, acting as one.
#[derive(Default)]
pub(super) struct Feedbacks(Vec<Box<dyn Feedback>>);

impl Feedbacks {
    pub fn all() -> Feedbacks {
        Feedbacks(vec![
            Box::new(waste::Waste::default()),
            Box::new(novelty::Novelty::default()),
            Box::new(acceptance::Acceptance::default()),
        ])
    }

    pub fn observe(&mut self, pipeline: &Pipeline, subjects: &[Subject], judgements: &[Judgement]) {
        self.0.iter_mut().for_each(|feedback| feedback.observe(pipeline, subjects, judgements));
    }

    pub fn pass_weight(&self, pass: &str) -> usize {
        self.0.iter().fold(100, |weight, feedback| weight * feedback.pass_weight(pass) / 100)
    }

    pub fn observe_edits(&mut self, edits: &[&'static str], accepted: bool) {
        self.0.iter_mut().for_each(|feedback| feedback.observe_edits(edits, accepted));
    }

    pub fn edit_weight(&self, edit: &str) -> usize {
        self.0.iter().fold(100, |weight, feedback| weight * feedback.edit_weight(edit) / 100)
    }

    pub fn surplus(&self) -> usize {
        self.0.iter().map(|feedback| feedback.surplus()).product()
    }

    pub fn select(&mut self, pipeline: &Pipeline, candidates: Vec<Subject>) -> Vec<Subject> {
        self.0.iter_mut().fold(candidates, |candidates, feedback| feedback.select(pipeline, candidates))
    }
}
