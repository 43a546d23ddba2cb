//! From `where`, in FOFA's syntax, to the typed filter that the host runs.

use std::net::IpAddr;

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Operator, excerpt};
use ipnet::IpNet;

use crate::checks::{self, Check};
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::target::Target;
use crate::wit::{Comparison, Refusal, RefusalKind, Result, Term, Test, Window, saved};
use crate::{classify, date};

/// This keeps a filter within the host's bound on terms, which SQLite's on depth sets.
const MAX_CONDITIONS: usize = 300;

/// On these `=` means the whole value, so `port="80"` does not find 8080.
const WHOLE: &[&str] = &[
    "asn",
    "banner_hash",
    "base_protocol",
    "cert.sn",
    "cname_domain",
    "country",
    "domain",
    "header_hash",
    "icon_hash",
    "ownership",
    "port",
    "status_code",
    "target",
    "type",
];

/// FOFA's query keys that have another name as fields.
const RENAMED: [(&str, &str); 2] = [("app", "product"), ("category", "product_category")];

const OWNERSHIPS: [&str; 3] = ["confirmed", "linked", "candidate"];

pub type Filter = Vec<Term>;

pub fn equals(field: &str, value: &str) -> Filter {
    test(field, Comparison::Equals, value)
}

pub fn not(mut filter: Filter) -> Filter {
    filter.push(Term::Not);
    filter
}

pub fn all_of<const N: usize>(filters: [Filter; N]) -> Filter {
    let count = filters.iter().filter(|filter| !filter.is_empty()).count();
    let mut terms = filters.concat();
    terms.extend((count > 1).then_some(Term::All(count as u32)));
    terms
}

pub fn any_of<const N: usize>(filters: [Filter; N]) -> Filter {
    [filters.concat(), vec![Term::Any(N as u32)]].concat()
}

pub fn candidates() -> Filter {
    equals("ownership", "candidate")
}

pub fn fields(filter: &[Term]) -> impl Iterator<Item = &str> {
    filter.iter().filter_map(|term| match term {
        Term::Test(test) => Some(test.field.as_str()),
        _ => None,
    })
}

pub fn test(field: &str, comparison: Comparison, value: &str) -> Filter {
    vec![Term::Test(Test {
        field: field.to_owned(),
        comparison,
        value: value.to_owned(),
    })]
}

/// The request's `where`, over fields that the snapshot has. Without one, every row passes.
pub fn of_request(request: &Request, snapshot: &Snapshot) -> Result<Filter> {
    let Some(text) = request.arguments.text("where")? else {
        return Ok(Vec::new());
    };
    let checks = checks::all(request.settings)?;
    let filter = compile(&text, snapshot.now, &checks).map_err(|mistake| {
        Refusal::new(
            RefusalKind::InvalidQuery,
            format!("`where`: {}", mistake.render(&text)),
        )
    })?;
    for field in saved_fields(&filter, &checks)? {
        snapshot.require(&field)?;
    }
    if fields(&filter).any(|field| field == classify::TAGS) {
        classify::add_to(snapshot);
    }
    Ok(filter)
}

/// The fields without which a snapshot cannot answer the filter.
pub fn saved_fields(filter: &[Term], checks: &[Check]) -> Result<Vec<String>> {
    let mut needed = Vec::new();
    for term in filter {
        let Term::Test(test) = term else { continue };
        let is_tag_of = |check: &&Check| test.field == classify::TAGS && test.value == check.id;
        match checks.iter().find(is_tag_of) {
            Some(check) => needed.extend(check.fields()?.into_iter().take(1)),
            None => needed.push(test.field.clone()),
        }
    }
    Ok(needed)
}

/// Warns of a filter that finds nothing for a reason that its author may not see.
pub fn warnings(filter: &[Term], snapshot: &Snapshot) -> Vec<String> {
    let has = |names: [&str; 2]| fields(filter).any(|field| names.contains(&field));
    let by_name = (has(["domain", "host"]) && has(["port", "protocol"])).then(|| {
        let way = if snapshot.record.is_imported { "their addresses with ip=" } else { "target=" };
        format!(
            "This may miss services such as RDP and databases, since many carry no name. To find all \
             those on a domain's machines, use {way} in place of domain= or host=."
        )
    });
    let has_no_asset = |term: &&Term| {
        matches!(term, Term::Test(test) if test.field == "target")
            && saved::rows(
                &snapshot.select(vec![(*term).clone()], Vec::new()),
                Window::first(0),
            )
            .total
                == 0
    };
    let unknown = filter.iter().find(has_no_asset).map(|_| {
        "A `target` in `where` is none that this snapshot's assets came from. Group by target to see \
         those that are."
            .to_owned()
    });
    by_name.into_iter().chain(unknown).collect()
}

/// `check=` may name any of `checks`.
pub fn compile(text: &str, now: u64, checks: &[Check]) -> std::result::Result<Filter, Mistake> {
    let tree = fofa_dsl::parse(text)?;
    if let Some(excess) = tree.conditions().nth(MAX_CONDITIONS) {
        let problem = format!("There are more than {MAX_CONDITIONS} conditions");
        let fix = "Ask in several parts.";
        return Err(Mistake::new(
            MistakeKind::Value,
            excess.key_span,
            problem,
            fix,
        ));
    }
    translate(&tree, now, checks)
}

