//! `inventory_report`: what a report says. The host lays it out and writes the file.

mod cards;
mod coverage;
mod logbook;
mod sections;
mod sheets;
mod table;
mod trend;

use fofa_arguments::ArgumentError;

use crate::checks::Severity;
use crate::filter::{self, Filter, all_of};
use crate::findings::Audit;
use crate::language::Language;
use crate::marks::owners::OWNER;
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::document::Report;
use crate::wit::{self, Refusal, Result, Term};
use crate::{changes, date, derived, findings};
use trend::Comparison;

/// A workbook's row for a check names this many of its assets.
const EXAMPLES: u32 = 6;

/// All that a report's sections and sheets are made of.
struct Facts<'a> {
    snapshot: &'a Snapshot,
    language: Language,
    /// The report's `where`, as text and as a filter.
    condition: Option<String>,
    within: &'a [Term],
    ownership: Vec<(String, u64)>,
    audit: Audit<'a>,
    compared: Option<Comparison>,
}

/// The host has settled `format`, from the argument or the file's name.
pub fn compose(request: &Request) -> Result<Report> {
    let language = match request.word("lang")? {
        Some(name) => {
            Language::named(&name).ok_or_else(|| ArgumentError::new("lang", "en or zh"))?
        }
        None => Language::English,
    };
    let format = request.word("format")?.unwrap_or_default();
    let since = changes::since(request)?;
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let mut within = filter::of_request(request, &snapshot)?;
    let mut warnings = snapshot.warnings();
    warnings.extend(filter::warnings(&within, &snapshot));

    let asked = request.words("fields")?;
    let saved_fields = snapshot.contents.fields.iter().map(String::as_str);
    let mut every_field = Vec::from_iter(saved_fields.chain(derived::COLUMNS));
    let mut page_fields = table::PAGE_FIELDS.to_vec();
    if snapshot.owners().are_known() {
        page_fields.push(OWNER);
    } else {
        every_field.retain(|field| *field != OWNER);
    }
    warnings.extend(snapshot.owners().warning());
    let is_page = format == "html";
    let fields = match format.as_str() {
        "html" => snapshot.fields(asked, &page_fields)?,
        "txt" => {
            within = without_candidates(within);
            if asked.is_empty() {
                within = all_of([within, web_addresses()]);
            }
            vec![listed_field(&snapshot, asked)?]
        }
        _ => snapshot.fields(asked, &every_field)?,
    };
    let table_words = table::words(&fields, &snapshot, language);
    let fields = if is_page {
        table::with_linked_fields(fields, &snapshot)
    } else {
        fields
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
        table_words,
        warnings,
    };
    if ["html", "md", "xlsx"].contains(&format.as_str()) {
        let facts = gather(request, &snapshot, &within, since, language)?;
        match format.as_str() {
            "xlsx" => report.sheets = facts.sheets(&mut report.warnings)?,
            _ => report.sections = facts.sections()?,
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
    since: Option<u64>,
    language: Language,
) -> Result<Facts<'a>> {
    let audit = findings::audit(snapshot, within, Severity::Low, EXAMPLES)?;
    let older =
        changes::baseline(snapshot, since)?.filter(|_| !changes::is_before(snapshot, since));
    let compared = match older {
        Some(older) if changes::lacking_field(&older, within)?.is_none() => {
            Some(Comparison::of(snapshot, &audit, &older, within)?)
        }
        _ => None,
    };
    Ok(Facts {
        audit,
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
        false => ours(&within),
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

/// The assets among `within` that are confirmed or linked.
fn ours(within: &[Term]) -> Filter {
    all_of([filter::not(filter::candidates()), within.to_vec()])
}

/// The `url` of any other service is only a name and a port, which a tool for web sites would stumble on.
fn web_addresses() -> Filter {
    let of_scheme = |pattern| filter::test("url", wit::Comparison::Wildcard, pattern);
    filter::any_of(["http://*", "https://*"].map(of_scheme))
}
