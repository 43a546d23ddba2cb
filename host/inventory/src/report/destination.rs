//! Where a report goes, and in what format. A file appears whole, or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fofa_arguments::Arguments;
use fofa_base::{ErrorKind, Failure, Principal, agent_files, files, output};
use fofa_table::Format;

use crate::temporary;

/// Writes of this size make few system calls.
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum ReportFormat {
    Html,
    Markdown,
    Rows(Format),
}

impl ReportFormat {
    pub const NAMES: [&str; 6] = ["html", "md", "xlsx", "csv", "jsonl", "txt"];

    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "html" | "htm" => Some(Self::Html),
            "md" | "markdown" => Some(Self::Markdown),
            other => Format::named(other).map(Self::Rows),
        }
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Markdown => "md",
            Self::Rows(format) => format.extension(),
        }
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Destination {
    /// Without a path, the report goes to stdout.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    pub format: ReportFormat,
    pub replaces: bool,
}

impl Destination {
    /// As in an export, an agent picks a new file's name, and never its folder.
    pub(crate) fn for_agent(
        arguments: &Arguments,
        principal: &Principal,
        rules: &str,
    ) -> Result<Self, Failure> {
        let name = agent_files::file_name(arguments.text("file")?, "report")?;
        let by_extension = ReportFormat::of_path(Path::new(&name));
        let format = match arguments.text("format")? {
            Some(format) => ReportFormat::named(&format).ok_or_else(|| {
                let names = ReportFormat::NAMES.join(", ");
                ErrorKind::InvalidArgument.because(format!("`format` must be one of {names}."))
            })?,
            None => by_extension.unwrap_or(ReportFormat::Html),
        };
        // The extension is always ours, so strangers' text is never saved as a script.
        let name = match by_extension == Some(format) {
            true => name,
            false => format!("{name}.{}", format.name()),
        };
        Ok(Self {
            path: Some(agent_files::folder(principal, rules)?.join(name)),
            format,
            replaces: false,
        })
    }

    pub(super) fn write<T>(&self, render: impl FnOnce(&mut Output) -> Result<T>) -> Result<T> {
        let written = match &self.path {
            Some(path) => self.write_file(path, render),
            None => Output::default().fill(render),
        };
        written.map_err(|error| match error.downcast::<io::Error>() {
            // The reader, such as `head`, has all that it wants.
            Ok(error) if error.kind() == io::ErrorKind::BrokenPipe => Failure::cancelled().into(),
            Ok(error) => {
                let name = self
                    .path
                    .as_deref()
                    .unwrap_or(Path::new("stdout"))
                    .display();
                ErrorKind::Storage
                    .because(format!("Cannot write {name}: {error}."))
                    .into()
            }
            Err(error) => error,
        })
    }

    fn write_file<T>(
        &self,
        path: &Path,
        render: impl FnOnce(&mut Output) -> Result<T>,
    ) -> Result<T> {
        let target = files::follow_links(path)?;
        ensure!(
            self.replaces || !target.exists(),
            io::Error::other("it exists already")
        );
        ensure!(
            target.is_file() || !target.exists(),
            io::Error::other("it is no ordinary file")
        );
        let folder = files::folder_of(&target);
        temporary::clear_files(folder);
        let draft = temporary::file_in(folder)?;
        if let Ok(old) = target.metadata() {
            files::copy_access(&old, draft.as_file());
        }
        let mut out = Output {
            file: Some(draft.as_file().try_clone()?),
            buffer: Vec::new(),
        };
        let rendered = out.fill(render)?;
        draft.as_file().sync_all()?;
        let persisted = match self.replaces {
            true => draft.persist(target),
            false => draft.persist_noclobber(target),
        };
        persisted.map_err(|unsaved| unsaved.error)?;
        Ok(rendered)
    }
}

/// A file in the making, or stdout. Each write is whole, so the filter sees any key in it.
#[derive(Default)]
pub(super) struct Output {
    file: Option<File>,
    buffer: Vec<u8>,
}

impl Output {
    fn fill<T>(&mut self, render: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let rendered = render(self)?;
        self.flush()?;
        Ok(rendered)
    }

    pub fn is_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn file(&self) -> Result<&File> {
        self.file.as_ref().context("a workbook needs a file")
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.buffer);
        match &mut self.file {
            Some(file) => file.write_all(&output::bytes_without_keys(&bytes)),
            None => output::stdout_escaped(&bytes),
        }
    }
}
