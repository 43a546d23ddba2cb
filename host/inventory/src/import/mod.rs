//! A snapshot from a file: one of our exports or reports, or what FOFA or one of its clients saved.

mod columns;
mod dates;
mod file;
mod layout;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use fofa_base::json::members;
use fofa_base::sync::lock;
use fofa_base::{Answer, ErrorKind, Failure, text};
use fofa_store::inventory::{Draft, Header, Step};
use serde_json::json;

use crate::blocking;
use crate::folder::Folder;
use crate::holdings::Holdings;
use crate::quota::make_room;
use crate::screen::{Batcher, Screen};
use crate::session::Session;
use crate::time::DAY_SEC;
use file::AssetFile;

/// Two imports cover each other's assets. An import and a collect do not.
const ROUTE: &str = "import";

/// A message names this much of a column's name or of a cell.
const MAX_SHOWN_CHARS: usize = 60;

/// A file to import, and what the user says about it.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Import {
    #[serde(skip)]
    pub path: PathBuf,
    pub options: fofa_table::Options,
    /// The date of the file's data, as it was typed.
    pub taken: Option<String>,
}

impl Import {
    fn refusal(&self, cause: impl Display) -> Failure {
        let path = self.path.display();
        ErrorKind::InvalidArgument.because(format!("Cannot import {path}: {cause:#}."))
    }

    /// Whether an export to this file was stopped or still runs. Its folder stays for that long.
    fn is_unfinished_export(&self) -> bool {
        let path = self
            .path
            .canonicalize()
            .unwrap_or_else(|_| self.path.clone());
        path.with_added_extension("resume").is_dir()
    }

    fn taken_at(&self, now: u64) -> Result<Option<u64>, Failure> {
        let Some(taken) = &self.taken else {
            return Ok(None);
        };
        match dates::unix_time(taken.trim()) {
            None => Err(self.refusal("give --taken a date such as 2026-12-01")),
            // East of Greenwich, today may be tomorrow in UTC.
            Some(time) if time > now + DAY_SEC => Err(self.refusal("--taken is in the future")),
            time => Ok(time),
        }
    }
}

pub async fn run(session: &Session, inventory: &str, import: &Import) -> Result<Answer, Failure> {
    let policy = session.fofa.policy();
    if policy.requirement().is_some() {
        return Err(ErrorKind::PolicyDenied.because(
            "The operator's `require` is set, and only FOFA can tell whether a row meets it. \
             Collect the inventory, as a file cannot be imported.",
        ));
    }
    let folder = session.folder(inventory)?;
    let now = session.settings.now();
    let stated_time = import.taken_at(now)?;
    let is_complete = !import.is_unfinished_export();
    let asked = import.clone();
    let mut file = blocking(&import.path, move || {
        let checked = AssetFile::check(&asked.path, &asked.options, now);
        Ok(checked.map_err(|error| asked.refusal(error))?)
    })
    .await?;
    let screen = Screen::new(session.fofa.policy(), &file.layout.fields).await?;
    if let Err(mut refusal) = policy.check_saved_columns(&file.layout.fields, &[]) {
        refusal.message += " Add that to the file.";
        return Err(refusal);
    }
    let mut warnings = std::mem::take(&mut file.warnings);
    warnings.extend(left_out(&screen));
    if !is_complete {
        warnings.push(format!(
            "{0}.resume shows that this export has not finished, so the snapshot is incomplete. \
             Resume the export, and import it again.",
            import.path.display()
        ));
    }

    let data_time = stated_time.or(file.last_update).map(|time| time.min(now));
    let header = Header {
        inventory: inventory.to_owned(),
        taken_at: data_time.unwrap_or(now),
        imported_at: data_time.map(|_| now),
        is_complete,
        is_imported: true,
        scope_hash: policy.scope_hash(),
        policy: policy.fingerprint(),
        guards: policy.guard_fingerprints(),
        columns: screen.columns.clone(),
        ..Header::default()
    };
    let rows_read = file.rows;
    let assets = save(
        session,
        &folder,
        import,
        file,
        &screen,
        header,
        &mut warnings,
    )
    .await?;
    Ok(Answer {
        summary: Some(members(json!({
            "name": inventory,
            "assets": assets,
            "rows_read": rows_read,
            "fields": screen.columns,
            "complete": is_complete,
            "collected_at": data_time.map(dates::timestamp),
            "imported_at": dates::timestamp(now),
        }))),
        warnings,
        ..Answer::default()
    })
}

