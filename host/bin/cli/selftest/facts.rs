//! What is assumed of FOFA, and how each assumption is tried.

use std::net::IpAddr;

use fofa_base::json::items;
use fofa_sandbox::{HostLookup, Paging, Request, Search, Stats};
use serde_json::{Value, json};

use super::prober::{Answer, Prober, Why, number, without_error};
use crate::cli::output;

pub struct Fact {
    pub name: &'static str,
    pub claim: &'static str,
    /// What it means for the user if FOFA does otherwise.
    pub consequence: &'static str,
}

pub enum Verdict {
    Held,
    Differs,
    NotTried(Why),
}

impl Verdict {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Differs => "differs",
            Self::NotTried(_) => "not tried",
        }
    }
}

const FACTS: [Fact; 10] = [
    Fact {
        name: "rows",
        claim: "A row is a list of texts, in the order of the fields.",
        consequence: "Searches may fail, or show a value in the wrong column.",
    },
    Fact {
        name: "cursor-moves",
        claim: "A cursor leads to other rows.",
        consequence: "Exports and collects may stop after their first page.",
    },
    Fact {
        name: "cursor-ends",
        claim: "A cursor ends after as many rows as FOFA says there are.",
        consequence: "Exports and collects may be called incomplete, or repeat rows.",
    },
    Fact {
        name: "fields",
        claim: "The account's plan has the fields that we expect.",
        consequence: "A collect may be refused. Leave such fields out with `denied_fields`.",
    },
    Fact {
        name: "errors",
        claim: "An error has `error: true`, and its code in brackets.",
        consequence: "A mistake in a query may be misnamed, or read as \"nothing found\".",
    },
    Fact {
        name: "counts",
        claim: "A count lists each field's values with their numbers.",
        consequence: "`stats` may fail, or show nothing.",
    },
    Fact {
        name: "lookups",
        claim: "A lookup gives an address and its ports.",
        consequence: "`host` may fail, or show no ports.",
    },
    Fact {
        name: "contains",
        claim: "`=` finds a word of a title, in any case.",
        consequence: "A search may miss rows, and disagree with an inventory's `where`.",
    },
    Fact {
        name: "equals",
        claim: "`==` finds a whole title, and no part of one.",
        consequence: "A scope relies on `==`, so FOFA may send more or fewer rows than it should.",
    },
    Fact {
        name: "allowance",
        claim: "The account states its allowance, within which requests are free.",
        consequence: "A budget of F-points may be overrun. Switch their spending off in your FOFA account.",
    },
];

/// A page of this size likely has a title to try, and holds all the rows of one port.
const PAGE_ROWS: usize = 10;

/// What a collect asks for, and a field of each higher plan.
const TELLING_FIELDS: [&str; 14] = [
    "ip",
    "protocol",
    "domain",
    "server",
    "status_code",
    "header",
    "banner",
    "cert.not_after",
    "tls.version",
    "header_hash",
    "product",
    "lastupdatetime",
    "icon_hash",
    "fid",
];

/// Whether the fact has held, or why it was not tried.
type Tried = Result<bool, Why>;

/// A row to build on. Its address and port are parsed, so they can stand in a query.
struct Sample {
    ip: IpAddr,
    port: u16,
    title: String,
}

impl Sample {
    fn of(row: &Value) -> Option<Self> {
        Some(Self {
            ip: row["ip"].as_str()?.parse().ok()?,
            port: row["port"].as_str()?.parse().ok()?,
            title: row["title"].as_str().unwrap_or_default().to_owned(),
        })
    }

    /// The longest English word, if the title has other words too. It must need no escaping, and have
    /// no entity or mark of the policy's, so that it is the very text that FOFA has indexed.
    fn word(&self) -> Option<&str> {
        let is_plain = self.title.trim() == self.title
            && self.title.contains(' ')
            && !self
                .title
                .contains(|c: char| r#""\&["#.contains(c) || c.is_control());
        self.title
            .split(' ')
            .filter(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphabetic()))
            .max_by_key(|word| word.len())
            .filter(|_| is_plain)
    }

