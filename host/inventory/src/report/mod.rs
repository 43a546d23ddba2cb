//! Writes a report. The guest gives the words; the layout and the escaping are the host's, so
//! neither a guest nor a stranger's title can put markup or a formula into the file.

mod destination;
mod html;
mod markdown;
mod timeline;
mod workbook;

use std::io::Write;

use anyhow::{Result, ensure};
use fofa_base::json::members;
use fofa_base::{Answer, Call, ErrorKind, Failure, text};
use fofa_sandbox::inventory::document::Report;
use fofa_sandbox::inventory::fault;
use fofa_store::inventory::{Selection, Snapshot, Window};
use fofa_table::{Format, MAX_SHEET_ROWS};
use serde_json::json;

pub use destination::{Destination, ReportFormat};

use crate::session::Session;
use destination::Output;

/// A page with this many takes some 20 MB, and a browser a second or two to open.
const MAX_PAGE_ASSETS: u64 = 100_000;

/// As for any other answer.
const MAX_WARNINGS: usize = 32;
const MAX_WARNING_CHARS: usize = 1000;

/// The assets of a report.
struct Assets<'a> {
    snapshot: &'a Snapshot,
    selection: &'a Selection,
}

impl Assets<'_> {
    fn each(&self, visit: impl FnMut(Vec<String>) -> Result<()>) -> Result<u64> {
        let all = Window {
            offset: 0,
            limit: usize::MAX,
        };
        self.snapshot.each_asset(self.selection, all, visit)
    }

    fn count(&self) -> Result<u64> {
        Ok(self
            .snapshot
            .table(
                self.selection,
                Window {
                    offset: 0,
                    limit: 0,
                },
            )?
            .total)
    }

    fn refuse_more_than(&self, most: u64, holder: &str) -> Result<()> {
        let count = self.count()?;
        ensure!(
            count <= most,
            ErrorKind::InvalidArgument.because(format!(
                "{holder} holds {most} assets, and there are {count}. Narrow them with `where`, \
                 or use md for the findings and csv for the assets."
            ))
        );
        Ok(())
    }
}

pub async fn write(
    call: &Call,
    session: &Session,
    report: Report,
    destination: Destination,
) -> Result<Answer, Failure> {
    if report.assets.fields.is_empty() {
        return Err(fault("its report has no fields"));
    }
    let warnings = report.warnings.iter().take(MAX_WARNINGS);
    let warnings = warnings
        .map(|warning| text::sanitize(warning, MAX_WARNING_CHARS))
        .collect();
    let file = destination.path.clone();
    let details = json!({"path": null, "format": destination.format.name()});
    let is_demo = session.settings.demo_time.is_some();

    let written = session.read(report.assets.clone(), move |snapshot, selection| {
        let assets = Assets {
            snapshot,
            selection,
        };
        destination.write(|out| render(out, destination.format, &report, &assets, is_demo))
    });
    let rows = written.await?;
    call.note(|trace| trace.rows = Some(rows));
    Ok(Answer {
        file,
        summary: Some(members(json!({"rows_written": rows}))),
        warnings,
        ..Answer::with_details(details)
    })
}

/// Gives the number of assets or values that the file lists.
fn render(
    out: &mut Output,
    format: ReportFormat,
    report: &Report,
    assets: &Assets,
    is_demo: bool,
) -> Result<u64> {
    let columns = &assets.selection.fields;
    match format {
        ReportFormat::Html => {
            assets.refuse_more_than(MAX_PAGE_ASSETS, "A page")?;
            html::write(out, report, assets, is_demo)
        }
        ReportFormat::Markdown => {
            out.write_all(markdown::render(report, is_demo).as_bytes())?;
            Ok(0)
        }
        ReportFormat::Rows(Format::Xlsx) => {
            assets.refuse_more_than(MAX_SHEET_ROWS, "A sheet")?;
            workbook::write(out, report, assets)
        }
        ReportFormat::Rows(format @ Format::Txt) => {
            let mut count = 0;
            assets.snapshot.each_value(assets.selection, |value| {
                count += u64::from(!value.is_empty());
                Ok(out.write_all(&format.encode(columns, &[vec![value.to_owned()]])?)?)
            })?;
            Ok(count)
        }
        ReportFormat::Rows(format) => {
            out.write_all(&format.opening(columns, out.is_file())?)?;
            assets.each(|row| Ok(out.write_all(&format.encode(columns, &[row])?)?))
        }
    }
}

/// Made-up assets must never pass for real ones, whatever the guest says.
fn demo_notice(report: &Report) -> &'static str {
    match report.language.starts_with("zh") {
        true => "演示数据：以下资产均为虚构。",
        false => "Demo data: every asset here is made up.",
    }
}
