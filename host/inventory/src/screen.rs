//! Rows that do not come from FOFA just now pass the policy as if they did: saved ones once the
//! policy has changed, and imported ones.

use std::sync::{Arc, Mutex};

use fofa_api::{BulkSearch, FofaProvider};
use fofa_base::json::members;
use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure, text};
use fofa_dsl::names;
use fofa_sandbox::Output;
use fofa_store::inventory::{Draft, LABEL_FIELDS, Label, Sighting, Step};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::blocking;
use crate::folder::Folder;

/// A policy shapes rows only as the answer to a query. These stand in for one, and are never sent.
const STAND_IN_QUERIES: [&str; 2] = [r#"ip="192.0.2.1""#, r#"host="example.com""#];

/// A batch is at most a page, and far from what a guest's memory holds.
const BATCH_ROWS: usize = 2000;
const BATCH_BYTES: usize = 8 << 20;

/// Rows that have one label.
pub type Batch = (Label, Vec<Vec<String>>);

pub struct Screen<'a> {
    search: BulkSearch<'a>,
    /// For each field that the policy reads, its place in a given row.
    places: Vec<Option<usize>>,
    /// The columns of the rows that come out.
    pub columns: Vec<String>,
    /// The given columns that do not come out, each with the policy's refusal.
    pub refused: Vec<(String, ErrorKind)>,
}

impl<'a> Screen<'a> {
    /// A screen for rows with the columns `given`, which answered `query` if they answered any.
    pub async fn new(
        fofa: &'a FofaProvider,
        given: &[String],
        query: Option<&str>,
    ) -> Result<Self, Failure> {
        let prepare = async |query: &str, fields: &[String]| {
            let arguments = json!({"query": query, "fields": fields, "confirm": true});
            BulkSearch::prepare(fofa, &members(arguments)).await
        };
        let mut passed = Err(Failure::cancelled());
        for query in query.into_iter().chain(STAND_IN_QUERIES) {
            passed = prepare(query, &[]).await.map(|_| query);
            if passed.is_ok() {
                break;
            }
        }
        let query = passed?;
        let (mut fields, mut refused) = (Vec::new(), Vec::new());
        for field in given {
            match prepare(query, std::slice::from_ref(field)).await {
                Ok(alone) if alone.columns().await? == [field.as_str()] => {
                    fields.push(field.clone())
                }
                Ok(_) => refused.push((field.clone(), ErrorKind::InvalidField)),
                Err(failure) if failure.kind == ErrorKind::PolicyFault => return Err(failure),
                Err(failure) => refused.push((field.clone(), failure.kind)),
            }
        }
        if fields.is_empty() {
            return Err(ErrorKind::PolicyDenied.because("The policy allows none of these fields."));
        }
        let search = prepare(query, &fields).await?;
        let place = |field| given.iter().position(|column| column == field);
        Ok(Self {
            places: search.search.fields.iter().map(place).collect(),
            columns: checked_columns(search.columns().await?)?,
            search,
            refused,
        })
    }

    /// The rows that the policy lets through, as it lets them be seen.
    pub async fn pass(&self, rows: &[Vec<String>]) -> Result<Vec<Vec<String>>, Failure> {
        let reply = rows.iter().map(|row| {
            let cell =
                |place: &Option<usize>| place.and_then(|at| row.get(at)).map_or("", String::as_str);
            self.places.iter().map(cell).collect()
        });
        let output = self.search.shape_rows(reply.collect()).await?;
        Ok(rows_of(&output, &self.columns))
    }

    /// A target is a name or an address, so it is redacted as the host of its first row would be.
    async fn redacted(&self, target: String, rows: &[Vec<String>]) -> Result<String, Failure> {
        let is_host = |field: &String| field == "host";
        let given = self
            .search
            .search
            .fields
            .iter()
            .position(is_host)
            .and_then(|read| self.places[read]);
        let (Some(given), Some(shown), Some(mut row), false) = (
            given,
            self.columns.iter().position(is_host),
            rows.first().cloned(),
            target.is_empty(),
        ) else {
            return Ok(target);
        };
        row[given].clone_from(&target);
        Ok(self
            .pass(&[row])
            .await?
            .pop()
            .map_or(target, |mut row| row.swap_remove(shown)))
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
                label.target = self.redacted(label.target, &rows).await?;
                let sightings = sightings(&self.columns, self.pass(&rows).await?);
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

pub fn rows_of(output: &Output, columns: &[String]) -> Vec<Vec<String>> {
    match output.data.parse() {
        Value::Array(rows) => rows.iter().map(|row| text::cells(row, columns)).collect(),
        _ => Vec::new(),
    }
}

/// An asset is its host name, or else its address, and its port.
pub fn sightings(columns: &[String], rows: Vec<Vec<String>>) -> Vec<Sighting> {
    let [host, ip, port] =
        ["host", "ip", "port"].map(|name| columns.iter().position(|c| c == name));
    let sighting = |cells: Vec<String>| {
        let cell =
            |place: Option<usize>| place.and_then(|at| cells.get(at)).map_or("", |c| c.trim());
        let named = names::in_cell(cell(host));
        let is_address =
            named.is_empty() || named.contains(':') || named.parse::<std::net::IpAddr>().is_ok();
        let name = match is_address && !cell(ip).is_empty() {
            true => cell(ip),
            false => named,
        };
        Sighting {
            name: name.trim_matches(['[', ']']).to_lowercase(),
            port: cell(port).parse().unwrap_or(0),
            cells,
        }
    };
    rows.into_iter().map(sighting).collect()
}
