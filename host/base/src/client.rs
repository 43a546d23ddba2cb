//! The way back to a caller while another server works on its call.

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use crate::{ErrorKind, Failure};

/// The one kind of request that a server may send to a caller.
pub const ELICIT: &str = "elicitation/create";

#[async_trait]
pub trait Client: Send + Sync {
    fn elicitation(&self) -> ElicitationModes;

    fn wants_progress(&self) -> bool;

    /// Passes on `progress`, `total` and `message`. A client that lags behind misses some.
    fn report(&self, progress: Value);

    /// Asks the user `requests`, and returns the results under the same names. A request has a
    /// `method` and `params`. Dropping the future withdraws them.
    async fn ask(&self, requests: Map<String, Value>) -> Result<Map<String, Value>, Failure>;
}

/// The client of a caller that only waits for its answer, such as the command line.
pub struct NoClient;

#[async_trait]
impl Client for NoClient {
    fn elicitation(&self) -> ElicitationModes {
        ElicitationModes::NONE
    }

    fn wants_progress(&self) -> bool {
        false
    }

    fn report(&self, _: Value) {}

    async fn ask(&self, _: Map<String, Value>) -> Result<Map<String, Value>, Failure> {
        Err(ErrorKind::Upstream.because("There is no client to ask."))
    }
}

/// The ways in which a client can ask its user: with a form, or by opening a URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ElicitationModes {
    pub form: bool,
    pub url: bool,
}

impl ElicitationModes {
    pub const NONE: Self = Self {
        form: false,
        url: false,
    };

    pub const ALL: Self = Self {
        form: true,
        url: true,
    };

    /// The capabilities of a client that has these modes, and nothing else.
    pub fn capabilities(self) -> Value {
        let mut capabilities = json!({});
        for (mode, is_on) in [("form", self.form), ("url", self.url)] {
            if is_on {
                capabilities["elicitation"][mode] = json!({});
            }
        }
        capabilities
    }

    /// Whether a client with these modes can answer an elicitation that has these `params`.
    pub fn can_answer(self, params: &Value) -> bool {
        match params["mode"].as_str() {
            None | Some("form") => self.form,
            Some("url") => self.url,
            Some(_) => false,
        }
    }
}
