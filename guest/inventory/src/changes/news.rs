//! Tells news from noise: another spelling is no change, and a renewed certificate or a CDN's next
//! address is an event of its own, which fails no run.

use std::collections::BTreeSet;

use crate::checks::Severity;
use crate::classify;
use crate::filter::{self, Filter};
use crate::language::Language;
use crate::networks;
use crate::snapshot::Snapshot;
use crate::wit::Result;
use crate::wit::saved::{Change, ChangeKind, Difference};

pub const COLUMNS: [&str; 8] = [
    "change",
    "host",
    "port",
    "protocol",
    "title",
    "ownership",
    "severity",
    "details",
];

/// What a change says of its asset, where both snapshots have it.
const READ: [&str; 4] = ["protocol", "title", "ownership", "org"];

/// A renewal changes these, and no other field.
const CERTIFICATE_FIELDS: &[&str] = &[
    "cert",
    "cert.is_valid",
    "cert.issuer.cn",
    "cert.issuer.org",
    "cert.not_after",
    "cert.not_before",
    "cert.sn",
];

/// A move between one network's addresses changes these, and no other field.
const LOCATION_FIELDS: &[&str] = &[
    "asn",
    "city",
    "country",
    "country_name",
    "ip",
    "latitude",
    "longitude",
    "region",
];

/// The places of these two among the probes. The checks' follow.
const CANDIDATE_PROBE: u32 = 0;
const SHARED_PROBE: u32 = 1;
const FIRST_CHECK_PROBE: usize = 2;

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    New,
    Gone,
    Changed,
    MaybeNew,
    MaybeGone,
    Renewed,
    Moved,
    /// Some assets of a wildcard came or went.
    Wildcard,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Gone => "gone",
            Self::Changed => "changed",
            Self::MaybeNew => "maybe_new",
            Self::MaybeGone => "maybe_gone",
            Self::Renewed => "renewed",
            Self::Moved => "moved",
            Self::Wildcard => "wildcard",
        }
    }

    pub fn is_news(self) -> bool {
        self < Self::Renewed
    }
}

/// One row of the changes.
pub struct Entry {
    pub kind: Kind,
    pub host: String,
    pub port: String,
    pub protocol: String,
    pub title: String,
    pub ownership: String,
    /// The severity of the gravest finding that the asset has, and did not have before.
    pub severity: Option<Severity>,
    pub differences: Vec<Difference>,
    /// What the row stands for, if that is more than one asset. It is in English and in Chinese.
    pub fold: Option<[String; 2]>,
    /// The asset was never more than a candidate.
    pub is_candidate: bool,
    /// The pattern of the wildcard that the asset belongs to, if it does.
    pub wildcard: String,
}

impl Entry {
    /// The cells of [`COLUMNS`].
    pub fn row(&self, language: Language) -> Vec<String> {
        let severity = self.severity.map_or("", Severity::name);
        let fold = self.fold.clone().map(|texts| language.of(texts));
        let differences = self
            .differences
            .iter()
            .map(|found| describe(found, language));
        let details = Vec::from_iter(fold.into_iter().chain(differences));
        vec![
            language.term(self.kind.name()),
            self.host.clone(),
            self.port.clone(),
            self.protocol.clone(),
            self.title.clone(),
            language.term(&self.ownership),
            language.term(severity),
            details.join(&language.pick("; ", "；")),
        ]
    }
}

/// Says what to ask the host about each asset that differs, and reads its answers.
pub struct Reader {
    pub fields: Vec<String>,
    pub probes: Vec<Filter>,
    severities: Vec<Severity>,
}

impl Reader {
    pub fn new(newer: &Snapshot, older: &Snapshot) -> Result<Self> {
        let fields = READ.into_iter().filter(|f| newer.has(f) && older.has(f));
        let mut reader = Self {
            fields: fields
                .chain([classify::WILDCARD])
                .map(String::from)
                .collect(),
            probes: vec![filter::candidates(), classify::tagged(classify::SHARED)],
            severities: Vec::new(),
        };
        for check in &newer.rules.checks {
            // A finding is not gained if it shows only because more is saved now.
            let is_read_alike = |field: &String| newer.has(field) == older.has(field);
            if !check.needs(newer)?.read.iter().all(is_read_alike) {
                continue;
            }
            for severity in check.severities() {
                let tag = classify::finding_tag(check, severity);
                reader.probes.push(classify::tagged(&tag));
                reader.severities.push(severity);
            }
        }
        Ok(reader)
    }

