//! What an inventory guest can ask of the host.

use std::sync::Arc;

use async_trait::async_trait;
use fofa_base::{ErrorKind, Failure, Pause};
use wasmtime::{Result, bail};

use super::model::{Job, Search, Selection, Term, Window};
use super::{feeds, history, marks, planning, saved};
use crate::instance::State;
use crate::{Refusal, RefusalKind};

/// The built-in guest asks about each batch of targets, and 10,000 long names make this many.
const MAX_IMPORT_CALLS: usize = 20_000;

type Answered<T> = std::result::Result<T, Failure>;

/// `wit/inventory/inventory.wit` describes each function. An error ends the guest's call.
#[async_trait]
pub trait Capabilities: LogbookCapabilities {
    async fn inventories(&self) -> Answered<Vec<String>>;
    async fn snapshots(&self, inventory: String) -> Answered<Vec<saved::Snapshot>>;
    async fn get_status(&self, inventory: String) -> Answered<saved::Status>;
    async fn last_job(&self, inventory: String) -> Answered<Option<Job>>;
    async fn notes(&self, inventory: String, snapshot: u32) -> Answered<Option<String>>;
    async fn open(&self, inventory: String, snapshot: u32) -> Answered<saved::Contents>;
    async fn rows(&self, selection: Selection, window: Window) -> Answered<saved::Table>;
    async fn groups(
        &self,
        selection: Selection,
        window: Window,
    ) -> Answered<Option<saved::Grouping>>;
    async fn compare(
        &self,
        newer: Selection,
        older: u32,
        watched: Vec<String>,
        probes: Vec<Vec<Term>>,
        start: saved::Position,
    ) -> Answered<saved::Changes>;
    async fn add_derived(
        &self,
        inventory: String,
        snapshot: u32,
        derivation: saved::Derivation,
    ) -> Answered<()>;
    async fn findings(
        &self,
        selection: Selection,
        check: Option<String>,
        window: Window,
    ) -> Answered<Vec<saved::Finding>>;
    async fn count_findings(&self, selection: Selection) -> Answered<Vec<saved::FindingCount>>;
    async fn get_finding(
        &self,
        selection: Selection,
        check: String,
        subject: String,
    ) -> Answered<Option<saved::Finding>>;

    async fn exploits(&self) -> Answered<Option<(String, Vec<feeds::Exploit>)>>;
    async fn releases(&self) -> Answered<Option<(String, Vec<feeds::Release>)>>;

    /// Here alone, a refusal of the policy's goes to the guest.
    async fn check(&self, search: Search) -> Answered<planning::Prepared>;
    async fn admitted(&self, addresses: Vec<String>) -> Answered<Vec<String>>;
    async fn leads(&self, kind: String, first: String, limit: u32)
    -> Answered<Vec<planning::Lead>>;
}

/// The interfaces `marks` and `history`.
#[async_trait]
pub trait LogbookCapabilities: Send + Sync {
    async fn list_marks(
        &self,
        inventory: String,
        host: Option<String>,
    ) -> Answered<marks::MarkList>;
    async fn marked_assets(
        &self,
        inventory: String,
        id: u32,
        window: Window,
    ) -> Answered<Vec<(String, u16)>>;
    async fn count_proposals(&self, inventory: String) -> Answered<u32>;
    async fn owner_rules(&self, inventory: String) -> Answered<Vec<marks::OwnerRule>>;
    async fn get_records(&self, inventory: String) -> Answered<Option<String>>;

    async fn points(&self, inventory: String) -> Answered<Vec<history::Point>>;
    async fn count_points(&self, inventory: String) -> Answered<Vec<history::Counts>>;
    async fn versions(
        &self,
        inventory: String,
        which: history::VersionsOf,
        after: u64,
    ) -> Answered<Vec<history::Version>>;
    async fn first_seen(
        &self,
        inventory: String,
        findings: Vec<(String, String)>,
    ) -> Answered<Vec<Option<u64>>>;
    async fn failures(&self, inventory: String) -> Answered<Vec<history::Failure>>;
}

/// The capabilities, for the length of one call into the guest.
pub struct HostContext {
    capabilities: Arc<dyn Capabilities>,
    calls: usize,
}

