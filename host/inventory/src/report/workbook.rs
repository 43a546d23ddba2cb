//! A report as a workbook. The sheet of assets has the fields' own names and values in any language,
//! so that it can be imported again.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use fofa_sandbox::inventory::document::{ItemSheet, Report, Sheet};
use fofa_sandbox::inventory::fault;
use fofa_store::inventory::Selection;
use fofa_table::Workbook;

use super::Assets;
use super::destination::Output;
use crate::convert;

/// Gives the number of assets.
pub fn write(out: &mut Output, report: &Report, assets: &Assets) -> Result<u64> {
    let mut workbook = Workbook::new(out.file()?);
    for sheet in &report.sheets {
        match sheet {
            Sheet::Grid((name, grid)) => workbook.sheet(name, &grid.header, |add| {
                grid.rows.iter().try_for_each(|row| add(row))
            })?,
            Sheet::Items(sheet) => workbook.sheet(&sheet.name, &sheet.header, |add| {
                each_item_row(sheet, report, assets, add)
            })?,
        }
    }
    let columns = &assets.selection.fields;
    let count = workbook.sheet(&report.table_words.heading, columns, |add| {
        assets.each(|row| add(&row))
    })?;
    workbook.finish()?;
    Ok(count)
}

fn each_item_row(
    sheet: &ItemSheet,
    report: &Report,
    assets: &Assets,
    mut add: impl FnMut(&[String]) -> Result<()>,
) -> Result<()> {
    let (own, whole) = (&sheet.assets, &report.assets);
    ensure!(
        (&own.inventory, own.snapshot) == (&whole.inventory, whole.snapshot),
        fault("a sheet of its report is of another snapshot")
    );
    let items: HashMap<_, _> = sheet
        .items
        .iter()
        .map(|(item, cells)| (&**item, cells))
        .collect();
    let translations = report.table_words.translations.iter();
    let translations: HashMap<_, _> = translations
        .map(|it| ((&it.field, &it.value), &it.shown))
        .collect();
    let selection = Selection {
        filter: convert::filter(own.filter.clone()),
        fields: own.fields.clone(),
    };
    let listed = Assets {
        snapshot: assets.snapshot,
        selection: &selection,
    };
    listed.each(|row| {
        let cells = own.fields.iter().zip(&row).skip(1);
        let cells = cells.map(|key| *translations.get(&key).unwrap_or(&key.1));
        let found = row.iter().take(1).flat_map(|list| list.split(','));
        for first_cells in found.filter_map(|item| items.get(item.trim())) {
            add(&Vec::from_iter(
                first_cells.iter().chain(cells.clone()).cloned(),
            ))?;
        }
        Ok(())
    })?;
    Ok(())
}
