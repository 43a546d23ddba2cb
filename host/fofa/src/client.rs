//! One attempt at one request, over the process's one pool of connections.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::RETRY_AFTER;

use super::outgoing::Outgoing;
use super::reply::Reply;
use crate::config::Config;
use crate::failure::{Failure, Kind};
use crate::http::{self, BodyError};
use crate::keys::ApiKey;
use crate::sandbox::Request;
use crate::surrogates;

pub struct Client {
    config: Arc<Config>,
    /// Made on first use, which keeps the reading of certificates out of the start.
    http: OnceLock<Result<reqwest::Client, String>>,
}

impl Client {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            config,
            http: OnceLock::new(),
        }
    }

    /// Returns once the headers are in.
    pub async fn send(&self, outgoing: &Outgoing, key: &ApiKey) -> Result<Response, Failure> {
        let settings = &self.config.settings;
        let http = self
            .http
            .get_or_init(|| http::client_for(&settings.api_base));
        let http = http.as_ref().map_err(|cause| {
            Kind::Configuration.because(format!(
                "HTTP cannot be set up: {cause}. Check the system's certificates and proxy."
            ))
        })?;
        let mut url = outgoing.url(&settings.api_base);
        key.sign(&mut url);
        let sent = http.get(url).timeout(settings.request_timeout).send().await;
        sent.map_err(|error| self.unreachable(&http::cause(error)))
    }

    /// No key survives this step.
    pub async fn read(&self, outgoing: &Outgoing, response: Response) -> Result<Reply, Failure> {
        let settings = &self.config.settings;
        let (max_bytes, setting) = match outgoing.request {
            Request::Lookup(_) => (
                settings.max_host_response_bytes,
                "FOFA_MAX_HOST_RESPONSE_BYTES",
            ),
            _ => (settings.max_response_bytes, "FOFA_MAX_RESPONSE_BYTES"),
        };
        let status = response.status();
        let explain = |error| match error {
            BodyError::Broken(cause) => self.unreachable(&cause),
            BodyError::TooLarge => Kind::ResponseTooLarge.because(format!(
                "FOFA's reply is larger than {max_bytes} bytes ({setting}). Ask for fewer rows, \
                 fewer fields or less detail."
            )),
        };
        let bytes = http::read_body(response, max_bytes)
            .await
            .map_err(explain)?;
        let (body, _, _) = encoding_rs::UTF_8.decode(&bytes);
        let body = surrogates::mend(&body);
        let body = self.config.keys.remove_from(&body).into_owned();
        drop(bytes);
        Reply::parse(status, body)
    }

    fn unreachable(&self, cause: &str) -> Failure {
        Kind::Network.because(format!(
            "No answer from FOFA: {}. Check the network, any proxy, FOFA_API_BASE and \
             FOFA_TIMEOUT_SEC, then try again.",
            self.config.keys.remove_from(cause)
        ))
    }
}

/// `Retry-After` holds either seconds or a date.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    match value.parse::<f64>() {
        Ok(seconds @ 0.0..) => Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        _ => {
            let date = httpdate::parse_http_date(value).ok()?;
            date.duration_since(SystemTime::now()).ok()
        }
    }
}
