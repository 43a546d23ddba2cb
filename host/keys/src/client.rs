//! Signing and sending. A signed URL exists only inside this file and the HTTP client.

use std::sync::OnceLock;
use std::time::Duration;

use fofa_base::{output, surrogates};
use url::Url;

use crate::http::{self, BodyError, StatusCode};
use crate::key::ApiKey;

/// The `http` crate takes no longer URL, and few servers take one as long.
const MAX_URL_BYTES: usize = 65_534;

pub enum SendError {
    /// The URL is this many percent of the longest that can be sent.
    TooLong {
        percent: usize,
    },
    /// No HTTP client could be made.
    Setup(String),
    Unreachable(String),
}

/// One pool of connections to one API base.
pub(crate) struct Client {
    pub(crate) base: Url,
    /// The pool is made on first use, which keeps the reading of certificates out of the start.
    http: OnceLock<Result<reqwest::Client, String>>,
}

impl Client {
    pub(crate) fn new(base: Url) -> Self {
        Self {
            base,
            http: OnceLock::new(),
        }
    }

    pub(crate) async fn get(
        &self,
        key: &ApiKey,
        path: &[&str],
        parameters: &[(&str, String)],
        timeout: Duration,
    ) -> Result<Response, SendError> {
        let http = self.http.get_or_init(|| http::client_for(&self.base));
        let http = http.as_ref().map_err(|why| SendError::Setup(why.clone()))?;
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url.query_pairs_mut().extend_pairs(parameters);
        key.sign(&mut url);
        if url.as_str().len() > MAX_URL_BYTES {
            let percent = (url.as_str().len() * 100).div_ceil(MAX_URL_BYTES);
            return Err(SendError::TooLong { percent });
        }
        match http.get(url).timeout(timeout).send().await {
            Ok(response) => Ok(Response(response)),
            Err(error) => Err(SendError::Unreachable(http::cause(error))),
        }
    }
}

/// FOFA's response, less its URL. FOFA echoes the key in some errors, so it is removed from every
/// part that can be read.
pub struct Response(reqwest::Response);

impl Response {
    pub fn status(&self) -> StatusCode {
        self.0.status()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        let value = self.0.headers().get(name)?.to_str().ok()?;
        Some(output::without_keys(value).into_owned())
    }

    /// The body as text that a JSON parser can take, and a guest may see.
    pub async fn text(self, max_bytes: usize) -> Result<String, BodyError> {
        let bytes = http::read_body(self.0, max_bytes).await?;
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        Ok(output::without_keys(&surrogates::repair(&text)).into_owned())
    }
}
