//! How a config says that a server is to be reached, before its placeholders are filled in.

pub mod credentials;
mod placeholders;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use placeholders::{Syntax, resolve};

use crate::{Confinement, Pairs};

/// One server's entry, in the form that our own config and all clients' dialects reduce to.
#[derive(Clone, Default)]
pub struct Entry {
    pub name: String,
    pub file: PathBuf,
    /// The program, then its arguments. A remote server has none.
    pub words: Vec<String>,
    pub env: Pairs,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: Pairs,
    /// Only our own config can ask for this.
    pub confinement: Option<Confinement>,
    /// It is a section of a `fofa-mcp.toml` that lacks `sandbox = false`, read as a client's config.
    /// That reading applies no sandbox, so its command must not be started.
    pub forbids_unconfined: bool,
    /// Values of the entry that no launch uses, but which may be secrets.
    pub other_values: Pairs,
    /// A transport that we do not speak, such as `sse`.
    pub foreign_transport: Option<String>,
    /// The project to which it belongs, where its file is not in that project.
    pub project: Option<PathBuf>,
    /// The folder of the plugin or extension that brings the server. It is the file's by default.
    pub plugin_root: Option<PathBuf>,
    pub syntax: Syntax,
    /// The line of the file on which the entry starts.
    pub line: Option<usize>,
    /// The line of each value, by its location in a finding, such as `args[0]`.
    pub value_lines: HashMap<String, usize>,
}

impl Entry {
    pub fn is_remote(&self) -> bool {
        self.words.is_empty() && self.url.is_some()
    }

    /// Whether both reach one server. `node server.js` is another program in each project, and
    /// `${CLAUDE_PLUGIN_ROOT}/server.js` in each plugin.
    pub fn is_same_server(&self, other: &Self) -> bool {
        (&self.words, &self.env, &self.cwd) == (&other.words, &other.env, &other.cwd)
            && (&self.url, &self.headers) == (&other.url, &other.headers)
            && self.foreign_transport == other.foreign_transport
            && self.project_with_its_files() == other.project_with_its_files()
            && placeholders::filled_values(self).eq(placeholders::filled_values(other))
    }

    fn project_with_its_files(&self) -> Option<&PathBuf> {
        self.project.as_ref().filter(|project| {
            let is_there =
                |word: &String| Path::new(word).is_relative() && project.join(word).exists();
            self.words.iter().any(is_there)
        })
    }
}

/// Some clients take a whole command line. A path with spaces in it stays whole.
pub fn split_command(line: &str) -> Vec<String> {
    let lower = line.to_ascii_lowercase();
    let is_windows_program = line.get(1..2) == Some(":")
        && [".exe", ".cmd", ".bat"]
            .iter()
            .any(|end| lower.find(end) == line.len().checked_sub(end.len()));
    if is_windows_program || Path::new(line).is_file() {
        return vec![line.to_owned()];
    }
    split_words(line)
}

/// Splits as a shell would, but backslashes stay: they are far more often a Windows path's.
pub fn split_words(line: &str) -> Vec<String> {
    const BACKSLASH: &str = "\0";
    match shell_words::split(&line.replace('\\', BACKSLASH)) {
        Ok(words) => words
            .iter()
            .map(|word| word.replace(BACKSLASH, "\\"))
            .collect(),
        Err(_) => line.split_whitespace().map(str::to_owned).collect(),
    }
}
