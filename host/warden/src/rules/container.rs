//! `docker run` and `podman run`.

use std::sync::LazyLock;

use regex::Regex;

use super::launch::{shown, unpinned};
use crate::{Finding, Severity};
use fofa_base::text;

/// The long options that take no value. Nearly all the others take one.
const SWITCHES: &[&str] = &[
    "--rm",
    "--interactive",
    "--tty",
    "--detach",
    "--init",
    "--privileged",
    "--read-only",
    "--quiet",
    "--publish-all",
    "--no-healthcheck",
    "--oom-kill-disable",
    "--sig-proxy",
    "--replace",
];

/// Short ones, which may be run together as in `-it`.
const SWITCH_LETTERS: &str = "itdqP";

const HOST_NAMESPACES: [&str; 5] = ["--network", "--net", "--pid", "--ipc", "--userns"];
const WHOLE_FOLDERS: [&str; 9] = [
    "",
    "~",
    "$HOME",
    "${HOME}",
    "${userHome}",
    "%USERPROFILE%",
    "/root",
    "/home",
    "/Users",
];

static DRIVE: LazyLock<Regex> = LazyLock::new(|| text::regex(r"(^|=)[A-Z]:[/\\]"));

pub fn check(args: &[String]) -> Vec<Finding> {
    let mut args = args.iter().map(String::as_str).peekable();
    let before_run: Vec<_> = args.by_ref().take_while(|&arg| arg != "run").collect();
    // These have a `run` of their own, which takes no image.
    if before_run
        .iter()
        .any(|&word| word == "mcp" || word == "compose" || word == "exec")
    {
        return Vec::new();
    }
    let (mut findings, mut privileges) = (Vec::new(), Vec::new());
    while let Some(arg) = args.next() {
        let Some(letters) = arg.strip_prefix('-') else {
            findings.extend(
                (!arg.contains("@sha256:"))
                    .then(|| unpinned(arg, "Only image@sha256:… fixes an image.")),
            );
            break;
        };
        let is_switch =
            SWITCHES.contains(&arg) || letters.chars().all(|c| SWITCH_LETTERS.contains(c));
        let (option, value) = match arg.split_once('=') {
            Some(attached) => attached,
            None if is_switch => (arg, ""),
            // A short option with its value attached, as in `-p80:80`.
            None if !letters.starts_with('-') && letters.len() > 1 => {
                arg.split_at_checked(2).unwrap_or((arg, ""))
            }
            None => (
                arg,
                args.next_if(|next| !next.starts_with('-'))
                    .unwrap_or_default(),
            ),
        };
        if is_privilege(option, value) {
            privileges.push(shown(format!("{option} {value}").trim_end()));
        }
    }
    if !privileges.is_empty() {
        let detail = format!(
            "With `{}`, the container does not contain it.",
            privileges.join("`, `")
        );
        findings.push(Finding::new(
            "command.container-escape",
            Severity::High,
            "its container can reach the host",
            detail,
        ));
    }
    findings
}

fn is_privilege(option: &str, value: &str) -> bool {
    // `C:\Users\name` is judged as `/Users/name`.
    let value = DRIVE.replace(value, "${1}/").replace('\\', "/");
    let source = match option {
        "--privileged" => return value != "false",
        "--cap-add" => {
            return matches!(
                value.to_uppercase().trim_start_matches("CAP_"),
                "ALL" | "SYS_ADMIN"
            );
        }
        "-v" | "--volume" => value.split(':').next(),
        "--mount" => value
            .split(',')
            .find_map(|part| part.strip_prefix("source=").or(part.strip_prefix("src="))),
        _ => return HOST_NAMESPACES.contains(&option) && value == "host",
    };
    source.is_some_and(|source| {
        let source = source.trim_end_matches('/');
        let user = source
            .strip_prefix("/home/")
            .or(source.strip_prefix("/Users/"));
        WHOLE_FOLDERS.contains(&source)
            || user.is_some_and(|user| !user.contains('/'))
            || source.ends_with("docker.sock")
            || source.ends_with("podman.sock")
    })
}
