//! The page's table of assets: its columns, its words, and the filters that lead into it.

use crate::checks::{Check, Severity};
use crate::language::Language;
use crate::snapshot::{Evidence, OWNERSHIPS, Snapshot};
use crate::wit::document::{TableWords, Tone, Translation};

/// A page has room for these columns. A workbook or a list has them all.
pub const PAGE_FIELDS: &[&str] = &[
    "host",
    "ip",
    "port",
    "protocol",
    "title",
    "software",
    "severity",
    "check",
    "country",
    "ownership",
    "evidence",
];

/// The page's links filter by these, whichever columns it shows.
const LINKED_FIELDS: [&str; 6] = ["ip", "port", "check", "severity", "software", "ownership"];

pub fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::High => Tone::High,
        Severity::Medium => Tone::Medium,
        Severity::Low => Tone::Low,
    }
}

/// What a reader would type to see a check's assets.
pub fn check_filter(check: &Check) -> String {
    if check.id.contains(char::is_whitespace) {
        format!(r#"check="{}""#, check.id)
    } else {
        format!("check={}", check.id)
    }
}

/// The fields that a page shows, and after them those that it needs besides.
pub fn with_linked_fields(mut fields: Vec<String>, snapshot: &Snapshot) -> Vec<String> {
    for field in LINKED_FIELDS.map(String::from) {
        if snapshot.offers(&field) && !fields.contains(&field) {
            fields.push(field);
        }
    }
    fields.push("name".to_owned());
    fields
}

pub fn words(fields: &[String], snapshot: &Snapshot, language: Language) -> TableWords {
    TableWords {
        heading: language.pick("Assets", "资产"),
        headings: fields.iter().map(|field| language.term(field)).collect(),
        translations: match language {
            Language::English => Vec::new(),
            Language::Chinese => translations(snapshot, language),
        },
        filter: language.pick("Filter", "筛选"),
        help: language.pick(
            "Type a word, a port, an address, a block such as 192.0.2.0/24, a name:port, or a column \
             and a value such as protocol=rdp. The table has candidates too.",
            "可输入关键词、端口、地址、网段（如 192.0.2.0/24）、域名:端口，或“列名=值”（如 协议=rdp）。表中含归属待确认的资产。",
        ),
        any_column: language.pick("Any column", "所有列"),
        previous: language.pick("Previous", "上一页"),
        next: language.pick("Next", "下一页"),
        position: language.pick("{first}–{last} of {total}", "第 {first}–{last} 条，共 {total} 条"),
    }
}

fn translations(snapshot: &Snapshot, language: Language) -> Vec<Translation> {
    let terms = OWNERSHIPS.map(|value| ("ownership", value)).into_iter();
    let terms = terms
        .chain(Severity::ALL.map(|severity| ("severity", severity.name())))
        .chain([
            ("evidence", "imported from a file"),
            ("evidence", "marked as ours"),
        ])
        .map(|(field, value)| (field, value, language.term(value)));
    let evidence = Evidence::ALL.map(|it| ("evidence", it.text(), it.chinese_text().to_owned()));
    let checks = snapshot.rules.checks.iter();
    let checks = checks.map(|check| ("check", &*check.id, language.title(check)));
    let translation = |(field, value, shown): (&str, &str, String)| Translation {
        field: field.to_owned(),
        value: value.to_owned(),
        shown,
    };
    terms
        .chain(evidence)
        .chain(checks)
        .map(translation)
        .collect()
}
