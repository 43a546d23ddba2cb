//! One call of a policy's tool: prepare, fetch, shape.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::cache::Origin;
use super::dispatch::Delivered;
use super::envelope::{Fetched, Page};
use super::outgoing::Outgoing;
use super::paging::{Onward, Position};
use super::tokens::{Binding, Continuation, Tokens};
use super::{Fofa, envelope};
use crate::config::Config;
use crate::failure::{Failure, Kind};
use crate::policy::{Policy, PolicyCall, Prepared};
use crate::registry::{Answer, Arguments, CallContext, ToolDefinition};
use crate::sandbox::{Request, Search};
use crate::text;

pub struct FofaTools {
    pub(super) fofa: Arc<Fofa>,
    tokens: Tokens,
}

impl FofaTools {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            tokens: Tokens::new(config.settings.max_cursor_pages),
            fofa: Fofa::new(config),
        }
    }

    pub async fn call(
        &self,
        policy: &Policy,
        tool: &ToolDefinition,
        arguments: Map<String, Value>,
        context: &CallContext,
    ) -> Result<Answer, Failure> {
        let mut arguments = Arguments::new(arguments);
        let continuation = match tool.resumes {
            true => Some(Continuation::take_from(&mut arguments)?),
            false => None,
        };
        let arguments = arguments.into_rest();
        let asks_for_size = arguments.get("size").is_some_and(|size| !size.is_null());
        let call = policy.call(&tool.name, &arguments);

        let (output, fetched, page) = match call.prepare().await? {
            Prepared::Answer(output) => (output, None, None),
            Prepared::Fetch(Request::Search(search)) => {
                let asked_size = search.size;
                let binding = Binding::new(&context.ids.task, &search);
                let position = self.position(&search, continuation.as_ref(), &binding)?;
                let outgoing = position.request(search);
                let is_resumed = continuation.is_some() && position.page > 1;
                let shaped = self.fetch_and_shape(&call, outgoing, context).await;
                let (mut output, fetched) = shaped.map_err(|mut failure| {
                    if is_resumed
                        && matches!(failure.kind, Kind::PolicyDenied | Kind::QuotaExceeded)
                    {
                        failure.message +=
                            " A next_token keeps its size, so a smaller size needs a new search.";
                    }
                    failure
                })?;
                if asks_for_size && asked_size != position.size {
                    output.warnings.push(format!(
                        "This search began with size {}, and keeps it.",
                        position.size
                    ));
                }
                let page =
                    self.turn_page(position, binding, &fetched.delivered, &mut output.warnings);
                (output, Some(fetched), Some(page))
            }
            Prepared::Fetch(request) => {
                let is_account = request == Request::Account;
                let (mut output, fetched) =
                    self.fetch_and_shape(&call, request.into(), context).await?;
                if is_account {
                    output
                        .summary
                        .insert("accounts".into(), self.account_names());
                }
                (output, Some(fetched), None)
            }
        };
        Ok(envelope::assemble(
            output,
            fetched,
            page,
            self.fofa.budget.report(),
        ))
    }

    pub fn budget(&self) -> Value {
        json!(self.fofa.budget.report())
    }

    fn position(
        &self,
        search: &Search,
        continuation: Option<&Continuation>,
        binding: &Binding,
    ) -> Result<Position, Failure> {
        let redeemed = match continuation {
            Some(continuation) => self.tokens.redeem(continuation, binding)?,
            None => None,
        };
        Ok(redeemed.unwrap_or_else(|| Position::start_of(search)))
    }

    async fn fetch_and_shape(
        &self,
        call: &PolicyCall<'_>,
        outgoing: Outgoing,
        context: &CallContext,
    ) -> Result<(crate::policy::Output, Fetched), Failure> {
        context.note(|trace| trace.query = outgoing.subject().map(text::fingerprint));
        let (delivered, origin) = match self.fofa.fetch_shared(&outgoing).await {
            Ok(fetched) => fetched,
            Err(failure) => return Err(call.explain(&outgoing.request, failure).await),
        };
        context.note(|trace| {
            trace.account = Some(delivered.account.clone());
            if origin == Origin::Fofa {
                trace.fpoints += delivered.reply.consumed_fpoints;
            }
        });
        match call.shape(&outgoing.request, &delivered.reply.body).await {
            Ok(output) => Ok((
                output,
                Fetched {
                    delivered,
                    origin,
                    outgoing,
                },
            )),
            Err(mut failure) => {
                if failure.kind == Kind::ResponseSchema {
                    // The next reply may be sound.
                    self.fofa.cache.forget(|kept| *kept == outgoing);
                    failure.account = Some(delivered.account.clone());
                }
                Err(failure)
            }
        }
    }

    fn turn_page(
        &self,
        position: Position,
        binding: Binding,
        delivered: &Delivered,
        warnings: &mut Vec<String>,
    ) -> Page {
        let (next_token, is_complete) = match position.after(delivered) {
            Onward::More(next) => {
                if next.page > self.fofa.config.settings.max_cursor_pages {
                    warnings.push(
                        "The next page is past FOFA_MAX_CURSOR_PAGES. Narrow the query.".to_owned(),
                    );
                }
                (Some(self.tokens.issue(binding, next)), false)
            }
            Onward::End {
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
            position,
            next_token,
            is_complete,
        }
    }

    fn account_names(&self) -> Value {
        let accounts = self.fofa.config.accounts.iter();
        accounts
            .map(|a| json!({"account": a.label, "email": a.masked_email}))
            .collect()
    }
}
