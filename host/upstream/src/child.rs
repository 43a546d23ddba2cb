//! A server's process: what it inherits, and making sure that it ends with all it started.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use fofa_keys::environment;
use fofa_screen::secrets;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::Command;
use tokio::time::timeout;

use super::{Error, Launch};

/// A child has this long after each of the two polite requests to end: a closed stdin, then SIGTERM.
const EXIT_TIMEOUT: Duration = Duration::from_millis(400);

/// A child leads a process group, since launchers such as `npx` leave the real server a grandchild.
/// Dropping it kills the group.
pub struct Child(pub Box<dyn ChildWrapper>);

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
        let own_path = launch.env.iter().find(|(name, _)| name == "PATH");
        let path = own_path
            .map(|(_, path)| OsString::from(path))
            .or_else(|| environment::variable("PATH"));
        // On Windows this also finds `npx.cmd` for `npx`.
        let program = which::which_in(&launch.program, path, &cwd)
            .map_err(|_| cannot(&"the program was not found, or is not executable"))?;

        let inherited = environment::variables()
            .filter(|(name, _)| !secrets::is_credential_name(&name.to_string_lossy()));
        let mut command = Command::new(program);
        command.args(&launch.args).current_dir(cwd);
        command.env_clear().envs(inherited).envs(launch.env.clone());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        command.spawn().map(Self).map_err(|error| cannot(&error))
    }

    /// Ends a child whose stdin has been closed.
    pub async fn end(mut self) {
        if timeout(EXIT_TIMEOUT, self.0.wait()).await.is_err() {
            #[cfg(unix)]
            {
                const SIGTERM: i32 = 15;
                let _ = self.0.signal(SIGTERM);
                let _ = timeout(EXIT_TIMEOUT, self.0.wait()).await;
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // It fails where nothing is left to kill.
        let _ = self.0.start_kill();
    }
}
