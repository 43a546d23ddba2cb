//! A collect's hold on its inventory: the lock, and the draft.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use fofa_base::Failure;
use fofa_base::sync::lock;
use fofa_store::inventory::{Draft, Header, Step};
use serde_json::json;

use super::checkpoint::{Checkpoint, Next};
use crate::blocking;
use crate::folder::{Folder, Lock};

/// Rows from further apart than this would make a snapshot of no one moment.
const DRAFT_LIFETIME_SEC: u64 = 24 * 3600;

/// Work on another thread holds this too, so the lock outlasts a call that is given up.
pub struct Workspace {
    pub folder: Folder,
    /// The draft is there until it is discarded.
    draft: Mutex<Option<Draft>>,
    checkpoint: Mutex<Checkpoint>,
    lock: Lock,
}

impl Workspace {
    /// Goes on with the folder's draft if that has `fresh`'s identity and is recent. Otherwise it
    /// begins a new one.
    pub async fn open(folder: Folder, lock: Lock, fresh: Checkpoint) -> Result<Arc<Self>, Failure> {
        blocking(&folder.draft(), move || {
            let resume = || {
                let draft = Draft::open(&folder.draft()).ok()?;
                let saved: Checkpoint = serde_json::from_str(&draft.checkpoint().ok()??).ok()?;
                let is_recent = fresh.began_at.abs_diff(saved.began_at) < DRAFT_LIFETIME_SEC;
                (saved.identity == fresh.identity && is_recent).then_some((draft, saved))
            };
            let (draft, checkpoint) = match resume() {
                Some(resumed) => resumed,
                None => {
                    Draft::delete(&folder.draft())?;
                    (Draft::open(&folder.draft())?, fresh)
                }
            };
            Ok(Arc::new(Self {
                draft: Some(draft).into(),
                checkpoint: checkpoint.into(),
                folder,
                lock,
            }))
        })
        .await
    }

    pub fn checkpoint(&self) -> Checkpoint {
        lock(&self.checkpoint).clone()
    }

    pub fn first_query(&self) -> Option<String> {
        Some(lock(&self.checkpoint).first_page.as_ref()?.0.clone())
    }

    pub async fn with_draft<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Draft) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let workspace = self.clone();
        blocking(&self.folder.draft(), move || {
            let draft = lock(&workspace.draft);
            work(
                draft
                    .as_ref()
                    .ok_or_else(|| anyhow::anyhow!("the collect has ended"))?,
            )
        })
        .await
    }

    /// The checkpoint moves only once the step is saved.
    pub async fn save(
        self: &Arc<Self>,
        mut step: Step,
        checkpoint: Checkpoint,
    ) -> Result<(), Failure> {
        step.checkpoint = json!(checkpoint).to_string();
        self.with_draft(move |draft| draft.save(&step)).await?;
        *lock(&self.checkpoint) = checkpoint;
        Ok(())
    }

    /// Makes a snapshot of the draft as it stands, and gives its number. The draft stays unless the
    /// guest has finished.
    pub async fn seal(
        self: &Arc<Self>,
        header: Header,
        notes: String,
        kept: usize,
    ) -> Result<u32, Failure> {
        let (workspace, mut checkpoint) = (self.clone(), self.checkpoint());
        let add = move |draft: &Draft| {
            workspace
                .folder
                .add(&workspace.lock, draft, header, Some(notes))
        };
        let number = self.with_draft(add).await?;
        let superseded = checkpoint.snapshot.replace(number);
        match checkpoint.next {
            Next::Finish => self.discard().await?,
            _ => self.save(Step::default(), checkpoint).await?,
        }
        let workspace = self.clone();
        blocking(&self.folder.path, move || {
            workspace.folder.prune(&workspace.lock, superseded, kept)
        })
        .await?;
        Ok(number)
    }

    pub async fn discard(self: &Arc<Self>) -> Result<(), Failure> {
        let workspace = self.clone();
        blocking(&self.folder.draft(), move || {
            lock(&workspace.draft).take();
            Draft::delete(&workspace.folder.draft())
        })
        .await
    }
}
