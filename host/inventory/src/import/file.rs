//! A file of assets. It is checked to its end before anything is saved, and then read again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fofa_store::inventory::Label;
use fofa_table::{Options, Table};

use super::dates::{self, Order};
use super::layout::Layout;
use super::{ROUTE, columns, listed};
use crate::screen::Batcher;
use crate::time::DAY_SEC;

/// The policy takes rows with one label at a time, so this many bytes are sorted by label first.
const SORTED_BYTES: usize = 4 << 20;

pub struct AssetFile {
    table: Table,
    pub layout: Layout,
    /// The number of the file's rows.
    pub rows: u64,
    /// The newest `lastupdatetime`, in Unix time.
    pub last_update: Option<u64>,
    /// What was passed over or filled in.
    pub warnings: Vec<String>,
}

/// The rows that have something in common, by their number and the first one's line.
#[derive(Default)]
struct Occurrences {
    count: u64,
    first_line: u64,
}

impl Occurrences {
    fn add_if(&mut self, occurs: bool, line: u64) {
        if occurs && self.count == 0 {
            self.first_line = line;
        }
        self.count += u64::from(occurs);
    }

    fn warning(&self, what: &str) -> Option<String> {
        let Self { count, first_line } = self;
        (*count > 0).then(|| format!("{count} row(s), the first on line {first_line}, {what}."))
    }
}

impl AssetFile {
    pub fn check(path: &Path, options: &Options, now: u64) -> Result<Self> {
        let mut table = Table::open(path, options, columns::rate_header)?.context(
            "it has no header. A line near the top must name the columns, with `host`, `ip` or \
             `url` among them",
        )?;
        let mut layout = Layout::of(&table)?;
        if layout.has_dates() {
            layout.date_order = date_order(&mut table, &layout)?;
        }
        let named = table.columns.iter().rposition(|name| !name.is_empty());
        let width = named.map_or(0, |last| last + 1);
        let updated = layout.place("lastupdatetime");

        // One mistyped year must not make an old file pass for new.
        let tomorrow = dates::day(now + DAY_SEC);
        let mut rows = 0;
        let mut is_last_short = false;
        let mut last_update = String::new();
        let mut short = Occurrences::default();
        let mut without_port = Occurrences::default();
        table.each_row(|row| {
            let asset = layout.read(&row)?;
            rows += 1;
            is_last_short = row.cells.len() < width;
            short.add_if(is_last_short, row.line);
            without_port.add_if(asset.has_implied_port, row.line);
            for cells in asset.rows {
                if let Some(time) = updated
                    .map(|at| &cells[at])
                    .filter(|it| **it > last_update && it.get(..tomorrow.len()) <= Some(&tomorrow))
                {
                    last_update.clone_from(time);
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        ensure!(rows > 0, "it has no rows");
        let is_cut = is_last_short && short.count == 1 && rows > 1 && table.is_csv();
        ensure!(
            !is_cut || ends_with_line_break(path)?,
            "it ends in the middle of line {}, so it seems to be cut off. If it is whole, add a \
             line break at its end",
            short.first_line
        );

        let titles = table.title_rows;
        let warnings = [
            (titles > 0).then(|| format!("{titles} row(s) above the header are left out.")),
            listed(&table.other_sheets).map(|names| format!("These sheets are left out: {names}.")),
            listed(&layout.repeated)
                .map(|names| format!("These columns repeat another, and are left out: {names}.")),
            short.warning("have fewer cells than the header, so their last cells are empty"),
            without_port.warning("have a host with no port, which is how FOFA writes port 80"),
        ];
        Ok(Self {
            table,
            layout,
            rows,
            last_update: dates::unix_time(&last_update),
            warnings: warnings.into_iter().flatten().collect(),
        })
    }

    pub fn read_into(mut self, batcher: &mut Batcher) -> Result<()> {
        let mut sorted = Sorted::new();
        let mut bytes = 0;
        self.table.each_row(|row| {
            let asset = self.layout.read(&row)?;
            let cells = asset.rows.iter().flatten().chain([&asset.target]);
            bytes += cells
                .map(|it| it.len() + size_of::<String>())
                .sum::<usize>();
            let label = (asset.ownership, asset.target);
            sorted.entry(label).or_default().extend(asset.rows);
            if bytes >= SORTED_BYTES {
                bytes = 0;
                send(std::mem::take(&mut sorted), batcher)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        send(sorted, batcher)
    }
}

/// A pipe cannot be read again, and passes.
fn ends_with_line_break(path: &Path) -> Result<bool> {
    // In UTF-16 a line break has two bytes.
    let mut end = [0; 2];
    if !path.is_file() {
        return Ok(true);
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::End(-2))?;
    file.read_exact(&mut end)?;
    Ok(end.iter().any(|byte| b"\r\n".contains(byte)))
}

/// Rows by their ownership and target.
type Sorted = BTreeMap<(u32, String), Vec<Vec<String>>>;

fn send(sorted: Sorted, batcher: &mut Batcher) -> Result<()> {
    for ((ownership, target), rows) in sorted {
        let label = Label {
            ownership,
            evidence: "imported from a file".to_owned(),
            target,
            route: ROUTE.to_owned(),
            ..Label::default()
        };
        for row in rows {
            batcher.add(&label, row)?;
        }
    }
    Ok(())
}

/// The order of day and month, if some of the file's dates prove one and none the other.
fn date_order(table: &mut Table, layout: &Layout) -> Result<Option<Order>> {
    let mut orders = Vec::new();
    let mut has_year_last = false;
    table.each_row(|row| {
        let mut has_year_first = false;
        for date in layout.dates(&row) {
            if dates::starts_with_year(date) {
                has_year_first = true;
            } else {
                has_year_last = true;
                orders.extend(dates::order_shown_by(date).filter(|it| !orders.contains(it)));
            }
        }
        // Most files start their dates with the year, and need not be read to the end for this.
        Ok(if has_year_first && !has_year_last {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    Ok(orders.first().copied().filter(|_| orders.len() == 1))
}
