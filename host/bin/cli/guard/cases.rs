//! A file of cases for a guard. Whatever in it would be ignored is an error, so that no slip passes.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fofa_base::text;
use fofa_gate::config::{GuardSection, GuestSection};
use fofa_sandbox::Aggregate;
use fofa_sandbox::trial::{TrialRequest, TrialRow};
use serde::Deserialize;
use toml::{Spanned, Table, Value};

/// One request and its result, and what the guard should make of them.
pub struct Case {
    pub name: String,
    pub line: usize,
    pub section: GuardSection,
    pub request: TrialRequest,
    pub rows: Vec<TrialRow>,
    /// There is one for each of `rows`.
    pub expected_rows: Vec<ExpectedRow>,
    /// A part of the refusal's message. It is empty where any refusal will do.
    pub refusal: Option<String>,
    /// A part of one of the guard's warnings.
    pub warning: Option<String>,
}

pub struct ExpectedRow {
    pub line: usize,
    pub is_dropped: bool,
    pub masked: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenFile {
    fields: Vec<String>,
    allow: Vec<Aggregate>,
    settings: Table,
    case: Vec<Spanned<WrittenCase>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCase {
    name: String,
    settings: Option<Table>,
    request: Option<TrialRequest>,
    #[serde(default)]
    rows: Vec<Spanned<Table>>,
    refused: Option<Refused>,
    warning: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected `true`, or a part of the message in quotes"
)]
enum Refused {
    AtAll(bool),
    Saying(String),
}

/// Reads the cases for the component in the file `guard`.
pub fn read(path: &Path, guard: &Path) -> Result<Vec<Case>> {
    let content =
        text::read_file(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(&content, guard).with_context(|| path.display().to_string())
}

fn parse(content: &str, guard: &Path) -> Result<Vec<Case>> {
    let toml_error = |error| anyhow!(text::toml_error(content, &error));
    // The parsed text is searched, since TOML has several ways to spell a key.
    let table: Table = toml::from_str(content).map_err(toml_error)?;
    ensure!(
        !fofa_keys::occur_in(&serde_json::to_string(&table)?),
        "it holds a FOFA key, which no guard may see"
    );
    let file: WrittenFile = toml::from_str(content).map_err(toml_error)?;
    ensure!(
        !file.case.is_empty(),
        "it has no [[case]], so nothing would be tested"
    );
    let reader = Reader {
        file: &file,
        guard,
        line_ends: content.match_indices('\n').map(|(at, _)| at).collect(),
    };
    file.case.iter().map(|case| reader.case(case)).collect()
}

struct Reader<'a> {
    file: &'a WrittenFile,
    guard: &'a Path,
    line_ends: Vec<usize>,
}

impl Reader<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_ends.partition_point(|&end| end < span.start)
    }

    fn case(&self, written: &Spanned<WrittenCase>) -> Result<Case> {
        let line = self.line(written.span());
        let written = written.get_ref();
        let section = self.section(written.settings.as_ref().unwrap_or(&self.file.settings));
        let request = written.request.clone().unwrap_or_default();
        let columns = request.columns(&section.fields);
        let rows = written.rows.iter().map(|row| {
            let line = self.line(row.span());
            read_row(row.get_ref().clone(), columns.as_deref(), line)
                .with_context(|| format!("line {line}"))
        });
        let (rows, expected_rows) = rows.collect::<Result<_>>()?;
        let case = Case {
            name: written.name.clone(),
            line,
            section,
            request,
            rows,
            expected_rows,
            refusal: match &written.refused {
                None | Some(Refused::AtAll(false)) => None,
                Some(Refused::AtAll(true)) => Some(String::new()),
                Some(Refused::Saying(part)) => Some(part.clone()),
            },
            warning: written.warning.clone(),
        };
        check_case(written, &case).with_context(|| format!("line {line}"))?;
        Ok(case)
    }

    fn section(&self, settings: &Table) -> GuardSection {
        let fields = self.file.fields.iter().map(|name| name.to_lowercase());
        GuardSection {
            guest: GuestSection {
                path: Some(self.guard.to_owned()),
                settings: settings.clone(),
                ..GuestSection::default()
            },
            fields: Vec::from_iter(fields.collect::<BTreeSet<_>>()),
            allow: self.file.allow.clone(),
        }
    }
}

fn check_case(written: &WrittenCase, case: &Case) -> Result<()> {
    ensure!(
        written.request.is_some() || !written.rows.is_empty(),
        "a case needs a `request` or `rows`"
    );
    ensure!(
        !matches!(&written.refused, Some(Refused::Saying(part)) if part.is_empty())
            && written.warning.as_deref() != Some(""),
        "`refused` and `warning` cannot be empty"
    );
    let is_any_dropped = case.expected_rows.iter().any(|row| row.is_dropped);
    let is_any_masked = case.expected_rows.iter().any(|row| !row.masked.is_empty());
    ensure!(
        case.refusal.is_none() || !(is_any_dropped || is_any_masked || case.warning.is_some()),
        "a call that is refused has no result, so it cannot have `dropped`, `masked` or `warning`"
    );
    ensure!(
        !case.request.has_one_row() || (case.rows.len() <= 1 && !is_any_dropped),
        "a lookup or an account has one row. Dropping it refuses the call, so expect `refused`"
    );
    Ok(())
}

/// Splits a row into its cells and what should become of it. Without `columns`, any name is one.
fn read_row(
    mut row: Table,
    columns: Option<&[String]>,
    line: usize,
) -> Result<(TrialRow, ExpectedRow)> {
    let is_dropped = row.remove("dropped").map_or(Some(false), |it| it.as_bool());
    let is_dropped = is_dropped.context("`dropped` must be true or false, without quotes")?;
    let masked = row.remove("masked").map(Vec::<String>::deserialize);
    let masked = masked.transpose().ok();
    let masked = masked.context("`masked` must be a list of columns, such as [\"title\"]")?;
    let masked = masked.unwrap_or_default();
    ensure!(
        !is_dropped || masked.is_empty(),
        "a row cannot be both `dropped` and `masked`"
    );
    let mut cells = TrialRow::new();
    for (name, value) in row {
        let cell = match value {
            Value::String(text) => text,
            Value::Integer(number) => number.to_string(),
            _ => bail!(
                "`{name}` is neither `dropped` nor `masked`. If it is a column, put its cell in quotes"
            ),
        };
        cells.insert(name, cell);
    }
    for name in &masked {
        cells.entry(name.clone()).or_default();
    }
    if let Some(columns) = columns
        && let Some(name) = cells.keys().find(|name| !columns.contains(name))
    {
        bail!(
            "the guard would not see `{name}`, but only {}. For another column of a search, add it \
             to `fields` at the top of this file and in the guard's section of fofa-mcp.toml",
            columns.join(", ")
        );
    }
    let expected = ExpectedRow {
        line,
        is_dropped,
        masked,
    };
    Ok((cells, expected))
}
