//! What a client of a team's server may do to the topic's inventories. All may ask, mark and collect
//! again. Only an inventory's maker or an admin may change what it collects, or remove it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use fofa_base::{ErrorKind, Failure, Principal, files, text};
use fofa_sandbox::inventory::model::Job;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::collect::SavedJob;
use crate::folder::{Folder, Lock};

/// A question keeps a core busy, and holds one of the guest's few instances. With one at a time, a
/// client's sixteenth waits behind its own, and not ahead of another client's.
const QUESTIONS_AT_ONCE: usize = 1;

/// A collect mostly waits for FOFA.
const COLLECTS_AT_ONCE: usize = 2;

/// One client's inventories may fill this part of the topic's quota: one in so many.
const CLIENTS_SHARE: u64 = 2;

struct Turns {
    questions: Arc<Semaphore>,
    collects: Arc<Semaphore>,
}

/// Waits behind the client's own calls. Whoever started the process shares it with nobody.
pub async fn take_turn(
    principal: &Principal,
    is_collect: bool,
    timeout: Duration,
) -> Result<Option<OwnedSemaphorePermit>, Failure> {
    if principal.remote.is_none() {
        return Ok(None);
    }
    let turns = principal.state(|| Turns {
        questions: Semaphore::new(QUESTIONS_AT_ONCE).into(),
        collects: Semaphore::new(COLLECTS_AT_ONCE).into(),
    });
    let queue = if is_collect {
        &turns.collects
    } else {
        &turns.questions
    };
    let turn = tokio::time::timeout(timeout, queue.clone().acquire_owned()).await;
    let busy =
        "This client's earlier calls about inventories are still running. Wait for them to end.";
    turn.map(Result::ok)
        .map_err(|_| ErrorKind::RateLimit.because(busy))
}

fn maker_of(folder: &Folder) -> Option<String> {
    text::read_file(&folder.maker()).ok()
}

/// `what` completes "Only its maker or an admin may …".
pub fn check_may_change(folder: &Folder, principal: &Principal, what: &str) -> Result<(), Failure> {
    let maker = maker_of(folder);
    if principal.is_admin() || maker.as_deref() == principal.client_name() {
        return Ok(());
    }
    let whose = maker.map_or("was made on the server".to_owned(), |maker| {
        format!("is {maker}'s")
    });
    Err(ErrorKind::PolicyDenied.because(format!(
        "This inventory {whose}. Only its maker or an admin may {what}."
    )))
}

/// Lets a collect begin, and notes the maker of a new inventory. With `is_repeat`, the call has given
/// nothing that the recipe is made of.
pub fn admit_collect(
    folder: &Folder,
    _: &Lock,
    principal: &Principal,
    job: &Job,
    is_repeat: bool,
    quota_bytes: u64,
) -> Result<()> {
    let last = SavedJob::read(&folder.job()).ok().flatten();
    if last.is_none() && folder.newest_number()? == 0 {
        match principal.client_name() {
            Some(client) => {
                folder.create()?;
                files::replace(&folder.maker(), client.as_bytes())?;
            }
            None => _ = std::fs::remove_file(folder.maker()),
        }
    } else if !last
        .is_some_and(|last| (is_repeat || last.recipe == job.recipe) && job.limit >= last.limit)
    {
        let what = "change what it collects. Collect it with only its name, or use another name";
        check_may_change(folder, principal, what)?;
    }
    let Some(maker) = maker_of(folder).filter(|_| principal.remote.is_some()) else {
        return Ok(());
    };
    let mut used = 0;
    for other in Folder::all(folder.root())? {
        if maker_of(&other).as_ref() == Some(&maker) {
            used += other.bytes()?;
        }
    }
    let share = quota_bytes / CLIENTS_SHARE;
    ensure!(
        used < share,
        ErrorKind::Storage.because(format!(
            "The inventories of {maker} fill one client's share of {} MiB. Remove one, or ask the operator.",
            share as f64 / f64::from(1 << 20)
        ))
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use fofa_base::{ClientLimits, RemoteClient};

    use super::*;

    fn client(name: &str) -> Principal {
        let remote = RemoteClient {
            name: name.to_owned(),
            is_admin: false,
            files_url: "http://127.0.0.1/".parse().unwrap(),
            limits: ClientLimits {
                free_calls_per_minute: 1,
                audit_bytes_per_day: 1,
                file_bytes: 1,
            },
        };
        Principal::new(String::new(), "".into(), Some(remote))
    }

    #[tokio::test]
    async fn a_question_waits_behind_its_own_clients_and_no_others() {
        let [busy, other] = ["busy", "other"].map(client);
        let held = take_turn(&busy, false, Duration::ZERO).await.unwrap();
        assert!(take_turn(&busy, false, Duration::ZERO).await.is_err());
        assert!(take_turn(&busy, true, Duration::ZERO).await.is_ok());
        assert!(take_turn(&other, false, Duration::ZERO).await.is_ok());
        drop(held);
        assert!(take_turn(&busy, false, Duration::ZERO).await.is_ok());
    }
}
