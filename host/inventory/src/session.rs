//! What one call has open. It sees an inventory's snapshots as they were when it first looked, so
//! a collect in another process changes nothing midway.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use fofa_api::FofaProvider;
use fofa_base::sync::lock;
use fofa_base::{Failure, Principal};
use fofa_sandbox::inventory::{Context, InventoryComponent, fault};
use fofa_store::inventory::Snapshot;

use crate::collect::Workspace;
use crate::folder::Folder;
use crate::holdings::Holdings;
use crate::logbook::{self, OpenLogbook};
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
    holdings: Arc<Holdings>,
    views: BTreeMap<u32, Arc<View>>,
    logbook: Arc<OpenLogbook>,
}

impl Session {
    pub fn new(
        component: Arc<InventoryComponent>,
        fofa: Arc<FofaProvider>,
        settings: Settings,
        principal: &Principal,
    ) -> Arc<Self> {
        let root = Folder::root_below(&principal.folder, settings.demo_time.is_some());
        Self::in_folder(component, fofa, settings, root)
    }

    /// A session that has nothing open yet, and whose warnings go nowhere.
    pub fn sibling(&self) -> Arc<Self> {
        Self::in_folder(
            self.component.clone(),
            self.fofa.clone(),
            self.settings.clone(),
            self.root.clone(),
        )
    }

    fn in_folder(
        component: Arc<InventoryComponent>,
        fofa: Arc<FofaProvider>,
        settings: Settings,
        root: PathBuf,
    ) -> Arc<Self> {
        Arc::new(Self {
            root,
            component,
            fofa,
            settings,
            workspace: Mutex::default(),
            warnings: Mutex::default(),
            open: Mutex::default(),
        })
    }

    /// What the guest is told of a call. Only a person's answer is not clipped.
    pub fn context(&self, is_clipped: bool) -> Context {
        let limits = self.fofa.policy().limits;
        Context {
            now: self.settings.now(),
            max_query_length: limits.max_query_length,
            max_result_bytes: limits.max_result_bytes.filter(|_| is_clipped),
        }
    }

    pub fn warn(&self, warning: String) {
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub async fn logbook(&self, inventory: &str) -> Result<Arc<OpenLogbook>, Failure> {
        self.holdings(inventory).await?;
        let open = lock(&self.open).as_ref().map(|open| open.logbook.clone());
        open.ok_or_else(|| fault("it asked about two inventories at once"))
    }

    pub fn folder(&self, inventory: &str) -> Result<Folder, Failure> {
        Folder::of(&self.root, inventory)
    }

    pub async fn holdings(&self, inventory: &str) -> Result<Arc<Holdings>, Failure> {
        let folder = self.folder(inventory)?;
        if let Some(open) = lock(&self.open)
            .as_ref()
            .filter(|open| open.folder == folder)
        {
            return Ok(open.holdings.clone());
        }
        let place = folder.clone();
        let holdings = Arc::new(blocking(&folder.path, move || Holdings::read(&place)).await?);
        *lock(&self.open) = Some(Open {
            logbook: Arc::new(OpenLogbook::new(&folder)),
            folder,
            holdings: holdings.clone(),
            views: BTreeMap::new(),
        });
        Ok(holdings)
    }

    /// A snapshot that has been verified.
    pub async fn snapshot(&self, inventory: &str, number: u32) -> Result<Arc<Snapshot>, Failure> {
        let holdings = self.holdings(inventory).await?;
        let found = holdings.snapshots.iter().find(|(n, _)| *n == number);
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
        let mut view = View::open(&self.fofa, &self.folder(inventory)?, number, saved).await?;
        view.not_ours = logbook::apply_marks(self, inventory, number, view.visible.clone()).await?;
        let view = Arc::new(view);
        if let Some(warning) = view.warning(self.fofa.policy()) {
            self.warn(warning);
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
