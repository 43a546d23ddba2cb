//! `fofa_stats`: FOFA's buckets, as one flat list.

use fofa_arguments::Arguments;
use serde_json::{Map, Value, json};

use crate::arguments;
use crate::fields::{self, Field};
use crate::output::Output;
use crate::query::Query;
use crate::reply;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::wit::{Limits, Refusal, Shaped, Stats};

pub(crate) const DEFAULT_TOP_N: u32 = 10;
/// The most values for a field. With every field counted, more would not fit in a model's context.
pub(crate) const MAX_TOP_N: u32 = 100;
/// The fewest buckets that FOFA can be asked for.
const MIN_SIZE: u32 = 5;

pub(crate) struct StatsCall<'a> {
    settings: &'a Settings,
    query: Query,
    fields: Vec<Field<'a>>,
    top_n: u32,
}

impl<'a> StatsCall<'a> {
    pub(crate) fn read(
        arguments: &Arguments,
        settings: &'a Settings,
        limits: &Limits,
    ) -> Result<Self, Refusal> {
        if let Some(entry) = settings.scope.as_ref().and_then(Scope::inexact_entry) {
            return Err(Refusal::denied(format!(
                "Stats cannot be kept within the operator's scope, as `{entry}` is not a root \
                 domain. Search, and count the rows."
            )));
        }
        let query = Query::read(arguments.required_text("query")?, settings, limits)?;
        let fields = fields::STATS.select(&arguments.list("fields")?, settings)?;
        let top_n = arguments::count(arguments, "top_n")?.unwrap_or(DEFAULT_TOP_N);
        if top_n > MAX_TOP_N {
            return Err(arguments::wrong("top_n", &format!("from 1 to {MAX_TOP_N}")));
        }
        Ok(Self {
            settings,
            query,
            fields,
            top_n,
        })
    }

    pub(crate) fn request(self) -> Stats {
        Stats {
            query: self.query.to_send,
            fields: fields::to_send(&self.fields, None),
            size: self.top_n.max(MIN_SIZE),
        }
    }

    pub(crate) fn shape(self, reply: &str, mut output: Output) -> Result<Shaped, Refusal> {
        let reply = Value::Object(reply::object(reply)?);
        let no_matches = reply::integer(&reply["size"]) == Some(0);
        let aggs = match reply.get("aggs") {
            Some(aggs @ (Value::Object(_) | Value::Null)) => aggs,
            _ if no_matches => &Value::Null,
            _ => return Err(Refusal::schema("it has no `aggs` object")),
        };
        let (mut rows, mut distinct, mut warnings) = (Vec::new(), Map::new(), self.query.warnings);
        for field in &self.fields {
            let buckets = buckets(aggs, field.name)?;
            if buckets.is_empty() && !no_matches {
                warnings.push(format!("FOFA gave no counts for `{}`.", field.asked));
            }
            for bucket in buckets.iter().take(self.top_n as usize) {
                output.row = rows.len() + 1;
                rows.push(row(field, bucket, &mut output)?);
            }
        }
        for (name, count) in reply["distinct"].as_object().into_iter().flatten() {
            if let Some(count) =
                reply::integer(count).filter(|_| !self.settings.denied.covers(name))
            {
                distinct.insert(output.clean(name.into()).into_owned(), count.into());
            }
        }
        let summary = json!({
            "query": self.query.text,
            "fields": fields::as_asked(&self.fields),
            "top_n": self.top_n,
            "groups": rows.len(),
            "distinct": distinct,
        });
        let mut details = json!({});
        output.add_executed_query(&mut details, &reply["query"]);
        let data = output.fit_value(rows.into());
        Ok(Shaped {
            columns: ["field", "value", "count"].map(str::to_owned).into(),
            details: details.to_string(),
            ..output.finish(data, summary, warnings)
        })
    }
}

/// The buckets for `name`. FOFA files `country` under `countries`, and has filed others under their
/// older names.
fn buckets<'a>(aggs: &'a Value, name: &str) -> Result<&'a [Value], Refusal> {
    let others = fields::ALIASES.iter().chain(&[("countries", "country")]);
    let others = others
        .filter(|(_, today)| *today == name)
        .map(|&(other, _)| other);
    for key in others.chain([name]) {
        match &aggs[key] {
            Value::Array(buckets) if !buckets.is_empty() => return Ok(buckets),
            Value::Array(_) | Value::Null => {}
            _ => {
                return Err(Refusal::schema(format_args!(
                    "the counts for `{name}` are not a list"
                )));
            }
        }
    }
    Ok(&[])
}

fn row(field: &Field, bucket: &Value, output: &mut Output) -> Result<Value, Refusal> {
    let count = reply::integer(&bucket["count"])
        .ok_or_else(|| Refusal::schema(format_args!("a value of `{}` has no count", field.name)))?;
    let value = match &bucket["name"] {
        Value::String(name) => name.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    Ok(json!({"field": field.asked, "value": output.clean(value.into()), "count": count}))
}
