//! One attempt at one request.

use std::time::{Duration, SystemTime};

use fofa_base::{ErrorKind, Failure};
use fofa_keys::http::BodyError;
use fofa_keys::{Credentials, Response, SendError};
use fofa_sandbox::Request;

use crate::Settings;
use crate::outgoing::Outgoing;
use crate::reply::Reply;
use crate::transcript::Transcript;

/// Returns once the headers are in.
pub async fn send(
    outgoing: &Outgoing,
    account: &Credentials,
    settings: &Settings,
) -> Result<Response, Failure> {
    let (path, parameters) = outgoing.path_and_parameters();
    tracing::debug!("sending the request to FOFA");
    get(account, path, &parameters, settings.request_timeout).await
}

pub async fn get(
    account: &Credentials,
    path: [&str; 2],
    parameters: &[(&'static str, String)],
    timeout: Duration,
) -> Result<Response, Failure> {
    let sent = account.get(&path, parameters, timeout);
    sent.await.map_err(|error| match error {
        SendError::Unreachable(cause) => unreachable(&cause),
        SendError::TooLong { percent } => ErrorKind::PolicyDenied.because(format!(
            "The query makes a URL that is {percent}% of the longest that can be sent. Split it \
             into several searches."
        )),
        SendError::Setup(cause) => ErrorKind::Configuration.because(format!(
            "HTTP cannot be set up: {cause}. Check the system's certificates and proxy."
        )),
    })
}

pub async fn read(
    outgoing: &Outgoing,
    response: Response,
    settings: &Settings,
    transcript: &Transcript,
) -> Result<Reply, Failure> {
    let (max_bytes, setting) = match outgoing.request {
        Request::Lookup(_) => (
            settings.max_host_response_bytes,
            "FOFA_MAX_HOST_RESPONSE_BYTES",
        ),
        _ => (settings.max_response_bytes, "FOFA_MAX_RESPONSE_BYTES"),
    };
    let status = response.status();
    tracing::debug!(%status, "FOFA responded");
    let body =
        response.text(max_bytes).await.map_err(|error| {
            match error {
        BodyError::Broken(cause) => unreachable(&cause),
        BodyError::TooLarge => ErrorKind::ResponseTooLarge.because(format!(
            "FOFA's reply is larger than {max_bytes} bytes ({setting}). Ask for fewer rows, fewer \
             fields or less detail."
        )),
    }
        })?;
    transcript.add(&outgoing.request, status.as_u16(), &body);
    Reply::parse(status, body)
}

fn unreachable(cause: &str) -> Failure {
    ErrorKind::Network.because(format!(
        "No answer from FOFA: {cause}. Check the network, any proxy, FOFA_API_BASE and \
         FOFA_TIMEOUT_SEC, then try again."
    ))
}

/// `Retry-After` holds either seconds or a date.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.header("retry-after")?;
    let value = value.trim();
    match value.parse::<f64>() {
        Ok(seconds @ 0.0..) => Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        _ => {
            let date = httpdate::parse_http_date(value).ok()?;
            date.duration_since(SystemTime::now()).ok()
        }
    }
}
