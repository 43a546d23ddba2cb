//! One thing that is wrong with a server, its entry or its tools.

use std::path::{Path, PathBuf};

use fofa_screen::poison;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub fn named(name: &str) -> Option<Self> {
        let all = [
            Self::Info,
            Self::Low,
            Self::Medium,
            Self::High,
            Self::Critical,
        ];
        all.into_iter()
            .find(|severity| severity.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// The order of the fields is that of the JSON output.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub title: String,
    pub detail: String,
    pub server: Option<String>,
    pub location: Option<String>,
    /// The config in which the server is defined.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// The line of `file`, from 1.
    #[serde(skip)]
    pub line: Option<usize>,
    /// The definitions that the finding is about. It can be accepted for them as they are now.
    #[serde(skip)]
    pub subjects: Vec<Subject>,
}

#[derive(Clone, Debug, PartialEq, Serialize, serde::Deserialize)]
pub struct Subject {
    pub server: String,
    pub tool: String,
    pub hash: String,
    /// The hash leaves the title out, yet a change of it must bring a finding back.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub title: serde_json::Value,
}

impl Finding {
    /// The server and the location within it, as in `files: read_file`.
    pub fn place(&self) -> String {
        let parts = self.server.iter().chain(&self.location);
        Vec::from_iter(parts.map(String::as_str)).join(": ")
    }

    pub fn new(
        rule: &'static str,
        severity: Severity,
        title: impl Into<String>,
        detail: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            severity,
            title: title.into(),
            detail: detail.into(),
            server: None,
            location: None,
            file: None,
            line: None,
            subjects: Vec::new(),
        }
    }

    pub fn on(mut self, server: &str, file: &Path) -> Self {
        self.server = Some(server.to_owned());
        self.in_file(file)
    }

    pub fn in_file(mut self, file: &Path) -> Self {
        self.file = Some(file.to_owned());
        self
    }

    pub fn on_line(mut self, line: Option<usize>) -> Self {
        self.line = line;
        self
    }

    pub fn at(mut self, location: impl Into<String>) -> Self {
        self.location = Some(location.into());
        self
    }

    pub fn about(mut self, subject: Subject) -> Self {
        self.subjects.push(subject);
        self
    }

    pub fn mask(&mut self, secrets: &[String]) {
        for secret in secrets {
            self.rewrite(|text| text.replace(secret, "[redacted]"));
        }
    }

    fn rewrite(&mut self, change: impl Fn(&str) -> String) {
        let optional = self.server.iter_mut().chain(&mut self.location);
        for text in [&mut self.title, &mut self.detail]
            .into_iter()
            .chain(optional)
        {
            *text = change(text);
        }
    }
}

impl From<poison::Finding> for Finding {
    fn from(found: poison::Finding) -> Self {
        let severity = match found.severity {
            poison::Severity::Low => Severity::Low,
            poison::Severity::Medium => Severity::Medium,
            poison::Severity::High => Severity::High,
            poison::Severity::Critical => Severity::Critical,
        };
        Self::new(found.rule, severity, found.title, found.detail)
    }
}
