//! A database with a thread of its own. Its work is done in the order in which it was handed in,
//! also when nobody waits for it, and never holds up a thread that serves calls.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use fofa_base::Failure;
use fofa_base::sync::lock;
use tokio::sync::oneshot;

use crate::database::{self, Database};

/// What is still queued at the end takes milliseconds, unless another process has hung on a lock.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(1);

/// A job gives the database back, unless it failed: the next one then opens the file anew.
type Job = Box<dyn FnOnce(Result<Database>) -> Option<Database> + Send>;

pub struct Worker {
    path: PathBuf,
    open: fn(&Path) -> Result<Database>,
    /// There is no thread, and no file is touched, before the first job.
    thread: Mutex<Option<Thread>>,
}

struct Thread {
    jobs: mpsc::Sender<Job>,
    /// Nothing is sent on this. It disconnects when the thread ends.
    ended: mpsc::Receiver<()>,
}

impl Worker {
    pub fn new(path: PathBuf, open: fn(&Path) -> Result<Database>) -> Self {
        Self {
            path,
            open,
            thread: Mutex::default(),
        }
    }

    pub fn is_in_use(&self) -> bool {
        lock(&self.thread).is_some() || self.path.exists()
    }

    /// Queues `work` at once. It runs whether or not the result is awaited.
    pub fn run<T: Send + 'static, W: FnOnce(&Database) -> rusqlite::Result<T> + Send + 'static>(
        &self,
        work: W,
    ) -> Queued<T> {
        let (path, (answer, answered)) = (self.path.clone(), oneshot::channel());
        let job: Job = Box::new(move |database| {
            let (kept, result) = match database.and_then(|open| Ok((work(&open)?, open))) {
                Ok((value, database)) => (Some(database), Ok(value)),
                Err(error) => (None, Err(database::failure(&path, &error))),
            };
            let _ = answer.send(result);
            kept
        });
        let mut thread = lock(&self.thread);
        let sent = thread.get_or_insert_with(|| self.start()).jobs.send(job);
        // The thread could not start, or has panicked. The next job gets another.
        thread.take_if(|_| sent.is_err());
        Queued {
            answered,
            path: self.path.clone(),
        }
    }

    fn start(&self) -> Thread {
        let ((jobs, queue), (running, ended)) = (mpsc::channel::<Job>(), mpsc::channel());
        let (path, open) = (self.path.clone(), self.open);
        let _ = thread::Builder::new()
            .name("database".into())
            .spawn(move || {
                let _running = running;
                let mut kept = None;
                for job in queue {
                    kept = job(kept
                        .filter(Database::is_in_place)
                        .map_or_else(|| open(&path), Ok));
                }
            });
        Thread { jobs, ended }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(Thread { jobs, ended }) = lock(&self.thread).take() {
            drop(jobs);
            let _ = ended.recv_timeout(CLOSING_TIMEOUT);
        }
    }
}

/// Work that is under way. Await it for its result, or drop it to let it finish unobserved.
pub struct Queued<T> {
    answered: oneshot::Receiver<Result<T, Failure>>,
    path: PathBuf,
}

impl<T: Send + 'static> IntoFuture for Queued<T> {
    type Output = Result<T, Failure>;
    type IntoFuture = std::pin::Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let lost = move |_| {
            Err(database::failure(
                &self.path,
                &anyhow!("its thread has ended"),
            ))
        };
        Box::pin(async { self.answered.await.unwrap_or_else(lost) })
    }
}
