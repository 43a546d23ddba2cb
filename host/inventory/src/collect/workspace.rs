//! A collect's hold on its inventory: the lock, and the draft.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use fofa_base::Failure;
use fofa_base::sync::lock;
use fofa_store::inventory::{Draft, Header, Step};
use serde_json::json;

use super::checkpoint::{Checkpoint, Next};
use super::loss::{self, Loss};
use crate::attempt::{Attempt, Running};
use crate::folder::{Folder, Lock};
use crate::holdings::Holdings;
use crate::time::DAY_SEC;
use crate::{Settings, blocking, quota};

/// Rows from further apart than this would make a snapshot of no one moment. It leaves a nightly
/// collect a few nights in which to finish.
const DRAFT_LIFETIME_DAYS: u64 = 4;

/// Work on another thread holds this too, so the lock outlasts a call that is given up.
pub struct Workspace {
    pub folder: Folder,
    /// Why an unfinished collect was not taken up, as the end of a sentence.
    pub restarted_because: Option<String>,
    /// The draft is there until it is discarded.
    draft: Mutex<Option<Draft>>,
    checkpoint: Mutex<Checkpoint>,
    _running: Running,
    lock: Lock,
}

impl Workspace {
    /// Puts `attempt` on record. It goes on with the folder's draft if that has `fresh`'s identity and
    /// is recent, and otherwise begins a new one.
    pub async fn open(
        folder: Folder,
        lock: Lock,
        attempt: Attempt,
        fresh: Checkpoint,
    ) -> Result<Arc<Self>, Failure> {
        blocking(&folder.draft(), move || {
            let running = attempt.begin(&folder, &lock)?;
            let (draft, checkpoint, restarted_because) = match resume(&folder, &fresh) {
                Ok((draft, saved)) => (draft, saved, None),
                Err(reason) => {
                    Draft::delete(&folder.draft())?;
                    (Draft::open(&folder.draft())?, fresh, reason)
                }
            };
            Ok(Arc::new(Self {
                draft: Some(draft).into(),
                checkpoint: checkpoint.into(),
                restarted_because,
                folder,
                _running: running,
                lock,
            }))
        })
        .await
    }

    pub async fn make_room(self: &Arc<Self>, settings: Settings) -> Result<(), Failure> {
        let workspace = self.clone();
        blocking(&self.folder.path, move || {
            quota::make_room(&workspace.folder, &workspace.lock, &settings)
        })
        .await
    }

    /// The loss that a snapshot of the draft would show, unless an earlier collect confirms it.
    pub async fn unconfirmed_loss(
        self: &Arc<Self>,
        header: Header,
    ) -> Result<Option<Loss>, Failure> {
        let folder = self.folder.clone();
        self.with_draft(move |draft| loss::unconfirmed(&Holdings::read(&folder)?, draft, &header))
            .await
    }

    pub fn checkpoint(&self) -> Checkpoint {
        lock(&self.checkpoint).clone()
    }

    pub fn has_page(&self) -> bool {
        lock(&self.checkpoint).first_page.is_some()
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
        let workspace = self.clone();
        // A task of its own, so that a call that must answer first leaves no step undone.
        let sealing =
            tokio::spawn(async move { workspace.seal_and_prune(header, notes, kept).await });
        sealing
            .await
            .unwrap_or_else(|error| Err(crate::failure(&self.folder.path, error.into())))
    }

    async fn seal_and_prune(
        self: &Arc<Self>,
        header: Header,
        notes: String,
        kept: usize,
    ) -> Result<u32, Failure> {
        let workspace = self.clone();
        let mut checkpoint = self.checkpoint();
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

/// The folder's draft and its checkpoint. The error says why rows that were paid for are given up,
/// if there are any.
fn resume(folder: &Folder, fresh: &Checkpoint) -> Result<(Draft, Checkpoint), Option<String>> {
    if !folder.draft().exists() {
        return Err(None);
    }
    let read = || {
        let draft = Draft::open(&folder.draft())?;
        let saved = draft
            .checkpoint()?
            .map(|json| serde_json::from_str::<Checkpoint>(&json));
        anyhow::Ok((draft, saved.transpose()?))
    };
    let (draft, saved) = read().map_err(|_| "its draft is damaged".to_owned())?;
    let saved = saved
        .filter(|saved| saved.first_page.is_some())
        .ok_or(None)?;
    if saved.identity != fresh.identity {
        let reason =
            "it had other targets or options, another policy or another version of fofa-mcp";
        return Err(Some(reason.to_owned()));
    }
    if fresh.began_at.abs_diff(saved.began_at) >= DRAFT_LIFETIME_DAYS * DAY_SEC {
        return Err(Some(format!(
            "it began over {DRAFT_LIFETIME_DAYS} days ago"
        )));
    }
    Ok((draft, saved))
}
