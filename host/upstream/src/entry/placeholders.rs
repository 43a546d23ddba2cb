//! Placeholders such as `${TOKEN}`, which a client fills in when it starts a server.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::LazyLock;

use fofa_base::text;
use fofa_keys::environment;
use regex::{Captures, Regex};

use super::Entry;
use crate::{Confinement, Endpoint, Launch, Pairs};

const BRACED_FORM: &str = r"\$\{(?<name>[^{}]*?)(?::-(?<default>[^{}]*))?\}";

static BRACED: LazyLock<Regex> = LazyLock::new(|| text::regex(BRACED_FORM));
static GEMINI: LazyLock<Regex> =
    LazyLock::new(|| text::regex(&format!(r"{BRACED_FORM}|\$(?<own>[A-Za-z_][A-Za-z0-9_]*)")));
static OPENCODE: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(&format!(
        r"{BRACED_FORM}|\{{(?<own>(?:env|file):[^{{}}]*)\}}"
    ))
});

/// Bare forms are in capitals, so a password with `$` in it is not taken for one.
static UNBRACED: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(r"\B\$[A-Z_][A-Z0-9_]*\b|%[A-Za-z_]\w*%\B|\{(?:env|file):[^{}]*\}|\{\{[^{}]*\}\}")
});

/// Which placeholders an entry's client fills in, beside `${NAME}` and `${NAME:-default}`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Syntax {
    #[default]
    Common,
    /// `$NAME`
    Gemini,
    /// `{env:NAME}` and `{file:PATH}`
    Opencode,
}

/// The part of `value` that is written in the config itself, placeholders' defaults included.
pub(super) fn literal_part(value: &str) -> String {
    UNBRACED
        .replace_all(&BRACED.replace_all(value, "$default"), "")
        .into_owned()
}

/// The entry as its client would start it, or the placeholder that only that client can fill.
pub fn resolve(entry: &Entry) -> Result<Endpoint, String> {
    let fill = |text: &String| fill(text, entry);
    let fill_pairs = |pairs: &Pairs| -> Result<Pairs, String> {
        pairs
            .iter()
            .map(|(name, value)| Ok((name.clone(), fill(value)?)))
            .collect()
    };
    let Some((program, args)) = entry.words.split_first() else {
        return Ok(Endpoint::Http {
            url: fill(&entry.url.clone().unwrap_or_default())?,
            headers: fill_pairs(&entry.headers)?,
        });
    };
    let cwd = entry.cwd.as_ref().map(fill).transpose()?.map(PathBuf::from);
    Ok(Endpoint::Stdio(Launch {
        program: fill(program)?,
        args: args.iter().map(fill).collect::<Result<_, _>>()?,
        env: fill_pairs(&entry.env)?,
        cwd: cwd.or_else(|| entry.project.clone().filter(|project| project.is_dir())),
        confinement: entry
            .confinement
            .clone()
            .map(|it| fill_paths(it, entry))
            .transpose()?,
    }))
}

fn fill_paths(mut confinement: Confinement, entry: &Entry) -> Result<Confinement, String> {
    let access = &mut confinement.access;
    for path in access.read.iter_mut().chain(&mut access.write) {
        *path = fill(path, entry)?;
    }
    Ok(confinement)
}

/// Each value that a launch uses, as its client would pass it on.
pub(super) fn filled_values(entry: &Entry) -> impl Iterator<Item = Result<String, String>> {
    let named = entry
        .env
        .iter()
        .chain(&entry.headers)
        .map(|(_, value)| value);
    let values = entry
        .words
        .iter()
        .chain(&entry.cwd)
        .chain(&entry.url)
        .chain(named);
    values.map(|value| fill(value, entry))
}

fn fill(text: &str, entry: &Entry) -> Result<String, String> {
    let placeholder = match entry.syntax {
        Syntax::Common => &BRACED,
        Syntax::Gemini => &GEMINI,
        Syntax::Opencode => &OPENCODE,
    };
    let mut unknowable = None;
    let filled = placeholder.replace_all(text, |found: &Captures| {
        let name = found
            .name("name")
            .or(found.name("own"))
            .map_or("", |name| name.as_str());
        if ["input:", "file:", "command:", "config:"]
            .iter()
            .any(|kind| name.starts_with(kind))
        {
            // A default is left out, since it may be a secret.
            unknowable = Some(
                found
                    .name("own")
                    .map_or(format!("${{{name}}}"), |_| found[0].to_owned()),
            );
        }
        let default = found
            .name("default")
            .map(|default| default.as_str().to_owned());
        // An unset variable stays as written: most servers list their tools all the same.
        value_of(name, entry)
            .or(default)
            .unwrap_or_else(|| found[0].to_owned())
    });
    unknowable.map_or(Ok(filled.into_owned()), Err)
}

fn value_of(name: &str, entry: &Entry) -> Option<String> {
    let path = match name {
        "userHome" => dirs::home_dir()?,
        "workspaceFolder" | "workspacePath" => workspace(entry)?,
        "workspaceFolderBasename" => workspace(entry)?.file_name()?.into(),
        "CLAUDE_PLUGIN_ROOT" | "extensionPath" => entry
            .plugin_root
            .as_deref()
            .or(entry.file.parent())?
            .to_owned(),
        "pathSeparator" | "/" => MAIN_SEPARATOR_STR.into(),
        _ => {
            return environment::variable(name.trim_start_matches("env:"))?
                .into_string()
                .ok();
        }
    };
    Some(path.to_string_lossy().into_owned())
}

fn workspace(entry: &Entry) -> Option<PathBuf> {
    let file = std::path::absolute(&entry.file).ok()?;
    let above_settings = file
        .parent()
        .filter(|folder| folder.ends_with(".vscode"))
        .and_then(Path::parent);
    above_settings
        .map(Path::to_owned)
        .or(entry.project.clone())
        .or_else(|| std::env::current_dir().ok())
}
