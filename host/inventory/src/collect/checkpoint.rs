//! What a collect keeps on disk besides its rows. A draft that cannot be read back is begun anew,
//! but `job.json` is a stored format.

use std::io;
use std::path::Path;

use anyhow::Result;
use fofa_api::{Need, Position};
use fofa_base::json::members;
use fofa_base::{files, text};
use fofa_sandbox::DroppedRows;
use fofa_sandbox::inventory::model::{self, Search};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Stands for the recipe, the guest and the policy. Only a collect with the same goes on.
    pub identity: String,
    /// In Unix time.
    pub began_at: u64,
    pub state: Option<String>,
    pub next: Next,
    /// The first page's query and columns, which are the snapshot's.
    pub first_page: Option<(String, Vec<String>)>,
    /// The incomplete snapshot that was made of this draft, which the next one replaces.
    pub snapshot: Option<u32>,
    /// The rows that have come, in all runs of this draft.
    #[serde(default)]
    pub rows_fetched: u64,
    /// The rows of the calls that paused for time, which count against the next call's limit.
    #[serde(default)]
    pub rows_before_pause: u64,
    #[serde(default)]
    pub dropped: DroppedRows,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Next {
    #[default]
    Turn,
    Page {
        search: SavedSearch,
        position: Option<Position>,
        total: Option<u64>,
    },
    Finish,
}

impl Checkpoint {
    /// The rows that have come, and those that FOFA counts in the rest of the search in hand.
    pub fn matches(&self) -> u64 {
        let rest = match &self.next {
            Next::Page {
                position: Some(position),
                total: Some(total),
                ..
            } => total.saturating_sub(position.rows_before),
            _ => 0,
        };
        self.rows_fetched.saturating_add(rest)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedSearch {
    pub query: String,
    fields: Vec<String>,
    confirm: bool,
    pub page_size: u32,
    #[serde(default)]
    pub need: Need,
}

impl From<Search> for SavedSearch {
    fn from(search: Search) -> Self {
        Self {
            query: search.query,
            fields: search.fields,
            confirm: search.confirm,
            page_size: search.page_size,
            need: match search.need {
                model::Need::Required => Need::Required,
                model::Need::UnlessAbovePlan => Need::UnlessAbovePlan,
                model::Need::IfInPlan => Need::IfInPlan,
            },
        }
    }
}

impl SavedSearch {
    /// A policy of the operator's own need not know the arguments that are not in use.
    pub fn arguments(&self) -> Map<String, Value> {
        let mut arguments = members(json!({
            "query": self.query,
            "size": self.page_size,
            "fields": self.fields,
            "confirm": self.confirm,
        }));
        arguments.retain(|_, value| *value != false && *value != json!([]));
        arguments
    }
}

#[derive(Serialize, Deserialize)]
pub struct SavedJob {
    pub recipe: String,
    pub limit: u64,
}

impl SavedJob {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        match text::read_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            content => {
                let job: Self = serde_json::from_str(&content?)?;
                serde_json::from_str::<IgnoredAny>(&job.recipe)?;
                Ok(Some(job))
            }
        }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::replace(path, &serde_json::to_vec(self)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_survives_its_file_and_damage_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("job.json");
        assert!(SavedJob::read(&path).unwrap().is_none());
        let mut job = SavedJob {
            recipe: json!({"targets": ["example.com"]}).to_string(),
            limit: 7,
        };
        job.write(&path).unwrap();
        assert_eq!(json!(SavedJob::read(&path).unwrap()), json!(job));
        job.recipe.pop();
        job.write(&path).unwrap();
        assert!(SavedJob::read(&path).is_err());
    }

    #[test]
    fn a_search_has_only_the_arguments_in_use() {
        let saved = json!({"query": "q", "fields": [], "confirm": false, "page_size": 5});
        let search: SavedSearch = serde_json::from_value(saved).unwrap();
        assert_eq!(json!(search.arguments()), json!({"query": "q", "size": 5}));
    }
}
