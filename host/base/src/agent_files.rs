//! The exports and reports that an agent asks for. It picks a file's name, and never its folder.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{ErrorKind, Failure, Principal, client_files, refuse_device_name};

/// With `.resume` after it, still well within what file systems allow.
const MAX_FILE_NAME_CHARS: usize = 100;

/// An agent's files are in this folder, below its principal's.
pub const FOLDER: &str = "exports";

/// The folder for the files that an agent has written. It is made if need be. `rules` is the
/// fingerprint of the policy in force.
pub fn folder(principal: &Principal, rules: &str) -> Result<PathBuf, Failure> {
    let folder = match client_files::ClientFiles::of(principal, rules) {
        Some(files) => files.make_room()?,
        None => principal.folder.join(FOLDER),
    };
    std::fs::create_dir_all(&folder).map_err(|error| {
        ErrorKind::Storage.because(format!("cannot make the folder `{FOLDER}`: {error}"))
    })?;
    Ok(folder)
}

/// Checks the name that an agent gave a file, or makes one up that starts with `stem`.
pub fn file_name(name: Option<String>, stem: &str) -> Result<String, Failure> {
    let name = name.unwrap_or_else(|| made_up_name(stem));
    let is_allowed = |c: char| c.is_alphanumeric() || "._-".contains(c);
    if !name.starts_with(char::is_alphanumeric)
        || name.len() > MAX_FILE_NAME_CHARS
        || !name.chars().all(is_allowed)
    {
        return Err(ErrorKind::InvalidQuery.because(format!(
            "`file` is a name with no folder: up to {MAX_FILE_NAME_CHARS} letters, digits or `._-`, \
             starting with a letter or digit."
        )));
    }
    refuse_device_name(Path::new(&name)).map_err(|why| ErrorKind::InvalidQuery.because(why))?;
    Ok(name)
}

fn made_up_name(stem: &str) -> String {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let unique = uuid::Uuid::new_v4().as_fields().0;
    format!("{stem}-{}-{unique:08x}", now.replace([':', '-'], ""))
}
