//! A temporary home folder, and the environment and flags to start the program in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use tempfile::TempDir;

use super::process::{Exit, Process};
use super::{BACKUP_KEY, CONFIG, Fofa, KEY, Server, Value, hostile_config};

pub struct Home {
    /// Shared with each server, which may outlive this builder.
    folder: Rc<TempDir>,
    env: BTreeMap<String, String>,
    flags: Vec<String>,
    address_space_kib: Option<u64>,
}

impl Home {
    /// One account on `fofa`, with no pacing and no wait between retries.
    pub fn new(fofa: &Fofa) -> Self {
        let folder = Rc::new(TempDir::with_prefix("fofa home ").unwrap());
        let home = Self {
            folder: folder.clone(),
            env: BTreeMap::new(),
            flags: Vec::new(),
            address_space_kib: None,
        };
        fs::create_dir(home.path("cwd")).unwrap();
        // One cache for the whole suite, so that each guest compiles once.
        let code_cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/code-cache");
        home.env("FOFA_HOME", folder.path().to_str().unwrap())
            .env("FOFA_API_BASE", fofa.base())
            .env("FOFA_KEY", KEY)
            .env("FOFA_REQUESTS_PER_SEC", 0)
            .env("FOFA_RETRY_BACKOFF_SEC", 0)
            .env("FOFA_CODE_CACHE", code_cache)
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.env.insert(name.to_owned(), value.to_string());
        self
    }

    pub fn unset(mut self, name: &str) -> Self {
        let shields_the_real_world = ["FOFA_HOME", "FOFA_API_BASE"].contains(&name);
        assert!(!shields_the_real_world, "{name} must stay set");
        self.env.remove(name);
        self
    }

    pub fn with_backup(self) -> Self {
        self.env("FOFA_KEY_BACKUP", BACKUP_KEY)
    }

    /// Writes a file below the home. The program's working directory is the subfolder `cwd`.
    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Puts a file in place in one step, as a careful operator does under a running server.
    pub fn replace(&self, name: &str, contents: impl AsRef<[u8]>) {
        let draft = self.path("draft");
        fs::write(&draft, contents).unwrap();
        fs::rename(draft, self.path(name)).unwrap();
    }

    /// Runs the hostile guest, with these settings.
    pub fn hostile(self, settings: Value) -> Self {
        self.file(CONFIG, hostile_config(settings))
    }

    /// Runs the program under `ulimit -v`.
    #[cfg(target_os = "linux")]
    pub fn address_space_gib(mut self, gib: u64) -> Self {
        self.address_space_kib = Some(gib << 20);
        self
    }

    /// Adds arguments that come before any subcommand.
    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(|flag| flag.to_string()));
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs the program to its end, with an empty stdin.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Exit {
        self.spawn(args).finish()
    }

    /// Starts the MCP server, and shakes hands with it.
    #[track_caller]
    pub fn serve(&self) -> Server {
        let mut server = self.serve_without_handshake();
        server.initialize("2025-06-18");
        server
    }

    pub fn serve_without_handshake(&self) -> Server {
        Server::new(self.spawn(&[]))
    }

    /// Runs the program to its end, with these bytes on stdin.
    #[track_caller]
    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Exit {
        let mut process = self.spawn(args);
        process.write(input.as_ref());
        process.finish()
    }

    /// Starts the program, and leaves it running.
    pub fn spawn(&self, args: &[&str]) -> Process {
        Process::spawn(self.command(args), self.folder.clone())
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let program = env!("CARGO_BIN_EXE_fofa-mcp");
        let mut command = Command::new(program);
        if let Some(kib) = self.address_space_kib {
            command = Command::new("/bin/sh");
            command.args([
                "-c",
                &format!(r#"ulimit -v {kib} && exec "$0" "$@""#),
                program,
            ]);
        }
        command.env_clear().envs(&self.env);
        command.args(&self.flags).args(args);
        command.current_dir(self.path("cwd"));
        command
    }
}
