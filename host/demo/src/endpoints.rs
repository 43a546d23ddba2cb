//! Routes a request to one of FOFA's five endpoints, and reads the parameters that they share.

use std::borrow::Cow;
use std::collections::HashMap;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use fofa_dsl::Expr;
use serde_json::{Value, json};

use super::assets::{self, Asset};
use super::rejection::Rejection;
use super::{KEY, aggregate, query, search};

pub const BASE_PATH: &str = "/api/v1";

/// FOFA's ceiling on `size`, for rows and for buckets.
pub const MAX_SIZE: usize = 10_000;

/// The reply's body, or `None` for an unknown path. Like FOFA's, a rejection is an ordinary reply.
pub fn answer(path: &str, query_string: &str) -> Option<Value> {
    let params = Params(url::form_urlencoded::parse(query_string.as_bytes()).collect());
    let path = path.strip_prefix(BASE_PATH)?;
    let reply = match path {
        _ if params.text("key") != Some(KEY) => Err(Rejection::Key),
        "/search/all" => search::by_page(&params),
        "/search/next" => search::by_cursor(&params),
        "/search/stats" => aggregate::stats(&params),
        "/info/my" => Ok(account()),
        _ => aggregate::host(path.strip_prefix("/host/")?, &params),
    };
    Some(reply.unwrap_or_else(|why| json!({"error": true, "errmsg": why.to_string()})))
}

/// An enterprise plan, since the demo answers every field and endpoint.
fn account() -> Value {
    json!({
        "error": false, "email": "demo@example.com", "username": "demo", "category": "user",
        "fcoin": 0, "fofa_point": 0, "remain_free_point": 0,
        "remain_api_query": 5_000_000, "remain_api_data": 50_000_000,
        "isvip": true, "vip_level": 5, "is_verified": true,
        "avatar": "https://example.com/avatar.png", "message": "",
        "fofacli_ver": "4.0.3", "fofa_server": true, "expiration": "-",
    })
}

pub struct Params<'a>(HashMap<Cow<'a, str>, Cow<'a, str>>);

impl Params<'_> {
    /// An empty parameter counts as absent.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0
            .get(name)
            .map(AsRef::as_ref)
            .filter(|text: &&str| !text.is_empty())
    }

    pub fn parsed<T: FromStr>(&self, name: &str, default: T) -> Result<T, Rejection> {
        self.text(name).map_or(Ok(default), |text| {
            text.parse().map_err(|_| Rejection::Params)
        })
    }

    pub fn size(&self, default: usize, min: usize, max: usize) -> Result<usize, Rejection> {
        let size = self.parsed("size", default)?;
        if (min..=max).contains(&size) {
            Ok(size)
        } else {
            Err(Rejection::Size { size, min, max })
        }
    }

    pub fn fields(&self, default: &'static str) -> Vec<&str> {
        self.text("fields").unwrap_or(default).split(',').collect()
    }

    /// The query, and the assets that match it, newest first.
    pub fn run_query(&self) -> Result<(Expr, Vec<&'static Asset>), Rejection> {
        let text = self
            .text("qbase64")
            .and_then(decode)
            .ok_or(Rejection::Params)?;
        let expr = fofa_dsl::parse(&text).map_err(|_| Rejection::Syntax)?;
        let pool = if self.parsed("full", false)? {
            assets::all()
        } else {
            assets::recent()
        };
        let matches = query::select(&expr, pool)?;
        Ok((expr, matches))
    }
}

pub fn decode(base64: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(base64).ok()?).ok()
}
