//! `/search/all` and `/search/next`.

use base64::prelude::{BASE64_STANDARD, Engine};
use fofa_dsl::Expr;
use serde_json::{Value, json};

use super::assets::Asset;
use super::digest::hex_digest;
use super::endpoints::{MAX_SIZE, Params, decode};
use super::fields;
use super::rejection::Rejection;

struct Search<'a> {
    query: Expr,
    matches: Vec<&'static Asset>,
    fields: Vec<&'a str>,
    size: usize,
}

pub fn by_page(params: &Params) -> Result<Value, Rejection> {
    let search = Search::run(params)?;
    let skipped_pages = params
        .parsed("page", 1_usize)?
        .checked_sub(1)
        .ok_or(Rejection::Params)?;
    Ok(search.reply(skipped_pages.saturating_mul(search.size), skipped_pages + 1))
}

pub fn by_cursor(params: &Params) -> Result<Value, Rejection> {
    let search = Search::run(params)?;
    // A cursor is an offset that only its own query can use.
    let owner = hex_digest::<8>(&search.query.to_string());
    let offset: usize = match params.text("next") {
        None => 0,
        Some(cursor) => decode(cursor)
            .and_then(|text| text.strip_prefix(&owner)?.parse().ok())
            .ok_or(Rejection::Cursor)?,
    };
    let end = offset.saturating_add(search.size);
    let mut reply = search.reply(offset, 1);
    reply["next"] = if end < search.matches.len() {
        BASE64_STANDARD.encode(format!("{owner}{end}")).into()
    } else {
        "".into()
    };
    Ok(reply)
}

impl<'a> Search<'a> {
    fn run(params: &'a Params) -> Result<Self, Rejection> {
        let fields = params.fields("host,ip,port");
        let cap = fields
            .iter()
            .copied()
            .map(size_cap)
            .min()
            .unwrap_or(MAX_SIZE);
        let size = params.size(100, 1, cap)?;
        let (query, matches) = params.run_query()?;
        Ok(Self {
            query,
            matches,
            fields,
            size,
        })
    }

    fn reply(&self, offset: usize, page: usize) -> Value {
        let columns: Vec<_> = self
            .fields
            .iter()
            .map(|name| fields::reader(name))
            .collect();
        let row = |asset: &&Asset| {
            // FOFA answers an unknown field with an empty column, and one field with a flat list.
            let mut cells = columns
                .iter()
                .map(|read| read.map(|read| read(asset)).unwrap_or_default());
            if columns.len() == 1 {
                json!(cells.next())
            } else {
                cells.collect()
            }
        };
        let is_keyword = matches!(self.query, Expr::Keyword { .. });
        let mut reply = json!({
            "error": false, "consumed_fpoint": 0, "required_fpoints": 0,
            "size": self.matches.len(), "tip": "", "page": page,
            "mode": if is_keyword { "normal" } else { "extended" },
            "query": self.query.to_string(),
        });
        reply["results"] = self
            .matches
            .iter()
            .skip(offset)
            .take(self.size)
            .map(row)
            .collect();
        reply
    }
}

/// FOFA allows fewer rows a request when they hold bulky fields.
fn size_cap(field: &str) -> usize {
    match field {
        "body" => 500,
        "banner" | "cert" | "header" => 2000,
        _ => MAX_SIZE,
    }
}
