//! Where clients keep their configs.

use std::env;
use std::path::PathBuf;

use fofa_keys::environment;

use Base::{App, Home, HomeOr, Local, Project, System};

#[derive(Clone, Copy)]
enum Base {
    Home,
    /// The folder in this variable, else this one below the home.
    HomeOr(&'static str, &'static str),
    /// `~/Library/Application Support`, `%APPDATA%`, or `$XDG_CONFIG_HOME` else `~/.config`.
    App,
    /// `%LOCALAPPDATA%`, on Windows only.
    Local,
    /// For macOS, for Windows (below `%ProgramFiles%`) and for the rest. Empty where there is none.
    System(&'static str, &'static str, &'static str),
    /// The working directory.
    Project,
}

/// Patterns below each base. The files that mcpwarden knows come first, in its order.
const FILES: &[(Base, &str)] = &[
    (App, "Claude/claude_desktop_config.json"),
    (App, "Cursor/User/settings.json"),
    (App, "Code/User/settings.json"),
    (App, "Windsurf/User/settings.json"),
    (Home, ".cursor/mcp.json"),
    (Home, ".codeium/windsurf/mcp_config.json"),
    (Project, ".mcp.json"),
    (Project, ".vscode/mcp.json"),
    (Project, ".cursor/mcp.json"),
    // Claude Desktop
    (App, "claude/claude_desktop_config.json"),
    (
        Local,
        "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
    ),
    // Claude Code
    (HomeOr("CLAUDE_CONFIG_DIR", ""), ".claude.json"),
    (
        HomeOr("CLAUDE_CONFIG_DIR", ".claude"),
        "plugins/cache/*/.mcp.json",
    ),
    (
        HomeOr("CLAUDE_CONFIG_DIR", ".claude"),
        "plugins/cache/*/*/.mcp.json",
    ),
    (
        HomeOr("CLAUDE_CONFIG_DIR", ".claude"),
        "plugins/cache/*/*/*/.mcp.json",
    ),
    (
        System(
            "/Library/Application Support/ClaudeCode",
            "ClaudeCode",
            "/etc/claude-code",
        ),
        "managed-mcp.json",
    ),
    // VS Code, and its Insiders build
    (App, "Code*/User/mcp.json"),
    (App, "Code*/User/settings.json"),
    (App, "Code*/User/profiles/*/mcp.json"),
    (Home, ".vscode-server/data/User/mcp.json"),
    (Project, ".vscode/settings.json"),
    (Project, "*.code-workspace"),
    (Project, ".devcontainer/devcontainer.json"),
    // Windsurf's JetBrains plugin
    (Home, ".codeium/mcp_config.json"),
    // Zed
    (Home, ".config/zed/settings.json"),
    (App, "[Zz]ed/settings.json"),
    (Project, ".zed/settings.json"),
    // Gemini CLI
    (Home, ".gemini/settings.json"),
    (Project, ".gemini/settings.json"),
    // Codex
    (HomeOr("CODEX_HOME", ".codex"), "*config.toml"),
    (System("/etc/codex", "", "/etc/codex"), "config.toml"),
    (Project, ".codex/config.toml"),
    // Cline, in VS Code or Cursor
    (
        App,
        "C*/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    ),
];

pub fn existing_files() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (base, pattern) in FILES {
        let Some(folder) = base.folder(env::consts::OS, &environment::path) else {
            continue;
        };
        let pattern = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
        found.extend(
            glob::glob(&pattern.to_string_lossy())
                .into_iter()
                .flatten()
                .flatten(),
        );
    }
    found
}

impl Base {
    fn folder(self, os: &str, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        let home = || {
            variable(if os == "windows" {
                "USERPROFILE"
            } else {
                "HOME"
            })
        };
        match (self, os) {
            (Home, _) => home(),
            (HomeOr(name, below), _) => variable(name).or_else(|| Some(home()?.join(below))),
            (App, "macos") => Some(home()?.join("Library/Application Support")),
            (App, "windows") => variable("APPDATA"),
            (App, _) => variable("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config"))),
            (Local, "windows") => variable("LOCALAPPDATA"),
            (Local, _) | (System(_, "", _), "windows") => None,
            (System(_, below, _), "windows") => Some(variable("ProgramFiles")?.join(below)),
            (System(folder, ..), "macos") | (System(.., folder), _) => Some(folder.into()),
            (Project, _) => env::current_dir().ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_has_its_own_folders() {
        let set = |name: &str| (name != "XDG_CONFIG_HOME").then(|| PathBuf::from(name));
        let system = System("/mac", "Win", "/unix");
        for (base, os, folder) in [
            (App, "macos", Some("HOME/Library/Application Support")),
            (App, "windows", Some("APPDATA")),
            (App, "linux", Some("HOME/.config")),
            (Home, "windows", Some("USERPROFILE")),
            (Local, "windows", Some("LOCALAPPDATA")),
            (Local, "linux", None),
            (system, "macos", Some("/mac")),
            (system, "windows", Some("ProgramFiles/Win")),
            (system, "linux", Some("/unix")),
        ] {
            assert_eq!(base.folder(os, &set), folder.map(PathBuf::from), "{os}");
        }
    }
}
