//! What only a person can ask for. It travels in a [`CommandLine`], which no client can send.

use std::path::Path;

use fofa_base::json::members;
use fofa_base::tool::CALL_PLAN;
use fofa_base::{Caller, CommandLine, Failure};
use fofa_gate::{Envelope, Gate};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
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
    /// Calls `inventory_VERB` with those of `arguments` that are set. It goes by way of `call_plan`,
    /// since a policy or another plan may hold the tool's plain name.
    pub async fn run(
        self,
        gate: &Gate,
        caller: Caller,
        interrupted: CancellationToken,
        verb: &str,
        mut arguments: Value,
    ) -> Envelope {
        if let Some(given) = arguments.as_object_mut() {
            given.retain(|_, value| !value.is_null() && *value != false && *value != json!([]));
        }
        let arguments =
            json!({"plan": PLAN, "method": format!("{PLAN}_{verb}"), "params": arguments});
        let caller = Caller {
            command_line: Some(CommandLine {
                command: json!(self),
                file: self.file().map(Path::to_owned),
                interrupted,
            }),
            ..caller
        };
        gate.call(CALL_PLAN, members(arguments), caller)
            .await
            .parsed()
    }

    /// The file to read or write, which the command's JSON leaves out.
    fn file(&self) -> Option<&Path> {
        match self {
            Self::Report(destination) => destination.path.as_deref(),
            Self::Import(import) => Some(&import.path),
            _ => None,
        }
    }

    pub(crate) fn of(command_line: &CommandLine) -> Result<Self, Failure> {
        let mut command = command_line.parse()?;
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
        let command = Command::of(&command_line).unwrap();
        assert_eq!(command.file(), Some(Path::new("assets.csv")));
        assert_eq!(json!(command), described);
    }
}
