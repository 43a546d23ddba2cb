//! The policy's word on saved rows, and on a search before it is sent. `wit/plugin.wit` describes
//! each function. As with FOFA's own rows, the guest sees no key and the guards come after it.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use fofa_base::{ErrorKind, Failure, output, text};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::call::{fault, flatten};
use super::guarded::add_new;
use super::guest::offline::Table;
pub use super::guest::offline::{FieldAccess, Scope};
use super::{MAX_COLUMNS, Policy, PolicyGuest};
use crate::guard::Guarded;
use crate::{Call, DroppedRows, Guard, Request};

/// A requirement is stored with each snapshot. No query may be longer than this.
const MAX_REQUIREMENT_BYTES: usize = 100_000;

/// A target is a host name or a block, with room for marks of redaction.
const MAX_TARGET_CHARS: usize = 1000;

pub struct FilteredRows {
    pub rows: Vec<Vec<String>>,
    /// What the guards dropped of the rows that the policy let through.
    pub dropped: DroppedRows,
    /// The first of `rows` with the guards' columns too, and no cell masked.
    pub(crate) sample: Option<Vec<String>>,
}

/// The columns of some saved rows.
#[derive(Clone, Copy)]
pub struct SavedColumns<'a> {
    /// The columns that the rows have.
    pub given: &'a [String],
    /// Those that are to come out, and what [`Policy::check_fields`] said of each.
    pub shown: &'a [String],
    pub access: &'a [FieldAccess],
    /// The rows were saved under these very guards, which then saw columns that were not saved.
    pub has_passed_guards: bool,
    /// The fingerprints of the guards that they were saved under.
    pub passed_guards: &'a [String],
}

const NOT_SAVED: &str = "which these rows lack.";

// The futures are boxed for the reason that `Run` gives.
type Asked<'a, T> = BoxFuture<'a, Result<T, Failure>>;

pub(super) async fn describe_scope(
    guest: &PolicyGuest,
    settings: &String,
) -> Result<Option<Scope>> {
    if !guest.has_offline() {
        return Ok(None);
    }
    let asked = guest.offline(true, async |offline, store| {
        offline.call_describe_scope(store, settings).await
    });
    let scope = flatten(asked.await).map_err(|failure| anyhow!(failure.shown_message()))?;
    ensure!(
        scope.requirement.as_ref().map_or(0, String::len) <= MAX_REQUIREMENT_BYTES,
        "its requirement is longer than {MAX_REQUIREMENT_BYTES} bytes"
    );
    Ok(Some(scope))
}

impl Policy {
    /// Whether the policy and then the guards let saved rows show each field.
    pub fn check_fields<'a>(&'a self, fields: &'a [String]) -> Asked<'a, Vec<FieldAccess>> {
        async move {
            let names = without_keys(fields);
            let asked = self.guest.offline(false, async |offline, store| {
                offline
                    .call_check_fields(store, &self.settings, &names)
                    .await
            });
            let mut access = flatten(asked.await)?;
            let is_too_wide = |field: &FieldAccess| sources(field).len() > MAX_COLUMNS;
            if access.len() != fields.len() || access.iter().any(is_too_wide) {
                return Err(fault("its answer does not fit the fields"));
            }
            // A guard may need several fields together, so it is asked about each only if it refuses.
            if !self.guards_allow(&access).await? {
                for field in access.iter_mut().filter(|field| !sources(field).is_empty()) {
                    if !self.guards_allow(std::slice::from_ref(field)).await? {
                        *field = FieldAccess::Denied;
                    }
                }
                self.guarded_saved(self.guards(), &access)
                    .check_request()
                    .await?;
            }
            Ok(access)
        }
        .boxed()
    }

    async fn guards_allow(&self, fields: &[FieldAccess]) -> Result<bool, Failure> {
        match self
            .guarded_saved(self.guards(), fields)
            .check_request()
            .await
        {
            Err(refusal) if refusal.kind == ErrorKind::PolicyDenied => Ok(false),
            checked => checked.map(|()| true),
        }
    }

