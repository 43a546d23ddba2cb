//! One tool call's trips into the policy and its guards.

use std::sync::OnceLock;

use fofa_base::{ErrorKind, Failure, text};
use serde_json::{Map, Value, json};

use super::{Output, Policy};
use crate::guard::Guarded;
use crate::{Call, Fault, Guard, Limits, Refusal, RefusalKind, Rejection, Request, Step};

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
    /// The fields that the policy prepared a search with, before the guards' were added.
    asked_fields: OnceLock<Vec<String>>,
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
            asked_fields: OnceLock::new(),
        }
    }

    pub(super) async fn shape(
        &self,
        call: &Call,
        limits: Limits,
        sent: &Request,
        reply: &String,
    ) -> Result<Output, Failure> {
        let shaped = self.guest.shape(call, limits, sent, reply).await;
        Output::check(flatten(shaped)?).map_err(fault)
    }
}

impl PolicyCall<'_> {
    /// Rows that go to a file come in large pages, and are not clipped.
    pub fn for_a_file(mut self, max_page_size: u32) -> Self {
        self.limits.max_page_size = max_page_size;
        self.limits.max_result_bytes = None;
        self
    }

    /// The fields of the prepared search before the guards' were added, where there are guards.
    pub fn asked_fields(&self) -> Option<&[String]> {
        self.asked_fields.get().map(Vec::as_slice)
    }

    /// `sent`, less the fields that were added for guards.
    fn as_asked(&self, sent: &Request) -> Request {
        let mut request = sent.clone();
        if let (Request::Search(search), Some(asked)) = (&mut request, self.asked_fields.get()) {
            search.fields.clone_from(asked);
        }
        request
    }

    pub async fn prepare(&self) -> Result<Prepared, Failure> {
        match flatten(self.policy.guest.prepare(&self.call, self.limits).await)? {
            Step::Fetch(mut request) => {
                tracing::debug!("policy prepared a request");
                let guards = self.policy.guards();
                Guarded::new(guards, &request).check_request().await?;
                if let Request::Search(search) = &mut request
                    && !guards.is_empty()
                {
                    self.asked_fields.get_or_init(|| search.fields.clone());
                    self.policy.widen(search)?;
                }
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
        let Self {
            policy,
            call,
            limits,
            ..
        } = self;
        let (mut output, whole) = match sent {
            Request::Search(search) if !policy.guards().is_empty() => {
                policy
                    .shape_for_guards(call, *limits, search, reply)
                    .await?
            }
            _ => (policy.shape(call, *limits, sent, reply).await?, Vec::new()),
        };
        tracing::debug!("policy shaped the reply");
        if !policy.guards().is_empty() {
            let is_for_file = limits.max_result_bytes.is_none();
            Guarded::new(policy.guards(), &self.as_asked(sent))
                .with_copies(&policy.guard_needs.copies)
                .check_result(&mut output, whole, is_for_file)
                .await?;
        }
        Ok(output)
    }

    /// Adds the policy's advice to one of FOFA's errors, and names each guard whose fields may be
    /// the cause. The error stands if the guest fails.
    pub async fn explain(&self, sent: &Request, mut failure: Failure) -> Failure {
        if let Some(fofa_base::Rejection { code, message }) = failure.rejection.clone() {
            let rejection = Rejection { code, message };
            // The caller cannot leave out a guard's fields, so the advice must not say to.
            let asked = self.as_asked(sent);
            let advice = self.policy.guest.advise(&self.call, &asked, &rejection);
            if let Ok(Some(advice)) = advice.await {
                failure.message += &format!(" {}", text::one_line(&advice, MAX_ADVICE_CHARS));
            }
        }
        let Request::Search(search) = sent else {
            return failure;
        };
        let may_be_for_guards = match failure.kind {
            ErrorKind::InvalidField | ErrorKind::PermissionDenied => true,
            // FOFA may charge for a field that the plan lacks, and then a budget refuses the search.
            ErrorKind::PolicyDenied | ErrorKind::QuotaExceeded => {
                self.policy.guards_need_paid_plan(search).await
            }
            _ => false,
        };
        if may_be_for_guards {
            let notes = self
                .policy
                .guards()
                .iter()
                .filter_map(Guard::note_on_fields);
            failure.message.extend(notes);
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
