//! Terms that are each sound, and are joined in a way that their author can hardly have meant.

use std::collections::BTreeMap;
use std::net::IpAddr;

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Operator, Span, excerpt, names};
use ipnet::IpNet;

/// The most terms of a chain to show, which is enough to see where the brackets fall.
const MAX_SHOWN_TERMS: usize = 4;

/// The length of `YYYY-MM-DD`.
const DATE_BYTES: usize = 10;

pub(super) fn mistakes(tree: &Expr) -> impl Iterator<Item = Mistake> {
    let found = tree.nodes().flat_map(|node| match node {
        Expr::And(terms) => [contradiction(terms), empty_period(terms)],
        Expr::Or(terms) => [missing_brackets(terms), tautology(terms)],
        _ => [None, None],
    });
    found.flatten()
}

/// Reports `a && b || c`, which is often written for `a && (b || c)`.
fn missing_brackets(alternatives: &[Expr]) -> Option<Mistake> {
    let bare = alternatives
        .iter()
        .position(|term| matches!(term, Expr::And(_)))?;
    // The alternative before the first `&&` is shown too, and any others before it are not.
    let skipped = bare.saturating_sub(1);
    let lead = if skipped > 0 { "... || " } else { "" };
    let reading = shown(&alternatives[skipped..], " || ");
    Some(Mistake::new(
        MistakeKind::Logic,
        first_span(&alternatives[bare])?,
        format!("&& and || are mixed with no brackets, which is read as {lead}{reading}"),
        "Add brackets to say what you mean: FOFA does not state which binds first.",
    ))
}

/// Writes the start of a chain, with brackets around each chain of `&&` in it.
fn shown(terms: &[Expr], joint: &str) -> String {
    let show = |term: &Expr| match term {
        Expr::And(terms) => format!("({})", shown(terms, " && ")),
        _ => excerpt(&term.to_string()),
    };
    let mut parts: Vec<_> = terms.iter().take(MAX_SHOWN_TERMS).map(show).collect();
    parts.extend((terms.len() > MAX_SHOWN_TERMS).then(|| "...".to_owned()));
    parts.join(joint)
}

fn first_span(expr: &Expr) -> Option<Span> {
    expr.nodes().find_map(|node| match node {
        Expr::Condition(condition) => Some(condition.key_span),
        Expr::Keyword(value) => Some(value.span),
        _ => None,
    })
}

/// Reports `port="80" && port="443"`, which no row matches.
fn contradiction(terms: &[Expr]) -> Option<Mistake> {
    let pair = exclusive_pair(terms, &[Operator::Contains, Operator::Equals])?;
    let fix = match pair[0].key.as_str() {
        "port" => "Join them with ||. For addresses with both ports open, use ip_ports.",
        _ => "Join them with ||.",
    };
    Some(about_pair(pair, "no row matches both", " and ", fix))
}

/// Reports `port!="80" || port!="443"`, which every row matches.
fn tautology(terms: &[Expr]) -> Option<Mistake> {
    let pair = exclusive_pair(terms, &[Operator::Excludes])?;
    let fix = "To leave out both, join them with &&.";
    Some(about_pair(pair, "every row matches", " or ", fix))
}

fn about_pair(pair: [&Condition; 2], verdict: &str, joint: &str, fix: &str) -> Mistake {
    let shown = pair
        .map(|condition| excerpt(&condition.to_string()))
        .join(joint);
    let problem = format!("A row has one `{}`, so {verdict} {shown}", pair[0].key);
    Mistake::new(MistakeKind::Logic, pair[1].key_span, problem, fix)
}

/// Finds two of `terms` with one of `operators` whose values no row has at once. Each is compared
/// with the first for its key, so the work is in proportion to the query.
fn exclusive_pair<'a>(terms: &'a [Expr], operators: &[Operator]) -> Option<[&'a Condition; 2]> {
    let mut firsts = BTreeMap::new();
    let mut candidates = conditions(terms).filter(|next| operators.contains(&next.operator));
    candidates.find_map(|next| {
        let first = *firsts.entry(next.key.as_str()).or_insert(next);
        are_exclusive(first, next)?.then_some([first, next])
    })
}

/// Whether no row has both values of one key. It is unknown where a row may have several, or where
/// a value may match only a part.
fn are_exclusive(first: &Condition, second: &Condition) -> Option<bool> {
    let texts = || [first, second].map(|condition| condition.value.text());
    match first.key.as_str() {
        "port" | "status_code" | "asn" => {
            let [a, b] = texts().map(|text| text.parse::<u32>().ok());
            Some(a? != b?)
        }
        "country" => {
            let [a, b] = texts().map(|text| (text.len() == 2).then(|| text.to_ascii_lowercase()));
            Some(a? != b?)
        }
        "domain" => {
            let [a, b] = texts().map(|text| names::parse(&text));
            let (a, b) = (a?, b?);
            Some(names::is_root(&a) && names::is_root(&b) && !a.contains(&b) && !b.contains(&a))
        }
        "ip" => {
            let [a, b] = texts().map(|text| block(&text));
            Some(!a?.contains(&b?) && !b?.contains(&a?))
        }
        _ => None,
    }
}

fn block(text: &str) -> Option<IpNet> {
    let address = || text.parse::<IpAddr>().ok().map(IpNet::from);
    text.parse().ok().or_else(address)
}

/// Reports `after="2025-06-01" && before="2025-01-01"`. Such dates sort as text.
fn empty_period(terms: &[Expr]) -> Option<Mistake> {
    let bound = |key: &str| {
        let condition = conditions(terms).find(|condition| condition.key == key)?;
        let date = condition.value.text().get(..DATE_BYTES)?.to_owned();
        super::values::starts_like_a_date(&date).then_some((date, condition.key_span))
    };
    let ((after, _), (before, span)) = (bound("after")?, bound("before")?);
    (after > before).then(|| {
        let problem = format!("No date is both after {after} and before {before}");
        Mistake::new(MistakeKind::Logic, span, problem, "Swap the two dates.")
    })
}

/// The terms that are one condition each, in brackets or not.
fn conditions(terms: &[Expr]) -> impl Iterator<Item = &Condition> {
    terms.iter().filter_map(|mut term| {
        while let Expr::Group(inner) = term {
            term = inner;
        }
        match term {
            Expr::Condition(condition) => Some(condition),
            _ => None,
        }
    })
}
