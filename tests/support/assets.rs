//! The replies of a healthy FOFA, over numbered assets that match any query.

use serde_json::{Map, Value, json};

use super::{Request, merged};

/// The `host` of asset `n`, from 0: it tells which rows a page holds.
pub fn host_name(n: usize) -> String {
    format!("h{n}.example.com")
}

/// The reply to `request`, at any endpoint, where the query matches `total` assets.
pub fn assets(request: &Request, total: usize) -> Value {
    let body = match request.path.as_str() {
        "/search/all" | "/search/next" => search(request, total),
        "/search/stats" => stats(request, total),
        "/info/my" => account_info(),
        path => json!({
            "host": path.strip_prefix("/host/").expect("no such endpoint"),
            "ip": "192.0.2.10", "asn": 64500, "port": [443, 22], "protocol": ["https", "ssh"],
        }),
    };
    let free = json!({"error": false, "consumed_fpoint": 0, "required_fpoints": 0});
    merged(free, body)
}

/// An account with a large allowance and no points, which FOFA therefore cannot charge.
pub(super) fn account_info() -> Value {
    json!({
        "email": "alice@example.com", "username": "alice-the-analyst", "fofa_point": 0,
        "remain_api_query": 9000, "remain_api_data": 90000, "isvip": true, "vip_level": 12,
        "avatar": "https://example.com/portrait.jpg",
    })
}

fn search(request: &Request, total: usize) -> Value {
    let size: usize = request.param("size").parse().unwrap();
    let page: usize = request.param("page").parse().unwrap_or(1);
    let start = match request.param("next").strip_prefix("cursor+/") {
        Some(offset) => offset.parse().unwrap(),
        None => (page - 1) * size,
    };
    let end = total.min(start + size);
    let fields: Vec<&str> = request.param("fields").split(',').collect();
    let row = |n| match fields[..] {
        [only] => json!(cell(only, n)),
        _ => fields.iter().map(|field| cell(field, n)).collect(),
    };
    let results: Value = (start..end).map(row).collect();
    let mut body =
        json!({"size": total, "page": page, "query": request.query(), "results": results});
    if request.path == "/search/next" {
        // The `+` survives only if the client percent-encodes it.
        let next = (end < total).then(|| format!("cursor+/{end}"));
        body["next"] = json!(next.unwrap_or_default());
    }
    body
}

fn stats(request: &Request, total: usize) -> Value {
    let size: usize = request.param("size").parse().unwrap();
    let mut aggs = Map::new();
    for field in request.param("fields").split(',') {
        let bucket = |n| json!({"name": cell(field, n), "count": size - n});
        let name = field.replace("country", "countries");
        aggs.insert(name, (0..size).map(bucket).collect());
    }
    json!({"size": total, "distinct": {"ip": 87}, "aggs": aggs})
}

fn cell(field: &str, n: usize) -> String {
    match field {
        "ip" => format!("192.0.2.{}", n % 256),
        "host" => host_name(n),
        "domain" => "example.com".to_owned(),
        "port" => "443".to_owned(),
        _ => format!("{field} {n}"),
    }
}
