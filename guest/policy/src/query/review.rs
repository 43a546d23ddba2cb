//! Every mistake in a query, where a search stops at the first.

use fofa_dsl::{Expr, Mistake, MistakeKind};

use super::check::{self, Finding};
use super::confine;
use crate::settings::Settings;
use crate::wit::Limits;

#[derive(Default)]
pub(crate) struct Review {
    /// As much of the query as could be read.
    pub(crate) tree: Option<Expr>,
    pub(crate) findings: Vec<Finding>,
}

impl Review {
    /// Reviews `text`. A query over the length limit is not read at all.
    pub(crate) fn of(text: &str, settings: &Settings, limits: &Limits) -> Self {
        if super::check_length(text, limits).is_err() {
            return Self::default();
        }
        let fofa_dsl::Diagnosis { mistakes, tree } = fofa_dsl::diagnose(text);
        let mut findings = Vec::new();
        if let Some(tree) = &tree {
            let ruled_out = settings.denied.mistakes(tree, &settings.extra_fields);
            let ruled_out = ruled_out.chain(confine::ambiguities(tree, settings));
            findings.extend(ruled_out.map(Finding::Error).chain(check::findings(tree)));
        }
        findings.retain(|(Finding::Error(found) | Finding::Warning(found))| {
            !mistakes.iter().any(|typo| follows_from(found, typo))
        });
        // Where typos were fixed by guessing, the tree may not be what the author meant.
        if let Some(tree) = tree.as_ref().filter(|_| mistakes.is_empty()) {
            findings.extend(super::unmeant(tree, text, settings).map(Finding::Warning));
        }
        findings.splice(..0, mistakes.into_iter().map(Finding::Error));
        Self { tree, findings }
    }
}

/// Whether `found` is about the parser's guess at fixing `typo`, and not about what was typed.
fn follows_from(found: &Mistake, typo: &Mistake) -> bool {
    match found.kind {
        MistakeKind::Key => {
            typo.kind == MistakeKind::ColonForm && typo.span.start == found.span.start
        }
        _ => found.span.start <= typo.span.end && typo.span.start <= found.span.end,
    }
}
