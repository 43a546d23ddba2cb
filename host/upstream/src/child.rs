//! A server's process: what it inherits, and making sure that it ends with all it started.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use fofa_keys::environment;
use fofa_screen::secrets;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::timeout;

use super::{Error, Launch, confine};

/// A child has this long after each of the two polite requests to end: a closed stdin, then SIGTERM.
const EXIT_TIMEOUT: Duration = Duration::from_millis(400);

/// A child leads a process group, since launchers such as `npx` leave the real server a grandchild.
/// Dropping it kills the group.
pub struct Child {
    pub process: Box<dyn ChildWrapper>,
    /// A confined server's temporary folder goes when it does.
    _temporary: Option<TempDir>,
}

impl Child {
    pub fn spawn(launch: &Launch) -> Result<Self, Error> {
        let cannot = |cause: &dyn std::fmt::Display| {
            Error::Broken(format!("cannot start `{}`: {cause}", launch.program))
        };
        let cwd = match &launch.cwd {
            Some(cwd) if !cwd.is_dir() => return Err(cannot(&"its working folder does not exist")),
            Some(cwd) => cwd.clone(),
            None => std::env::current_dir().map_err(|error| cannot(&error))?,
        };
        let own_path = launch.env.iter().rfind(|(name, _)| is_path_variable(name));
        let path = own_path
            .map(|(_, path)| OsString::from(path))
            .or_else(|| environment::variable("PATH"));
        // On Windows this also finds `npx.cmd` for `npx`.
        let program = which::which_in(&launch.program, path, &cwd)
            .map_err(|_| cannot(&"the program was not found, or is not executable"))?;

        let (mut command, temporary) = match &launch.confinement {
            Some(confinement) => confine::command(&program, launch, confinement)
                .map(|(command, temporary)| (command, Some(temporary)))
                .map_err(|error| cannot(&format_args!("{error:#}")))?,
            None => (unconfined(&program, launch), None),
        };
        command
            .current_dir(cwd)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command
            // With this the system ends the job when the host dies, however it does.
            .wrap(process_wrap::tokio::KillOnDrop)
            .wrap(process_wrap::tokio::JobObject);
        Ok(Self {
            process: command.spawn().map_err(|error| cannot(&error))?,
            _temporary: temporary,
        })
    }

    /// Ends a child whose stdin has been closed.
    pub async fn end(mut self) {
        if timeout(EXIT_TIMEOUT, self.process.wait()).await.is_err() {
            #[cfg(unix)]
            {
                const SIGTERM: i32 = 15;
                let _ = self.process.signal(SIGTERM);
                let _ = timeout(EXIT_TIMEOUT, self.process.wait()).await;
            }
        }
    }
}

/// Windows ignores the case of a variable's name, and spells this one `Path`.
fn is_path_variable(name: &str) -> bool {
    name == "PATH" || cfg!(windows) && name.eq_ignore_ascii_case("PATH")
}

fn unconfined(program: &Path, launch: &Launch) -> Command {
    let inherited = environment::variables()
        .filter(|(name, _)| !secrets::is_credential_name(&name.to_string_lossy()));
    let mut command = Command::new(program);
    command
        .args(&launch.args)
        .env_clear()
        .envs(inherited)
        .envs(launch.env.clone());
    command
}

impl Drop for Child {
    fn drop(&mut self) {
        // It fails where nothing is left to kill.
        let _ = self.process.start_kill();
    }
}
