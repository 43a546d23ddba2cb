//! The `next_token`s given to callers. Each stands for a position in one task's one search.

use std::sync::Mutex;

use fofa_arguments::{ArgumentError, Arguments};
use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure, text};
use fofa_sandbox::Search;
use hashlink::LinkedHashMap;

use super::paging::Position;

/// The caller's `next_token` and `cursor_page`.
pub struct Continuation {
    token: Option<String>,
    page: u64,
}

impl Continuation {
    pub const ARGUMENTS: [&str; 2] = ["next_token", "cursor_page"];

    pub fn read(arguments: &Arguments) -> Result<Self, Failure> {
        let as_paging = |error: ArgumentError| refusal(error.to_string());
        let token = arguments.text("next_token").map_err(as_paging)?;
        Ok(Self {
            token: token.map(|token| token.trim().to_owned()),
            page: arguments
                .count("cursor_page")
                .map_err(as_paging)?
                .unwrap_or(1),
        })
    }
}

/// What a token is good for. The query is the one that the policy made, so a token outlives a
/// change of policy only where that stays the same.
#[derive(Clone)]
pub struct Binding {
    task_id: String,
    query: String,
    fields: String,
    full: bool,
}

impl Binding {
    pub fn new(task_id: &str, search: &Search) -> Self {
        Self {
            task_id: task_id.to_owned(),
            query: text::sha256(&search.query),
            fields: text::sha256(search.fields.join(",")),
            full: search.full,
        }
    }

    fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.task_id != other.task_id, "task_id"),
            (self.query != other.query, "query"),
            (self.fields != other.fields, "fields"),
            (self.full != other.full, "full"),
        ];
        differences
            .into_iter()
            .find_map(|(differs, name)| differs.then_some(name))
    }
}

pub struct Tokens {
    max_pages: u32,
    /// Past this many, the oldest token goes.
    capacity: usize,
    issued: Mutex<LinkedHashMap<String, (Binding, Position)>>,
}

impl Tokens {
    pub fn new(max_pages: u32, capacity: usize) -> Self {
        Self {
            max_pages,
            capacity,
            issued: Mutex::default(),
        }
    }

    pub fn issue(&self, binding: Binding, position: Position) -> String {
        let token = uuid::Uuid::new_v4().simple().to_string();
        let mut issued = lock(&self.issued);
        issued.insert(token.clone(), (binding, position));
        if issued.len() > self.capacity {
            issued.pop_front();
        }
        token
    }

    /// Gives no position where the caller starts afresh. A token is not used up, so a call can be repeated.
    pub fn redeem(
        &self,
        continuation: &Continuation,
        binding: &Binding,
    ) -> Result<Option<Position>, Failure> {
        if continuation.page > self.max_pages.into() {
            return Err(refusal(format!(
                "Paging stops after page {} (FOFA_MAX_CURSOR_PAGES). Narrow the query.",
                self.max_pages
            )));
        }
        let Some(token) = &continuation.token else {
            return match continuation.page {
                1 => Ok(None),
                _ => Err(refusal(
                    "A cursor_page above 1 needs the next_token of the page before it.",
                )),
            };
        };
        let Some((bound, position)) = lock(&self.issued).get(token).cloned() else {
            return Err(refusal(format!(
                "This next_token is unknown: tokens do not outlive the server, and only your last \
                 {} are kept. Search again.",
                self.capacity
            )));
        };
        if let Some(argument) = bound.difference(binding) {
            return Err(refusal(format!(
                "This next_token was given for another `{argument}`, or under another policy. \
                 Pass the same query, fields, full and task_id as before, or search again."
            )));
        }
        if continuation.page != u64::from(position.page) {
            let page = position.page;
            return Err(refusal(format!(
                "This next_token goes with cursor_page {page}."
            )));
        }
        Ok(Some(position))
    }
}

fn refusal(message: impl Into<String>) -> Failure {
    ErrorKind::Pagination.because(message)
}
