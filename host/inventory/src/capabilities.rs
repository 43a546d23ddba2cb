//! The host's answers to the guest's imports. Every row comes from a view, never from a snapshot.

use std::path::PathBuf;

use async_trait::async_trait;
use fofa_api::BulkSearch;
use fofa_base::Failure;
use fofa_base::sync::lock;
use fofa_sandbox::inventory::model::{self, Job, Search, Selection, Window};
use fofa_sandbox::inventory::{Capabilities, fault, feeds, planning, saved};
use fofa_software::Dated;
use fofa_store::inventory as store;

use crate::attempt::Attempt;
use crate::collect::{SavedJob, SavedSearch};
use crate::folder::{Folder, clear_removed};
use crate::screen::checked_columns;
use crate::session::Session;
use crate::{FeedKind, FeedStore, blocking, convert, derived};

/// The built-in guest's longest list is that of its targets.
const MAX_LEADS: u32 = 10_000;

#[async_trait]
impl Capabilities for Session {
    async fn inventories(&self) -> Result<Vec<String>, Failure> {
        let root = self.root.clone();
        let (mut names, warnings) = blocking(&self.root, move || {
            clear_removed(&root);
            let mut names = Vec::new();
            let mut warnings = Vec::new();
            for folder in Folder::all(&root)? {
                let files = folder.snapshot_files()?;
                let open = |(_, path): &(u32, PathBuf)| store::Snapshot::open(path).ok();
                let named = files
                    .iter()
                    .find_map(open)
                    .map(|first| first.header.inventory.clone());
                let named = named.or_else(|| Some(Attempt::last_ended(&folder)?.inventory));
                match (files.first(), named) {
                    (None, _) => {}
                    (Some(_), Some(name)) => names.push(name),
                    (Some((_, path)), None) => warnings.push(format!(
                        "An inventory is left out, since {} is damaged and it has no other \
                         snapshot that can be read.",
                        folder.shown(path)
                    )),
                }
            }
            Ok((names, warnings))
        })
        .await?;
        lock(&self.warnings).extend(warnings);
        names.sort();
        Ok(names)
    }

    async fn get_status(&self, inventory: String) -> Result<saved::Status, Failure> {
        let holdings = self.holdings(&inventory).await?;
        let failed = |attempt: &Attempt| {
            let began_at = attempt.began_at;
            let Some(error) = attempt.error.clone() else {
                let message = "It was killed or cancelled, or its snapshot has been deleted.";
                return saved::FailedCollect {
                    began_at,
                    kind: "killed".to_owned(),
                    message: Some(message.to_owned()),
                };
            };
            saved::FailedCollect {
                began_at,
                kind: error.kind,
                message: (attempt.scope_hash == self.fofa.policy().scope_hash())
                    .then_some(error.message),
            }
        };
        Ok(saved::Status {
            failed_collect: holdings.failed_collect.as_ref().map(failed),
            damaged_files: holdings.damaged.clone(),
        })
    }

    async fn snapshots(&self, inventory: String) -> Result<Vec<saved::Snapshot>, Failure> {
        let snapshots = self
            .holdings(&inventory)
            .await?
            .snapshots
            .clone()
            .into_iter();
        let records = snapshots.map(|(number, snapshot)| saved::Snapshot {
            number,
            taken_at: snapshot.header.taken_at,
            is_complete: snapshot.header.is_complete,
            is_imported: snapshot.header.is_imported,
            imported_at: snapshot.header.imported_at,
            scope_hash: snapshot.header.scope_hash.clone(),
        });
        Ok(records.collect())
    }

    async fn last_job(&self, inventory: String) -> Result<Option<Job>, Failure> {
        let folder = self.folder(&inventory)?;
        let path = folder.job();
        let saved = blocking(&folder.path, move || Ok(SavedJob::read(&path))).await?;
        let saved = saved.unwrap_or_else(|_| {
            let name = folder.shown(&folder.job());
            lock(&self.warnings).push(format!("{name} was damaged, and has been passed over."));
            None
        });
        Ok(saved.map(|SavedJob { recipe, limit }| Job {
            inventory,
            recipe,
            limit,
        }))
    }

