//! FOFA's replies as they arrived, for the self-test. Nothing is kept unless a principal asks.

use std::sync::{Arc, Mutex};

use fofa_base::Principal;
use fofa_base::sync::lock;
use fofa_sandbox::Request;
use serde_json::Value;

use crate::codes;

#[derive(Clone)]
pub struct Exchange {
    pub request: Request,
    pub status: u16,
    /// It is null if the reply is no JSON. No policy has seen it, so no value of it may be shown.
    pub body: Value,
}

impl Exchange {
    /// The number in an error's message, as every call reads it.
    pub fn error_code(&self) -> Option<i32> {
        codes::code_in(self.body["errmsg"].as_str()?)
    }
}

#[derive(Default)]
pub struct Transcript(Mutex<Option<Vec<Exchange>>>);

impl Transcript {
    pub(crate) fn of(principal: &Principal) -> Arc<Self> {
        principal.state(Self::default)
    }

    /// Keeps the replies to the principal's requests from now on.
    pub fn begin(principal: &Principal) -> Arc<Self> {
        let transcript = Self::of(principal);
        *lock(&transcript.0) = Some(Vec::new());
        transcript
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        lock(&self.0).clone().unwrap_or_default()
    }

    pub(crate) fn add(&self, request: &Request, status: u16, body: &str) {
        if let Some(exchanges) = &mut *lock(&self.0) {
            exchanges.push(Exchange {
                request: request.clone(),
                status,
                body: serde_json::from_str(body).unwrap_or_default(),
            });
        }
    }
}
