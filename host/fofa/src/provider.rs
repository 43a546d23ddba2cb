//! FOFA as a provider. A call of one of the policy's tools has three steps: prepare, fetch, shape.

use std::sync::Arc;

use async_trait::async_trait;
use fofa_arguments::Arguments;
use fofa_base::{
    Answer, BudgetReport, Call, Cost, Data, ErrorKind, Failure, Page, Principal, Profile, Provider,
    ProviderKind, Source, Supervisor, text,
};
use fofa_sandbox::{Output, Policy, PolicyCall, Prepared, Request, Search};
use serde_json::{Map, Value, json};

use crate::Fofa;
use crate::cache::Origin;
use crate::dispatch::Delivered;
use crate::outgoing::Outgoing;
use crate::paging::{NextPage, Position};
use crate::session::Session;
use crate::tokens::{Binding, Continuation};

#[derive(Clone)]
pub struct FofaProvider {
    pub(crate) fofa: Arc<Fofa>,
    pub(crate) policy: Arc<Policy>,
}

impl FofaProvider {
    pub fn new(fofa: Arc<Fofa>, policy: Arc<Policy>) -> Self {
        Self { fofa, policy }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub async fn budget(&self, principal: &Principal) -> BudgetReport {
        self.fofa.budget(principal).await
    }
}

#[async_trait]
impl Provider for FofaProvider {
    fn profile(&self) -> Profile<'_> {
        Profile {
            kind: ProviderKind::Policy,
            category: &self.policy.description.category,
            description: &self.policy.description.summary,
        }
    }

    fn method_names(&self) -> Vec<String> {
        self.policy.description.tool_names()
    }

    fn methods(&self) -> Vec<Value> {
        self.policy.description.listings()
    }

    fn digest(&self, _method: &str) -> Option<String> {
        Some(self.policy.digests())
    }

    async fn call(
        &self,
        call: &Call,
        arguments: Map<String, Value>,
        _: &dyn Supervisor,
    ) -> Result<Answer, Failure> {
        let tool = self.policy.tool(&call.method);
        let tool = tool.ok_or_else(|| Failure::no_such_method(&call.plan, &call.method))?;
        let _slot = self.take_slot()?;
        let arguments = Arguments::new(arguments);
        let asks_for_size = arguments.get("size").is_some();
        let (continuation, arguments) = match tool.resumes {
            true => (
                Some(Continuation::read(&arguments)?),
                arguments.without(&Continuation::ARGUMENTS),
            ),
            false => (None, arguments.without(&[])),
        };
        let run = ToolRun {
            session: self.fofa.session(call.principal()).await,
            policy: self.policy.call(&tool.name, &arguments),
            provider: self,
            call,
        };
        let mut answer = match run.policy.prepare().await? {
            Prepared::Answer(output) => answer_from(output),
            Prepared::Fetch(Request::Search(search)) => {
                run.search(search, continuation, asks_for_size).await?
            }
            Prepared::Fetch(request) => run.fetch_and_shape(request.into()).await?.0,
        };
        answer.budget = Some(self.budget(call.principal()).await);
        Ok(answer)
    }
}

/// One call of one tool.
struct ToolRun<'a> {
    session: Arc<Session>,
    policy: PolicyCall<'a>,
    provider: &'a FofaProvider,
    call: &'a Call,
}

