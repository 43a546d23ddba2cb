//! The one place where outcomes become exit codes.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Result;

use super::output;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// The command ran, and its call failed.
    Failed = 1,
    /// The command could not run: its flags, settings or files are wrong.
    Unusable = 2,
    /// By the shells' convention for Ctrl-C.
    Interrupted = 130,
}

pub fn code(result: Result<Exit>) -> ExitCode {
    let exit = match result {
        Ok(exit) => exit,
        // The reader, such as `head`, has all that it wants.
        Err(error) if is_closed_pipe(&error) => Exit::Success,
        Err(error) => {
            hide_unknown_keys();
            output::remark("error", &format!("{error:#}"));
            Exit::Unusable
        }
    };
    ExitCode::from(exit as u8)
}

/// Prints the help that was asked for, or what is wrong with the arguments.
pub fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        error.exit();
    }
    hide_unknown_keys();
    // clap's own printing would quote an argument as it was typed.
    output::note(error.to_string().trim_end());
    ExitCode::from(Exit::Unusable as u8)
}

/// A new user types the key as an argument before any setting holds it.
fn hide_unknown_keys() {
    for argument in std::env::args_os() {
        argument
            .to_string_lossy()
            .split('=')
            .for_each(fofa_keys::learn_if_key_shaped);
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
