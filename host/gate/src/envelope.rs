//! The one place that assembles a result, good or bad. `docs/tools.md` describes its keys.

use fofa_base::json::{CheckedJson, members};
use fofa_base::{Answer, Data, ErrorKind, Failure, Page, ServerError, Source};
use serde_json::{Map, Value, json};

/// `fofa_health` reports this version, which rises when a result key changes its meaning.
pub const RESULT_SCHEMA_VERSION: u32 = 1;

pub struct Envelope {
    /// The result. A policy's `data` is missing from it until [`Self::parsed`].
    pub json: Value,
    data: Option<CheckedJson>,
    pub columns: Vec<String>,
    pub failure: Option<Failure>,
    pub form: Form,
    /// The text for a model, where that is not the whole result.
    pub brief: Option<String>,
}

/// How a front is to present a result.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The envelope is all that there is.
    Own,
    /// The envelope holds another server's result, which may have images in it.
    Wrapped,
    /// Another server's answer is passed on by itself, since it must fit that tool's `outputSchema`.
    Relayed,
}

/// What every result says of its call.
pub(crate) struct Heading<'a> {
    pub request_id: &'a str,
    pub task_id: Option<&'a str>,
    pub is_demo: bool,
    pub form: Form,
}

impl Envelope {
    pub(crate) fn new(heading: Heading, result: Result<Answer, Failure>) -> Self {
        let mut envelope = Self {
            json: json!({
                "ok": result.is_ok(),
                "schema_version": RESULT_SCHEMA_VERSION,
                "request_id": heading.request_id,
                "task_id": heading.task_id,
            }),
            data: None,
            columns: Vec::new(),
            failure: None,
            form: heading.form,
            brief: None,
        };
        if heading.is_demo {
            envelope.json["demo"] = true.into();
        }
        match result {
            Ok(answer) => envelope.add_answer(answer),
            Err(failure) => envelope.add_failure(failure),
        }
        envelope
    }

    /// The result of a call that has not reached its gate.
    pub fn of_failure(failure: &Failure) -> Self {
        let heading = Heading {
            request_id: "",
            task_id: None,
            is_demo: false,
            form: Form::Own,
        };
        Self::new(heading, Err(failure.clone()))
    }

    /// A result that a team's server has sent.
    pub fn received(json: Value, columns: Vec<String>) -> Self {
        let failure = json.get("error").map(|error| {
            let kind = ErrorKind::named(error["type"].as_str().unwrap_or_default());
            kind.because(error["message"].as_str().unwrap_or_default())
        });
        Self {
            json,
            data: None,
            columns,
            failure,
            form: Form::Own,
            brief: None,
        }
    }

    pub fn error(&self) -> Option<ErrorKind> {
        self.failure.as_ref().map(|failure| failure.kind)
    }

    /// The error's message, or nothing if there is no error.
    pub fn message(&self) -> String {
        let failure = self.failure.as_ref();
        failure.map(Failure::shown_message).unwrap_or_default()
    }

    /// What another server itself answered, where the call failed with that.
    pub fn server_error(&self) -> Option<&ServerError> {
        self.failure.as_ref()?.server_error.as_deref()
    }

    /// Another server's own result, whether or not it reports an error.
    pub fn server_result(&self) -> Option<&Value> {
        match (self.form, self.server_error()) {
            (Form::Own, _) => None,
            (_, Some(ServerError::Result(result))) => Some(result),
            _ => self.json.get("data"),
        }
    }

    /// The whole result, as compact JSON.
    pub fn text(&self) -> String {
        let json = self.json.to_string();
        match (&self.data, json.strip_suffix('}')) {
            (Some(data), Some(open)) => [open, r#","data":"#, data.as_str(), "}"].concat(),
            _ => json,
        }
    }

    /// The same envelope, with the whole result in `json`.
    pub fn parsed(mut self) -> Self {
        if let Some(data) = self.data.take() {
            self.json["data"] = data.parse();
        }
        self
    }

    fn add_failure(&mut self, failure: Failure) {
        self.json["error"] = json!({
            "type": failure.kind,
            "message": failure.shown_message(),
            "retryable": failure.kind.is_retryable(),
            "account": failure.account,
        });
        match failure.server_error.as_deref() {
            Some(ServerError::Result(result)) => self.json["error"]["result"] = result.clone(),
            Some(ServerError::Rpc(error)) => self.json["error"]["rpc_error"] = error.clone(),
            None => {}
        }
        self.failure = Some(failure);
    }

    fn add_answer(&mut self, answer: Answer) {
        let source = answer.source.as_ref();
        let page = source.and_then(|source| source.page.as_ref());
        let collection = page.map(|page| {
            let has_more = page.next_token.is_some();
            json!({
                "completeness": if page.is_complete { "complete" } else { "bounded" },
                "records_this_page": answer.data.items(),
                "records_seen_this_session": answer.budget.as_ref().map(|b| b.results_seen),
                "has_more": has_more,
                "stopped_reason": (!has_more).then_some("no_more_results"),
            })
        });
        let parts = [
            ("account", source.map(account)),
            ("summary", answer.summary.map(|own| summary(own, page))),
            ("pagination", source.map(|_| pagination(page))),
            ("cost", answer.cost.map(|cost| json!(cost))),
            ("collection", collection),
            ("budget", answer.budget.map(|budget| json!(budget))),
            (
                "cached",
                source
                    .filter(|source| source.is_cached)
                    .map(|_| true.into()),
            ),
            (
                "warnings",
                (!answer.warnings.is_empty()).then(|| answer.warnings.into()),
            ),
        ];
        let parts = parts
            .into_iter()
            .filter_map(|(key, part)| Some((key.to_owned(), part?)));
        for (key, value) in answer.details.into_iter().chain(parts) {
            self.json[key] = value;
        }
        match answer.data {
            Data::Absent => {}
            Data::Tree(data) => self.json["data"] = data,
            Data::Text(data) => self.data = Some(data),
        }
        self.columns = answer.columns;
    }
}

fn account(source: &Source) -> Value {
    let tried = &source.accounts_tried;
    json!({"used": tried.last(), "tried": tried, "switched": tried.len() > 1})
}

fn summary(own: Map<String, Value>, page: Option<&Page>) -> Value {
    let Some(page) = page else {
        return own.into();
    };
    let mut summary = members(json!({"page": page.number, "page_size": page.size}));
    summary.extend(own);
    summary.insert("has_more".into(), page.next_token.is_some().into());
    summary.into()
}

fn pagination(page: Option<&Page>) -> Value {
    match page {
        Some(page) => json!({
            "mode": if page.by_cursor { "cursor" } else { "page" },
            "page": page.number,
            "next_token": page.next_token.as_deref().unwrap_or(""),
        }),
        None => json!({"mode": "none", "page": null, "next_token": ""}),
    }
}
