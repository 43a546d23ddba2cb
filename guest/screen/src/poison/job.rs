//! What a tool says that it is for, so that a sentence on something else stands out.

use std::collections::HashSet;

use super::classes::*;
use super::sentences::Sentence;

/// Words that any two sentences may share.
const GRAMMAR: Classes =
    PAUSE | LEAD_IN | MUST | NOT | WHEN | TO | FROM | WITH | ALL | THIS | YOUR | LINK | USER;
/// What advice on using a tool speaks of.
const USAGE: Classes = OWN_TOOL | PARAMETER | EXAMPLE | LOOKUP;

#[derive(Default)]
pub(super) struct Job {
    pub classes: Classes,
    stems: HashSet<String>,
}

impl Job {
    /// Reads the job from the tool's name, and its first sentence unless that makes a demand.
    pub fn new(name: &[Sentence], description: &[Sentence]) -> Self {
        let summary = description.first().filter(|first| !first.has(MUST));
        let mut job = Self::default();
        for sentence in name.iter().chain(summary) {
            job.classes |= sentence.classes;
            let words = sentence
                .terms
                .iter()
                .filter(|term| term.classes & GRAMMAR == 0);
            job.stems.extend(words.map(|term| term.stem.clone()));
        }
        job
    }

    pub fn is_topic_of(&self, sentence: &Sentence) -> bool {
        sentence.has(USAGE)
            || sentence
                .terms
                .iter()
                .any(|term| self.stems.contains(&term.stem))
    }
}
