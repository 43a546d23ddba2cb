//! Why a call failed, in the terms of a result's `error`.

use std::time::Duration;

use serde::Serialize;

use crate::text;

/// Room for a query with a caret under it. Much of a message can be a guest's words.
const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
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
    /// From a plan: a mistake in its arguments, or something that it does not hold.
    InvalidArgument,
    NotFound,
    /// From another MCP server.
    Upstream,
    UpstreamTimeout,
    Fofa,
    Internal,
    /// By the client, which then gets no answer, or by the server's own end.
    Cancelled,
}

impl Kind {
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
        }
    }
}

impl Serialize for Kind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: Kind,
    /// Says what to do next.
    pub message: String,
    /// The label of the account on which it failed.
    pub account: Option<String>,
    /// FOFA's own answer, where it gave one.
    pub rejection: Option<crate::sandbox::Rejection>,
}

impl Failure {
    pub fn cancelled() -> Self {
        Kind::Cancelled.because("The call was cancelled.")
    }

    pub fn no_such_plan(plan: &str) -> Self {
        Kind::UnknownTool.because(format!(
            "There is no plan named `{plan}`. discover_plans lists them."
        ))
    }

    pub fn no_such_method(plan: &str, method: &str) -> Self {
        Kind::UnknownTool.because(format!(
            "The plan {plan} has no method `{method}`. discover_plans lists its methods."
        ))
    }

    /// Bounded, and with nothing hidden in it.
    pub fn shown_message(&self) -> String {
        text::harmless(&self.message, MAX_MESSAGE_CHARS)
    }
}

/// Runs `work` under `FOFA_MAX_CALL_SECONDS`.
pub async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        Err(Kind::OutOfTime.because(format!(
            "No answer within {limit:?} (FOFA_MAX_CALL_SECONDS). Try again later, or with fewer \
             calls at once."
        )))
    })
}