    fn guarded_saved<'a>(&'a self, guards: &'a [Guard], fields: &'a [FieldAccess]) -> Guarded<'a> {
        let mut read = Vec::new();
        for source in fields.iter().flat_map(sources) {
            if !read.contains(&source.as_str()) {
                read.push(source.as_str());
            }
        }
        Guarded::saved(guards, read).with_copies(&self.guard_needs.copies)
    }

    /// Fails if a guard needs a column that saved rows with the columns `given` lack, unless its
    /// fingerprint is among `passed`.
    pub fn check_saved_columns(&self, given: &[String], passed: &[String]) -> Result<(), Failure> {
        let mut new = self
            .guards()
            .iter()
            .filter(|it| !passed.contains(&it.fingerprint()));
        new.try_for_each(|guard| guard.require_columns(given, NOT_SAVED))
    }

    /// The guards that must judge the rows, and the columns to read: the shown ones, then theirs.
    fn guards_for(&self, columns: SavedColumns) -> Result<(Vec<Guard>, Vec<String>), Failure> {
        self.guard_needs.require_met()?;
        let mut guards = Vec::new();
        let mut read = columns.shown.to_vec();
        for guard in self.guards() {
            match guard.require_columns(columns.given, NOT_SAVED) {
                Ok(()) => {
                    add_new(&mut read, guard.columns().map(String::from));
                    guards.push(guard.clone());
                }
                Err(_)
                    if columns.has_passed_guards
                        || columns.passed_guards.contains(&guard.fingerprint()) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        Ok((guards, read))
    }

    /// What may be seen of `rows`. Each row that comes back has a cell for each shown column.
    pub fn filter_rows<'a>(
        &'a self,
        columns: SavedColumns<'a>,
        rows: &'a [Vec<String>],
    ) -> Asked<'a, FilteredRows> {
        async move {
            let (guards, read) = self.guards_for(columns)?;
            let saved = Table {
                columns: without_keys(columns.given),
                rows: rows.iter().map(|row| without_keys(row)).collect(),
            };
            let names = without_keys(&read);
            let asked = self.guest.offline(false, async |offline, store| {
                offline
                    .call_filter_rows(store, &self.settings, &saved, &names)
                    .await
            });
            let passed = flatten(asked.await)?;
            if passed.len() > rows.len() || passed.iter().any(|row| row.len() != read.len()) {
                return Err(fault("its rows do not fit those that it was given"));
            }
            self.guarded_saved(&guards, columns.access)
                .filter_rows(
                    &read,
                    columns.shown.len(),
                    passed,
                    columns.has_passed_guards,
                )
                .await
        }
        .boxed()
    }

    /// A target as it may be shown beside the rows `passed`. Guards know only rows, so they see the
    /// target as the host of the first.
    pub fn redact_target<'a>(
        &'a self,
        target: &'a str,
        columns: SavedColumns<'a>,
        passed: &'a FilteredRows,
    ) -> Asked<'a, String> {
        async move {
            let asked = self.guest.offline(false, async |offline, store| {
                let target = output::without_keys(target);
                offline
                    .call_redact_target(store, &self.settings, &target)
                    .await
            });
            let target = text::one_line(&flatten(asked.await)?, MAX_TARGET_CHARS);
            let host = columns.shown.iter().position(|field| field == "host");
            let Some((host, mut row)) = host.zip(passed.sample.clone()) else {
                return Ok(target);
            };
            row[host] = target;
            let (guards, read) = self.guards_for(columns)?;
            let mut guarded = self
                .guarded_saved(&guards, columns.access)
                .filter_rows(
                    &read,
                    columns.shown.len(),
                    vec![row],
                    columns.has_passed_guards,
                )
                .await?;
            Ok(guarded
                .rows
                .pop()
                .map_or(text::MASK.to_owned(), |mut row| row.swap_remove(host)))
        }
        .boxed()
    }

    /// Those of `addresses` that are in scope. The guest can add none.
    pub fn filter_addresses(&self, addresses: Vec<String>) -> Asked<'_, Vec<String>> {
        async move {
            let mut addresses = without_keys(&addresses);
            let asked = self.guest.offline(false, async |offline, store| {
                offline
                    .call_filter_addresses(store, &self.settings, &addresses)
                    .await
            });
            let admitted: HashSet<_> = flatten(asked.await)?.into_iter().collect();
            addresses.retain(|address| admitted.contains(address));
            Ok(addresses)
        }
        .boxed()
    }

    pub(super) fn search_columns<'a>(&'a self, call: &'a Call) -> Asked<'a, Option<Vec<String>>> {
        async move {
            if !self.guest.has_offline() {
                return Ok(None);
            }
            let asked = self.guest.offline(false, async |offline, store| {
                offline.call_search_columns(store, call).await
            });
            let columns = flatten(asked.await)?;
            if columns.len() > MAX_COLUMNS {
                return Err(fault(format!("it named more than {MAX_COLUMNS} columns")));
            }
            Ok(Some(columns))
        }
        .boxed()
    }

    /// Whether the policy says that an account of this level has a plan that lacks `request`.
    pub fn is_above_plan<'a>(
        &'a self,
        request: &'a Request,
        vip_level: Option<i64>,
    ) -> Asked<'a, bool> {
        async move {
            if !self.guest.has_offline() {
                return Ok(false);
            }
            let asked = self.guest.offline(false, async |offline, store| {
                offline.call_vip_levels(store, request).await
            });
            let levels = asked.await.map_err(fault)?;
            Ok(levels.is_some_and(|levels| vip_level.is_none_or(|own| !levels.contains(&own))))
        }
        .boxed()
    }
}

fn sources(field: &FieldAccess) -> &[String] {
    match field {
        FieldAccess::Allowed(sources) => sources,
        FieldAccess::Denied | FieldAccess::Unknown => &[],
    }
}

/// A file that is imported may hold anything.
fn without_keys(texts: &[String]) -> Vec<String> {
    let cleaned = texts.iter().map(|text| output::without_keys(text));
    cleaned.map(String::from).collect()
}
