//! Passes rows that do not come from FOFA just now through the policy and its guards: saved ones
//! once the policy has changed, and imported ones.

use std::sync::{Arc, Mutex};

use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure};
use fofa_dsl::names;
use fofa_sandbox::{DroppedRows, FieldAccess, FilteredRows, Policy, SavedColumns};
use fofa_store::inventory::{Draft, LABEL_FIELDS, Label, Sighting, Step};
use tokio::sync::mpsc;

use crate::blocking;
use crate::folder::Folder;

/// A batch is at most a page, and far from what a guest's memory holds.
const BATCH_ROWS: usize = 2000;
const BATCH_BYTES: usize = 8 << 20;

/// These can be of any length, and what tells of a service stands at their start. They are cut only
/// once the policy has redacted them, since it would not know half a secret.
const CUT_COLUMNS: [&str; 2] = ["banner", "header"];
const MAX_CUT_BYTES: usize = 4096;

/// Rows that have one label.
pub type Batch = (Label, Vec<Vec<String>>);

pub struct Screen<'a> {
    policy: &'a Policy,
    given: Vec<String>,
    /// The given columns that come out, and what the policy has said of each.
    pub columns: Vec<String>,
    access: Vec<FieldAccess>,
    pub denied: Vec<String>,
    pub unknown: Vec<String>,
    /// The rows were saved under the guards that are in force.
    pub has_passed_guards: bool,
    /// The fingerprints of the guards that they were saved under.
    pub passed_guards: Vec<String>,
}

impl<'a> Screen<'a> {
    /// A screen for rows with the columns `given`.
    pub async fn new(policy: &'a Policy, given: &[String]) -> Result<Self, Failure> {
        let mut screen = Self {
            policy,
            given: given.to_vec(),
            columns: Vec::new(),
            access: Vec::new(),
            denied: Vec::new(),
            unknown: Vec::new(),
            has_passed_guards: false,
            passed_guards: Vec::new(),
        };
        for (column, access) in given.iter().cloned().zip(policy.check_fields(given).await?) {
            match access {
                FieldAccess::Denied => screen.denied.push(column),
                FieldAccess::Unknown => screen.unknown.push(column),
                FieldAccess::Allowed(_) => {
                    screen.columns.push(column);
                    screen.access.push(access);
                }
            }
        }
        if screen.columns.is_empty() {
            return Err(ErrorKind::PolicyDenied.because("The policy allows none of these fields."));
        }
        screen.columns = checked_columns(screen.columns)?;
        Ok(screen)
    }

    fn saved_columns(&self) -> SavedColumns<'_> {
        SavedColumns {
            given: &self.given,
            shown: &self.columns,
            access: &self.access,
            has_passed_guards: self.has_passed_guards,
            passed_guards: &self.passed_guards,
        }
    }

    /// What passes of `rows`.
    pub async fn filter(&self, rows: &[Vec<String>]) -> Result<FilteredRows, Failure> {
        self.policy.filter_rows(self.saved_columns(), rows).await
    }

    /// Saves in `draft` what passes of the rows that `source` gives, on another thread.
    pub async fn fill(
        &self,
        folder: &Folder,
        draft: &Arc<Mutex<Draft>>,
        source: impl FnOnce(&mut Batcher) -> anyhow::Result<()> + Send + 'static,
    ) -> Result<Tally, Failure> {
        let (sender, mut batches) = mpsc::channel(1);
        let produce = blocking(&folder.path, move || {
            let mut batcher = Batcher {
                sender,
                batch: Batch::default(),
                bytes: 0,
            };
            source(&mut batcher).and_then(|()| batcher.send())
        });
        let consume = async move {
            let mut tally = Tally::default();
            while let Some((mut label, rows)) = batches.recv().await {
                let passed = self.filter(&rows).await?;
                if !passed.rows.is_empty() && !label.target.is_empty() {
                    let columns = self.saved_columns();
                    let target = self.policy.redact_target(&label.target, columns, &passed);
                    label.target = target.await?;
                }
                let sightings = sightings(&self.columns, passed.rows);
                tally.dropped.include(passed.dropped);
                tally.given += rows.len();
                tally.passed += sightings.len();
                let (draft, kept) = (draft.clone(), vec![(label, sightings)]);
                let save = move || {
                    lock(&draft).save(&Step {
                        kept,
                        ..Step::default()
                    })
                };
                blocking(&folder.path, save).await?;
            }
            Ok::<_, Failure>(tally)
        };
        let (produced, consumed) = tokio::join!(produce, consume);
        let tally = consumed?;
        produced.map(|()| tally)
    }
}

