//! What only a person can ask for. It travels in a [`CommandLine`], which no tool call has.

use std::path::Path;

use fofa_base::json::members;
use fofa_base::tool::CALL_PLAN;
use fofa_base::{Caller, CommandLine, ErrorKind, Failure, Principal};
use fofa_gate::{Envelope, Gate};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use crate::{Collected, Destination, Import, PLAN};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    /// One of the guest's methods, listed or not, with an answer that is not clipped.
    Ask,
    Collect,
    Report(Destination),
    Import(Import),
    Remove,
    /// A mark that is in force at once. `by` names the person, here and below.
    Mark {
        by: String,
    },
    Confirm {
        id: u32,
        by: String,
    },
    Unmark {
        id: u32,
        by: String,
    },
    /// The second half of a watch: telling each destination what it has not been told.
    Alert(Collected),
}

impl Command {
    /// The arguments of `call_plan` that call `inventory_VERB` with those of `arguments` that are set.
    /// A policy or another plan may hold the tool's plain name.
    pub fn call_of(verb: &str, mut arguments: Value) -> Map<String, Value> {
        if let Some(given) = arguments.as_object_mut() {
            given.retain(|_, value| !value.is_null() && *value != false && *value != json!([]));
        }
        members(json!({"plan": PLAN, "method": format!("{PLAN}_{verb}"), "params": arguments}))
    }

    pub fn command_line(&self, interrupted: CancellationToken) -> CommandLine {
        CommandLine {
            command: json!(self),
            file: self.file().map(Path::to_owned),
            interrupted,
        }
    }

    /// Runs the command in this process.
    pub async fn run(
        self,
        gate: &Gate,
        caller: Caller,
        interrupted: CancellationToken,
        verb: &str,
        arguments: Value,
    ) -> Envelope {
        let caller = Caller {
            command_line: Some(self.command_line(interrupted)),
            ..caller
        };
        gate.call(CALL_PLAN, Self::call_of(verb, arguments), caller)
            .await
            .parsed()
    }

    /// The verbs that the command goes with, unless the guest decides what each does.
    fn verbs(&self) -> Option<&[&str]> {
        match self {
            Self::Ask | Self::Collect | Self::Import(_) | Self::Alert(_) => None,
            Self::Report(_) => Some(&["report"]),
            Self::Remove => Some(&["remove"]),
            Self::Mark { .. } => Some(&["mark", "records"]),
            Self::Confirm { .. } => Some(&["confirm"]),
            Self::Unmark { .. } => Some(&["unmark"]),
        }
    }

    /// The file to read or write, which the command's JSON leaves out.
    fn file(&self) -> Option<&Path> {
        match self {
            Self::Report(destination) => destination.path.as_deref(),
            Self::Import(import) => Some(&import.path),
            _ => None,
        }
    }

    /// A client of a team's server acts under its own name, and reaches nothing of the server's own.
    pub(crate) fn of(
        command_line: &CommandLine,
        principal: &Principal,
        method: &str,
    ) -> Result<Self, Failure> {
        let mut command: Self = command_line.parse()?;
        if let Some(client) = principal.client_name() {
            let refused =
                || ErrorKind::PolicyDenied.because("This command runs only on the server itself.");
            // A topic's `allow` goes by the method, so no command may pass under another's.
            let verb = method.strip_prefix("inventory_").unwrap_or_default();
            if command.verbs().is_some_and(|verbs| !verbs.contains(&verb)) {
                return Err(
                    ErrorKind::InvalidArgument.because("The command does not fit this method.")
                );
            }
            match &mut command {
                Self::Mark { by } | Self::Confirm { by, .. } | Self::Unmark { by, .. } => {
                    client.clone_into(by)
                }
                Self::Report(_) if command_line.file.is_none() => return Err(refused()),
                Self::Import(_) | Self::Alert(_) => return Err(refused()),
                Self::Ask | Self::Collect | Self::Report(_) | Self::Remove => {}
            }
        }
        let file = command_line.file.clone();
        match &mut command {
            Self::Report(destination) => destination.path = file,
            Self::Import(import) => import.path = file.unwrap_or_default(),
            _ => {}
        }
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commands_file_travels_beside_its_json() {
        let options = json!({"encoding": "GBK", "sheet": "Hosts"});
        let described = json!({"import": {"options": options, "taken": "2024-01-31"}});
        let mut command_line = CommandLine {
            command: described.clone(),
            file: Some("assets.csv".into()),
            ..CommandLine::default()
        };
        command_line.command["import"]["path"] = "other.csv".into();
        let command = Command::of(
            &command_line,
            &Principal::new(String::new(), "".into(), None),
            "inventory_import",
        )
        .unwrap();
        assert_eq!(command.file(), Some(Path::new("assets.csv")));
        assert_eq!(json!(command), described);
    }
}
