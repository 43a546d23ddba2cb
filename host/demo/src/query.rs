//! Evaluates a parsed query. On text, `=` is a substring match, where FOFA matches whole tokens.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use fofa_dsl::{Condition, Expr, Function, Operator};
use ipnet::IpNet;
use regex::RegexBuilder;

use super::assets::Asset;
use super::fields::{self, Reader};
use super::rejection::Rejection;

/// Whether each asset of the pool matches, in the pool's order.
type Hits = Vec<bool>;

/// The assets of `pool` that match, in the same order.
pub fn select<'a>(query: &Expr, pool: &'a [Asset]) -> Result<Vec<&'a Asset>, Rejection> {
    Ok(chosen(pool, evaluate(query, pool)?).collect())
}

fn chosen(pool: &[Asset], hits: Hits) -> impl Iterator<Item = &Asset> {
    pool.iter()
        .zip(hits)
        .filter_map(|(asset, hit)| hit.then_some(asset))
}

/// The parser bounds the tree's depth, and with it this recursion.
fn evaluate(expr: &Expr, pool: &[Asset]) -> Result<Hits, Rejection> {
    let combine = |terms: &[Expr], start: bool, join: fn(bool, bool) -> bool| {
        terms
            .iter()
            .try_fold(vec![start; pool.len()], |so_far, term| {
                let pairs = so_far.into_iter().zip(evaluate(term, pool)?);
                Ok(pairs.map(|(left, right)| join(left, right)).collect())
            })
    };
    match expr {
        Expr::And(terms) => combine(terms, true, |left, right| left && right),
        Expr::Or(terms) => combine(terms, false, |left, right| left || right),
        Expr::Group(inner) => evaluate(inner, pool),
        Expr::Call {
            function, argument, ..
        } => {
            let hits = whole_machines(pool, evaluate(argument, pool)?);
            Ok(negated_if(*function == Function::IpExclude, hits))
        }
        Expr::Keyword(word) => {
            let word = word.text().to_lowercase();
            // The body repeats the title.
            let readers = ["body", "header", "banner", "host"].map(fields::reader);
            let mentions = |asset| {
                readers
                    .iter()
                    .flatten()
                    .any(|read| read(asset).to_lowercase().contains(&word))
            };
            Ok(pool.iter().map(mentions).collect())
        }
        Expr::Condition(Condition {
            key,
            operator,
            value,
            ..
        }) => {
            let hits = condition(&key.to_lowercase(), *operator, &value.text(), pool)?;
            Ok(negated_if(*operator == Operator::Excludes, hits))
        }
    }
}

fn negated_if(negate: bool, hits: Hits) -> Hits {
    hits.into_iter().map(|hit| hit != negate).collect()
}

/// Spreads each hit to every asset at the same address.
fn whole_machines(pool: &[Asset], hits: Hits) -> Hits {
    let addresses: HashSet<_> = chosen(pool, hits).map(|asset| asset.machine.ip).collect();
    pool.iter()
        .map(|asset| addresses.contains(&asset.machine.ip))
        .collect()
}

