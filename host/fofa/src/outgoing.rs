//! A request on its way to FOFA: the host's own checks on it, and its URL.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fofa_base::{Cause, ErrorKind, Failure};
use fofa_sandbox::{HostLookup, Paging, Request, Search, Stats};

/// FOFA has 51 fields; this leaves room for those it adds.
const MAX_FIELDS: usize = 128;
const MAX_FIELD_CHARS: usize = 64;

/// FOFA's own bound on the buckets of one stats field.
const MAX_STATS_BUCKETS: u32 = 10_000;

/// The longest name that DNS allows.
const MAX_TARGET_CHARS: usize = 253;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outgoing {
    pub request: Request,
    pub cursor: Option<String>,
    /// The only account that may take it.
    pub account: Option<String>,
}

impl From<Request> for Outgoing {
    fn from(request: Request) -> Self {
        Self {
            request,
            cursor: None,
            account: None,
        }
    }
}

impl Outgoing {
    pub fn search(&self) -> Option<&Search> {
        match &self.request {
            Request::Search(search) => Some(search),
            _ => None,
        }
    }

    /// The query, or the host that is looked up.
    pub fn subject(&self) -> Option<&str> {
        match &self.request {
            Request::Search(Search { query, .. }) | Request::Stats(Stats { query, .. }) => {
                Some(query)
            }
            Request::Lookup(lookup) => Some(&lookup.target),
            Request::Account => None,
        }
    }

    /// The most rows that the reply should hold.
    pub fn rows(&self) -> u64 {
        self.search().map_or(0, |search| search.size.into())
    }

    pub fn is_by_cursor(&self) -> bool {
        self.search().is_some_and(|s| s.paging == Paging::Cursor)
    }

    /// The limits that hold whatever the policy says.
    pub fn check(&self, max_page_size: u32, max_query_length: u32) -> Result<(), Failure> {
        let checked = match &self.request {
            Request::Search(search) => check_query(&search.query, max_query_length)
                .and(check_fields(&search.fields))
                .and(check_page(search, max_page_size)),
            Request::Stats(stats) => check_query(&stats.query, max_query_length)
                .and(check_fields(&stats.fields))
                .and(require(
                    (1..=MAX_STATS_BUCKETS).contains(&stats.size),
                    || format!("stats take 1 to {MAX_STATS_BUCKETS} buckets"),
                )),
            Request::Lookup(lookup) => check_target(&lookup.target),
            Request::Account => Ok(()),
        };
        checked.map_err(|why| {
            ErrorKind::PolicyDenied
                .because(format!("The host refuses the policy's request: {why}."))
                .caused_by(Cause::RequestPastLimits)
        })
    }

    /// The URL's segments below the API base, and its query without the key.
    pub fn path_and_parameters(&self) -> ([&str; 2], Vec<(&'static str, String)>) {
        let mut parameters = vec![("lang", "en".to_owned())];
        let mut ask = |query: &str, fields: &[String], size: u32| {
            parameters.extend([
                ("qbase64", STANDARD.encode(query)),
                ("fields", fields.join(",")),
                ("size", size.to_string()),
            ]);
        };
        let path = match &self.request {
            Request::Search(search) => {
                ask(&search.query, &search.fields, search.size);
                parameters.push(("full", search.full.to_string()));
                match search.paging {
                    Paging::Page(page) => {
                        parameters.push(("page", page.to_string()));
                        ["search", "all"]
                    }
                    Paging::Cursor => {
                        parameters.extend(self.cursor.iter().map(|c| ("next", c.clone())));
                        ["search", "next"]
                    }
                }
            }
            Request::Stats(stats) => {
                ask(&stats.query, &stats.fields, stats.size);
                ["search", "stats"]
            }
            Request::Lookup(HostLookup { target, detail }) => {
                parameters.push(("detail", detail.to_string()));
                ["host", target]
            }
            Request::Account => ["info", "my"],
        };
        (path, parameters)
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn check_query(query: &str, max: u32) -> Result<(), String> {
    require((1..=max as usize).contains(&query.chars().count()), || {
        format!("a query has 1 to {max} characters (FOFA_MAX_QUERY_LENGTH)")
    })
}

fn check_fields(fields: &[String]) -> Result<(), String> {
    let is_name = |field: &String| is_word(field, MAX_FIELD_CHARS, b"._");
    let holds = (1..=MAX_FIELDS).contains(&fields.len()) && fields.iter().all(is_name);
    require(holds, || {
        format!("a request names 1 to {MAX_FIELDS} fields, made of letters, digits, `.` and `_`")
    })
}

fn check_page(search: &Search, max: u32) -> Result<(), String> {
    require((1..=max).contains(&search.size), || {
        format!("size must be from 1 to {max} (FOFA_MAX_PAGE_SIZE)")
    })?;
    require(search.paging != Paging::Page(0), || {
        "pages start at 1".to_owned()
    })
}

/// A target stays one path segment, and is never `.` or `..`.
fn check_target(target: &str) -> Result<(), String> {
    let holds = is_word(target, MAX_TARGET_CHARS, b".:_-") && !target.starts_with('.');
    require(holds, || {
        "a host to look up is one IP address or ASCII host name".to_owned()
    })
}

fn is_word(text: &str, max_chars: usize, punctuation: &[u8]) -> bool {
    let is_allowed = |b: u8| b.is_ascii_alphanumeric() || punctuation.contains(&b);
    (1..=max_chars).contains(&text.len()) && text.bytes().all(is_allowed)
}
