//! Rows that do not come from FOFA just now pass the policy as if they did: saved ones once the
//! policy has changed, and imported ones.

use std::sync::{Arc, Mutex};

use fofa_api::{BulkSearch, FofaProvider};
use fofa_base::json::members;
use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure, text};
use fofa_dsl::names;
use fofa_sandbox::{DroppedRows, Output, PolicyCall};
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
        Self::of(fofa, given, query, PolicyCall::for_saved_rows).await
    }

    /// A screen that asks the policy alone, about made-up rows that nobody will see.
    pub async fn unguarded(
        fofa: &'a FofaProvider,
        given: &[String],
        query: Option<&str>,
    ) -> Result<Self, Failure> {
        Self::of(fofa, given, query, PolicyCall::without_guards).await
    }

    async fn of(
        fofa: &'a FofaProvider,
        given: &[String],
        query: Option<&str>,
        adapt: Adapt<'a>,
    ) -> Result<Self, Failure> {
        let mut probe = Err(Failure::cancelled());
        for query in query.into_iter().chain(STAND_IN_QUERIES) {
            let candidate = Probe { fofa, query };
            probe = candidate
                .prepare(&[], PolicyCall::without_guards)
                .await
                .map(|_| candidate);
            if probe.is_ok() {
                break;
            }
        }
        let (probe, mut refused) = (probe?, Vec::new());
        let mut fields = probe
            .each_alone(given, PolicyCall::without_guards, &mut refused)
            .await?;
        if fields.is_empty() {
            return Err(ErrorKind::PolicyDenied.because("The policy allows none of these fields."));
        }
        // A guard may need several fields together, so it is asked about each only if it refuses.
        let search = match probe.prepare(&fields, adapt).await {
            Err(refusal) if refusal.kind == ErrorKind::PolicyDenied => {
                fields = probe.each_alone(&fields, adapt, &mut refused).await?;
                if fields.is_empty() {
                    return Err(refusal);
                }
                probe.prepare(&fields, adapt).await?
            }
            other => other?,
        };
        let mut places = Vec::new();
        for read in &search.search.fields {
            let column = probe.column_for(read, &fields).await;
            places.push(given.iter().position(|given| given == column));
        }
        Ok(Self {
            places,
            columns: checked_columns(search.columns().await?)?,
            search,
            refused,
        })
    }

    /// The rows that the policy lets through, as it lets them be seen.
    pub async fn pass(&self, rows: &[Vec<String>]) -> Result<Vec<Vec<String>>, Failure> {
        Ok(rows_of(&self.shape(rows).await?, &self.columns))
    }

    async fn shape(&self, rows: &[Vec<String>]) -> Result<Output, Failure> {
        let reply = rows.iter().map(|row| {
            let cell =
                |place: &Option<usize>| place.and_then(|at| row.get(at)).map_or("", String::as_str);
            self.places.iter().map(cell).collect()
        });
        self.search.shape_rows(reply.collect()).await
    }

    /// A target is a name or an address, so it is redacted as the host of one of its rows would be.
    async fn redacted(&self, target: String, rows: &[Vec<String>]) -> Result<String, Failure> {
        let is_host = |field: &String| field == "host";
        let given = self
            .search
            .search
            .fields
            .iter()
            .position(is_host)
            .and_then(|read| self.places[read]);
        let (Some(given), Some(shown), false) = (
            given,
            self.columns.iter().position(is_host),
            target.is_empty(),
        ) else {
            return Ok(target);
        };
        // The first row is nearly always enough, but a rule may drop it and keep others.
        for rows in [&rows[..rows.len().min(1)], rows] {
            let mut rows = rows.to_vec();
            rows.iter_mut()
                .for_each(|row| row[given].clone_from(&target));
            if let Some(mut row) = self.pass(&rows).await?.pop() {
                return Ok(row.swap_remove(shown));
            }
        }
        Ok(target)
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
                let output = self.shape(&rows).await?;
                let sightings = sightings(&self.columns, rows_of(&output, &self.columns));
                tally.dropped.include(output.dropped);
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

type Adapt<'a> = fn(PolicyCall<'a>) -> PolicyCall<'a>;

/// A query that the policy accepts, with which to learn the fields that it allows.
#[derive(Clone, Copy)]
struct Probe<'a, 'q> {
    fofa: &'a FofaProvider,
    query: &'q str,
}

impl<'a> Probe<'a, '_> {
    async fn prepare(self, fields: &[String], adapt: Adapt<'a>) -> Result<BulkSearch<'a>, Failure> {
        let arguments = json!({"query": self.query, "fields": fields, "confirm": true});
        BulkSearch::prepare_as(self.fofa, &members(arguments), adapt).await
    }

    /// The one of `columns` that holds the field `read`. The policy reads a column with an older
    /// name under today's, and would otherwise get empty cells for it.
    async fn column_for<'c>(self, read: &'c String, columns: &'c [String]) -> &'c String {
        if !columns.contains(read) {
            for column in columns {
                let alone = self.prepare(std::slice::from_ref(column), PolicyCall::without_guards);
                if alone
                    .await
                    .is_ok_and(|alone| alone.search.fields == [read.as_str()])
                {
                    return column;
                }
            }
        }
        read
    }

    /// Gives those of `fields` that pass by themselves, and adds the others to `refused`.
    async fn each_alone(
        self,
        fields: &[String],
        adapt: Adapt<'a>,
        refused: &mut Vec<(String, ErrorKind)>,
    ) -> Result<Vec<String>, Failure> {
        let mut passed = Vec::new();
        for field in fields {
            match self.prepare(std::slice::from_ref(field), adapt).await {
                Ok(alone) if alone.columns().await? == [field.as_str()] => {
                    passed.push(field.clone())
                }
                Ok(_) => refused.push((field.clone(), ErrorKind::InvalidField)),
                Err(failure) if failure.kind == ErrorKind::PolicyFault => return Err(failure),
                Err(failure) => refused.push((field.clone(), failure.kind)),
            }
        }
        Ok(passed)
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

pub fn rows_of(output: &Output, columns: &[String]) -> Vec<Vec<String>> {
    match output.data.parse() {
        Value::Array(rows) => rows.iter().map(|row| text::cells(row, columns)).collect(),
        _ => Vec::new(),
    }
}

/// An asset is its host name, or else its address, and its port. Each is saved in its usual spelling,
/// so that another spelling is the same asset.
pub fn sightings(columns: &[String], rows: Vec<Vec<String>>) -> Vec<Sighting> {
    let [host, ip, port] =
        ["host", "ip", "port"].map(|name| columns.iter().position(|c| c == name));
    let sighting = |mut cells: Vec<String>| {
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
