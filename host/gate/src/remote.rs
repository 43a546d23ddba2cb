//! What is different for a client of the HTTP front: it has a bound of its own on calls in flight, is
//! told no path of this machine, and gets its files by URL.

use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

use fofa_base::{Answer, ErrorKind, Failure, Principal};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Gate;

/// An agent makes a handful of calls at once. More would crowd out other clients.
const MAX_CLIENT_CALLS: usize = 16;

struct CallSlots(Arc<Semaphore>);

/// Whoever started the process needs no slot.
pub fn take_slot(principal: &Principal) -> Result<Option<OwnedSemaphorePermit>, Failure> {
    if principal.remote.is_none() {
        return Ok(None);
    }
    let slots = principal.state(|| CallSlots(Arc::new(Semaphore::new(MAX_CLIENT_CALLS))));
    slots.0.clone().try_acquire_owned().map(Some).map_err(|_| {
        ErrorKind::RateLimit.because(format!(
            "This client has {MAX_CLIENT_CALLS} calls in flight already. Wait for some to end."
        ))
    })
}

impl Gate {
    /// Names files in a result as `principal` is to know them.
    pub(crate) fn address_files(
        &self,
        principal: &Principal,
        result: &mut Result<Answer, Failure>,
    ) {
        if let Ok(Answer {
            file: Some(file),
            details,
            ..
        }) = result
        {
            let mut path = file.to_string_lossy();
            if let Some(remote) = &principal.remote {
                path = file.file_name().unwrap_or_default().to_string_lossy();
                let mut url = remote.files_url.clone();
                url.path_segments_mut()
                    .iter_mut()
                    .for_each(|segments| _ = segments.push(&path));
                details.insert("url".into(), url.as_str().into());
            }
            details.insert("path".into(), path.into());
        }
        match result {
            _ if principal.remote.is_none() => {}
            Err(failure) => self.hide_folders(principal, &mut failure.message),
            // A run that was cut off gives its failure as part of the answer.
            Ok(answer) => {
                let stopped_by = answer
                    .summary
                    .as_mut()
                    .and_then(|summary| summary.get_mut("stopped_by"));
                if let Some(Value::String(message)) =
                    stopped_by.and_then(|cause| cause.get_mut("message"))
                {
                    self.hide_folders(principal, message);
                }
                answer
                    .warnings
                    .iter_mut()
                    .for_each(|warning| self.hide_folders(principal, warning));
            }
        }
    }

    fn hide_folders(&self, principal: &Principal, message: &mut String) {
        let audit = self.audit.as_ref().and_then(|audit| audit.path().parent());
        let data = &self.config.data_folder;
        let config = self.config.file.path.parent();
        let folders = [
            Some(principal.folder.as_path()),
            audit,
            Some(data),
            config,
            data.parent(),
        ];
        for folder in folders
            .into_iter()
            .flatten()
            .filter(|folder: &&Path| folder.parent().is_some())
        {
            *message = message.replace(&format!("{}{MAIN_SEPARATOR}", folder.display()), "");
        }
    }
}
