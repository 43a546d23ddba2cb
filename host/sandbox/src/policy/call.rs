//! One tool call's trips into the policy and its guards.

use fofa_base::{ErrorKind, Failure, text};
use serde_json::{Map, Value, json};

use super::{Output, Policy};
use crate::guard::Guarded;
use crate::{Call, Fault, Limits, Refusal, RefusalKind, Rejection, Request, Step};

/// Advice is a sentence.
const MAX_ADVICE_CHARS: usize = 500;

pub enum Prepared {
    Fetch(Request),
    Answer(Output),
}

pub struct PolicyCall<'a> {
    policy: &'a Policy,
    call: Call,
    limits: Limits,
}

impl Policy {
    pub fn call(&self, tool: &str, arguments: &Map<String, Value>) -> PolicyCall<'_> {
        PolicyCall {
            policy: self,
            call: Call {
                tool: tool.to_owned(),
                arguments: json!(arguments).to_string(),
                settings: self.settings.clone(),
            },
            limits: self.limits,
        }
    }
}

impl PolicyCall<'_> {
    /// Rows that go to a file come in large pages, and are not clipped.
    pub fn for_a_file(mut self, max_page_size: u32) -> Self {
        self.limits.max_page_size = max_page_size;
        self.limits.max_result_bytes = None;
        self
    }

    fn guarded<'r>(&'r self, request: &'r Request) -> Guarded<'r> {
        Guarded::new(&self.policy.guards, request)
    }

    pub async fn prepare(&self) -> Result<Prepared, Failure> {
        match flatten(self.policy.guest.prepare(&self.call, self.limits).await)? {
            Step::Fetch(request) => {
                tracing::debug!("policy prepared a request");
                self.guarded(&request).check_request().await?;
                Ok(Prepared::Fetch(request))
            }
            Step::Answer(shaped) => {
                tracing::debug!("policy answered without a request");
                Output::check(shaped).map(Prepared::Answer).map_err(fault)
            }
        }
    }

    /// The columns of the search's result, where the policy tells them beforehand.
    pub async fn columns(&self) -> Result<Option<Vec<String>>, Failure> {
        self.policy.search_columns(&self.call).await
    }

    pub async fn shape(&self, sent: &Request, reply: &String) -> Result<Output, Failure> {
        let shaped = self
            .policy
            .guest
            .shape(&self.call, self.limits, sent, reply);
        let mut output = Output::check(flatten(shaped.await)?).map_err(fault)?;
        tracing::debug!("policy shaped the reply");
        let is_for_file = self.limits.max_result_bytes.is_none();
        self.guarded(sent)
            .check_result(&mut output, is_for_file)
            .await?;
        Ok(output)
    }

    /// Adds the policy's advice to one of FOFA's errors. The error stands if the guest fails.
    pub async fn explain(&self, sent: &Request, mut failure: Failure) -> Failure {
        let Some(fofa_base::Rejection { code, message }) = failure.rejection.clone() else {
            return failure;
        };
        let rejection = Rejection { code, message };
        if let Ok(Some(advice)) = self.policy.guest.advise(&self.call, sent, &rejection).await {
            failure.message += &format!(" {}", text::one_line(&advice, MAX_ADVICE_CHARS));
        }
        failure
    }
}

pub(super) fn flatten<T>(outcome: Result<Result<T, Refusal>, Fault>) -> Result<T, Failure> {
    outcome.map_err(fault)?.map_err(|refusal| {
        let kind = match refusal.kind {
            RefusalKind::Configuration => ErrorKind::Configuration,
            RefusalKind::InvalidArgument | RefusalKind::InvalidQuery | RefusalKind::NotFound => {
                ErrorKind::InvalidQuery
            }
            RefusalKind::InvalidField => ErrorKind::InvalidField,
            RefusalKind::Denied => ErrorKind::PolicyDenied,
            RefusalKind::ResponseSchema => ErrorKind::ResponseSchema,
            RefusalKind::Storage => ErrorKind::PolicyFault,
        };
        tracing::debug!(error = kind.name(), "policy refused");
        kind.because(refusal.message)
    })
}

pub(super) fn fault(cause: impl std::fmt::Display) -> Failure {
    ErrorKind::PolicyFault.because(format!(
        "The policy failed: {cause}. A smaller request may pass; otherwise tell the operator."
    ))
}
