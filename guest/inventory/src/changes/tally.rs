//! Counts changes, folds each wildcard into one row, and keeps the rows that matter most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::news::{Entry, Kind};
use crate::checks::Severity;
use crate::classify::WILDCARD;
use crate::filter;
use crate::snapshot::Snapshot;

/// A snapshot's largest wildcards, up to this many, are known to be in it. Any other would be new.
const MAX_WILDCARDS: u32 = 10_000;

/// The rows that a caller will show.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub most: usize,
    /// `maybe_new` and `maybe_gone` are listed too, and not only counted.
    pub has_maybe: bool,
}

impl Wanted {
    pub fn first(most: usize) -> Self {
        Self {
            most,
            has_maybe: false,
        }
    }
}

pub struct Changes {
    pub counts: Counts,
    /// The first rows, the riskiest first.
    pub entries: Vec<Entry>,
    /// The number of rows that there are to list.
    pub total: u64,
}

#[derive(Default)]
pub struct Counts {
    ours: BTreeMap<Kind, u64>,
    candidates: BTreeMap<Kind, u64>,
    /// The candidates that have gained a high finding.
    risky_candidates: u64,
}

impl Counts {
    pub fn ours(&self, kind: Kind) -> u64 {
        self.ours.get(&kind).copied().unwrap_or(0)
    }

    pub fn candidates(&self, kind: Kind) -> u64 {
        self.candidates.get(&kind).copied().unwrap_or(0)
    }

    /// It always has `new`, `gone` and `changed`, and any other key only if that is not 0.
    pub fn to_json(&self) -> Value {
        let mut counts = json!({"new": 0, "gone": 0, "changed": 0});
        for (kind, &count) in &self.ours {
            counts[kind.name()] = count.into();
        }
        for (kind, &count) in &self.candidates {
            counts["candidates"][kind.name()] = count.into();
        }
        if self.risky_candidates > 0 {
            counts["candidates"]["high"] = self.risky_candidates.into();
        }
        counts
    }
}

/// The assets of one wildcard that changed in one way.
struct Fold {
    riskiest: Entry,
    assets: u64,
}

pub struct Tally {
    wanted: Wanted,
    changes: Changes,
    folds: BTreeMap<String, BTreeMap<Kind, Fold>>,
}

impl Tally {
    pub fn new(wanted: Wanted) -> Self {
        Self {
            wanted,
            changes: Changes {
                counts: Counts::default(),
                entries: Vec::new(),
                total: 0,
            },
            folds: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, mut entry: Entry) {
        // An asset on several addresses lists the wildcard of each.
        let pattern = std::mem::take(&mut entry.wildcard);
        let pattern = pattern.split(", ").next().unwrap_or_default();
        if pattern.is_empty() {
            return self.list(entry);
        }
        let folds = self.folds.entry(pattern.to_owned()).or_default();
        match folds.get_mut(&entry.kind) {
            Some(fold) => {
                fold.assets += 1;
                if order(&entry) < order(&fold.riskiest) {
                    fold.riskiest = entry;
                }
            }
            None => {
                let fold = Fold {
                    riskiest: entry,
                    assets: 1,
                };
                folds.insert(fold.riskiest.kind, fold);
            }
        }
    }

    /// `scattered` are further wildcards that both snapshots have.
    pub fn finish(
        mut self,
        newer: &Snapshot,
        older: &Snapshot,
        scattered: impl Iterator<Item = String>,
    ) -> Changes {
        if !self.folds.is_empty() {
            let mut lasting = &wildcards(newer) & &wildcards(older);
            lasting.extend(scattered);
            for (pattern, folds) in std::mem::take(&mut self.folds) {
                self.list_wildcard(&pattern, folds, lasting.contains(&pattern));
            }
        }
        self.keep_first();
        self.changes
    }

    /// A wildcard that both snapshots have is no news, however many of its assets came and went.
    fn list_wildcard(&mut self, pattern: &str, folds: BTreeMap<Kind, Fold>, is_lasting: bool) {
        let pattern = pattern.split(' ').next().unwrap_or(pattern);
        let (host, port) = pattern.rsplit_once(':').unwrap_or((pattern, ""));
        let ([what, members], [what_in_chinese, members_in_chinese]) = match port {
            "*" => (
                ["answers on every port", "port(s)"],
                ["所有端口均有响应", "个端口"],
            ),
            _ => (["wildcard DNS", "name(s)"], ["泛解析", "个域名"]),
        };
        let row = |entry: Entry, english: String, chinese: String| Entry {
            host: host.trim_matches(['[', ']']).to_owned(),
            port: port.to_owned(),
            fold: Some([
                format!("{what}: {english}"),
                format!("{what_in_chinese}：{chinese}"),
            ]),
            ..entry
        };
        let mut churn = None;
        let mut came = 0;
        let mut went = 0;
        for (kind, Fold { riskiest, assets }) in folds {
            match kind {
                Kind::New | Kind::MaybeNew if is_lasting => came += assets,
                Kind::Gone | Kind::MaybeGone if is_lasting => went += assets,
                _ => {
                    let english = format!("{assets} {members}");
                    self.list(row(
                        riskiest,
                        english,
                        format!("{assets} {members_in_chinese}"),
                    ));
                    continue;
                }
            }
            churn.get_or_insert(riskiest);
        }
        if let Some(entry) = churn {
            self.list(Entry {
                kind: Kind::Wildcard,
                severity: None,
                ..row(
                    entry,
                    format!("{came} {members} came and {went} went"),
                    format!("新增 {came} {members_in_chinese}，消失 {went} 个"),
                )
            });
        }
    }

    fn list(&mut self, entry: Entry) {
        let counts = &mut self.changes.counts;
        if entry.is_candidate {
            *counts.candidates.entry(entry.kind).or_default() += 1;
            counts.risky_candidates += u64::from(entry.severity == Some(Severity::High));
        } else {
            *counts.ours.entry(entry.kind).or_default() += 1;
        }
        if self.wanted.has_maybe || !matches!(entry.kind, Kind::MaybeNew | Kind::MaybeGone) {
            self.changes.total += 1;
            self.changes.entries.push(entry);
            if self.changes.entries.len() / 2 > self.wanted.most {
                self.keep_first();
            }
        }
    }

    /// The sort is stable, so rows that rank alike stay in the order of their names.
    fn keep_first(&mut self) {
        self.changes.entries.sort_by_key(order);
        self.changes.entries.truncate(self.wanted.most);
    }
}

/// News comes first, by the finding that it brings. A candidate's counts only if that is high.
fn order(entry: &Entry) -> impl Ord + use<> {
    let risk =
        (entry.severity).filter(|&severity| !entry.is_candidate || severity == Severity::High);
    (
        !entry.kind.is_news(),
        Reverse(risk),
        entry.is_candidate,
        entry.kind,
    )
}

fn wildcards(snapshot: &Snapshot) -> BTreeSet<String> {
    let in_wildcard = filter::not(filter::equals(WILDCARD, ""));
    let counts = snapshot.counts_by(WILDCARD, &in_wildcard, MAX_WILDCARDS);
    counts.into_iter().map(|(pattern, _)| pattern).collect()
}
