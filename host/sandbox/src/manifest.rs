//! The rules for a guest's manifest. Its text goes straight to a model and to people who review it.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fofa_base::tool::{HOST_TOOLS, MAX_NAME_CHARS, is_legal_name};
use fofa_base::{ToolDefinition, screening, text};
use fofa_screen::hidden;
use fofa_screen::poison::{Finding, Severity};
use serde_json::{Value, json};

use super::schema;
use crate::{Fault, GuestSpec, Manifest, Reference, Refusal, Tool};

/// Some clients take no more tools than this from all their servers together.
const MAX_TOOLS: usize = 128;
const MAX_REFERENCES: usize = 32;

/// Clients cut a description here, so a reviewer and the model would read different texts.
const MAX_DESCRIPTION_CHARS: usize = 2048;

/// Instructions and schemas are sent with every conversation.
const MAX_INSTRUCTIONS_CHARS: usize = 8192;
const MAX_SCHEMA_CHARS: usize = 32 << 10;

/// About the largest result that a client passes on.
const MAX_REFERENCE_CHARS: usize = 100_000;

/// A manifest that keeps the rules.
#[derive(PartialEq)]
pub struct Description {
    pub name: String,
    pub version: String,
    pub category: String,
    pub summary: String,
    pub instructions: String,
    pub tools: Vec<ToolDefinition>,
    pub references: Vec<Reference>,
}

impl Description {
    pub(crate) fn check(
        described: Result<Result<Manifest, Refusal>, Fault>,
        spec: &GuestSpec,
    ) -> Result<Self> {
        let manifest = described
            .context("it failed to describe itself")?
            .map_err(|refusal| anyhow!(text::sanitize(&refusal.message, MAX_DESCRIPTION_CHARS)))
            .context("it refuses its settings")?;
        let description = Self::of(manifest).context("its manifest is refused")?;
        // Tests screen the built-in manifests, which spares every start the time.
        if spec.path.is_some() {
            description.warn_of_findings();
        }
        Ok(description)
    }

    pub fn tool(&self, name: &str) -> Option<&ToolDefinition> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub fn tool_names(&self) -> Vec<String> {
        self.tools.iter().map(|tool| tool.name.clone()).collect()
    }

    /// The tools' entries for `tools/list`.
    pub fn listings(&self) -> Vec<Value> {
        self.tools.iter().map(|tool| tool.listing.clone()).collect()
    }

    /// Text that seems aimed at the model, with the tool or other place that it is in.
    pub fn findings(&self) -> Vec<(&str, Finding)> {
        let names = self
            .tools
            .iter()
            .map(|tool| tool.name.as_str())
            .chain(HOST_TOOLS)
            .collect();
        let in_tools = self
            .tools
            .iter()
            .map(|tool| (tool.name.as_str(), screening::tool(&tool.listing, &names)));
        let about = format!("{}\n{}", self.summary, self.instructions);
        let in_instructions = (
            screening::INSTRUCTIONS,
            screening::instructions(&about, &names),
        );
        let places = in_tools.chain([in_instructions]);
        places
            .flat_map(|(place, found)| found.into_iter().map(move |finding| (place, finding)))
            .collect()
    }

    fn warn_of_findings(&self) {
        for (place, finding) in self
            .findings()
            .iter()
            .filter(|(_, f)| f.severity >= Severity::Medium)
        {
            tracing::warn!(
                guest = self.name,
                place,
                rule = finding.rule,
                "{}",
                finding.detail
            );
        }
    }

    fn of(manifest: Manifest) -> Result<Self> {
        check_text("the name", &manifest.name, MAX_NAME_CHARS)?;
        check_text("the version", &manifest.version, MAX_NAME_CHARS)?;
        check_text("the category", &manifest.category, MAX_NAME_CHARS)?;
        check_text(
            "the description",
            &manifest.description,
            MAX_DESCRIPTION_CHARS,
        )?;
        check_text(
            "the instructions",
            &manifest.instructions,
            MAX_INSTRUCTIONS_CHARS,
        )?;
        check_names("tool", manifest.tools.iter().map(|t| &t.name), MAX_TOOLS)?;
        check_names(
            "reference",
            manifest.references.iter().map(|r| &r.name),
            MAX_REFERENCES,
        )?;
        for reference in &manifest.references {
            check_text(
                "its description",
                &reference.description,
                MAX_DESCRIPTION_CHARS,
            )
            .and(check_text(
                "its text",
                &reference.markdown,
                MAX_REFERENCE_CHARS,
            ))
            .with_context(|| format!("reference `{}`", reference.name))?;
        }
        let tools = manifest.tools.iter();
        let tools = tools.map(|tool| define(tool).with_context(|| format!("tool `{}`", tool.name)));
        Ok(Self {
            tools: tools.collect::<Result<_>>()?,
            name: manifest.name,
            version: manifest.version,
            category: manifest.category,
            summary: manifest.description,
            instructions: manifest.instructions,
            references: manifest.references,
        })
    }
}

fn define(tool: &Tool) -> Result<ToolDefinition> {
    ensure!(
        !HOST_TOOLS.contains(&tool.name.as_str()),
        "that name is reserved for the host"
    );
    check_text("its description", &tool.description, MAX_DESCRIPTION_CHARS)?;
    ensure!(
        tool.input_schema.len() <= MAX_SCHEMA_CHARS,
        "its schema is longer than {MAX_SCHEMA_CHARS} bytes"
    );
    let Ok(Value::Object(mut input)) = serde_json::from_str(&tool.input_schema) else {
        bail!("its schema is not a JSON object");
    };
    input.entry("properties").or_insert_with(|| json!({}));
    schema::check(&input)?;
    Ok(ToolDefinition::of_guest(
        &tool.name,
        &tool.description,
        input,
        tool.read_only,
        tool.resumes,
    ))
}

fn check_names<'a>(
    what: &str,
    names: impl ExactSizeIterator<Item = &'a String>,
    max_count: usize,
) -> Result<()> {
    ensure!(
        names.len() <= max_count,
        "it has more than {max_count} {what}s"
    );
    let mut seen = HashSet::new();
    for name in names {
        ensure!(
            is_legal_name(name),
            "the {what} name `{}` is illegal: use 1 to {MAX_NAME_CHARS} letters, digits, `_` or `-`",
            text::one_line(name, MAX_NAME_CHARS)
        );
        ensure!(seen.insert(name), "it has the {what} `{name}` twice");
    }
    Ok(())
}

fn check_text(what: &str, text: &str, max_chars: usize) -> Result<()> {
    ensure!(
        text.chars().count() <= max_chars,
        "{what} is longer than {max_chars} characters"
    );
    refuse_hidden(what, text)
}

pub(super) fn refuse_hidden(what: &str, text: &str) -> Result<()> {
    // Escaping knows where a joiner is ordinary writing.
    let escaped = hidden::escape(text);
    match text
        .chars()
        .zip(escaped.chars())
        .find(|(before, after)| before != after)
    {
        Some((c, _)) => bail!("{what} holds the hidden character U+{:04X}", u32::from(c)),
        None => Ok(()),
    }
}