/// Treats `!=` as `=`: the caller negates it.
fn condition(
    key: &str,
    operator: Operator,
    value: &str,
    pool: &[Asset],
) -> Result<Hits, Rejection> {
    let read = |field| fields::reader(field).ok_or(Rejection::Syntax);
    let list = |read| compare(read, Shape::List, operator, value, pool);
    match key {
        "ip" if !value.is_empty() && operator != Operator::Wildcard => {
            let block = value
                .parse::<IpNet>()
                .or_else(|_| value.parse::<IpAddr>().map(IpNet::from));
            let block = block.map_err(|_| Rejection::Syntax)?;
            Ok(pool
                .iter()
                .map(|asset| block.contains(&asset.machine.ip))
                .collect())
        }

        "after" | "before" => dated(read("lastupdatetime")?, key, value, pool),
        "cert.not_after.after" | "cert.not_after.before" => {
            dated(read("cert.not_after")?, key, value, pool)
        }
        "cert.not_before.after" | "cert.not_before.before" => {
            dated(read("cert.not_before")?, key, value, pool)
        }

        "ip_country" | "ip_region" | "ip_city" | "ip_after" | "ip_before" => {
            let hits = condition(key.trim_start_matches("ip_"), operator, value, pool)?;
            Ok(whole_machines(pool, hits))
        }
        "ip_ports" => {
            let wanted = value
                .split(',')
                .map(number)
                .collect::<Result<BTreeSet<_>, _>>()?;
            Ok(by_open_ports(pool, |open| open.is_superset(&wanted)))
        }
        "port_size" => number(value).map(|count| by_open_ports(pool, |open| open.len() == count)),
        "port_size_gt" => number(value).map(|count| by_open_ports(pool, |open| open.len() > count)),
        "port_size_lt" => number(value).map(|count| by_open_ports(pool, |open| open.len() < count)),

        "app" | "product" => list(read("product")?),
        "category" => list(read("product_category")?),
        "country" => {
            list(|a| [a.machine.network.country, a.machine.network.chinese_country].join(","))
        }
        "region" => {
            list(|a| [a.machine.network.region, a.machine.network.chinese_region].join(","))
        }
        "port" | "protocol" | "base_protocol" | "domain" | "cname_domain" | "asn" | "type"
        | "status_code" | "cert.sn" | "icon_hash" | "header_hash" | "body_hash" | "banner_hash" => {
            list(read(key)?)
        }

        // FOFA returns these, but cannot filter on them.
        "link" | "country_name" | "lastupdatetime" | "product_category" | "latitude"
        | "longitude" => Err(Rejection::Syntax),
        _ => compare(read(key)?, Shape::Text, operator, value, pool),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// `=` finds any part of it.
    Text,
    /// Values between commas, each matched whole: `port="80"` does not find 8080.
    List,
}

fn compare(
    read: Reader,
    shape: Shape,
    operator: Operator,
    value: &str,
    pool: &[Asset],
) -> Result<Hits, Rejection> {
    if value.is_empty() {
        return Ok(pool.iter().map(|asset| read(asset).is_empty()).collect());
    }
    let wanted = value.to_lowercase();
    let matches: Box<dyn Fn(&str) -> bool> = match operator {
        Operator::Wildcard => {
            // The regex crate never backtracks, and refuses a pattern that is too large.
            let pattern = regex::escape(&wanted)
                .replace(r"\*", ".*")
                .replace(r"\?", ".");
            let pattern = RegexBuilder::new(&format!("^{pattern}$"))
                .dot_matches_new_line(true)
                .build();
            let pattern = pattern.map_err(|_| Rejection::Syntax)?;
            Box::new(move |text| pattern.is_match(text))
        }
        Operator::Contains | Operator::Excludes if shape == Shape::Text => {
            Box::new(|text| text.contains(&wanted))
        }
        _ => Box::new(|text| text == wanted),
    };
    let hit = |asset| {
        let text = read(asset).to_lowercase();
        match shape {
            Shape::Text => matches(&text),
            Shape::List => text.split(',').any(&matches),
        }
    };
    Ok(pool.iter().map(hit).collect())
}

/// FOFA's timestamps sort as text, so a year or a date compares as its own first moment.
fn dated(read: Reader, key: &str, bound: &str, pool: &[Asset]) -> Result<Hits, Rejection> {
    let layout = bound.replace(|c: char| c.is_ascii_digit(), "0");
    if !matches!(
        layout.as_str(),
        "0000" | "0000-00-00" | "0000-00-00 00:00:00"
    ) {
        return Err(Rejection::Syntax);
    }
    let wants_earlier = key.ends_with("before");
    let in_range = |time: String| !time.is_empty() && (time.as_str() < bound) == wants_earlier;
    Ok(pool.iter().map(read).map(in_range).collect())
}

fn by_open_ports(pool: &[Asset], test: impl Fn(&BTreeSet<usize>) -> bool) -> Hits {
    let mut open = HashMap::<_, BTreeSet<_>>::new();
    for asset in pool {
        open.entry(asset.machine.ip)
            .or_default()
            .insert(asset.port.into());
    }
    pool.iter()
        .map(|asset| open.get(&asset.machine.ip).is_some_and(&test))
        .collect()
}

fn number(text: &str) -> Result<usize, Rejection> {
    text.trim().parse().map_err(|_| Rejection::Syntax)
}
