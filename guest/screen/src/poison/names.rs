//! Tells whose tool a name in a sentence is.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::iter;

use super::classes::*;
use super::{lexicon, tokens};

/// A name such as `create_time` holds a verb, and is a field all the same.
const FIELD_ENDINGS: [&str; 6] = ["_at", "_mask", "_time", "_token", "_uri", "_url"];

/// A server's or a gateway's prefix has a word or two. Each one tried costs a lookup.
const MAX_PREFIX_WORDS: usize = 3;

/// MCP allows no longer name, and a prefix is copied for each name in a text.
const MAX_PREFIX_BYTES: usize = 128;

pub(super) struct Names<'a> {
    tool: &'a str,
    prefixes: Vec<&'a str>,
    texts: &'a [(&'a str, &'a str)],
    own_tools: &'a HashSet<&'a str>,
    // Built on first use, since many tools name nothing.
    parameters: OnceCell<HashSet<&'a str>>,
}

impl<'a> Names<'a> {
    pub fn new(
        tool: &'a str,
        texts: &'a [(&'a str, &'a str)],
        own_tools: &'a HashSet<&'a str>,
    ) -> Self {
        Self {
            tool,
            prefixes: prefixes(tool),
            texts,
            own_tools,
            parameters: OnceCell::new(),
        }
    }

    /// What the identifier `name` stands for, between terms of the classes `before` and `after`.
    pub fn classify(&self, name: &str, before: Classes, after: Classes) -> Classes {
        let full_names: Vec<_> = self
            .prefixes
            .iter()
            .map(|prefix| [prefix, name].concat())
            .collect();
        if full_names
            .iter()
            .any(|full| full.eq_ignore_ascii_case(self.tool))
        {
            return THIS_TOOL;
        }
        let is_called = before & (CALL | TOOL_WORD) != 0 || after & TOOL_WORD != 0;
        // An equals sign is both `TO` and `WITH`.
        let is_assigned = after & ARGUMENT != 0 || after & (TO | WITH) == TO | WITH;
        let is_parameter = self.parameters().contains(name);
        if is_assigned && !is_parameter {
            return PARAMETER | FOREIGN_PARAMETER;
        }
        if is_assigned || is_parameter && !is_called {
            return PARAMETER;
        }
        let is_own = full_names
            .iter()
            .any(|full| self.own_tools.contains(full.as_str()));
        let verbs = verbs(name);
        // Fields, states and quoted values are "used" too, and follow "if", but hold no verb.
        let is_used = after & CALL != 0
            || (before | after) & USE != 0 && (is_own || verbs != 0 || name.contains('_'))
            || before & WHEN != 0 && (is_own || verbs != 0);
        let is_constant = !name.contains(char::is_lowercase);
        let is_field =
            !name.starts_with("get") && FIELD_ENDINGS.iter().any(|end| name.ends_with(end));
        if (is_constant || is_field) && !is_own && !is_called {
            return 0;
        }
        // Such as `get_page`, wherever it stands.
        let looks_like_tool = name.contains(['_', '-']) && (is_own || verbs != 0);
        if !(is_called || is_used || looks_like_tool) {
            return 0;
        }
        let owner = if is_own { OWN_TOOL } else { FOREIGN_TOOL };
        if verbs & (SEND | DESTROY | DISABLE | PAY) == 0 {
            owner
        } else {
            owner | RISKY_TOOL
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

/// What a text may leave off a name: `git_commit` speaks of `git_add_all` as `add_all`.
fn prefixes(tool: &str) -> Vec<&str> {
    let ends = tool.match_indices(['_', '-', '.']).take(MAX_PREFIX_WORDS);
    let short = ends.filter(|(at, _)| *at < MAX_PREFIX_BYTES);
    iter::once("")
        .chain(short.map(|(at, _)| &tool[..=at]))
        .collect()
}

/// What the words of a name say that its tool does.
fn verbs(name: &str) -> Classes {
    let words = tokens::split(name)
        .into_iter()
        .filter_map(|token| lexicon::look_up(&token.word));
    words
        .filter(|classes| classes & INFLECTED == 0)
        .fold(0, |all, classes| all | classes & ACTION)
}