impl HostContext {
    pub fn new(capabilities: Arc<dyn Capabilities>) -> Self {
        Self {
            capabilities,
            calls: 0,
        }
    }
}

impl State {
    /// The guest's clock stands still while the host works: a pass over a million assets is not the
    /// guest's time. The call's own deadline still runs.
    fn host(&mut self) -> Result<(Arc<dyn Capabilities>, Pause)> {
        let Some(host_context) = &mut self.host_context else {
            bail!("it asked about inventories outside a call");
        };
        host_context.calls += 1;
        if host_context.calls > MAX_IMPORT_CALLS {
            bail!("it called the host more than {MAX_IMPORT_CALLS} times in one step");
        }
        Ok((host_context.capabilities.clone(), self.clock.pause()))
    }
}

/// Defines imports that hand their arguments to the capability of the same name.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        async fn $name(&mut self, $($argument: $type),*) -> Result<$output> {
            let (host, _pause) = self.host()?;
            Ok(host.$name($($argument),*).await?)
        }
    )*};
}

impl saved::Host for State {
    forward! {
        inventories() -> Vec<String>;
        snapshots(inventory: String) -> Vec<saved::Snapshot>;
        get_status(inventory: String) -> saved::Status;
        last_job(inventory: String) -> Option<Job>;
        notes(inventory: String, snapshot: u32) -> Option<String>;
        open(inventory: String, snapshot: u32) -> saved::Contents;
        rows(selection: Selection, window: Window) -> saved::Table;
        groups(selection: Selection, window: Window) -> Option<saved::Grouping>;
        compare(
            newer: Selection,
            older: u32,
            watched: Vec<String>,
            probes: Vec<Vec<Term>>,
            start: saved::Position
        ) -> saved::Changes;
        add_derived(inventory: String, snapshot: u32, derivation: saved::Derivation) -> ();
        findings(selection: Selection, check: Option<String>, window: Window) -> Vec<saved::Finding>;
        count_findings(selection: Selection) -> Vec<saved::FindingCount>;
        get_finding(selection: Selection, check: String, subject: String) -> Option<saved::Finding>;
    }
}

impl marks::Host for State {
    forward! {
        list_marks(inventory: String, host: Option<String>) -> marks::MarkList;
        marked_assets(inventory: String, id: u32, window: Window) -> Vec<(String, u16)>;
        count_proposals(inventory: String) -> u32;
        owner_rules(inventory: String) -> Vec<marks::OwnerRule>;
        get_records(inventory: String) -> Option<String>;
    }
}

impl history::Host for State {
    forward! {
        points(inventory: String) -> Vec<history::Point>;
        count_points(inventory: String) -> Vec<history::Counts>;
        versions(inventory: String, which: history::VersionsOf, after: u64) -> Vec<history::Version>;
        first_seen(inventory: String, findings: Vec<(String, String)>) -> Vec<Option<u64>>;
        failures(inventory: String) -> Vec<history::Failure>;
    }
}

impl feeds::Host for State {
    forward! {
        exploits() -> Option<(String, Vec<feeds::Exploit>)>;
        releases() -> Option<(String, Vec<feeds::Release>)>;
    }
}

impl planning::Host for State {
    forward! {
        admitted(addresses: Vec<String>) -> Vec<String>;
        leads(kind: String, first: String, limit: u32) -> Vec<planning::Lead>;
    }

    async fn check(
        &mut self,
        search: Search,
    ) -> Result<std::result::Result<planning::Prepared, Refusal>> {
        let (host, _pause) = self.host()?;
        let failure = match host.check(search).await {
            Ok(prepared) => return Ok(Ok(prepared)),
            Err(failure) => failure,
        };
        let kind = match failure.kind {
            ErrorKind::InvalidQuery => RefusalKind::InvalidQuery,
            ErrorKind::InvalidField => RefusalKind::InvalidField,
            ErrorKind::PolicyDenied => RefusalKind::Denied,
            _ => return Err(failure.into()),
        };
        let message = failure.shown_message();
        Ok(Err(Refusal { kind, message }))
    }
}
