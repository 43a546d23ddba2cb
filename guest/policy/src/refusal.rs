//! Constructors for each kind of refusal.

use std::fmt::Display;

use fofa_arguments::ArgumentError;

use crate::wit::{Refusal, RefusalKind};

impl Refusal {
    pub(crate) fn new(kind: RefusalKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::InvalidArgument, message)
    }

    pub(crate) fn denied(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Denied, message)
    }

    pub(crate) fn setting(name: &str, fault: impl Display) -> Self {
        Self::new(
            RefusalKind::Configuration,
            format!("Setting `{name}`: {fault}"),
        )
    }

    /// Refuses a reply that cannot be used. `fault` must not quote the reply, which strangers
    /// wrote.
    pub(crate) fn schema(fault: impl Display) -> Self {
        let message = format!(
            "FOFA's reply cannot be used: {fault}. Try again; if it persists, check that \
             FOFA_API_BASE is a FOFA API."
        );
        Self::new(RefusalKind::ResponseSchema, message)
    }
}

impl From<ArgumentError> for Refusal {
    fn from(error: ArgumentError) -> Self {
        Self::argument(error.to_string())
    }
}