/// Passes the file's rows through the policy into a new snapshot, and gives its number of assets.
async fn save(
    session: &Session,
    folder: &Folder,
    import: &Import,
    file: AssetFile,
    screen: &Screen<'_>,
    mut header: Header,
    warnings: &mut Vec<String>,
) -> Result<u64, Failure> {
    let hold = folder.lock(session.settings.call_timeout).await?;
    let _unless_saved = RemoveIfEmpty(folder);
    header.taken_at = time_as_newest(folder, import, &header).await?;

    let place = folder.clone();
    let settings = session.settings.clone();
    // What an unfinished export lacks was not searched for to the end.
    let covered = Vec::from_iter(header.is_complete.then(|| ROUTE.to_owned()));
    let (hold, scratch, draft) = blocking(&folder.path, move || {
        make_room(&place, &hold, &settings)?;
        let scratch = place.scratch()?;
        let draft = Draft::open(&scratch.path().join("draft"))?;
        draft.save(&Step {
            covered,
            ..Step::default()
        })?;
        Ok((hold, scratch, Arc::new(Mutex::new(draft))))
    })
    .await?;
    let asked = import.clone();
    let source = move |batcher: &mut Batcher| {
        Ok(file
            .read_into(batcher)
            .map_err(|error| asked.refusal(error))?)
    };
    let tally = screen.fill(folder, &draft, source).await?;
    if tally.passed == 0 {
        return Err(ErrorKind::PolicyDenied.because(format!(
            "Cannot import {}: the policy leaves out all of its rows.",
            import.path.display()
        )));
    }
    if let dropped @ 1.. = tally.given.saturating_sub(tally.passed) {
        let given = tally.given;
        warnings.push(format!(
            "The policy left out {dropped} of the file's {given} rows."
        ));
    }

    header.note_dropped_rows(tally.dropped.count, tally.dropped.digest);

    let place = folder.clone();
    let kept = session.settings.kept_snapshots;
    blocking(&folder.path, move || {
        place.add(&hold, &lock(&draft), header, None)?;
        drop((draft, scratch));
        place.prune(&hold, None, kept)?;
        let newest = Holdings::read(&place)?.snapshots.into_iter().next();
        Ok(newest.map_or(0, |(_, snapshot)| snapshot.header.assets))
    })
    .await
}

/// The time under which `header` follows the inventory's newest snapshot. Every answer comes from
/// the newest, so data of an earlier day is refused.
async fn time_as_newest(folder: &Folder, import: &Import, header: &Header) -> Result<u64, Failure> {
    let place = folder.clone();
    let newest = blocking(&folder.path, move || {
        Ok(Holdings::read(&place)?.snapshots.into_iter().next())
    })
    .await?;
    let newest = newest.map_or(0, |(_, snapshot)| snapshot.header.taken_at);
    if header.imported_at.is_none() {
        return Ok(header.taken_at);
    }
    if header.taken_at / DAY_SEC < newest / DAY_SEC {
        return Err(import.refusal(format_args!(
            "its data is of {}, and the newest snapshot of `{}` is of {}, so it would pass for \
             the present state. Import it under another name, the oldest file first, or give its \
             true date with --taken",
            dates::day(header.taken_at),
            header.inventory,
            dates::day(newest)
        )));
    }
    Ok(header.taken_at.max(newest))
}

/// Removes the folder that a failed import has made. One that holds anything stays.
struct RemoveIfEmpty<'a>(&'a Folder);

impl Drop for RemoveIfEmpty<'_> {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(&self.0.path);
    }
}

/// Warns of the file's columns that the policy does not know or does not allow.
fn left_out(screen: &Screen) -> Vec<String> {
    // The policy makes `url` from the other cells, whether or not the file has it.
    let named = |columns: &[String]| listed(columns.iter().filter(|column| *column != "url"));
    let unknown =
        named(&screen.unknown).map(|names| format!("Unknown columns are left out: {names}."));
    let denied =
        named(&screen.denied).map(|names| format!("The policy bars these columns: {names}."));
    unknown.into_iter().chain(denied).collect()
}

/// Names from the file, for a message, if there are any.
fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let names: Vec<_> = names.into_iter().map(|name| shown(name)).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn shown(text: &str) -> String {
    text::one_line(text, MAX_SHOWN_CHARS)
}
