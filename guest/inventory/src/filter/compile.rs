//! From `where`, in FOFA's syntax, to the typed filter that the host runs.

use std::net::IpAddr;

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Operator, excerpt};
use fofa_software::Catalogue;
use ipnet::IpNet;

use super::{Filter, any_of, equals, not, product, test};
use crate::checks::{Check, Severity};
use crate::classify::{CHECK, SEVERITY};
use crate::marks::ACCEPTED;
use crate::marks::owners::ON_RECORD;
use crate::snapshot::OWNERSHIPS;
use crate::software::SOFTWARE;
use crate::target::Target;
use crate::wit::{Comparison, Term};
use crate::{date, derived};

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
    "owner",
    "ownership",
    "port",
    "status_code",
    "target",
    "type",
];

/// FOFA's query keys that have another name as fields.
const RENAMED: [(&str, &str); 2] = [("app", "product"), ("category", "product_category")];

/// A bare keyword searches the software, and those of these that are saved.
const KEYWORD_FIELDS: [&str; 5] = ["product", "title", "server", "header", "banner"];

/// What the words of a `where` can stand for.
#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    pub now: u64,
    pub catalogue: &'a Catalogue,
    /// The checks that `check=` may name. A check's own `where` has none.
    pub checks: &'a [Check],
    pub saved_fields: &'a [String],
}

impl Vocabulary<'_> {
    pub fn compile(&self, text: &str) -> Result<Filter, Mistake> {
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
        self.translate(&tree)
    }

    /// The parser bounds the tree's depth, and with it this recursion.
    fn translate(&self, expr: &Expr) -> Result<Filter, Mistake> {
        let joined = |terms: &[Expr], joint: fn(u32) -> Term| {
            let parts = terms.iter().map(|term| self.translate(term));
            let mut filter = parts.collect::<Result<Vec<_>, _>>()?.concat();
            filter.push(joint(terms.len() as u32));
            Ok(filter)
        };
        match expr {
            Expr::And(terms) => joined(terms, Term::All),
            Expr::Or(terms) => joined(terms, Term::Any),
            Expr::Group(inner) => self.translate(inner),
            Expr::Condition(condition) => {
                let filter = self.affirm(condition).map_err(|expected| {
                    let problem = format!("`{}` cannot have this value", excerpt(&condition.key));
                    let fix = format!("Give {expected}.");
                    Mistake::new(MistakeKind::Value, condition.value.span, problem, fix)
                })?;
                Ok(match condition.operator {
                    Operator::Excludes => not(filter),
                    _ => filter,
                })
            }
            Expr::Keyword(word) if word.text().trim().is_empty() || word.text().contains('\0') => {
                Err(Mistake::new(
                    MistakeKind::Value,
                    word.span,
                    "This keyword is no text",
                    "Give a word, such as jenkins.",
                ))
            }
            Expr::Keyword(word) => Ok(self.keyword(&word.text())),
            Expr::Call { function, span, .. } => Err(Mistake::new(
                MistakeKind::Key,
                *span,
                format!("An inventory has no {}", function.name()),
                "Group by ip instead.",
            )),
        }
    }

    /// Reads `!=` as `=`. The error says what the value should be.
    fn affirm(&self, condition: &Condition) -> Result<Filter, &'static str> {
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
            _ if key.starts_with('@') => Err("a field such as title"),
            _ if self.checks.is_empty()
                && [key, dated_field].into_iter().any(derived::is_from_logbook) =>
            {
                Err("a check that does not rest on marks or the history")
            }
            ON_RECORD => either(equals(key, "true"), equals(key, "false")),
            "software.before" => product::version(self.catalogue, &value, true),
            "software.after" => product::version(self.catalogue, &value, false),
            _ if side == "before" || side == "after" => dated(dated_field, side, &value),
            CHECK | SEVERITY if self.checks.is_empty() => Err("a check that rests on no other"),
            CHECK | ACCEPTED if !value.is_empty() => {
                let mut checks = self.checks.iter();
                let named = checks.find(|check| check.id.eq_ignore_ascii_case(&value));
                let check = named.ok_or("a check as the findings name it, such as database")?;
                Ok(test(key, Comparison::HasItem, &check.id))
            }
            SEVERITY if !value.is_empty() => {
                let severity = Severity::named(&value).ok_or("low, medium or high")?;
                Ok(equals(SEVERITY, severity.name()))
            }
            SOFTWARE if !value.trim().is_empty() => Ok(product::filter(
                self.catalogue,
                condition.operator,
                value.trim(),
            )),
            "is_domain" => either(not(equals("domain", "")), equals("domain", "")),
            "is_ipv6" => {
                let has_colon = test("ip", Comparison::Contains, ":");
                either(has_colon.clone(), not(has_colon))
            }
            "cert.is_expired" => {
                let today = date::day(self.now);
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
                let block: IpNet =
                    block.map_err(|_| "an address, or a block such as 192.0.2.0/24")?;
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

    fn keyword(&self, word: &str) -> Filter {
        let is_saved = |field: &&str| self.saved_fields.iter().any(|saved| saved == field);
        let texts = KEYWORD_FIELDS.into_iter().filter(is_saved);
        let texts = texts.map(|field| test(field, Comparison::Contains, word));
        let software = product::filter(self.catalogue, Operator::Contains, word);
        any_of([software].into_iter().chain(texts))
    }
}

fn dated(field: &str, side: &str, value: &str) -> Result<Filter, &'static str> {
    date::parse(value).ok_or("a date such as 2026-12-01")?;
    let comparison = match side {
        "before" => Comparison::Before,
        _ => Comparison::NotBefore,
    };
    Ok(test(field, comparison, &value.replace('T', " ")))
}