#[derive(Default)]
pub struct Tally {
    pub given: usize,
    pub passed: usize,
    pub dropped: DroppedRows,
}

pub struct Batcher {
    sender: mpsc::Sender<Batch>,
    batch: Batch,
    bytes: usize,
}

impl Batcher {
    pub fn add(&mut self, label: &Label, row: Vec<String>) -> anyhow::Result<()> {
        if *label != self.batch.0 || self.batch.1.len() >= BATCH_ROWS || self.bytes >= BATCH_BYTES {
            self.send()?;
            self.batch.0 = label.clone();
        }
        self.bytes += row.iter().map(String::len).sum::<usize>();
        self.batch.1.push(row);
        Ok(())
    }

    fn send(&mut self) -> anyhow::Result<()> {
        self.bytes = 0;
        let batch = std::mem::take(&mut self.batch);
        if !batch.1.is_empty() {
            self.sender.blocking_send(batch)?;
        }
        Ok(())
    }
}

/// A column that had one of the inventory's own names would pass for that field.
pub fn checked_columns(columns: Vec<String>) -> Result<Vec<String>, Failure> {
    match columns
        .iter()
        .find(|column| LABEL_FIELDS.contains(&column.as_str()))
    {
        Some(column) => Err(ErrorKind::InvalidField.because(format!(
            "`{column}` is a field that every inventory has. Leave it out."
        ))),
        None => Ok(columns),
    }
}

/// An asset is its host name, or else its address, and its port. Each is saved in its usual spelling,
/// so that another spelling is the same asset.
pub fn sightings(columns: &[String], rows: Vec<Vec<String>>) -> Vec<Sighting> {
    let [host, ip, port] =
        ["host", "ip", "port"].map(|name| columns.iter().position(|c| c == name));
    let cut = CUT_COLUMNS.map(|name| columns.iter().position(|c| c == name));
    let sighting = |mut cells: Vec<String>| {
        for place in cut.into_iter().flatten() {
            if let Some(cell) = cells.get_mut(place) {
                cell.truncate(cell.floor_char_boundary(MAX_CUT_BYTES));
            }
        }
        if let Some(cell) = ip.and_then(|place| cells.get_mut(place))
            && let Some(address) = usual_address(cell)
        {
            *cell = address;
        }
        let cell =
            |place: Option<usize>| place.and_then(|at| cells.get(at)).map_or("", |c| c.trim());
        let named = names::in_cell(cell(host));
        let address = usual_address(cell(host)).or_else(|| usual_address(named));
        let is_address = address.is_some() || named.is_empty() || named.contains(':');
        let name = if is_address && !cell(ip).is_empty() {
            cell(ip).to_lowercase()
        } else {
            (address.or_else(|| names::parse(named))).unwrap_or_else(|| named.to_lowercase())
        };
        Sighting {
            name,
            port: cell(port).parse().unwrap_or(0),
            cells,
        }
    };
    rows.into_iter().map(sighting).collect()
}

fn usual_address(text: &str) -> Option<String> {
    let address: std::net::IpAddr = text.trim().trim_matches(['[', ']']).parse().ok()?;
    Some(address.to_canonical().to_string())
}
