//! A key that its owner has just typed, on its way into `.env`.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use fofa_base::{files, text};
use secrecy::{ExposeSecret, SecretString};

use crate::key::ApiKey;

pub(crate) const VARIABLE: &str = "FOFA_KEY";

pub struct TypedKey(pub(crate) SecretString);

impl TypedKey {
    /// Asks on the terminal, without an echo, or else reads what is piped in.
    pub fn read(prompt: &str) -> Result<Self> {
        let typed = if io::stdin().is_terminal() {
            rpassword::prompt_password(prompt)
        } else {
            text::read(io::stdin().lock())
        };
        let typed = SecretString::from(typed.context("cannot read the key")?.trim());
        ensure!(!typed.expose_secret().is_empty(), "no key was given");
        ApiKey::new(typed.expose_secret()).map_err(|fault| anyhow!("what was given {fault}"))?;
        Ok(Self(typed))
    }

    /// Whether the environment has another key, which would win over this one in `.env`.
    pub fn is_overridden(&self) -> bool {
        crate::environment::everything().any(|(name, value)| {
            name == VARIABLE
                && ![self.0.expose_secret(), ""].contains(&value.to_string_lossy().trim())
        })
    }

    /// Makes this the primary key of `env_file`, which keeps its other lines and becomes its owner's alone.
    pub fn save(&self, env_file: &Path) -> Result<()> {
        let failed = || format!("cannot write {}", env_file.display());
        let target = files::follow_links(env_file).with_context(failed)?;
        std::fs::create_dir_all(target.parent().with_context(failed)?).with_context(failed)?;
        let _lock = files::lock(&target)?;
        let old = match text::read_file(&target) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            other => other.with_context(failed)?,
        };
        replace_privately(&target, &self.put_in(&old)).with_context(failed)
    }

    /// The key takes the place of the first line that sets it, and any later such line goes.
    fn put_in(&self, old: &str) -> String {
        let key = self.0.expose_secret();
        let mut own = Some(if key.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            format!("{VARIABLE}={key}")
        } else {
            format!("{VARIABLE}='{key}'")
        });
        let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let old = old.replace("\r\n", "\n").replace('\r', "\n");
        let kept = old.lines().filter_map(|line| {
            if sets_key(line) {
                own.take()
            } else {
                Some(line.to_owned())
            }
        });
        let mut lines: Vec<_> = kept.collect();
        lines.extend(own);
        lines.join(ending) + ending
    }
}

/// Also knows the line as a Windows shell's `set` or `echo` leaves it, which is not valid here.
pub(crate) fn sets_key(line: &str) -> bool {
    let name = line.split_once('=').map_or("", |(name, _)| name);
    let words = Vec::from_iter(name.trim_start_matches('"').split_whitespace());
    matches!(words[..], [VARIABLE] | ["export" | "set", VARIABLE])
}

/// `files::replace` would remove the key, and keep permissions that let others read it.
fn replace_privately(target: &Path, content: &str) -> io::Result<()> {
    // On Unix only its owner can open a new temporary file. On Windows it has its folder's access.
    let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?;
    if let Ok(old) = target.metadata() {
        if !old.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        files::copy_owner(&old, draft.as_file());
    }
    draft.write_all(content.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    files::sync_folder_of(target);
    Ok(())
}
