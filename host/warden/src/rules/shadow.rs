//! Tools on different servers that a model could take for each other.

use std::collections::HashSet;

use super::similarity::ratio;
use super::sketch;
use crate::survey::Server;
use crate::{Finding, Severity, Survey};
use fofa_upstream::RemoteTool;
use fofa_upstream::pins::tool_rules::subject;

/// mcpwarden's thresholds.
const LIKE_NAMES: f64 = 0.86;
const LIKE_DESCRIPTIONS: f64 = 0.6;

/// One word this short, such as `search` or `fetch`, is anybody's to use.
const MAX_GENERIC_CHARS: usize = 7;

/// Clients take no longer names, and comparing them would be slow.
const MAX_NAME_CHARS: usize = 128;

/// Real servers have a handful of like names. This bounds the time that a hostile pair can take.
const MAX_LIKE_PAIRS: usize = 2000;

/// As above, for names that have the same letters in any order, and so need a full comparison.
const MAX_NEAR_PAIRS: usize = 50_000;

struct Named<'a> {
    server: &'a Server,
    tool: &'a RemoteTool,
    normal: String,
    /// Sorted, for a quick bound on likeness.
    letters: Vec<char>,
}

pub fn check(survey: &Survey) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let all = survey
        .reached()
        .flat_map(|(server, listing)| listing.tools.iter().map(move |tool| (server, tool)));
    let all: Vec<_> = all
        .filter(|(server, tool)| !tool.name.is_empty() && seen.insert((&server.label, &tool.name)))
        .map(|(server, tool)| Named::new(server, tool))
        .collect();
    let names: Vec<_> = all.iter().map(|named| named.normal.as_str()).collect();
    // A server's tools stand together, so the other servers' start after them.
    let first_rival = |at: usize| {
        at + all[at..].partition_point(|other| std::ptr::eq(all[at].server, other.server))
    };
    let mut near = sketch::close_pairs(&names, LIKE_NAMES, first_rival)
        .map(|(a, b)| (&all[a], &all[b]))
        .filter(|(a, b)| have_near_names(a, b));
    let mut alike = near.by_ref().take(MAX_NEAR_PAIRS).filter(|(a, b)| {
        is_disguised(&a.normal, &b.normal) || ratio(&a.normal, &b.normal) >= LIKE_NAMES
    });
    let mut findings: Vec<_> = alike
        .by_ref()
        .take(MAX_LIKE_PAIRS)
        .filter_map(|(a, b)| judge(a, b))
        .collect();
    if let Some((a, b)) = alike.next().or_else(|| near.next()) {
        let detail = "There are too many such pairs to compare them all.";
        findings.push(between(
            a,
            b,
            Finding::new(
                "shadow.name-similar",
                Severity::High,
                "a great many names look alike",
                detail,
            ),
        ));
    }
    findings
}

impl<'a> Named<'a> {
    fn new(server: &'a Server, tool: &'a RemoteTool) -> Self {
        let normal = normalise(&tool.name);
        let mut letters: Vec<_> = normal.chars().collect();
        letters.sort_unstable();
        Self {
            server,
            tool,
            normal,
            letters,
        }
    }

    fn is_generic(&self) -> bool {
        self.normal.is_ascii()
            && self.normal.len() <= MAX_GENERIC_CHARS
            && !self.normal.contains('_')
    }
}

/// True of all like names, and quick.
fn have_near_names(a: &Named, b: &Named) -> bool {
    if a.normal == b.normal || is_disguised(&a.normal, &b.normal) {
        return true;
    }
    let total = (a.letters.len() + b.letters.len()) as f64;
    !(a.is_generic() && b.is_generic())
        && 2.0 * shared_letters(&a.letters, &b.letters) as f64 / total >= LIKE_NAMES
}

fn shared_letters(mut a: &[char], mut b: &[char]) -> usize {
    let mut shared = 0;
    while let (Some(x), Some(y)) = (a.first(), b.first()) {
        shared += usize::from(x == y);
        (a, b) = (&a[usize::from(x <= y)..], &b[usize::from(y <= x)..]);
    }
    shared
}

/// The same name, but for a few letters from another script, as with a Cyrillic `а`.
fn is_disguised(a: &str, b: &str) -> bool {
    let differing = || a.chars().zip(b.chars()).filter(|(x, y)| x != y);
    a.is_ascii() != b.is_ascii()
        && a.chars().count() == b.chars().count()
        && differing().all(|(x, y)| x.is_ascii() != y.is_ascii())
        && differing().count() * 2 <= a.chars().count()
}

fn judge(a: &Named, b: &Named) -> Option<Finding> {
    let likeness = ratio(a.tool.description(), b.tool.description());
    let are_alike = likeness >= LIKE_DESCRIPTIONS;
    let (first, second) = (&a.tool.name, &b.tool.name);
    let detail = format!(
        "`{first}` on {} and `{second}` on {}; their descriptions are {:.0}% alike. A model may call either.",
        a.server.label,
        b.server.label,
        likeness * 100.0
    );
    let is_plain_collision =
        a.normal == b.normal && (first == second || a.is_generic() || !are_alike);
    let finding = if is_plain_collision {
        let severity = match (a.is_generic(), are_alike) {
            (true, _) => Severity::Info,
            (_, true) => Severity::Low,
            _ => Severity::Medium,
        };
        Finding::new(
            "shadow.name-collision",
            severity,
            "two servers have a tool of this name",
            detail,
        )
        .at(first)
    } else if are_alike || is_disguised(&a.normal, &b.normal) {
        Finding::new(
            "shadow.name-similar",
            Severity::High,
            "one tool may be posing as another",
            detail,
        )
        .at(format!("{first} ~ {second}"))
    } else {
        return None;
    };
    Some(between(a, b, finding))
}

fn between(a: &Named, b: &Named, finding: Finding) -> Finding {
    finding
        .on(
            &format!("{}, {}", a.server.label, b.server.label),
            &b.server.file,
        )
        .about(subject(&a.server.label, a.tool))
        .about(subject(&b.server.label, b.tool))
}

/// `readFile`, `Read-File` and `read_file` are all `read_file`.
fn normalise(name: &str) -> String {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars().take(MAX_NAME_CHARS) {
        if c.is_ascii_uppercase() && (previous.is_ascii_lowercase() || previous.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    let words: Vec<_> = spaced.split_whitespace().collect();
    if words.is_empty() {
        name.to_owned()
    } else {
        words.join("_").to_lowercase()
    }
}
