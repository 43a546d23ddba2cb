//! Builds a query from the filters of `fofa_search_structured`. It builds a tree and prints that,
//! so a value is only ever a value.

use std::ops::RangeInclusive;

use fofa_arguments::Arguments;
use fofa_dsl::{Condition, Expr, Operator, excerpt};

use crate::arguments::{Parameter, ParameterKind};
use crate::wit::Refusal;

/// The most values in one filter, with ranges spelt out. FOFA's own client joins no more than this
/// in a query.
const MAX_VALUES: usize = 100;

const fn filter(name: &'static str, description: &'static str) -> Parameter {
    Parameter {
        name,
        kind: ParameterKind::Filter,
        description,
    }
}

/// The filters, each of which is named for its query key.
pub(crate) const FILTERS: &[Parameter] = &[
    filter("domain", "Root domains, comma-separated"),
    filter("ip", "Addresses or CIDR blocks, comma-separated"),
    filter("port", "Ports and short ranges: 80,443,8000-8010"),
    filter("host", "Text in the host name"),
    filter("body", "Text in the HTML"),
    filter("icon_hash", "Favicon hash"),
    filter("icp", "ICP licence number"),
    filter("status_code", "HTTP statuses: 200,301-302"),
    filter("title", "Text in the page title"),
    filter("header", "Text in the HTTP headers"),
    filter("server", "Text in the Server header"),
    filter("app", "FOFA fingerprint name"),
    filter("cert", "Text in the certificate"),
    filter("protocol", "Such as https or ssh"),
    filter("country", "Two-letter code"),
    filter("org", "Network owner"),
    filter("asn", "AS number"),
    filter("after", "Updated after YYYY-MM-DD"),
    filter("before", "Updated before YYYY-MM-DD"),
];

pub(crate) fn build(arguments: &Arguments) -> Result<String, Refusal> {
    let mut terms = Vec::new();
    for &Parameter { name: key, .. } in FILTERS {
        let values = match key {
            // No value of these has a comma, as a title or an organisation's name may.
            "domain" | "ip" | "host" | "icon_hash" | "icp" | "protocol" | "country" | "asn" => {
                arguments.list(key)?
            }
            "port" => numbers(key, &arguments.list(key)?, 0..=u16::MAX)?,
            "status_code" => numbers(key, &arguments.list(key)?, 100..=999)?,
            _ => arguments
                .text(key)?
                .map(|text| text.trim().to_owned())
                .into_iter()
                .collect(),
        };
        if values.len() > MAX_VALUES {
            return Err(too_many(key));
        }
        let mut choices = values
            .iter()
            .map(|value| condition(key, value))
            .collect::<Result<Vec<_>, _>>()?;
        if choices.len() > 1 {
            terms.push(Expr::Or(choices));
        } else {
            terms.append(&mut choices);
        }
    }
    if terms.is_empty() {
        return Err(Refusal::argument(
            "Give at least one filter, such as domain, ip, port or title.",
        ));
    }
    Ok(Expr::And(terms).to_string())
}

fn condition(key: &str, value: &str) -> Result<Expr, Refusal> {
    let condition = Condition::new(key, Operator::Contains, value);
    if condition.value.ends_in_backslash() {
        return Err(Refusal::argument(format!(
            "`{key}` ends in a backslash, which FOFA may read as escaping the closing quote. \
             Leave it off."
        )));
    }
    Ok(Expr::Condition(condition))
}

/// Spells out `items`, each a number or a range of them.
fn numbers(
    key: &str,
    items: &[String],
    valid: RangeInclusive<u16>,
) -> Result<Vec<String>, Refusal> {
    let number = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|number| valid.contains(number))
    };
    let mut numbers = Vec::new();
    for item in items {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        let Some((low, high)) = number(low)
            .zip(number(high))
            .filter(|(low, high)| low <= high)
        else {
            return Err(Refusal::argument(format!(
                "`{key}` takes numbers from {} to {} and rising ranges, between commas; `{}` is \
                 neither.",
                valid.start(),
                valid.end(),
                excerpt(item)
            )));
        };
        for number in low..=high {
            if !numbers.contains(&number) {
                numbers.push(number);
            }
            if numbers.len() > MAX_VALUES {
                return Err(too_many(key));
            }
        }
    }
    Ok(numbers.iter().map(u16::to_string).collect())
}

fn too_many(key: &str) -> Refusal {
    Refusal::argument(format!(
        "`{key}` stands for more than {MAX_VALUES} values. Split it over several searches."
    ))
}