    async fn notes(&self, inventory: String, snapshot: u32) -> Result<Option<String>, Failure> {
        let snapshot = self.snapshot(&inventory, snapshot).await?;
        blocking(&self.folder(&inventory)?.path, move || snapshot.notes()).await
    }

    async fn open(&self, inventory: String, snapshot: u32) -> Result<saved::Contents, Failure> {
        let view = self.view(&inventory, snapshot).await?;
        let (fields, barred_fields) = view.fields();
        let assets = view.visible.header.assets;
        Ok(saved::Contents {
            fields,
            barred_fields,
            masked_fields: view.visible.header.masked.clone(),
            assets: assets.saturating_sub(view.not_ours),
            not_ours: view.not_ours,
            has_other_scope: view.saved.header.policy_scope_hash()
                != self.fofa.policy().scope_hash(),
            dropped_rows: view.saved.header.dropped_rows,
            incomplete_because: view.saved.header.incomplete_because.clone(),
            is_loss_unconfirmed: view.saved.header.is_loss_unconfirmed,
            barred_assets: view.saved.header.assets.saturating_sub(assets),
        })
    }

    async fn rows(&self, selection: Selection, window: Window) -> Result<saved::Table, Failure> {
        let read = move |snapshot: &store::Snapshot, selection: &_| {
            snapshot.table(selection, convert::window(window))
        };
        let store::Table { rows, total } = self.read(selection, read).await?;
        Ok(saved::Table { rows, total })
    }

    async fn groups(
        &self,
        selection: Selection,
        window: Window,
    ) -> Result<Option<saved::Grouping>, Failure> {
        let read = move |snapshot: &store::Snapshot, selection: &_| {
            snapshot.groups(selection, convert::window(window))
        };
        let grouping = self.read(selection, read).await?;
        Ok(grouping.map(|grouping| saved::Grouping {
            groups: (grouping.groups.into_iter())
                .map(|(values, assets)| saved::Group { values, assets })
                .collect(),
            group_count: grouping.group_count,
            total: grouping.total,
        }))
    }

    async fn findings(
        &self,
        selection: Selection,
        check: Option<String>,
        window: Window,
    ) -> Result<Vec<saved::Finding>, Failure> {
        let read = move |snapshot: &store::Snapshot, selection: &_| {
            snapshot.findings(selection, check.as_deref(), None, convert::window(window))
        };
        let found = self.read(selection, read).await?;
        Ok(found.into_iter().map(convert::finding).collect())
    }

    async fn get_finding(
        &self,
        selection: Selection,
        check: String,
        subject: String,
    ) -> Result<Option<saved::Finding>, Failure> {
        let read = move |snapshot: &store::Snapshot, selection: &_| {
            let one = store::Window {
                offset: 0,
                limit: 1,
            };
            snapshot.findings(selection, Some(&check), Some(&subject), one)
        };
        Ok(self
            .read(selection, read)
            .await?
            .pop()
            .map(convert::finding))
    }

    async fn count_findings(
        &self,
        selection: Selection,
    ) -> Result<Vec<saved::FindingCount>, Failure> {
        let read = |snapshot: &store::Snapshot, selection: &store::Selection| {
            snapshot.count_findings(&selection.filter)
        };
        let counts = self.read(selection, read).await?.into_iter();
        let count =
            |store::FindingCount { check, rank, count }| saved::FindingCount { check, rank, count };
        Ok(counts.map(count).collect())
    }

