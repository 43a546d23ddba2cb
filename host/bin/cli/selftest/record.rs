//! The shapes of FOFA's replies, fit to attach to a public report. Nothing of a reply is copied but the
//! keys that are listed here and an error's code: even a key or a number could be a name or an account.

use fofa_api::Exchange;
use fofa_sandbox::{Paging, Request};
use serde_json::{Map, Value, json};

use super::facts::{Fact, Verdict};

const KNOWN_KEYS: &str = "error errmsg size page mode query tip next results consumed_fpoint required_fpoints \
    distinct aggs countries regions name name_code count code lastupdatetime host ip asn org country_name \
    country_code protocol port ports domain category product title update_time email username fcoin fofa_point \
    remain_free_point remain_api_query remain_api_data isvip vip_level is_verified avatar message fofacli_ver \
    fofa_server expiration data total";

/// No code of FOFA's has more digits.
const MAX_CODE: i32 = 999_999;

pub fn of(verdicts: &[(&Fact, Verdict)], exchanges: &[Exchange]) -> Value {
    let facts: Value = verdicts
        .iter()
        .map(|(fact, verdict)| (fact.name, verdict.label()))
        .collect();
    let replies = exchanges.iter().map(|exchange| {
        json!({
            "endpoint": endpoint(&exchange.request),
            "status": exchange.status,
            "code": exchange.error_code().filter(|code| (-MAX_CODE..=MAX_CODE).contains(code)),
            "shape": shape(&exchange.body),
        })
    });
    json!({"version": env!("CARGO_PKG_VERSION"), "facts": facts, "replies": replies.collect::<Value>()})
}

fn endpoint(request: &Request) -> &'static str {
    match request {
        Request::Search(search) if search.paging == Paging::Cursor => "search/next",
        Request::Search(_) => "search/all",
        Request::Stats(_) => "search/stats",
        Request::Lookup(_) => "host",
        Request::Account => "info/my",
    }
}

/// A list has its length, and each shape among its items once. serde_json has bounded the depth.
fn shape(value: &Value) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Bool(_) => "boolean".into(),
        Value::Number(_) => "number".into(),
        Value::String(text) if text.is_empty() => "empty text".into(),
        Value::String(_) => "text".into(),
        Value::Array(items) => {
            let mut shapes = Vec::from_iter(items.iter().map(shape));
            shapes.sort_by_cached_key(Value::to_string);
            shapes.dedup();
            json!({"length": items.len(), "items": shapes})
        }
        Value::Object(members) => {
            let named = members.iter().enumerate().map(|(place, (key, value))| {
                let is_known = KNOWN_KEYS.split(' ').any(|known| known == key);
                (
                    if is_known {
                        key.clone()
                    } else {
                        format!("(key {place})")
                    },
                    shape(value),
                )
            });
            named.collect::<Map<_, _>>().into()
        }
    }
}
