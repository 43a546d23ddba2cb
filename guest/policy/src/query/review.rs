//! Every mistake in a query, where a search stops at the first.

use fofa_dsl::{Expr, Mistake, MistakeKind};

use super::check::{self, Finding};
use super::confine;
use crate::settings::Settings;
use crate::wit::Limits;

#[derive(Default)]
pub(crate) struct Review {
    /// As much as could be read.
    pub(crate) tree: Option<Expr>,
    pub(crate) findings: Vec<Finding>,
}

impl Review {
    /// A query over the length limit is not read at all.
    pub(crate) fn of(text: &str, settings: &Settings, limits: &Limits) -> Self {
        if super::check_length(text, limits).is_err() {
            return Self::default();
        }
        let fofa_dsl::Diagnosis { mistakes, tree } = fofa_dsl::diagnose(text);
        let mut findings = Vec::new();
        if let Some(tree) = &tree {
            let ruled_out = settings.denied.mistakes(tree, &settings.extra_fields);
            let ruled_out = ruled_out.chain(confine::ambiguities(tree, settings));
            findings.extend(ruled_out.map(Finding::Sure).chain(check::findings(tree)));
        }
        findings.retain(|(Finding::Sure(found) | Finding::Doubt(found))| {
            !mistakes.iter().any(|slip| follows_from(found, slip))
        });
        findings.splice(..0, mistakes.into_iter().map(Finding::Sure));
        Self { tree, findings }
    }
}

/// Whether `found` is about the parser's guess at mending `slip`, and not about what was typed.
fn follows_from(found: &Mistake, slip: &Mistake) -> bool {
    match found.kind {
        MistakeKind::Key => {
            slip.kind == MistakeKind::ColonForm && slip.span.start == found.span.start
        }
        _ => found.span.start <= slip.span.end && slip.span.start <= found.span.end,
    }
}
