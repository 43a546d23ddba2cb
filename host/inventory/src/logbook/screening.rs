//! Passes the history through a policy other than the one that recorded it.

use std::collections::HashSet;
use std::sync::Arc;

use fofa_base::Failure;
use fofa_sandbox::{FieldAccess, Policy};
use fofa_store::inventory::logbook::{Exposure, Point};

use super::OpenLogbook;
use crate::screen::Screen;

/// Without one of these, a version could not be named at all.
const IDENTIFYING: [&str; 3] = ["host", "ip", "port"];

pub async fn screen(policy: &Policy, open: &Arc<OpenLogbook>) -> Result<(), Failure> {
    let scope_hash = policy.scope_hash();
    let points = open.read(move |logbook| logbook.unscreened(&scope_hash));
    for point in points.await? {
        screen_point(policy, open, &point).await?;
        let sources = policy.check_fields(&point.sources).await?;
        let is_withheld = !sources.iter().all(is_allowed);
        let scope_hash = policy.scope_hash();
        open.write(move |logbook| logbook.finish_screening(&scope_hash, point.id, is_withheld))
            .await?;
    }
    Ok(())
}

async fn screen_point(
    policy: &Policy,
    open: &Arc<OpenLogbook>,
    point: &Point,
) -> Result<(), Failure> {
    let screen = screen_for(policy, point).await?;
    let id = point.id;
    let mut first = 0;
    loop {
        let batch = open
            .read(move |logbook| logbook.cells_of(id, first))
            .await?;
        let Some((last, _)) = batch.last() else {
            return Ok(());
        };
        first = last + 1;
        let (versions, rows): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let exposures = match &screen {
            Some(screen) => exposures(screen, &point.fields, &rows).await?,
            None => vec![Some(Exposure::Barred); rows.len()],
        };
        let judged = versions.into_iter().zip(exposures);
        let restricted = Vec::from_iter(judged.filter_map(|(id, it)| Some((id, it?))));
        let scope_hash = policy.scope_hash();
        open.write(move |logbook| logbook.restrict(&scope_hash, &restricted))
            .await?;
    }
}

/// Gives nothing if the policy cannot judge the point's versions, which are then all barred.
async fn screen_for<'a>(policy: &'a Policy, point: &Point) -> Result<Option<Screen<'a>>, Failure> {
    let access = policy.check_fields(&point.fields).await?;
    let mut fields = point.fields.iter().zip(&access);
    let can_name =
        fields.all(|(field, it)| is_allowed(it) || !IDENTIFYING.contains(&field.as_str()));
    let required = policy.requirement();
    if can_name
        && access.iter().any(is_allowed)
        && (required.is_none() || required == point.required)
        && policy
            .check_saved_columns(&point.fields, &point.guards)
            .is_ok()
    {
        let mut screen = Screen::new(policy, &point.fields).await?;
        screen.passed_guards.clone_from(&point.guards);
        Ok(Some(screen))
    } else {
        Ok(None)
    }
}

/// The policy does not say which rows it has passed, so each is looked for among them. One that comes
/// back changed has had a cell masked, from which its findings may have been drawn.
async fn exposures(
    screen: &Screen<'_>,
    fields: &[String],
    rows: &[Vec<String>],
) -> Result<Vec<Option<Exposure>>, Failure> {
    let passed = screen.filter(rows).await?.rows;
    let is_shown = |field: &str| screen.columns.iter().any(|column| column == field);
    let is_identifying = |field: &str| IDENTIFYING.contains(&field);
    let identities = passed
        .iter()
        .map(|row| pick(&screen.columns, row, is_identifying));
    let identities: HashSet<_> = identities.collect();
    let whole: HashSet<_> = passed
        .iter()
        .map(|row| pick(&screen.columns, row, is_shown))
        .collect();
    let exposure = |row: &Vec<String>| {
        if whole.contains(&pick(fields, row, is_shown)) {
            None
        } else if identities.contains(&pick(fields, row, is_identifying)) {
            Some(Exposure::Withheld)
        } else {
            Some(Exposure::Barred)
        }
    };
    Ok(rows.iter().map(exposure).collect())
}

/// The cells of the fields that are wanted.
fn pick<'a>(
    fields: &[String],
    row: &'a [String],
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    let cells = fields.iter().zip(row);
    let cells = cells.filter(|(field, _)| is_wanted(field));
    cells.map(|(_, cell)| cell.as_str()).collect()
}

fn is_allowed(access: &FieldAccess) -> bool {
    matches!(access, FieldAccess::Allowed(_))
}
