//! The files that people bring: a table to import, or a list of targets.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Args;
use fofa_gate::Envelope;
use fofa_table::{Encoding, Options};

/// What a file does not say about itself.
#[derive(Args, Clone)]
pub struct FileArgs {
    /// The file's encoding, such as gbk, unless it has a byte order mark [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The sheet to read, if a workbook has several
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl FileArgs {
    pub fn options(&self) -> Options {
        Options {
            encoding: self.encoding.unwrap_or_default(),
            sheet: self.sheet.clone(),
        }
    }

    /// The text of `file`, or of stdin for `-`, with a workbook as CSV.
    pub fn read_text(&self, file: &Path) -> Result<String> {
        if file == Path::new("-") {
            fofa_table::read_as_text(io::stdin().lock(), &self.options())
        } else {
            fofa_table::read_as_text(File::open(file)?, &self.options())
        }
    }

    /// The text of a file of targets. It ends in a line break, so a mistake is named by its line.
    pub fn read_targets(&self, file: &Path) -> Result<String> {
        let cannot = || format!("cannot use {}", file.display());
        let text = self.read_text(file).with_context(cannot)?;
        ensure!(!text.trim().is_empty(), "{}: it is empty", cannot());
        Ok(text + "\n")
    }
}

/// Has a refusal name `file` where it gives a line of `targets`, the argument that held its text.
/// A target that was typed on the command line is given as an item, and stays so.
pub fn name_file_of_targets(envelope: &mut Envelope, file: &Path) {
    let Some(failure) = &mut envelope.failure else {
        return;
    };
    let name = if file == Path::new("-") {
        "stdin".to_owned()
    } else {
        file.display().to_string()
    };
    let lines = failure.message.lines().map(|line| {
        if line.starts_with("Line ") {
            line.replacen("`targets`", &name, 1)
        } else {
            line.to_owned()
        }
    });
    failure.message = lines.collect::<Vec<_>>().join("\n");
    envelope.json["error"]["message"] = failure.shown_message().into();
}