/// The parser bounds the tree's depth, and with it this recursion.
fn translate(expr: &Expr, now: u64, checks: &[Check]) -> std::result::Result<Filter, Mistake> {
    let joined = |terms: &[Expr], joint: fn(u32) -> Term| {
        let parts = terms.iter().map(|term| translate(term, now, checks));
        let mut filter = parts.collect::<std::result::Result<Vec<_>, _>>()?.concat();
        filter.push(joint(terms.len() as u32));
        Ok(filter)
    };
    match expr {
        Expr::And(terms) => joined(terms, Term::All),
        Expr::Or(terms) => joined(terms, Term::Any),
        Expr::Group(inner) => translate(inner, now, checks),
        Expr::Condition(condition) => {
            let filter = affirm(condition, now, checks).map_err(|expected| {
                let problem = format!("`{}` cannot have this value", excerpt(&condition.key));
                let fix = format!("Give {expected}.");
                Mistake::new(MistakeKind::Value, condition.value.span, problem, fix)
            })?;
            Ok(match condition.operator {
                Operator::Excludes => not(filter),
                _ => filter,
            })
        }
        Expr::Keyword(word) => Err(Mistake::new(
            MistakeKind::Key,
            word.span,
            "A keyword searches pages' bodies, which an inventory does not hold",
            format!("Give it a key, as in title={word}."),
        )),
        Expr::Call { function, span, .. } => Err(Mistake::new(
            MistakeKind::Key,
            *span,
            format!("An inventory has no {}", function.name()),
            "Group by ip instead.",
        )),
    }
}

/// Reads `!=` as `=`. The error says what the value should be.
fn affirm(
    condition: &Condition,
    now: u64,
    checks: &[Check],
) -> std::result::Result<Filter, &'static str> {
    let (key, value) = (condition.key.to_ascii_lowercase(), condition.value.text());
    let renamed = RENAMED.iter().find(|(old, _)| *old == key);
    let key = renamed.map_or(&*key, |(_, field)| field);
    let either = |when_true: Filter, when_false: Filter| match &*value.to_ascii_lowercase() {
        "true" => Ok(when_true),
        "false" => Ok(when_false),
        _ => Err("true or false"),
    };
    let (dated_field, side) = key.rsplit_once('.').unwrap_or(("lastupdatetime", key));
    match key {
        _ if value.contains('\0') => Err("text with no NUL"),
        _ if side == "before" || side == "after" => dated(dated_field, side, &value),
        "check" => {
            let named = checks
                .iter()
                .find(|check| check.id.eq_ignore_ascii_case(&value));
            let filter = named.and_then(|check| check.filter(now).ok());
            filter.ok_or("a check as the findings name it, such as database")
        }
        "is_domain" => either(not(equals("domain", "")), equals("domain", "")),
        "is_ipv6" => {
            let has_colon = test("ip", Comparison::Contains, ":");
            either(has_colon.clone(), not(has_colon))
        }
        "cert.is_expired" => {
            let today = date::day(now);
            let ends = |side| dated("cert.not_after", side, &today);
            either(ends("before")?, ends("after")?)
        }
        _ if value.is_empty() => Ok(equals(key, "")),
        _ if condition.operator == Operator::Wildcard => {
            Ok(test(key, Comparison::Wildcard, &value))
        }
        "ip" => {
            let block = value
                .parse()
                .or_else(|_| value.parse::<IpAddr>().map(IpNet::from));
            let block: IpNet = block.map_err(|_| "an address, or a block such as 192.0.2.0/24")?;
            Ok(test(key, Comparison::InNetwork, &block.to_string()))
        }
        "target" => {
            let target = Target::parse(&value).map(|target| target.to_string());
            Ok(equals(key, target.as_deref().unwrap_or(&value)))
        }
        "port" if value.parse::<u16>().is_err() => Err("one port, and join several with ||"),
        "ownership" if !OWNERSHIPS.contains(&&*value.to_ascii_lowercase()) => {
            Err("confirmed, linked or candidate")
        }
        // FOFA writes a service that runs over HTTP as `kubernetes(https)`.
        "protocol" => Ok(any_of([
            equals(key, &value),
            test(key, Comparison::Wildcard, &format!("{value}(*)")),
        ])),
        // These list several items between commas.
        "product" | "product_category" if condition.operator == Operator::Equals => {
            Ok(test(key, Comparison::HasItem, &value))
        }
        "product" | "product_category" => {
            let pattern = format!("*{}*", value.replace([' ', '-', '_'], "?"));
            Ok(test(key, Comparison::Wildcard, &pattern))
        }
        _ if condition.operator == Operator::Equals || WHOLE.contains(&key) => {
            Ok(equals(key, &value))
        }
        "cert.domain" => Ok(test(key, Comparison::HasItem, &value)),
        _ => Ok(test(key, Comparison::Contains, &value)),
    }
}

fn dated(field: &str, side: &str, value: &str) -> std::result::Result<Filter, &'static str> {
    date::parse(value).ok_or("a date such as 2026-12-01")?;
    let comparison = match side {
        "before" => Comparison::Before,
        _ => Comparison::NotBefore,
    };
    Ok(test(field, comparison, &value.replace('T', " ")))
}
