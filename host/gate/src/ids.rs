//! A call's `request_id` and `task_id`. The caller may choose them, and they go into every log line.

use fofa_arguments::Arguments;
use fofa_base::{ErrorKind, Failure, Ids};
use fofa_screen::hidden;

pub const NAMES: [&str; 2] = ["request_id", "task_id"];

/// Ids are written to every log line.
const MAX_ID_CHARS: usize = 128;

/// A refused id is replaced, so that it is never echoed and its call can still be recorded.
pub fn read(given: &Arguments) -> (Ids, Result<(), Failure>) {
    let request = read_id(given, "request_id", "letters, digits or `._:-`", |c| {
        c.is_ascii_alphanumeric() || "._:-".contains(c)
    });
    let task = read_id(given, "task_id", "characters, with no white space", |c| {
        !c.is_whitespace() && !hidden::is_hidden(c)
    });
    let made_up = || format!("req-{:016x}", uuid::Uuid::new_v4().as_u64_pair().1);
    let ids = Ids {
        request: request.clone().ok().flatten().unwrap_or_else(made_up),
        task: task
            .clone()
            .ok()
            .flatten()
            .unwrap_or_else(|| "default".to_owned()),
    };
    (ids, request.and(task).map(drop))
}

fn read_id(
    given: &Arguments,
    name: &str,
    rule: &str,
    is_allowed: impl Fn(char) -> bool,
) -> Result<Option<String>, Failure> {
    let refusal =
        || ErrorKind::InvalidQuery.because(format!("{name} takes 1 to {MAX_ID_CHARS} {rule}."));
    let Some(id) = given.text(name).map_err(|_| refusal())? else {
        return Ok(None);
    };
    if fofa_keys::occur_in(&id) {
        return Err(key_refusal());
    }
    if id.chars().count() > MAX_ID_CHARS || !id.chars().all(is_allowed) {
        return Err(refusal());
    }
    Ok(Some(id))
}

pub fn key_refusal() -> Failure {
    ErrorKind::PolicyDenied.because(
        "The call holds a FOFA key or a client's token. Leave it out: the server adds the key itself.",
    )
}