    async fn compare(
        &self,
        newer: Selection,
        older: u32,
        watched: Vec<String>,
        probes: Vec<Vec<model::Term>>,
        start: saved::Position,
    ) -> Result<saved::Changes, Failure> {
        if older == newer.snapshot {
            return Err(fault("it compared a snapshot with itself"));
        }
        let older = self.view(&newer.inventory, older).await?;
        let probes: Vec<_> = probes.into_iter().map(convert::filter).collect();
        let start = store::Position {
            older: start.older,
            newer: start.newer,
        };
        let logbook = self.folder(&newer.inventory)?.logbook();
        let read = move |snapshot: &store::Snapshot, selection: &store::Selection| {
            if selection.names(store::FIRST_SEEN) {
                older.visible.attach_logbook(&logbook)?;
            }
            snapshot.compare(&older.visible, selection, &watched, &probes, start)
        };
        let found = self.read(newer, read).await?;
        Ok(saved::Changes {
            changes: found.changes.into_iter().map(convert::change).collect(),
            next: (found.next)
                .map(|store::Position { older, newer }| saved::Position { older, newer }),
        })
    }

    async fn add_derived(
        &self,
        inventory: String,
        snapshot: u32,
        derivation: saved::Derivation,
    ) -> Result<(), Failure> {
        derived::add(self, &inventory, snapshot, derivation).await
    }

    async fn exploits(&self) -> Result<Option<(String, Vec<feeds::Exploit>)>, Failure> {
        self.feed(FeedKind::Kev, FeedStore::exploits, convert::exploit)
            .await
    }

    async fn releases(&self) -> Result<Option<(String, Vec<feeds::Release>)>, Failure> {
        self.feed(FeedKind::EndOfLife, FeedStore::releases, convert::release)
            .await
    }

    async fn check(&self, search: Search) -> Result<planning::Prepared, Failure> {
        let prepared =
            BulkSearch::prepare(&self.fofa, &SavedSearch::from(search).arguments()).await?;
        Ok(planning::Prepared {
            query_length: prepared.search.query.chars().count() as u32,
            columns: checked_columns(prepared.columns().await?.unwrap_or_default())?,
        })
    }

    async fn admitted(&self, addresses: Vec<String>) -> Result<Vec<String>, Failure> {
        self.fofa.policy().filter_addresses(addresses).await
    }

    async fn leads(
        &self,
        kind: String,
        first: String,
        limit: u32,
    ) -> Result<Vec<planning::Lead>, Failure> {
        let workspace = lock(&self.workspace).clone();
        let workspace = workspace.ok_or_else(|| fault("it asked for leads outside a collect"))?;
        let leads =
            workspace.with_draft(move |draft| draft.leads(&kind, &first, limit.min(MAX_LEADS)));
        let lead = |store::Lead { kind, value, note }| planning::Lead { kind, value, note };
        Ok(leads.await?.into_iter().map(lead).collect())
    }
}

impl Session {
    /// A stored feed's day and entries. One that cannot be read is named in a warning.
    async fn feed<Stored: Send + 'static, Entry>(
        &self,
        kind: FeedKind,
        read: fn(&FeedStore) -> anyhow::Result<Option<Dated<Stored>>>,
        convert: fn(Stored) -> Entry,
    ) -> Result<Option<(String, Vec<Entry>)>, Failure> {
        let store = self.settings.feeds.clone();
        let feed = blocking(&self.root, move || Ok(read(&store))).await?;
        let feed = feed.unwrap_or_else(|cause| {
            lock(&self.warnings).push(format!(
                "The stored feed `{}` was passed over, since {cause:#}, so the built-in facts were \
                 used. The operator can run `fofa-mcp feeds update`.",
                kind.name()
            ));
            None
        });
        Ok(feed.map(|feed| (feed.as_of, feed.entries.into_iter().map(convert).collect())))
    }

    /// Runs `read` on the part of a snapshot that `selection` names, as the policy lets it be seen.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        selection: Selection,
        read: impl FnOnce(&store::Snapshot, &store::Selection) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let view = self.view(&selection.inventory, selection.snapshot).await?;
        let typed = store::Selection {
            filter: convert::filter(selection.filter),
            fields: selection.fields,
        };
        let folder = self.folder(&selection.inventory)?;
        let logbook = folder.logbook();
        blocking(&folder.path, move || {
            if typed.names(store::FIRST_SEEN) {
                view.visible.attach_logbook(&logbook)?;
            }
            read(&view.visible, &typed)
        })
        .await
    }
}
