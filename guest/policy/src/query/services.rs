//! Searches for a service, such as SSH or RDP, under a domain.
//!
//! A service's row has a domain only where FOFA reached it by a name, which is about half the time.
//! Such a search misses the rest, so even an empty answer does not show that the service is closed.

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Operator, excerpt, names};

use crate::scope::Scope;

/// The usual ports of services that do not speak HTTP: remote access, files, mail, directories,
/// databases, queues and industrial control.
const SERVICE_PORTS: &[u16] = &[
    21, 22, 23, 25, 53, 69, 110, 111, 123, 135, 137, 139, 143, 161, 389, 445, 465, 500, 502, 554,
    587, 636, 873, 993, 995, 1080, 1194, 1433, 1521, 1723, 1883, 2049, 2181, 3306, 3389, 5060,
    5432, 5672, 5900, 5901, 6379, 9042, 9092, 11211, 27017,
];

/// The protocols that a website's row may have, besides those that start with `http`.
const WEB_PROTOCOLS: &[&str] = &["tls", "ssl", "unknown"];

/// The keys that only a web page has a value for.
const PAGE_KEYS: &[&str] = &["title", "body", "header", "status_code", "icon_hash"];

const BY_ADDRESS: &str = "Search for the domain alone to get its addresses, then for the service \
    with ip=\"…\" in place of the name. fofa_host lists one host's ports.";
const UNDER_SCOPE: &str = "fofa_host lists the ports of a name in scope. To search for services, \
    have the operator add the machines' addresses to scope.networks.";

/// What the terms around a condition ask of every row that it could match.
#[derive(Clone, Copy, Default)]
struct Context {
    needs_name: bool,
    /// Whether the author is after a web page, on whatever port.
    needs_page: bool,
    /// Whether the condition is one of several alternatives.
    is_alternative: bool,
}

/// Reports the first service in `tree` that the query, or the scope, may keep from being found.
pub(super) fn mistake(tree: &Expr, scope: Option<&Scope>) -> Option<Mistake> {
    let is_scoped_by_name = scope.is_some_and(|scope| !scope.has_networks());
    let outermost = Context {
        needs_name: is_scoped_by_name,
        ..Context::default()
    };
    let service = missable_service(tree, outermost, outermost)?;
    let (limit, fix) = match is_scoped_by_name {
        true => ("the operator's scope has only domains", UNDER_SCOPE),
        false => ("this query asks for one", BY_ADDRESS),
    };
    let problem = format!(
        "Many service rows carry no domain, and {limit}, so {} may miss services that are open",
        excerpt(&service.to_string())
    );
    Some(Mistake::new(
        MistakeKind::Logic,
        service.value.span,
        problem,
        fix,
    ))
}

/// Finds a condition on a service where `context` asks for a name. The parser bounds the depth.
fn missable_service(expr: &Expr, mut context: Context, outermost: Context) -> Option<&Condition> {
    let terms = match expr {
        Expr::Condition(condition) => {
            let is_missable = context.needs_name && !context.needs_page;
            return (is_missable && is_service(condition, context)).then_some(condition);
        }
        Expr::Keyword(_) => return None,
        Expr::Group(inner) => return missable_service(inner, context, outermost),
        // The argument is about the other rows of the address.
        Expr::Call { argument, .. } => return missable_service(argument, outermost, outermost),
        Expr::And(terms) => {
            context.needs_name |= requires(expr, is_name);
            context.needs_page |= requires(expr, is_page);
            terms
        }
        Expr::Or(terms) => {
            context.is_alternative = true;
            terms
        }
    };
    let mut terms = terms.iter();
    terms.find_map(|term| missable_service(term, context, outermost))
}

/// Whether every row that matches `expr` matches a condition of this `kind`.
fn requires(expr: &Expr, kind: fn(&Condition) -> bool) -> bool {
    match expr {
        Expr::Condition(condition) => kind(condition),
        Expr::And(terms) => terms.iter().any(|term| requires(term, kind)),
        Expr::Or(terms) => terms.iter().all(|term| requires(term, kind)),
        Expr::Group(inner) => requires(inner, kind),
        Expr::Keyword(_) | Expr::Call { .. } => false,
    }
}

/// The text that `condition` looks for, in lower case, unless it excludes it or it is empty.
fn wanted(condition: &Condition) -> Option<String> {
    let text = condition.value.text().to_ascii_lowercase();
    (condition.operator != Operator::Excludes && !text.is_empty()).then_some(text)
}

fn is_name(condition: &Condition) -> bool {
    wanted(condition).is_some_and(|text| match condition.key.as_str() {
        "domain" => true,
        "is_domain" => text == "true",
        "host" => names::parse(names::in_cell(&text).trim_start_matches(['*', '.'])).is_some(),
        _ => false,
    })
}

fn is_page(condition: &Condition) -> bool {
    wanted(condition).is_some_and(|text| match condition.key.as_str() {
        "protocol" => text.starts_with("http"),
        key => PAGE_KEYS.contains(&key),
    })
}

fn is_service(condition: &Condition, context: Context) -> bool {
    wanted(condition).is_some_and(|text| match condition.key.as_str() {
        "port" => text.parse().is_ok_and(|port| SERVICE_PORTS.contains(&port)),
        "protocol" => {
            text.bytes()
                .all(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_' | b'(' | b')'))
                && !text.starts_with("http")
                && !WEB_PROTOCOLS.contains(&text.as_str())
        }
        "base_protocol" => text == "udp",
        "type" => text == "service",
        // `banner="x" || header="x"` is the usual way to look in both kinds of row.
        "banner" => !context.is_alternative,
        _ => false,
    })
}
