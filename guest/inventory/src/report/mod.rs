//! `inventory_report`: what a report says. The host lays it out and writes the file.

mod coverage;
mod language;
mod sections;

use fofa_arguments::ArgumentError;

use crate::changes::Wanted;
use crate::checks::Severity;
use crate::filter::{self, Filter, all_of};
use crate::request::{MAX_UNCLIPPED_SIZE, Request};
use crate::snapshot::Snapshot;
use crate::wit::document::{Report, TableWords};
use crate::wit::{Refusal, Result, Term};
use crate::{changes, date, derived, findings};
use language::Language;
use sections::Facts;

/// A page has room for these columns. A workbook or a list has them all.
const PAGE_FIELDS: &[&str] = &[
    "host",
    "ip",
    "port",
    "protocol",
    "title",
    "country",
    "ownership",
    "evidence",
];

/// A card names this many assets. The table has the rest.
const EXAMPLES: u32 = 6;

/// The host has settled `format`, from the argument or the file's name.
pub fn compose(request: &Request) -> Result<Report> {
    let language = match request.word("lang")? {
        Some(name) => {
            Language::named(&name).ok_or_else(|| ArgumentError::new("lang", "en or zh"))?
        }
        None => Language::English,
    };
    let format = request.word("format")?.unwrap_or_default();
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let mut within = filter::of_request(request, &snapshot)?;
    let mut warnings = snapshot.warnings();
    warnings.extend(filter::warnings(&within, &snapshot));

    let asked = request.words("fields")?;
    let saved_fields = snapshot.contents.fields.iter().map(String::as_str);
    let every_field = Vec::from_iter(saved_fields.chain(derived::COLUMNS));
    let fields = match format.as_str() {
        "html" => snapshot.fields(asked, PAGE_FIELDS)?,
        "txt" => {
            within = without_candidates(within);
            vec![listed_field(&snapshot, asked)?]
        }
        _ => snapshot.fields(asked, &every_field)?,
    };

    let name = &snapshot.inventory;
    let mut report = Report {
        language: language.tag(),
        title: language.pick(
            format!("What {name} exposes"),
            format!("{name} 互联网暴露面报告"),
        ),
        subtitle: subtitle(&snapshot, language),
        sections: Vec::new(),
        sheets: Vec::new(),
        assets: snapshot.select(within.clone(), fields),
        table_words: table_words(language),
        warnings,
    };
    if ["html", "md", "xlsx"].contains(&format.as_str()) {
        let facts = gather(request, &snapshot, &within, language)?;
        match format.as_str() {
            "xlsx" => report.sheets = facts.sheets(),
            _ => report.sections = facts.sections(),
        }
    }
    Ok(report)
}

/// Says where the data is from, and of when.
fn subtitle(snapshot: &Snapshot, language: Language) -> String {
    let day = date::day(snapshot.record.taken_at);
    let imported = snapshot.record.import_time().map(date::day);
    let source = match (imported, snapshot.record.data_time()) {
        (None, _) => language.pick(
            format!("From FOFA's index on {day}."),
            format!("基于 {day} 的 FOFA 索引"),
        ),
        (Some(imported), Some(_)) => language.pick(
            format!("From a file with data of {day}, imported on {imported}."),
            format!("基于 {imported} 导入的文件，数据日期为 {day}"),
        ),
        (Some(imported), None) => language.pick(
            format!("From a file imported on {imported}. The date of its data is unknown."),
            format!("基于 {imported} 导入的文件，数据日期未知"),
        ),
    };
    language.pick(
        format!("{source} Nothing was scanned or contacted."),
        format!("{source}，未对任何资产进行扫描或访问。"),
    )
}

fn gather<'a>(
    request: &Request,
    snapshot: &'a Snapshot,
    within: &'a [Term],
    language: Language,
) -> Result<Facts<'a>> {
    let compared = match changes::baseline(snapshot, None)? {
        Some(older) if changes::lacking_field(&older, within)?.is_none() => {
            let wanted = Wanted::first(MAX_UNCLIPPED_SIZE as usize);
            let changes = changes::compare(snapshot, &older, within, wanted)?;
            Some((date::day(older.record.taken_at), changes))
        }
        _ => None,
    };
    Ok(Facts {
        audit: findings::audit(snapshot, within, Severity::Low, EXAMPLES)?,
        ownership: snapshot.counts_by("ownership", within, 3),
        condition: request.arguments.text("where")?,
        snapshot,
        within,
        language,
        compared,
    })
}

/// A list feeds tools that contact what it names, so others' machines stay out unless `where`
/// asks for them by name.
fn without_candidates(within: Filter) -> Filter {
    let is_asked = within.iter().any(|term| {
        matches!(term, Term::Test(test)
            if test.field == "ownership" && test.value.eq_ignore_ascii_case("candidate"))
    });
    match is_asked {
        true => within,
        false => all_of([filter::not(filter::candidates()), within]),
    }
}

fn listed_field(snapshot: &Snapshot, mut asked: Vec<String>) -> Result<String> {
    let field = asked.pop().unwrap_or_else(|| "url".to_owned());
    if !asked.is_empty() {
        return Err(Refusal::argument(
            "A txt file lists one field. Give `fields` only one.",
        ));
    }
    snapshot.require(&field)?;
    Ok(field)
}

fn table_words(language: Language) -> TableWords {
    TableWords {
        heading: language.pick("Assets", "资产"),
        filter: language.pick("Filter, such as: rdp linked", "筛选，例如：rdp linked"),
        previous: language.pick("Previous", "上一页"),
        next: language.pick("Next", "下一页"),
        position: language.pick(
            "{first}–{last} of {total}",
            "第 {first}–{last} 条，共 {total} 条",
        ),
    }
}
