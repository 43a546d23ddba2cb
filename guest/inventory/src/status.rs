//! What happened to an inventory besides its snapshots: a collect that failed, and damaged files.

use serde_json::{Value, json};

use crate::date;
use crate::wit::saved::{DamagedFile, FailedCollect, Status};

impl Status {
    /// The damaged snapshot that would be the newest, given the newest that can be read.
    pub fn damaged_newest(&self, newest_readable: Option<u32>) -> Option<&DamagedFile> {
        let mut files = self.damaged_files.iter();
        files.find(|file| file.snapshot > newest_readable)
    }
}

impl DamagedFile {
    pub fn warning(&self) -> String {
        let Self { name, cause, .. } = self;
        match self.snapshot {
            Some(_) => format!("{name} is passed over, since {cause}. Restore it, or delete it."),
            None => format!("{name} is passed over, since {cause}. The next collect replaces it."),
        }
    }

    /// Why no question is answered while this is the newest snapshot.
    pub fn refusal(&self) -> String {
        let Self { name, cause, .. } = self;
        format!(
            "The newest snapshot, {name}, cannot be used, since {cause}. Restore it, or collect or \
             import again."
        )
    }
}

impl FailedCollect {
    pub fn summary(&self) -> Value {
        json!({"at": date::timestamp(self.began_at), "type": self.kind})
    }

    /// What went wrong, as the end of a sentence.
    pub fn cause(&self) -> String {
        match &self.message {
            Some(message) => format!("({}): {}", self.kind, message.trim_end_matches('.')),
            None => format!("({})", self.kind),
        }
    }
}
