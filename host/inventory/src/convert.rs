//! Between the WIT's types and the store's. The store links no sandbox, so each has its own.

use fofa_sandbox::inventory::model::{self, Window};
use fofa_sandbox::inventory::{DerivedRow, SavedRow, feeds, saved};
use fofa_software::{Exploit, Release};
use fofa_store::inventory as store;

pub fn window(window: Window) -> store::Window {
    store::Window {
        offset: window.offset as usize,
        limit: window.limit as usize,
    }
}

pub fn filter(filter: Vec<model::Term>) -> Vec<store::Term> {
    filter.into_iter().map(term).collect()
}

fn term(term: model::Term) -> store::Term {
    let model::Test {
        field,
        comparison,
        value,
    } = match term {
        model::Term::Test(test) => test,
        model::Term::All(count) => return store::Term::All(count),
        model::Term::Any(count) => return store::Term::Any(count),
        model::Term::Not => return store::Term::Not,
    };
    let comparison = match comparison {
        model::Comparison::Equals => store::Comparison::Equals,
        model::Comparison::Contains => store::Comparison::Contains,
        model::Comparison::Wildcard => store::Comparison::Wildcard,
        model::Comparison::HasItem => store::Comparison::HasItem,
        model::Comparison::HasItemBefore => store::Comparison::HasItemBefore,
        model::Comparison::InNetwork => store::Comparison::InNetwork,
        model::Comparison::Before => store::Comparison::Before,
        model::Comparison::NotBefore => store::Comparison::NotBefore,
    };
    store::Term::Test {
        field,
        comparison,
        value,
    }
}

pub fn change(change: store::Change) -> saved::Change {
    let difference = |store::Difference {
                          field,
                          before,
                          after,
                      }| saved::Difference {
        field,
        before,
        after,
    };
    saved::Change {
        kind: match change.kind {
            store::ChangeKind::New => saved::ChangeKind::New,
            store::ChangeKind::Gone => saved::ChangeKind::Gone,
            store::ChangeKind::Changed => saved::ChangeKind::Changed,
            store::ChangeKind::MaybeNew => saved::ChangeKind::MaybeNew,
            store::ChangeKind::MaybeGone => saved::ChangeKind::MaybeGone,
        },
        name: change.name,
        port: change.port.to_string(),
        cells: change.cells,
        differences: change.differences.into_iter().map(difference).collect(),
        passed_before: change.passed_before,
        passed_after: change.passed_after,
    }
}

pub fn derivation(derivation: &saved::Derivation) -> store::Derivation {
    let field = |field: &saved::DerivedField| store::DerivedField {
        name: field.name.clone(),
        merging: match &field.merging {
            saved::Merging::Cells => store::Merging::Cells,
            saved::Merging::Items => store::Merging::Items,
            saved::Merging::Greatest => store::Merging::Greatest,
            saved::Merging::FirstOf(order) => store::Merging::FirstOf(order.clone()),
        },
    };
    store::Derivation {
        stage: match derivation.stage {
            model::Stage::Assets => store::Stage::Assets,
            model::Stage::Addresses => store::Stage::Addresses,
            model::Stage::Owners => store::Stage::Owners,
        },
        inputs: derivation.inputs.clone(),
        probes: derivation.probes.iter().cloned().map(filter).collect(),
        outputs: derivation.outputs.iter().map(field).collect(),
    }
}

pub fn saved_row(store::SavedRow { cells, passed }: store::SavedRow) -> SavedRow {
    SavedRow { cells, passed }
}

pub fn derived_row(row: DerivedRow) -> store::DerivedRow {
    let findings = row.findings.into_iter().map(|found| store::RowFinding {
        check: found.check,
        subject: found.subject,
        rank: found.rank,
        severity: found.severity,
    });
    store::DerivedRow {
        cells: row.cells,
        findings: findings.collect(),
    }
}

pub fn finding(found: store::Finding) -> saved::Finding {
    saved::Finding {
        check: found.check,
        subject: found.subject,
        rank: found.rank,
        values: found.values,
    }
}

pub fn exploit(entry: Exploit) -> feeds::Exploit {
    feeds::Exploit {
        vendor: entry.vendor,
        product: entry.product,
        cve: entry.cve,
        added: entry.added,
        is_ransomware: entry.is_ransomware,
    }
}

pub fn release(entry: Release) -> feeds::Release {
    feeds::Release {
        product: entry.product,
        cycle: entry.cycle,
        end: entry.end,
        has_ended: entry.has_ended,
    }
}
