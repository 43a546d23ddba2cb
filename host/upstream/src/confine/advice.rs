//! What an operator is told to do when a server's sandbox is missing, or cannot work.

use std::path::Path;

use crate::Launch;

/// The lines that a section with no `sandbox` can be given. Only Linux can confine a server.
pub const SANDBOX_ADVICE: &str = if cfg!(target_os = "linux") {
    "Add a line to its section in fofa-mcp.toml: `sandbox = { read = [], write = [], network = \
     false }` with the folders that it needs, or `sandbox = false` to let it run as you, with \
     access to .env. docs/guides/servers.md has recipes."
} else {
    "Only Linux can confine a server. To let it run as you, with access to .env, add \
     `sandbox = false` to its section in fofa-mcp.toml."
};

/// Programs that download a server and then run it. The guide has a recipe for each.
const PACKAGE_RUNNERS: [&str; 2] = ["npx", "uvx"];

/// Why the server `name` is not started, and the line to add.
pub fn missing_sandbox(name: &str) -> String {
    format!("[servers.{name}] has no sandbox, so it is not started. {SANDBOX_ADVICE}")
}

/// The likely cause of a failed start, if `launch` is a confined package runner. Their own errors
/// do not show it: `npx` waits for a network, and `uvx` says only "Permission denied".
pub fn runner_advice(launch: &Launch) -> Option<String> {
    let program = Path::new(&launch.program).file_name()?.to_str()?;
    let applies = launch.confinement.is_some() && PACKAGE_RUNNERS.contains(&program);
    applies.then(|| {
        format!(
            "{program} cannot install a server inside a sandbox. Install the server first: see \
             \"Instead of {program}\" in docs/guides/servers.md."
        )
    })
}
