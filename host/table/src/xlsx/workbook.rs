//! A workbook of sheets of text, written in one pass.

use std::io::{BufWriter, Seek, Write};
use std::mem::ManuallyDrop;

use anyhow::Result;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::sheet::{self, AddRow};

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/// A sheet's name has at most 31 UTF-16 units. This leaves room for a number that makes it unique.
const MAX_NAME_CHARS: usize = 14;

/// An XLSX file that is being written, one sheet after another.
pub struct Workbook<W: Write + Seek> {
    /// If it were dropped after an error, the writer would write again and complain on stderr.
    zip: ManuallyDrop<ZipWriter<W>>,
    /// Each sheet's name, and the cells that its filter covers.
    sheets: Vec<(String, String)>,
    /// A sheet past 4 GiB needs ZIP64, which older spreadsheets cannot read.
    pub(super) needs_zip64: bool,
}

impl<W: Write + Seek> Workbook<W> {
    pub fn new(file: W) -> Self {
        Self {
            zip: ManuallyDrop::new(ZipWriter::new(file)),
            sheets: Vec::new(),
            needs_zip64: false,
        }
    }

    /// Adds a sheet with the rows that `rows` gives, and passes on what that returns.
    pub fn sheet<T>(
        &mut self,
        name: &str,
        columns: &[String],
        rows: impl FnOnce(AddRow) -> Result<T>,
    ) -> Result<T> {
        let number = self.sheets.len() + 1;
        let options = SimpleFileOptions::default().large_file(self.needs_zip64);
        self.zip
            .start_file(format!("xl/worksheets/sheet{number}.xml"), options)?;
        let mut buffered = BufWriter::new(&mut *self.zip);
        let (range, returned) = sheet::write(&mut buffered, columns, rows)?;
        buffered.flush()?;

        let is_allowed = |c: &char| c.is_alphanumeric() || *c == ' ';
        let mut name: String = name
            .chars()
            .filter(is_allowed)
            .take(MAX_NAME_CHARS)
            .collect();
        if name.is_empty()
            || self
                .sheets
                .iter()
                .any(|(taken, _)| taken.to_lowercase() == name.to_lowercase())
        {
            name += &format!("_{number}");
        }
        self.sheets.push((name, range));
        Ok(returned)
    }

    pub fn finish(mut self) -> Result<()> {
        for (name, xml) in self.parts() {
            self.zip.start_file(name, SimpleFileOptions::default())?;
            self.zip.write_all(xml.as_bytes())?;
        }
        ManuallyDrop::into_inner(self.zip).finish()?;
        Ok(())
    }

    /// The parts that tie the sheets together.
    fn parts(&self) -> [(&'static str, String); 5] {
        let (mut types, mut links, mut sheets, mut filters) =
            <(String, String, String, String)>::default();
        for (index, (name, range)) in self.sheets.iter().enumerate() {
            let n = index + 1;
            types += &format!(
                r#"<Override PartName="/xl/worksheets/sheet{n}.xml" ContentType="{CONTENT_TYPE}.worksheet+xml"/>"#
            );
            links += &format!(
                r#"<Relationship Id="rId{n}" Type="{RELATIONSHIPS}/worksheet" Target="worksheets/sheet{n}.xml"/>"#
            );
            sheets += &format!(r#"<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>"#);
            filters += &format!(
                r#"<definedName name="_xlnm._FilterDatabase" localSheetId="{index}" hidden="1">'{name}'!{range}</definedName>"#
            );
        }
        let types = format!(
            r#"{DECLARATION}<Types xmlns="{PACKAGE}/content-types">
  <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
  <Default Extension="xml" ContentType="application/xml"/>
  <Override PartName="/xl/workbook.xml" ContentType="{CONTENT_TYPE}.sheet.main+xml"/>
  <Override PartName="/xl/styles.xml" ContentType="{CONTENT_TYPE}.styles+xml"/>
  {types}
</Types>"#
        );
        let workbook = format!(
            r#"{DECLARATION}<workbook xmlns="{}" xmlns:r="{RELATIONSHIPS}">
  <bookViews><workbookView/></bookViews>
  <sheets>{sheets}</sheets>
  <definedNames>{filters}</definedNames>
</workbook>"#,
            sheet::NAMESPACE
        );
        let links = format!(
            r#"{DECLARATION}<Relationships xmlns="{PACKAGE}/relationships">
  <Relationship Id="rId0" Type="{RELATIONSHIPS}/styles" Target="styles.xml"/>
  {links}
</Relationships>"#
        );
        [
            ("[Content_Types].xml", types),
            ("_rels/.rels", include_str!("package.rels").to_owned()),
            ("xl/workbook.xml", workbook),
            ("xl/_rels/workbook.xml.rels", links),
            ("xl/styles.xml", include_str!("styles.xml").to_owned()),
        ]
    }
}
