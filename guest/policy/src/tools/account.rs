//! `fofa_account_info`: status and quota, and nothing that says whose account it is.

use serde_json::{Map, Value, json};

use crate::output::Output;
use crate::reply;
use crate::subscription::Subscription;
use crate::wit::{Refusal, Shaped};

const STATUS: &[&str] = &["isvip", "vip_level", "is_verified", "expiration"];
/// The allowances. A search needs some of each, and -1 means that one is not counted.
const ALLOWANCES: &[&str] = &["remain_api_query", "remain_api_data"];
/// The balances, any of which can pay for a search once the allowance is gone.
const POINTS: &[&str] = &["fofa_point", "remain_free_point"];
/// The older currency, which counts only in a reply that has no balance of points.
const COINS: &str = "fcoin";

const NOTHING_LEFT: &str = "The key is valid, but the account cannot search: it has no API \
    allowance and no F-points left. Add a plan or F-points at FOFA, or use another key.";
const POINTS_ONLY: &str = "The account has no API allowance left, so a search costs one F-point \
    a row, and works only if spending them is switched on in FOFA's personal centre.";

pub(crate) fn shape(reply: &str, mut output: Output) -> Result<Shaped, Refusal> {
    let reply = reply::object(reply)?;
    let number = |key: &str| reply.get(key).and_then(reply::integer);
    let mut data = Map::new();
    if let Some(email) = reply.get("email").and_then(Value::as_str) {
        data.insert("email".to_owned(), mask(email).into());
    }
    let plan = number("vip_level").and_then(Subscription::of_vip_level);
    data.extend(plan.map(|plan| ("plan".to_owned(), plan.name().into())));
    // An allow-list, so that whatever FOFA adds later stays out.
    for &key in STATUS
        .iter()
        .chain(ALLOWANCES)
        .chain(POINTS)
        .chain(&[COINS])
    {
        let value = reply
            .get(key)
            .filter(|value| !value.is_object() && !value.is_array());
        data.extend(value.map(|value| (key.to_owned(), value.clone())));
    }

    let spent = ALLOWANCES.iter().any(|key| number(key) == Some(0));
    let never_had =
        plan == Some(Subscription::Free) && ALLOWANCES.iter().all(|key| number(key).is_none());
    let points = POINTS.iter().filter_map(|key| number(key)).max();
    let has_points = points.or_else(|| number(COINS)) > Some(0);
    let warning = (spent || never_had).then_some(if has_points {
        POINTS_ONLY
    } else {
        NOTHING_LEFT
    });
    let data = output.clean_value(data.into());
    let data = output.fit_value(data);
    Ok(output.finish(
        data,
        json!({}),
        warning.into_iter().map(str::to_owned).collect(),
    ))
}

fn mask(email: &str) -> String {
    match email.rsplit_once('@') {
        Some((name, domain)) => format!("{}***@{domain}", name.chars().take(1).collect::<String>()),
        None if email.is_empty() => String::new(),
        None => "***".to_owned(),
    }
}
