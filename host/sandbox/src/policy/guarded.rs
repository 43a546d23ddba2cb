//! Gets guards the columns that they need from the policy, whatever the caller asked for.

use fofa_base::Failure;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::call::{fault, flatten};
use super::{MAX_COLUMNS, Output, Policy};
use crate::guard::{Column, read_columns};
use crate::{Call, Guard, Limits, OUTPUT_BYTES, Request, Search, Shaped};

const NOT_ASKED_FOR: &str = "which this policy gives only if they are asked for. Add them to the \
     fields, or have the operator rebuild the policy with the interface `guarded`.";

/// What the guards in force need of every search.
#[derive(Default)]
pub(super) struct GuardNeeds {
    /// The columns of all guards, each once.
    pub columns: Vec<String>,
    /// The fields of FOFA's that those are made from.
    fields: Vec<String>,
    max_size: Option<u32>,
    /// Pairs of a column and another that repeats it.
    pub copies: Vec<(String, String)>,
    /// The policy will not give some guard's columns.
    refusal: Option<Failure>,
}

impl GuardNeeds {
    pub fn require_met(&self) -> Result<(), Failure> {
        self.refusal.clone().map_or(Ok(()), Err)
    }
}

impl Policy {
    /// Puts `guards` in force. If the policy will not give a guard's columns, both still load, and
    /// each search fails: an edit that bars a field must not leave the wider policy serving.
    pub fn with_guards(mut self, guards: Vec<Guard>) -> BoxFuture<'static, Self> {
        async move {
            let mut needs = GuardNeeds::default();
            for guard in &guards {
                let columns: Vec<_> = guard.columns().map(String::from).collect();
                if let Err(cause) = self.add_needs(&columns, &mut needs).await {
                    let refusal = guard.barred_columns(&cause);
                    tracing::warn!(cause = refusal.message, "searches will be refused");
                    needs.refusal.get_or_insert(refusal);
                }
                add_new(&mut needs.columns, columns);
            }
            self.guards = guards;
            self.guard_needs = needs;
            self
        }
        .boxed()
    }

    async fn add_needs(&self, columns: &[String], needs: &mut GuardNeeds) -> Result<(), Failure> {
        if !self.guest.has_guarded() {
            return Ok(());
        }
        let more = flatten(self.guest.describe_columns(&self.settings, columns).await)?;
        if more.fields.len().max(more.copies.len()) > MAX_COLUMNS {
            return Err(fault(format!("it named more than {MAX_COLUMNS} columns")));
        }
        add_new(&mut needs.fields, more.fields);
        add_new(&mut needs.copies, more.copies);
        needs.max_size = needs.max_size.into_iter().chain([more.max_size]).min();
        Ok(())
    }

    /// Makes `search` fetch what the guards need.
    pub(super) fn widen(&self, search: &mut Search) -> Result<(), Failure> {
        let needs = &self.guard_needs;
        needs.require_met()?;
        if !self.guest.has_guarded() {
            return self.require_columns(&search.fields, NOT_ASKED_FOR);
        }
        add_new(&mut search.fields, needs.fields.iter().cloned());
        search.size = search.size.min(needs.max_size.unwrap_or(u32::MAX));
        Ok(())
    }

    /// Whether some plan of FOFA's lacks a field that the guards add to `search`.
    pub(super) async fn guards_need_paid_plan(&self, search: &Search) -> bool {
        if self.guard_needs.fields.is_empty() {
            return false;
        }
        let theirs = Request::Search(Search {
            query: String::new(),
            fields: self.guard_needs.fields.clone(),
            ..*search
        });
        self.is_above_plan(&theirs, None).await.unwrap_or(false)
    }

    pub(super) fn require_columns(&self, available: &[String], why: &str) -> Result<(), Failure> {
        let mut guards = self.guards.iter();
        guards.try_for_each(|guard| guard.require_columns(available, why))
    }

    /// A search's result, and those of the guards' columns that it lacks or may have clipped.
    pub(super) async fn shape_for_guards(
        &self,
        call: &Call,
        limits: Limits,
        sent: &Search,
        reply: &String,
    ) -> Result<(Output, Vec<Column>), Failure> {
        let (output, whole) = if self.guest.has_guarded() {
            self.shape_once(call, limits, sent, reply).await?
        } else {
            self.shape_twice(call, limits, sent, reply).await?
        };
        let names = whole.iter().map(|column| &column.name);
        let given: Vec<_> = output.columns.iter().chain(names).cloned().collect();
        self.require_columns(&given, "which the policy left out of this result.")?;
        Ok((output, whole))
    }

    async fn shape_once(
        &self,
        call: &Call,
        limits: Limits,
        sent: &Search,
        reply: &String,
    ) -> Result<(Output, Vec<Column>), Failure> {
        let columns = &self.guard_needs.columns;
        let shaped = self.guest.shape_search(call, limits, sent, reply, columns);
        let shaped = flatten(shaped.await)?;
        if shaped.for_guards.len() > columns.len() {
            return Err(fault("it gave columns that no guard needs"));
        }
        // Unclipped columns may be as large as a file's page, but the caller's part may not.
        let bytes = shaped.data.len() + shaped.summary.len() + shaped.details.len();
        let bytes = bytes + shaped.columns.iter().map(String::len).sum::<usize>();
        if limits.max_result_bytes.is_some() && bytes > OUTPUT_BYTES {
            let most = OUTPUT_BYTES >> 20;
            return Err(fault(format!("it handed over more than {most} MiB")));
        }
        let output = Output::check(Shaped {
            data: shaped.data,
            columns: shaped.columns,
            summary: shaped.summary,
            details: shaped.details,
            warnings: shaped.warnings,
        });
        Ok((output.map_err(fault)?, shaped.for_guards))
    }

    /// A policy without the interface `guarded` does not tell what it has clipped, so the guards'
    /// cells come from a second result, which has no limit on its size.
    async fn shape_twice(
        &self,
        call: &Call,
        limits: Limits,
        sent: &Search,
        reply: &String,
    ) -> Result<(Output, Vec<Column>), Failure> {
        let sent = Request::Search(sent.clone());
        let output = self.shape(call, limits, &sent, reply).await?;
        if limits.max_result_bytes.is_none() {
            return Ok((output, Vec::new()));
        }
        let unlimited = Limits {
            max_result_bytes: None,
            ..limits
        };
        let unclipped = self.shape(call, unlimited, &sent, reply).await?;
        let whole = read_columns(&unclipped, &self.guard_needs.columns).map_err(fault)?;
        Ok((output, whole))
    }
}

pub(super) fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
