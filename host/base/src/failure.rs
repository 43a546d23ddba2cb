//! Why a call failed, in the terms of a result's `error`.

use std::sync::Arc;
use std::time::Duration;

use fofa_arguments::ArgumentError;
use serde::Serialize;
use serde_json::Value;

use crate::text;

/// Room for a query with a caret under it. Much of a message can be a guest's words.
const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    RateLimit,
    Network,
    /// The call's deadline passed. To the caller it is a network error.
    OutOfTime,
    RemoteApi,
    QuotaExceeded,
    Authentication,
    InvalidField,
    PermissionDenied,
    InvalidQuery,
    Pagination,
    PolicyDenied,
    ResponseParse,
    ResponseSchema,
    ResponseTooLarge,
    PolicyFault,
    Configuration,
    /// A file or the database cannot be used.
    Storage,
    UnknownTool,
    /// A plan refuses its arguments.
    InvalidArgument,
    /// A plan does not hold what it was asked for.
    NotFound,
    /// Another MCP server failed.
    Upstream,
    UpstreamTimeout,
    Fofa,
    Internal,
    /// The client cancelled the call, and gets no answer; or the server is ending.
    Cancelled,
}

impl ErrorKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::RateLimit => "rate_limit",
            Self::Network | Self::OutOfTime => "network_error",
            Self::RemoteApi => "remote_api_error",
            Self::QuotaExceeded => "quota_exceeded",
            Self::Authentication => "authentication_error",
            Self::InvalidField => "invalid_field",
            Self::PermissionDenied => "permission_denied",
            Self::InvalidQuery => "invalid_query",
            Self::Pagination => "pagination_error",
            Self::PolicyDenied => "policy_denied",
            Self::ResponseParse => "response_parse_error",
            Self::ResponseSchema => "response_schema_error",
            Self::ResponseTooLarge => "response_too_large",
            Self::PolicyFault => "policy_fault",
            Self::Configuration => "configuration_error",
            Self::Storage => "storage_error",
            Self::UnknownTool => "unknown_tool",
            Self::InvalidArgument => "invalid_argument",
            Self::NotFound => "not_found",
            Self::Upstream => "upstream_error",
            Self::UpstreamTimeout => "upstream_timeout",
            Self::Fofa => "fofa_error",
            Self::Internal => "internal_error",
            Self::Cancelled => "cancelled",
        }
    }

    /// The kind that a result calls `name`, for the client of a team's server.
    pub fn named(name: &str) -> Self {
        use ErrorKind::*;
        let kinds = [
            RateLimit,
            Network,
            RemoteApi,
            QuotaExceeded,
            Authentication,
            InvalidField,
            PermissionDenied,
            InvalidQuery,
            Pagination,
            PolicyDenied,
            ResponseParse,
            ResponseSchema,
            ResponseTooLarge,
            PolicyFault,
            Configuration,
            Storage,
            UnknownTool,
            InvalidArgument,
            NotFound,
            Upstream,
            UpstreamTimeout,
            Fofa,
            Cancelled,
        ];
        kinds
            .into_iter()
            .find(|kind| kind.name() == name)
            .unwrap_or(Internal)
    }

    pub fn is_retryable(self) -> bool {
        matches!(
            self,
            Self::RateLimit | Self::Network | Self::OutOfTime | Self::RemoteApi
        )
    }

    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure {
            kind: self,
            message: message.into(),
            account: None,
            rejection: None,
            server_error: None,
            cause: None,
        }
    }
}

impl Serialize for ErrorKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: ErrorKind,
    /// The message says what to do next.
    pub message: String,
    /// The label of the account on which it failed.
    pub account: Option<String>,
    /// FOFA's own answer, where it gave one.
    pub rejection: Option<Rejection>,
    /// Another server's own answer, where it gave one.
    pub server_error: Option<Arc<ServerError>>,
    pub cause: Option<Cause>,
}

/// An error as another server gave it: whole, but for keys.
#[derive(Debug)]
pub enum ServerError {
    /// A tool's result that has `isError`.
    Result(Value),
    /// A JSON-RPC error.
    Rpc(Value),
}

/// An error that FOFA answered with.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// The number in FOFA's message, such as 820001.
    pub code: Option<i32>,
    pub message: String,
}

/// The failures that code must tell from others of their kind. No code reads a message's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The request would pass the budget of F-points.
    FpointBudget,
    /// The request would pass the session's budget of requests or rows.
    SessionBudget,
    /// The request would pass a budget of a day or a month.
    PeriodBudget,
    /// The policy made a request that breaks the host's own limits.
    RequestPastLimits,
}

impl From<ArgumentError> for Failure {
    fn from(error: ArgumentError) -> Self {
        ErrorKind::InvalidQuery.because(error.to_string())
    }
}

impl Failure {
    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.cause = Some(cause);
        self
    }

    pub fn answered_with(mut self, error: ServerError) -> Self {
        self.server_error = Some(Arc::new(error));
        self
    }

    pub fn no_such_resource() -> Self {
        ErrorKind::NotFound.because(
            "There is no such resource. Another server's can be read once a tool has linked to it.",
        )
    }

    pub fn no_such_argument(name: &str) -> Self {
        ErrorKind::InvalidQuery.because(format!("This tool has no argument `{name}`."))
    }

    pub fn cancelled() -> Self {
        ErrorKind::Cancelled.because("The call was cancelled.")
    }

    pub fn no_such_plan(plan: &str) -> Self {
        ErrorKind::UnknownTool.because(format!(
            "There is no plan named `{plan}`. discover_plans lists them."
        ))
    }

    pub fn no_such_method(plan: &str, method: &str) -> Self {
        ErrorKind::UnknownTool.because(format!(
            "The plan {plan} has no method `{method}`. discover_plans lists its methods."
        ))
    }

    /// The message as it may be shown: bounded, and with no key or hidden character in it.
    pub fn shown_message(&self) -> String {
        text::sanitize(&self.message, MAX_MESSAGE_CHARS)
    }
}

/// Runs `work` under `FOFA_MAX_CALL_SECONDS`.
pub async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        Err(ErrorKind::OutOfTime.because(format!(
            "No answer within {limit:?} (FOFA_MAX_CALL_SECONDS). Try again later, or with fewer \
             calls at once."
        )))
    })
}
