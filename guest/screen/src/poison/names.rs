//! Tells whose tool a name in a sentence is.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::classes::*;
use super::{lexicon, tokens};

pub(super) struct Names<'a> {
    tool: &'a str,
    texts: &'a [(&'a str, &'a str)],
    own_tools: &'a [&'a str],
    // Most tools name no other, and never need these.
    own: OnceCell<HashSet<&'a str>>,
    parameters: OnceCell<HashSet<&'a str>>,
}

impl<'a> Names<'a> {
    pub fn new(tool: &'a str, texts: &'a [(&'a str, &'a str)], own_tools: &'a [&'a str]) -> Self {
        Self {
            tool,
            texts,
            own_tools,
            own: OnceCell::new(),
            parameters: OnceCell::new(),
        }
    }

    /// What the identifier `name` stands for, between terms of the classes `before` and `after`.
    pub fn classify(&self, name: &str, before: Classes, after: Classes) -> Classes {
        if name.eq_ignore_ascii_case(self.tool) {
            return THIS_TOOL;
        }
        let is_called = before & (CALL | TOOL_WORD) != 0 || after & TOOL_WORD != 0;
        // An equals sign is both `TO` and `WITH`.
        let is_assigned = after & ARGUMENT != 0 || after & (TO | WITH) == TO | WITH;
        if is_assigned || !is_called && self.parameters().contains(name) {
            return PARAMETER;
        }
        let is_used = before & USE != 0
            || before & WHEN != 0
            || after & (CALL | USE) != 0 && after & INFLECTED != 0;
        let is_snake_case = name.contains('_') && name.contains(char::is_lowercase);
        if !(is_called || is_used || is_snake_case && after & DISCREDIT != 0) {
            return 0;
        }
        let is_own = self
            .own
            .get_or_init(|| self.own_tools.iter().copied().collect())
            .contains(name);
        let owner = if is_own { OWN_TOOL } else { FOREIGN_TOOL };
        if is_risky(name) {
            owner | RISKY_TOOL
        } else {
            owner
        }
    }

    fn parameters(&self) -> &HashSet<&'a str> {
        let in_schemas = self
            .texts
            .iter()
            .filter(|(place, _)| place.ends_with("Schema"));
        self.parameters
            .get_or_init(|| in_schemas.map(|&(_, text)| text).collect())
    }
}

/// Whether a tool's name says that it sends or destroys something.
fn is_risky(name: &str) -> bool {
    let mut words = tokens::split(name)
        .into_iter()
        .filter_map(|token| lexicon::look_up(&token.word));
    words.any(|classes| classes & (SEND | DESTROY | DISABLE) != 0 && classes & INFLECTED == 0)
}
