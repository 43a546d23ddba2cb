//! What one call has open. It sees an inventory's snapshots as they were when it first looked, so
//! a collect in another process changes nothing midway.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use fofa_api::FofaProvider;
use fofa_base::sync::lock;
use fofa_base::{Failure, Principal};
use fofa_sandbox::inventory::{InventoryComponent, fault};
use fofa_store::inventory::Snapshot;

use crate::collect::Workspace;
use crate::folder::Folder;
use crate::history::History;
use crate::view::View;
use crate::{Settings, blocking};

pub struct Session {
    pub component: Arc<InventoryComponent>,
    pub fofa: Arc<FofaProvider>,
    pub settings: Settings,
    /// The folder of the principal's inventories.
    pub root: PathBuf,
    /// The collect that this call runs.
    pub workspace: Mutex<Option<Arc<Workspace>>>,
    /// What the host itself has to add to the answer.
    pub warnings: Mutex<Vec<String>>,
    /// Only the last inventory stays open, so that a long list of them needs few descriptors.
    open: Mutex<Option<Open>>,
}

struct Open {
    folder: Folder,
    history: Arc<History>,
    views: BTreeMap<u32, Arc<View>>,
}

impl Session {
    pub fn new(
        component: Arc<InventoryComponent>,
        fofa: Arc<FofaProvider>,
        settings: Settings,
        principal: &Principal,
    ) -> Arc<Self> {
        let name = match settings.demo_time {
            Some(_) => "demo-inventories",
            None => "inventories",
        };
        Arc::new(Self {
            root: principal.folder.join(name),
            component,
            fofa,
            settings,
            workspace: Mutex::default(),
            warnings: Mutex::default(),
            open: Mutex::default(),
        })
    }

    pub fn folder(&self, inventory: &str) -> Result<Folder, Failure> {
        Folder::of(&self.root, inventory)
    }

    pub async fn history(&self, inventory: &str) -> Result<Arc<History>, Failure> {
        let folder = self.folder(inventory)?;
        if let Some(open) = lock(&self.open)
            .as_ref()
            .filter(|open| open.folder == folder)
        {
            return Ok(open.history.clone());
        }
        let place = folder.clone();
        let history = Arc::new(blocking(&folder.path, move || History::read(&place)).await?);
        *lock(&self.open) = Some(Open {
            folder,
            history: history.clone(),
            views: BTreeMap::new(),
        });
        Ok(history)
    }

    /// A snapshot that has been verified.
    pub async fn snapshot(&self, inventory: &str, number: u32) -> Result<Arc<Snapshot>, Failure> {
        let history = self.history(inventory).await?;
        let found = history.snapshots.iter().find(|(n, _)| *n == number);
        let (_, snapshot) =
            found.ok_or_else(|| fault("it named a snapshot that does not exist"))?;
        let snapshot = snapshot.clone();
        if snapshot.is_verified() {
            return Ok(snapshot);
        }
        let path = self.folder(inventory)?.snapshot(number);
        blocking(&path, move || snapshot.verify().map(|()| snapshot)).await
    }

    pub async fn view(&self, inventory: &str, number: u32) -> Result<Arc<View>, Failure> {
        let saved = self.snapshot(inventory, number).await?;
        let known = lock(&self.open)
            .as_ref()
            .and_then(|open| open.views.get(&number).cloned());
        if let Some(view) = known {
            return Ok(view);
        }
        let view = Arc::new(View::open(&self.fofa, &self.folder(inventory)?, number, saved).await?);
        if let Some(warning) = view.warning(self.fofa.policy()) {
            let mut warnings = lock(&self.warnings);
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        if let Some(open) = lock(&self.open).as_mut() {
            open.views.insert(number, view.clone());
        }
        Ok(view)
    }

    /// Closes what is open, so that the next look sees the snapshot that this call has added.
    pub fn forget(&self) {
        *lock(&self.open) = None;
    }
}

impl Drop for Session {
    /// A pass over a large snapshot would otherwise run on after its call was given up.
    fn drop(&mut self) {
        for view in lock(&self.open).iter().flat_map(|open| open.views.values()) {
            view.visible.interrupt();
        }
    }
}