    fn query(&self) -> String {
        format!(r#"ip="{}" && port="{}""#, self.ip, self.port)
    }
}

/// Gives a verdict for each of [`FACTS`].
pub async fn try_all(prober: &Prober<'_>, query: &str) -> Vec<(&'static Fact, Verdict)> {
    let first = first_page(prober, query).await;
    let rows = first
        .as_ref()
        .map_or(&[][..], |answer| items(&answer.result["data"]));
    let samples = Vec::from_iter(rows.iter().filter_map(Sample::of));
    let lacking =
        |what: &str| {
            first.as_ref().err().cloned().unwrap_or_else(|| {
                format!("Of the rows that your rules let through, none has {what}.")
            })
        };
    let sample = samples
        .first()
        .ok_or_else(|| lacking("an address and a port"));
    let titled = samples
        .iter()
        .find_map(|sample| Some((sample, sample.word()?)));
    let titled = titled
        .ok_or_else(|| lacking("a title of several English words. Give a query that finds some"));
    let tried = [
        first.as_ref().map(has_rows_of_texts).map_err(Why::clone),
        cursor_moves(prober, query).await,
        cursor_ends(prober, sample.clone()).await,
        plan_has_fields(prober, sample.clone()).await,
        errors_have_codes(prober).await,
        counts_have_buckets(prober, sample.clone()).await,
        lookups_have_ports(prober, sample).await,
        contains(prober, titled.clone()).await,
        equals(prober, titled).await,
        allowance_is_free(prober).await,
    ];
    let verdicts = tried.map(|tried| match tried {
        Ok(true) => Verdict::Held,
        Ok(false) => Verdict::Differs,
        Err(why) => Verdict::NotTried(why),
    });
    FACTS.iter().zip(verdicts).collect()
}

/// The rows of the user's query. A mistake in that query ends the self-test.
async fn first_page(prober: &Prober<'_>, query: &str) -> Result<Answer, Why> {
    if let Some(mistake) = prober.mistake_in(query).await {
        return Err(prober.stop(mistake));
    }
    let arguments = json!({"query": query, "fields": prober.row_fields, "size": PAGE_ROWS});
    with_rows(prober.ask("fofa_search", arguments).await?)
}

fn raw_rows(answer: &Answer) -> &[Value] {
    items(&answer.exchange.body["results"])
}

fn total(answer: &Answer) -> i64 {
    number(&answer.exchange.body["size"]).unwrap_or(0)
}

fn with_rows(answer: Answer) -> Result<Answer, Why> {
    if answer.exchange.body["results"] == json!([]) {
        return Err("The query found no row. Give one that has some within your scope.".to_owned());
    }
    Ok(answer)
}

fn has_rows_of_texts(answer: &Answer) -> bool {
    let Request::Search(search) = &answer.exchange.request else {
        return false;
    };
    let fits = |(field, cell): (&String, &Value)| match (field.as_str(), cell.as_str()) {
        ("ip", Some(text)) => text.parse::<IpAddr>().is_ok(),
        ("port", Some(text)) => text.parse::<u16>().is_ok(),
        (_, text) => text.is_some(),
    };
    let is_row = |row: &Value| {
        items(row).len() == search.fields.len() && search.fields.iter().zip(items(row)).all(fits)
    };
    !raw_rows(answer).is_empty() && raw_rows(answer).iter().all(is_row)
}

async fn cursor_moves(prober: &Prober<'_>, query: &str) -> Tried {
    const SIZE: i64 = 3;
    let mut arguments = json!({"query": query, "fields": prober.row_fields, "size": SIZE});
    let first = with_rows(prober.ask("fofa_search_next", arguments.clone()).await?)?;
    if total(&first) <= 2 * SIZE {
        return Err(
            "The query found too few rows to page through. Give one with dozens.".to_owned(),
        );
    }
    let Some(cursor) = first.exchange.body["next"]
        .as_str()
        .filter(|it| !it.is_empty())
    else {
        return Ok(false);
    };
    let token = first.result["pagination"]["next_token"]
        .as_str()
        .filter(|it| !it.is_empty());
    arguments["next_token"] = token.ok_or("The first page could not be used.")?.into();
    arguments["cursor_page"] = 2.into();
    let second = prober.attempt("fofa_search_next", arguments).await?;
    if second.error_type() == "pagination_error" {
        return Ok(false);
    }
    let second = without_error(second)?;
    let has_new_row = raw_rows(&second)
        .iter()
        .any(|row| !raw_rows(&first).contains(row));
    Ok(has_new_row
        && second.exchange.body["next"]
            .as_str()
            .is_some_and(|next| !next.is_empty() && next != cursor))
}

async fn cursor_ends(prober: &Prober<'_>, sample: Result<&Sample, Why>) -> Tried {
    let arguments =
        json!({"query": sample?.query(), "fields": prober.row_fields, "size": PAGE_ROWS});
    let page = with_rows(prober.ask("fofa_search_next", arguments).await?)?;
    if total(&page) >= PAGE_ROWS as i64 {
        return Err("The first row's port has too many names to reach their end.".to_owned());
    }
    if raw_rows(&page).len() as i64 != total(&page) {
        return Ok(false);
    }
    match page.exchange.body["next"].as_str().unwrap_or_default() {
        "" => Ok(true),
        _ => Err(
            "FOFA gave every row and yet another cursor, which fofa-mcp never follows.".to_owned(),
        ),
    }
}

async fn plan_has_fields(prober: &Prober<'_>, sample: Result<&Sample, Why>) -> Tried {
    let query = sample?.query();
    let mut fields = Vec::new();
    for field in prober.allowed(&TELLING_FIELDS).await {
        let search = Search {
            query: query.clone(),
            fields: vec![field.clone()],
            size: 1,
            full: false,
            paging: Paging::Page(1),
        };
        if prober.is_in_plan(&Request::Search(search)).await {
            fields.push(field);
        }
    }
    if fields.is_empty() {
        return Err("The account's plan is not known.".to_owned());
    }
    let answer = prober
        .attempt(
            "fofa_search",
            json!({"query": query, "fields": fields, "size": 1}),
        )
        .await?;
    if answer.is_error() && ["invalid_field", "permission_denied"].contains(&answer.error_type()) {
        output::remark("fields", &answer.message());
        return Ok(false);
    }
    // FOFA can answer with empty columns in place of an error. Every row has an address.
    let answer = with_rows(without_error(answer)?)?;
    Ok(items(&answer.result["data"])
        .iter()
        .all(|row| row["ip"] != ""))
}

/// A mistake in the syntax would not pass the policy. An unknown key does, and is surely an error, but
/// on an account with F-points it is refused, since it could be above the plan.
async fn errors_have_codes(prober: &Prober<'_>) -> Tried {
    match has_error_code(prober, r#"no_such_key="x""#).await {
        Err(_) => has_error_code(prober, r#"app="no-such-rule""#).await,
        tried => tried,
    }
}

async fn has_error_code(prober: &Prober<'_>, mistake: &str) -> Tried {
    let arguments = json!({"query": format!(r#"ip="192.0.2.1" && {mistake}"#), "size": 1});
    let answer = prober.attempt("fofa_search", arguments).await?;
    if answer.error_type() == "permission_denied" {
        return Err(answer.message());
    }
    let body = &answer.exchange.body;
    if !answer.is_error() && body["results"].is_array() {
        return Err("FOFA saw no mistake in the query that was meant to have one.".to_owned());
    }
    Ok(body["error"] == true && answer.exchange.error_code().is_some())
}

/// A call that only some plans have. A refusal means that we are wrong about which.
async fn ask_if_in_plan(
    prober: &Prober<'_>,
    request: Request,
    tool: &str,
    arguments: Value,
) -> Result<Option<Value>, Why> {
    if !prober.is_in_plan(&request).await {
        return Err("The account's plan is not known to include this.".to_owned());
    }
    let answer = prober.attempt(tool, arguments).await?;
    if answer.error_type() == "permission_denied" {
        return Ok(None);
    }
    Ok(Some(without_error(answer)?.exchange.body))
}

async fn counts_have_buckets(prober: &Prober<'_>, sample: Result<&Sample, Why>) -> Tried {
    let sample = sample?;
    let request = Request::Stats(Stats {
        query: sample.query(),
        fields: Vec::new(),
        size: 1,
    });
    let arguments = json!({"query": sample.query(), "fields": "port"});
    let body = ask_if_in_plan(prober, request, "fofa_stats", arguments)
        .await?
        .unwrap_or_default();
    let is_ours = |bucket: &Value| {
        number(&bucket["name"]) == Some(sample.port.into()) && number(&bucket["count"]) > Some(0)
    };
    Ok(items(&body["aggs"]["port"]).iter().any(is_ours))
}

async fn lookups_have_ports(prober: &Prober<'_>, sample: Result<&Sample, Why>) -> Tried {
    let target = sample?.ip.to_string();
    let arguments = json!({"host": target});
    let request = Request::Lookup(HostLookup {
        target,
        detail: false,
    });
    let body = ask_if_in_plan(prober, request, "fofa_host", arguments)
        .await?
        .unwrap_or_default();
    Ok(body["ip"].is_string()
        && items(&body["port"])
            .iter()
            .any(|port| number(port).is_some()))
}

/// The rows of the sample's port that also meet `condition`.
async fn narrowed(prober: &Prober<'_>, sample: &Sample, condition: String) -> Result<Answer, Why> {
    let query = format!("{} && {condition}", sample.query());
    prober
        .ask(
            "fofa_search",
            json!({"query": query, "fields": prober.row_fields, "size": 1}),
        )
        .await
}

async fn contains(prober: &Prober<'_>, titled: Result<(&Sample, &str), Why>) -> Tried {
    let (sample, word) = titled?;
    let upper = word.to_ascii_uppercase();
    let in_other_case = if upper == word {
        word.to_ascii_lowercase()
    } else {
        upper
    };
    Ok(total(&narrowed(prober, sample, format!(r#"title="{in_other_case}""#)).await?) > 0)
}

async fn equals(prober: &Prober<'_>, titled: Result<(&Sample, &str), Why>) -> Tried {
    let (sample, word) = titled?;
    let whole = narrowed(prober, sample, format!(r#"title=="{}""#, sample.title)).await?;
    let part = narrowed(prober, sample, format!(r#"title=="{word}""#)).await?;
    // Another name on that port may have just this word as its title.
    let is_just_that = |row: &Value| {
        items(row).iter().any(|cell| {
            cell.as_str()
                .is_some_and(|it| it.eq_ignore_ascii_case(word))
        })
    };
    Ok(total(&whole) > 0 && raw_rows(&part).iter().all(is_just_that))
}

async fn allowance_is_free(prober: &Prober<'_>) -> Tried {
    let before = prober.account.as_ref().map_err(Why::clone)?;
    let is_free_account = number(&before["vip_level"]) == Some(0);
    let is_stated = ["vip_level", "remain_api_query", "remain_api_data"]
        .iter()
        .all(|key| number(&before[*key]).is_some());
    if prober.was_charged() || !(is_stated || is_free_account) {
        return Ok(false);
    }
    if !prober
        .exchanges()
        .iter()
        .any(|exchange| !items(&exchange.body["results"]).is_empty())
    {
        return Err("No search has brought rows.".to_owned());
    }
    let after = prober.read_account().await?;
    Ok(["fofa_point", "remain_free_point"]
        .iter()
        .all(|key| number(&after[*key]) >= number(&before[*key])))
}