impl ToolRun<'_> {
    async fn search(
        &self,
        search: Search,
        continuation: Option<Continuation>,
        asks_for_size: bool,
    ) -> Result<Answer, Failure> {
        let (asked_size, binding) = (search.size, Binding::new(&self.call.ids.task, &search));
        let redeemed = match &continuation {
            Some(continuation) => self.session.tokens.redeem(continuation, &binding)?,
            None => None,
        };
        let position = redeemed.unwrap_or_else(|| Position::start_of(&search));
        let is_resumed = continuation.is_some() && position.page > 1;
        let shaped = self.fetch_and_shape(position.request(search)).await;
        let (mut answer, delivered) = shaped.map_err(|mut failure| {
            let is_too_costly = matches!(
                failure.kind,
                ErrorKind::PolicyDenied | ErrorKind::QuotaExceeded
            );
            if is_resumed && is_too_costly {
                failure.message +=
                    " A next_token keeps its size, so a smaller size needs a new search.";
            }
            failure
        })?;
        if asks_for_size && asked_size != position.size {
            let size = position.size;
            answer
                .warnings
                .push(format!("This search began with size {size}, and keeps it."));
        }
        let page = self.turn_page(&position, binding, &delivered, &mut answer.warnings);
        answer.source.get_or_insert_default().page = Some(page);
        Ok(answer)
    }

    async fn fetch_and_shape(
        &self,
        outgoing: Outgoing,
    ) -> Result<(Answer, Arc<Delivered>), Failure> {
        let is_about_account = matches!(outgoing.request, fofa_sandbox::Request::Account);
        self.call.note(|trace| {
            trace.query = outgoing.subject().map(text::fingerprint);
            trace.subject = outgoing.subject().map(String::from);
            trace.is_about_account = is_about_account;
        });
        let (delivered, origin) = match self
            .session
            .fetch_shared(&outgoing, &self.provider.policy)
            .await
        {
            Ok(fetched) => fetched,
            Err(failure) => return Err(self.policy.explain(&outgoing.request, failure).await),
        };
        let (reply, is_cached) = (&delivered.reply, origin == Origin::Cache);
        let paid = |fpoints| if is_cached { 0 } else { fpoints };
        self.call.note(|trace| {
            trace.account = Some(delivered.account.clone());
            trace.is_counted |= !is_cached && !is_about_account;
            trace.fpoints += paid(reply.consumed_fpoints);
        });
        let shaped = self.policy.shape(&outgoing.request, &reply.body).await;
        let mut output = shaped.map_err(|mut failure| {
            if failure.kind == ErrorKind::ResponseSchema {
                // The next reply may be sound.
                self.session.cache.forget(|kept| *kept == outgoing);
                failure.account = Some(delivered.account.clone());
            }
            // A failure has no `cost` to say this in.
            if let fpoints @ 1.. = paid(reply.consumed_fpoints) {
                failure.message += &format!(" FOFA charged {fpoints} F-points for the reply.");
            }
            failure
        })?;
        output.summary.extend(match outgoing.request {
            Request::Search(_) | Request::Stats(_) => Some(("total".into(), reply.total.into())),
            Request::Account => Some(("accounts".into(), self.account_names())),
            Request::Lookup(_) => None,
        });
        let answer = Answer {
            source: Some(Source {
                accounts_tried: delivered.tried.clone(),
                is_cached,
                page: None,
            }),
            cost: Some(Cost {
                consumed_fpoint: paid(reply.consumed_fpoints),
                required_fpoints: Some(paid(reply.required_fpoints)),
            }),
            ..answer_from(output)
        };
        Ok((answer, delivered))
    }

    fn turn_page(
        &self,
        position: &Position,
        binding: Binding,
        delivered: &Delivered,
        warnings: &mut Vec<String>,
    ) -> Page {
        let (next_token, is_complete) = match position.after(delivered) {
            NextPage::At(next) => {
                if next.page > self.session.fofa.settings.max_cursor_pages {
                    let warning = "The next page is past FOFA_MAX_CURSOR_PAGES. Narrow the query.";
                    warnings.push(warning.to_owned());
                }
                (Some(self.session.tokens.issue(binding, next)), false)
            }
            NextPage::End {
                is_complete,
                rows_seen,
            } => {
                let total = delivered.reply.total.unwrap_or(0);
                if rows_seen < total {
                    warnings.push(format!(
                        "FOFA gave no more rows after {rows_seen} of {total} matches."
                    ));
                }
                (None, is_complete)
            }
        };
        Page {
            number: position.page,
            size: position.size,
            by_cursor: position.by_cursor,
            next_token,
            is_complete,
        }
    }

    fn account_names(&self) -> Value {
        let accounts = self.session.fofa.accounts.iter();
        accounts
            .map(|a| json!({"account": a.label(), "email": a.credentials.masked_email}))
            .collect()
    }
}

/// The policy's output as an answer for which FOFA was not asked.
fn answer_from(output: Output) -> Answer {
    Answer {
        details: output.details,
        summary: Some(output.summary),
        source: Some(Source::default()),
        cost: Some(Cost {
            consumed_fpoint: 0,
            required_fpoints: Some(0),
        }),
        budget: None,
        file: None,
        warnings: output.warnings,
        data: Data::Text(output.data),
        columns: output.columns,
    }
}