    /// Gives nothing if only spellings differ.
    pub fn read(&self, mut change: Change) -> Option<Entry> {
        change
            .differences
            .retain(|found| meaning(&found.before) != meaning(&found.after));
        let cell = |field: &str| {
            let place = self.fields.iter().position(|read| read == field);
            place
                .and_then(|at| change.cells.get(at))
                .cloned()
                .unwrap_or_default()
        };
        let before = &change.passed_before;
        let after = &change.passed_after;
        let severity_of = |&probe: &u32| {
            let check = (probe as usize).checked_sub(FIRST_CHECK_PROBE)?;
            self.severities.get(check).copied()
        };
        let gained = after.iter().filter(|probe| !before.contains(probe));
        let severity = gained.filter_map(severity_of).max();
        let passes_in_both = |probe| before.contains(&probe) && after.contains(&probe);
        let kind = match change.kind {
            ChangeKind::New => Kind::New,
            ChangeKind::Gone => Kind::Gone,
            ChangeKind::MaybeNew => Kind::MaybeNew,
            ChangeKind::MaybeGone => Kind::MaybeGone,
            ChangeKind::Changed if change.differences.is_empty() => return None,
            ChangeKind::Changed if severity > Some(Severity::Low) => Kind::Changed,
            ChangeKind::Changed => {
                // Another address of a database is another machine to close, whoever hosts it.
                let is_risky = after.iter().filter_map(severity_of).max() == Some(Severity::High);
                let is_balanced =
                    passes_in_both(SHARED_PROBE) || networks::rotating(&cell("org")).is_some();
                let rotates = is_balanced && !is_risky;
                kind_of_change(&change.differences, rotates)
            }
        };
        let is_candidate = match change.kind {
            ChangeKind::Changed => passes_in_both(CANDIDATE_PROBE),
            _ => before
                .iter()
                .chain(after)
                .any(|&probe| probe == CANDIDATE_PROBE),
        };
        Some(Entry {
            kind,
            protocol: cell("protocol"),
            title: cell("title"),
            ownership: cell("ownership"),
            wildcard: cell(classify::WILDCARD),
            fold: None,
            severity,
            is_candidate,
            host: change.name,
            port: change.port,
            differences: change.differences,
        })
    }
}

fn kind_of_change(differences: &[Difference], rotates: bool) -> Kind {
    let is_renewed = differences.iter().any(|found| {
        ["cert.not_after", "cert.not_before"].contains(&found.field.as_str())
            && !found.before.is_empty()
            && found.after.last() > found.before.last()
    });
    let has_moved = rotates && differences.iter().any(|found| found.field == "ip");
    let is_explained = |found: &Difference| {
        let field = found.field.as_str();
        (is_renewed && CERTIFICATE_FIELDS.contains(&field))
            || (has_moved && (LOCATION_FIELDS.contains(&field) || is_one_network(found)))
    };
    if !differences.iter().all(is_explained) {
        Kind::Changed
    } else if is_renewed {
        Kind::Renewed
    } else {
        Kind::Moved
    }
}

/// Whether `org` differs only as `AMAZON-02` does from `AMAZON-AES`.
fn is_one_network(found: &Difference) -> bool {
    let orgs = found.before.iter().chain(&found.after);
    let networks: BTreeSet<_> = orgs.map(|org| networks::rotating(org)).collect();
    found.field == "org" && networks.len() == 1 && !networks.contains(&None)
}

/// A field's values without what only spelling decides: case, spacing, entities, the order of a list, and the
/// dash that some exports write for an unknown place.
fn meaning(values: &[String]) -> BTreeSet<String> {
    let values: Vec<_> = values
        .iter()
        .map(html_escape::decode_html_entities)
        .collect();
    let items = values.iter().flat_map(|value| value.split(','));
    let items = items.map(|item| item.split_whitespace().collect::<Vec<_>>().join(" "));
    let known = items.filter(|item| !["", "-"].contains(&item.as_str()));
    known.map(|item| item.to_lowercase()).collect()
}

fn describe(found: &Difference, language: Language) -> String {
    let list = |values: &[String]| match values {
        [] => language.pick("(none)", "（无）"),
        [owner] if found.field == "ownership" => language.term(owner),
        values => values.join(", "),
    };
    let field = language.term(&found.field);
    let colon = language.pick(": ", "：");
    format!(
        "{field}{colon}{} → {}",
        list(&found.before),
        list(&found.after)
    )
}
