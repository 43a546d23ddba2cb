//! Where clients keep their configs.

use std::env;
use std::path::PathBuf;

use fofa_keys::environment;

use Base::{App, Home, HomeOr, Local, Project, System, Xdg};

#[derive(Clone, Copy)]
enum Base {
    Home,
    /// The folder in this variable, else this one below the home.
    HomeOr(&'static str, &'static str),
    /// `~/Library/Application Support`, `%APPDATA%`, or `$XDG_CONFIG_HOME` else `~/.config`.
    App,
    /// `$XDG_CONFIG_HOME` else `~/.config`, on every platform.
    Xdg,
    /// `%LOCALAPPDATA%`, on Windows only.
    Local,
    /// For macOS, for Windows (a variable, and a folder below it) and for the rest.
    System(
        &'static str,
        Option<(&'static str, &'static str)>,
        &'static str,
    ),
    /// The working directory.
    Project,
}

const CLAUDE: Base = HomeOr("CLAUDE_CONFIG_DIR", ".claude");
const GEMINI_SYSTEM: Base = System(
    "/Library/Application Support/GeminiCli",
    Some(("ProgramData", "gemini-cli")),
    "/etc/gemini-cli",
);

/// Patterns below each base. Of servers that share a name the last keeps it in a lockfile, so a
/// new pattern goes at the top.
const FILES: &[(Base, &str)] = &[
    // Amazon Q
    (Home, ".aws/amazonq/mcp.json"),
    (Project, ".amazonq/mcp.json"),
    // Amp
    (Xdg, "amp/settings.json"),
    (Project, ".amp/settings.json"),
    // Antigravity
    (Home, ".gemini/config/mcp_config.json"),
    (Home, ".gemini/antigravity/mcp_config.json"),
    // Claude Code's plugin manifests
    (CLAUDE, "plugins/*/.claude-plugin/plugin.json"),
    (CLAUDE, "plugins/cache/*/.claude-plugin/plugin.json"),
    (CLAUDE, "plugins/cache/*/*/.claude-plugin/plugin.json"),
    (CLAUDE, "plugins/cache/*/*/*/.claude-plugin/plugin.json"),
    (Project, ".claude-plugin/plugin.json"),
    // Cline
    (
        HomeOr("CLINE_DIR", ".cline"),
        "data/settings/cline_mcp_settings.json",
    ),
    (
        HomeOr("CLINE_DATA_DIR", ".cline/data"),
        "settings/cline_mcp_settings.json",
    ),
    // Continue
    (Home, ".continue/config.yaml"),
    (Home, ".continue/mcpServers/*.y*ml"),
    (Home, ".continue/mcpServers/*.json"),
    (Project, ".continue/mcpServers/*.y*ml"),
    (Project, ".continue/mcpServers/*.json"),
    // Copilot CLI
    (HomeOr("COPILOT_HOME", ".copilot"), "mcp-config.json"),
    (Xdg, "mcp-config.json"),
    (Project, ".github/mcp.json"),
    // Devin
    (Xdg, "devin/mcp_config.json"),
    (App, "devin/mcp_config.json"),
    (Project, ".devin/mcp_config.json"),
    // Gemini CLI's extensions and system settings
    (Home, ".gemini/extensions/*/gemini-extension.json"),
    (Project, ".gemini/extensions/*/gemini-extension.json"),
    (GEMINI_SYSTEM, "system-defaults.json"),
    (GEMINI_SYSTEM, "settings.json"),
    // Goose
    (Xdg, "goose/config.yaml"),
    (App, "Block/goose/config/config.yaml"),
    // Grok Build
    (HomeOr("GROK_HOME", ".grok"), "config.toml"),
    (Project, ".grok/config.toml"),
    // Kilo Code
    (Xdg, "kilo/kilo.json"),
    (Xdg, "kilo/kilo.jsonc"),
    (Project, "kilo.json"),
    (Project, "kilo.jsonc"),
    (Project, ".kilo*/kilo.json"),
    (Project, ".kilo*/kilo.jsonc"),
    (Project, ".kilocode/mcp.json"),
    // Kimi Code
    (HomeOr("KIMI_CODE_HOME", ".kimi-code"), "mcp.json"),
    (Project, ".kimi-code/mcp.json"),
    // Kiro
    (Home, ".kiro/settings/mcp.json"),
    (Project, ".kiro/settings/mcp.json"),
    // opencode
    (Xdg, "opencode/opencode.json"),
    (Xdg, "opencode/opencode.jsonc"),
    (Project, "opencode.json"),
    (Project, "opencode.jsonc"),
    (Project, ".opencode/opencode.json"),
    (Project, ".opencode/opencode.jsonc"),
    // Qwen Code
    (Home, ".qwen/settings.json"),
    (Project, ".qwen/settings.json"),
    // Roo Code and Kilo Code, in VS Code or Cursor
    (App, "C*/User/globalStorage/*/settings/mcp_settings.json"),
    (Project, ".roo/mcp.json"),
    // Trae
    (App, "Trae*/User/mcp.json"),
    (Project, ".trae/mcp.json"),
    // The files that mcpwarden knows, in its order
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
    (CLAUDE, "plugins/cache/*/.mcp.json"),
    (CLAUDE, "plugins/cache/*/*/.mcp.json"),
    (CLAUDE, "plugins/cache/*/*/*/.mcp.json"),
    (
        System(
            "/Library/Application Support/ClaudeCode",
            Some(("ProgramFiles", "ClaudeCode")),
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
    (System("/etc/codex", None, "/etc/codex"), "config.toml"),
    (Project, ".codex/config.toml"),
    // Cline, in VS Code or Cursor
    (
        App,
        "C*/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    ),
];

/// An error stands for a folder that cannot be listed, and so may hide a config.
pub fn existing_files() -> Vec<glob::GlobResult> {
    let mut found = Vec::new();
    for (base, pattern) in FILES {
        let Some(folder) = base.folder(env::consts::OS, &environment::path) else {
            continue;
        };
        let pattern = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
        found.extend(glob::glob(&pattern.to_string_lossy()).into_iter().flatten());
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
            (App | Xdg, _) => variable("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config"))),
            (Local, "windows") => variable("LOCALAPPDATA"),
            (Local, _) | (System(_, None, _), "windows") => None,
            (System(_, Some((name, below)), _), "windows") => Some(variable(name)?.join(below)),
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
        let system = System("/mac", Some(("ProgramFiles", "Win")), "/unix");
        for (base, os, folder) in [
            (App, "macos", Some("HOME/Library/Application Support")),
            (App, "windows", Some("APPDATA")),
            (App, "linux", Some("HOME/.config")),
            (Xdg, "macos", Some("HOME/.config")),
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
