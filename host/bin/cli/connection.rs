//! Where a command's calls run: on a gate in this process, or on a team's server.

use anyhow::{Result, ensure};
use fofa_base::{Caller, CommandLine};
use fofa_gate::Envelope;
use serde_json::{Map, Value};

use super::args::Global;
use super::launch::{self, Local};
use super::progress;
use super::remote::Remote;

pub enum Connection {
    Local(Local),
    Remote(Remote),
}

impl Connection {
    /// For a command that must reach FOFA.
    pub async fn with_key(global: &Global) -> Result<Self> {
        Ok(match Remote::find(global)? {
            Some(remote) => Self::Remote(remote),
            None => Self::Local(launch::with_key(global).await?),
        })
    }

    pub async fn keyless(global: &Global) -> Result<Self> {
        Ok(match Remote::find(global)? {
            Some(remote) => Self::Remote(remote),
            None => Self::Local(launch::keyless(global).await?),
        })
    }

    /// For a job, which may state its own limit of F-points.
    pub async fn for_job(global: &Global, max_fpoints: Option<u64>) -> Result<Self> {
        let Some(remote) = Remote::find(global)? else {
            return Ok(Self::Local(
                Local::start_job(launch::config(global).await?, max_fpoints).await?,
            ));
        };
        ensure!(
            max_fpoints.is_none(),
            "--max-fpoints cannot run on a team's server, whose operator sets your budget"
        );
        Ok(Self::Remote(remote))
    }

    /// A team's server has its own key.
    pub fn require_key(&self) -> Result<()> {
        match self {
            Self::Local(local) => local.gate.config().require_key(),
            Self::Remote(_) => Ok(()),
        }
    }

    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Envelope {
        match self {
            Self::Local(local) => local.call(tool, arguments).await,
            Self::Remote(remote) => remote.call(tool, arguments).await,
        }
    }

    /// A call that comes with a command, and whose answer is no file.
    pub async fn run(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        command_line: CommandLine,
        has_bar: bool,
    ) -> Envelope {
        self.run_as(tool, arguments, command_line, has_bar, false)
            .await
    }

    /// A call that writes the command's file, or else to stdout.
    pub async fn write(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        command_line: CommandLine,
        has_bar: bool,
    ) -> Envelope {
        self.run_as(tool, arguments, command_line, has_bar, true)
            .await
    }

    async fn run_as(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        command_line: CommandLine,
        has_bar: bool,
        writes: bool,
    ) -> Envelope {
        let (reports, bar) = progress::bar(has_bar);
        let called = async {
            match self {
                Self::Remote(remote) => {
                    remote
                        .run(tool, arguments, command_line, reports, writes)
                        .await
                }
                Self::Local(local) => {
                    let caller = Caller {
                        progress: Some(reports),
                        command_line: Some(command_line),
                        ..local.caller()
                    };
                    local.gate.call(tool, arguments, caller).await.parsed()
                }
            }
        };
        tokio::join!(called, bar).0
    }

    /// Ends the other servers that calls have started.
    pub async fn close(&self) {
        if let Self::Local(local) = self {
            local.gate.close().await;
        }
    }
}
