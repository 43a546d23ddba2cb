//! The client's half of the command line on a team's server. Flags are read and results are printed
//! here as ever, and only the call travels.

mod files;

use anyhow::{Context, Result, anyhow, ensure};
use fofa_base::{CommandLine, ErrorKind, Failure, Progress, text};
use fofa_gate::Envelope;
use fofa_gate::config::is_private;
use fofa_http::command_line::{Reply, Request};
use fofa_keys::environment;
use fofa_keys::http::{self, Method, Response, StatusCode};
use fofa_keys::token::{self, Bearer, URL_VARIABLE};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc::UnboundedSender;
use url::Url;

use super::args::Global;

/// A result holds at most what a guest may answer, which is far less.
const MAX_REPLY_BYTES: usize = 256 << 20;

/// A refusal is a sentence or two.
const MAX_REFUSAL_BYTES: usize = 4096;

pub struct Remote {
    /// It ends in a slash.
    pub url: Url,
    http: http::Client,
    token: Bearer,
    wants_demo: bool,
}

/// The URL that the environment names, as it is written.
pub fn named_url() -> Option<String> {
    let url = environment::variable(URL_VARIABLE)?;
    Some(url.to_string_lossy().trim().to_owned()).filter(|url| !url.is_empty())
}

/// Stops a command that would otherwise work on this machine's files, while the user means the server's.
pub fn refuse(what: &str) -> Result<()> {
    ensure!(
        named_url().is_none(),
        "{what} cannot run on a team's server from here. Ask its operator, or unset {URL_VARIABLE} to work on this machine"
    );
    Ok(())
}

impl Remote {
    /// The server that the environment names, if any.
    pub fn find(global: &Global) -> Result<Option<Self>> {
        let Some(named) = named_url() else {
            return Ok(None);
        };
        let token = Bearer::from_environment();
        let site = named.trim_end_matches('/');
        let url = Url::parse(&format!("{}/", site.strip_suffix("/mcp").unwrap_or(site))).ok();
        let url = url.filter(|url| url.as_str() == url.origin().ascii_serialization() + url.path());
        let url = url.with_context(|| {
            format!("{URL_VARIABLE} must be a URL like https://fofa.example.com")
        })?;
        ensure!(
            is_private(&url),
            "{URL_VARIABLE} must be https, or the token would cross the network unencrypted"
        );
        for (is_given, what) in [
            (global.policy.is_some(), "--policy"),
            (global.topic.is_some(), "--topic"),
            (
                global.demo && environment::variable("FOFA_DEMO_DAY").is_some(),
                "FOFA_DEMO_DAY",
            ),
        ] {
            ensure!(
                !is_given,
                "{what} cannot run on a team's server, which has its own settings. Leave it out, or unset {URL_VARIABLE}"
            );
        }
        Ok(Some(Self {
            http: http::client_for(&url).map_err(|cause| anyhow!(cause))?,
            token: token.with_context(|| {
                format!(
                    "{URL_VARIABLE} is set, so set {} to your token",
                    token::VARIABLE
                )
            })?,
            wants_demo: global.demo,
            url,
        }))
    }

    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Envelope {
        let asked = self.ask(self.request(tool, arguments), None).await;
        asked.unwrap_or_else(|failure| Envelope::of_failure(&failure))
    }

    /// With `writes`, the server's file arrives at the command's, or else on stdout.
    pub async fn run(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        command_line: CommandLine,
        progress: UnboundedSender<Progress>,
        writes: bool,
    ) -> Envelope {
        let CommandLine {
            command,
            file,
            interrupted,
        } = command_line;
        let request = Request {
            command: Some(command),
            ..self.request(tool, arguments)
        };
        let work = async {
            if writes {
                self.fetch_file(request, file.as_deref(), progress).await
            } else {
                self.ask(request, Some(progress)).await
            }
        };
        // The server ends a job in good order when its connection closes.
        let done = interrupted.run_until_cancelled(work).await;
        let stopped = || {
            Err(ErrorKind::Cancelled.because(
                "Interrupted. The server keeps what has been fetched, so the job can go on.",
            ))
        };
        done.unwrap_or_else(stopped)
            .unwrap_or_else(|failure| Envelope::of_failure(&failure))
    }

    fn request(&self, tool: &str, arguments: Map<String, Value>) -> Request {
        Request {
            tool: tool.to_owned(),
            arguments,
            command: None,
            file: None,
            wants_demo: self.wants_demo,
        }
    }

    async fn ask(
        &self,
        request: Request,
        progress: Option<UnboundedSender<Progress>>,
    ) -> Result<Envelope, Failure> {
        let mut response = self
            .send(Method::POST, "cli", json!(request).to_string())
            .await?;
        let mut pending = Vec::new();
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| self.unreachable(&http::cause(error)))?
        {
            pending.extend_from_slice(&chunk);
            if pending.len() > MAX_REPLY_BYTES {
                return Err(
                    ErrorKind::ResponseTooLarge.because("The server's answer is too large.")
                );
            }
            if !chunk.contains(&b'\n') {
                continue;
            }
            while let Some(end) = memchr::memchr(b'\n', &pending) {
                match serde_json::from_slice(&Vec::from_iter(pending.drain(..=end)))
                    .map_err(|_| self.foreign())?
                {
                    Reply::Result { result, columns } if result.is_object() => {
                        return Ok(Envelope::received(result, columns));
                    }
                    Reply::Result { .. } => return Err(self.foreign()),
                    Reply::Progress { done, total } => progress
                        .iter()
                        .for_each(|to| _ = to.send(Progress { done, total })),
                }
            }
        }
        Err(self.unreachable("its answer was cut off"))
    }

    /// `path` is below the server's URL, so the token goes nowhere else.
    async fn send(&self, method: Method, path: &str, body: String) -> Result<Response, Failure> {
        let request = self
            .http
            .request(method, format!("{}{path}", self.url))
            .body(body);
        let sent = self.token.authorize(request).send().await;
        let response = sent.map_err(|error| self.unreachable(&http::cause(error)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if status.is_redirection() {
            return Err(
                self.unreachable("it answers with a redirect, which is not followed with a token")
            );
        }
        let body = http::read_body(response, MAX_REFUSAL_BYTES)
            .await
            .unwrap_or_default();
        let refusal: Value = serde_json::from_slice(&body).unwrap_or_default();
        let Some(reason) = refusal["error_description"].as_str() else {
            return Err(self.unreachable(&format!("it answers {status}")));
        };
        let kind = match status {
            StatusCode::NOT_FOUND if path == "cli" => return Err(self.foreign()),
            StatusCode::UNAUTHORIZED => ErrorKind::Authentication,
            StatusCode::FORBIDDEN | StatusCode::GONE => ErrorKind::PolicyDenied,
            StatusCode::TOO_MANY_REQUESTS => ErrorKind::RateLimit,
            StatusCode::INSUFFICIENT_STORAGE | StatusCode::SERVICE_UNAVAILABLE => {
                ErrorKind::Storage
            }
            _ => ErrorKind::InvalidArgument,
        };
        Err(kind.because(text::one_line(reason, MAX_REFUSAL_BYTES)))
    }

    fn unreachable(&self, cause: &str) -> Failure {
        ErrorKind::Network.because(format!(
            "Cannot use the team's server at {}: {cause}.",
            self.url
        ))
    }

    fn foreign(&self) -> Failure {
        self.unreachable(&format!(
            "it is no fofa-mcp of this version. Check {URL_VARIABLE}"
        ))
    }
}
