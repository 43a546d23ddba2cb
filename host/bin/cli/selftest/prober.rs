//! Makes the self-test's calls, and none that could cost an F-point.

use std::sync::{Arc, OnceLock};

use fofa_api::{Exchange, Transcript};
use fofa_base::ErrorKind;
use fofa_base::json::{items, members};
use fofa_sandbox::{FieldAccess, Request};
use serde_json::{Value, json};

use crate::cli::launch::Local;

/// The facts take about fifteen.
pub const MAX_REQUESTS: usize = 20;

/// The sizes of all their searches add up to less.
pub const MAX_ROWS: i64 = 50;

/// The gate may read the allowance ahead of a call's own request.
const REQUESTS_A_CALL: usize = 2;

const ROW_FIELDS: [&str; 4] = ["ip", "port", "host", "title"];

const STOPPED: &str = "The self-test stopped early.";

/// The reason why something was not tried.
pub type Why = String;

/// What came of one call.
pub struct Answer {
    /// As the policy has shaped it. Only its values may go into later calls.
    pub result: Value,
    pub exchange: Exchange,
}

pub struct Prober<'a> {
    local: &'a Local,
    transcript: Arc<Transcript>,
    stopped_by: OnceLock<String>,
    /// FOFA's reply about the account, or why there is none.
    pub account: Result<Value, Why>,
    /// The columns of a search for rows, less those that the policy denies.
    pub row_fields: Vec<String>,
}

impl<'a> Prober<'a> {
    /// Reads the account, and asks the policy which columns it allows.
    pub async fn start(local: &'a Local) -> Self {
        let mut prober = Self {
            transcript: Transcript::begin(&local.principal),
            stopped_by: OnceLock::new(),
            account: Err("The account has not been read.".to_owned()),
            row_fields: Vec::new(),
            local,
        };
        prober.account = prober.read_account().await;
        prober.row_fields = prober.allowed(&ROW_FIELDS).await;
        prober
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.transcript.exchanges()
    }

    /// The error that ended the self-test, if one did.
    pub fn stopped_by(&self) -> Option<&String> {
        self.stopped_by.get()
    }

    /// Ends the self-test, and gives the reason for each fact that is left.
    pub fn stop(&self, cause: String) -> Why {
        self.stopped_by.get_or_init(|| cause);
        STOPPED.to_owned()
    }

    /// The first error that the policy finds in a query. FOFA is not asked.
    pub async fn mistake_in(&self, query: &str) -> Option<String> {
        let arguments = members(json!({"query": query}));
        let checked = self.local.call("fofa_check_query", arguments).await.json;
        let mistakes = items(&checked["data"]["mistakes"]);
        let error = mistakes.iter().find(|it| it["severity"] == "error")?;
        Some(fofa_base::text::cell(&error["message"]))
    }

    /// Those of the fields that the policy does not deny.
    pub async fn allowed(&self, fields: &[&str]) -> Vec<String> {
        let fields = Vec::from_iter(fields.iter().map(|field| field.to_string()));
        // A policy that cannot tell is asked for them all.
        let policy = self.local.policy().await;
        let access = policy.check_fields(&fields).await.unwrap_or_default();
        let is_denied = |place| matches!(access.get(place), Some(FieldAccess::Denied));
        let kept = fields
            .iter()
            .enumerate()
            .filter(|(place, _)| !is_denied(*place));
        kept.map(|(_, field)| field.clone()).collect()
    }

    pub fn was_charged(&self) -> bool {
        self.exchanges()
            .iter()
            .any(|exchange| number(&exchange.body["consumed_fpoint"]) > Some(0))
    }

    pub async fn read_account(&self) -> Result<Value, Why> {
        let answer = self
            .call("fofa_account_info", Value::Null)
            .await
            .and_then(without_error)
            .map_err(|cause| self.stop(cause))?;
        Ok(answer.exchange.body)
    }

    /// Whether the policy knows the account's plan to include the request. FOFA may charge for any other.
    pub async fn is_in_plan(&self, request: &Request) -> bool {
        let level = self
            .account
            .as_ref()
            .ok()
            .and_then(|account| number(&account["vip_level"]));
        let policy = self.local.policy().await;
        // Only a policy with the interface `offline` knows the plans.
        level.is_some()
            && policy.has_inventories()
            && policy
                .is_above_plan(request, level)
                .await
                .is_ok_and(|is_above| !is_above)
    }

    /// A call that FOFA has answered with no error.
    pub async fn ask(&self, tool: &str, arguments: Value) -> Result<Answer, Why> {
        self.attempt(tool, arguments).await.and_then(without_error)
    }

    /// A call that FOFA has answered in any way.
    pub async fn attempt(&self, tool: &str, arguments: Value) -> Result<Answer, Why> {
        let account = self.account.as_ref().map_err(Why::clone)?;
        // FOFA gives -1 for what it does not count.
        let covers = |key: &str, needed| {
            number(&account[key]).is_some_and(|left| left == -1 || left >= needed)
        };
        if !covers("remain_api_query", MAX_REQUESTS as i64) || !covers("remain_api_data", MAX_ROWS)
        {
            return Err(
                "The account shows little or no allowance, so this could cost F-points.".to_owned(),
            );
        }
        if self.was_charged() {
            return Err("FOFA has charged for an earlier request.".to_owned());
        }
        self.call(tool, arguments).await
    }

    async fn call(&self, tool: &str, arguments: Value) -> Result<Answer, Why> {
        if self.stopped_by().is_some() {
            return Err(STOPPED.to_owned());
        }
        let before = self.exchanges().len();
        if before + REQUESTS_A_CALL > MAX_REQUESTS {
            return Err(format!("The {MAX_REQUESTS} requests are used up."));
        }
        let envelope = self.local.call(tool, members(arguments)).await;
        if envelope.error().is_some_and(is_trouble) {
            return Err(self.stop(envelope.message()));
        }
        let is_own = |exchange: &Exchange| {
            (exchange.request == Request::Account) == (tool == "fofa_account_info")
        };
        let exchange = self.exchanges().into_iter().skip(before).rfind(is_own);
        // A page that is no JSON comes from a proxy or a relay, and says nothing about FOFA.
        let exchange = exchange.filter(|it| it.status == 200 || it.body.is_object());
        Ok(Answer {
            exchange: exchange.ok_or_else(|| envelope.message())?,
            result: envelope.json,
        })
    }
}

impl Answer {
    pub fn is_error(&self) -> bool {
        let Exchange { status, body, .. } = &self.exchange;
        *status != 200 || !body.is_object() || body["error"] == true
    }

    /// The result's `error.message`.
    pub fn message(&self) -> String {
        fofa_base::text::cell(&self.result["error"]["message"])
    }

    /// The result's `error.type`.
    pub fn error_type(&self) -> &str {
        self.result["error"]["type"].as_str().unwrap_or_default()
    }
}

/// Whether nothing more can be learnt after such an error. A request that got no answer is not in the
/// transcript, so stopping also keeps the count right.
fn is_trouble(kind: ErrorKind) -> bool {
    kind.is_retryable() || matches!(kind, ErrorKind::Authentication | ErrorKind::QuotaExceeded)
}

pub fn without_error(answer: Answer) -> Result<Answer, Why> {
    if answer.is_error() {
        return Err(answer.message());
    }
    Ok(answer)
}

/// Relays quote some of the numbers.
pub fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}
