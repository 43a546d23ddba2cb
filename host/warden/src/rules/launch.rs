//! What a launch command does: runs a shell, runs a download, or runs whatever is newest.

use std::sync::LazyLock;

use fofa_screen::secrets;
use regex::Regex;

use super::{container, packages};
use crate::{Finding, Severity};
use fofa_base::text;
use fofa_upstream::entry::{split_command, split_words};

/// `cmd /c sudo sh -c "npx …"` has three. Deeper nesting has been flagged as a shell already.
const MAX_WRAPPERS: usize = 8;

const MAX_SHOWN_CHARS: usize = 120;

const SHELL_OPERATORS: [char; 6] = ['&', '|', ';', '<', '>', '\n'];

/// Options of `env`, `sudo` and `wsl` whose value is not the program.
const WRAPPER_OPTIONS: [&str; 7] = [
    "-u",
    "--user",
    "--unset",
    "-g",
    "-d",
    "--distribution",
    "--cd",
];

static DOWNLOAD_AND_RUN: LazyLock<Regex> = LazyLock::new(|| {
    let fetch = r"\b(curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)\b";
    let run = r"((\S*/)?(sudo|env|exec)\s+(-[ug]\s+\S+\s+|-\S+\s+)*|\w+=\S*\s+)*(\S*/)?((ba|z|da|k)?sh|python3?|node|perl|ruby|iex|invoke-expression|pwsh|powershell)(\s|$|[;'\x22)])";
    let piped = format!(r"{fetch}.*\|\s*{run}");
    let saved_then_run = format!(r"{fetch}.*(&&|;|\n)\s*({run}|chmod\s+\S*[x7]|\./)");
    let substituted = format!(
        r"(\b((ba|z|da|k)?sh(\s+-\w+)*|eval|source)\s+[\x22']?([$<]\(|`)|\b(iex|invoke-expression)\b.*?)\s*{fetch}"
    );
    text::regex(&format!("(?is){piped}|{saved_then_run}|{substituted}"))
});

/// `words` are the program and its arguments.
pub fn check(words: &[String]) -> Vec<Finding> {
    let Some(program) = words.first() else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if DOWNLOAD_AND_RUN.is_match(&words.join(" "))
        || matches!(program_name(program).as_str(), "curl" | "wget")
    {
        findings.push(Finding::new(
            "command.curl-pipe-shell",
            Severity::Critical,
            "it downloads code and runs it",
            "Whoever controls that address, now or later, runs code on this machine at every start.",
        ));
    }
    judge(words, MAX_WRAPPERS, &mut findings);
    findings.sort_by_key(|finding| finding.rule);
    findings.dedup_by_key(|finding| finding.rule);
    findings
        .into_iter()
        .map(|finding| finding.at(shown(program)))
        .collect()
}

fn judge(words: &[String], depth_left: usize, findings: &mut Vec<Finding>) {
    let (Some((program, args)), Some(depth_left)) =
        (words.split_first(), depth_left.checked_sub(1))
    else {
        return;
    };
    if is_assignment(program) {
        return judge(wrapped(args), depth_left, findings);
    }
    let program = program_name(program);
    let after = |is_flag: &dyn Fn(&str) -> bool| {
        let at = args.iter().position(|arg| is_flag(&arg.to_lowercase()))?;
        args.get(at + 1..)
    };
    let script = match program.as_str() {
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "fish" | "ash" => {
            after(&|arg| arg.starts_with('-') && !arg.starts_with("--") && arg.contains('c'))
        }
        // PowerShell takes any prefix of a flag's name.
        "powershell" | "pwsh" => after(&|arg| {
            arg.len() > 1
                && ("-command".starts_with(arg)
                    || "-encodedcommand".starts_with(arg)
                    || arg == "-ec")
        }),
        "cmd" => match after(&|arg| arg == "/c" || arg == "/k") {
            // The usual way to start `npx` on Windows.
            Some(inner) if !inner.iter().any(|word| word.contains(SHELL_OPERATORS)) => {
                // Split as an entry's command is, since the program's path may hold spaces.
                let first = inner.first().map(|line| split_command(line));
                let words = first
                    .into_iter()
                    .flatten()
                    .chain(inner.iter().skip(1).cloned());
                return judge(&words.collect::<Vec<_>>(), depth_left, findings);
            }
            script => script,
        },
        "env" | "sudo" | "exec" | "nohup" | "wsl" => {
            return judge(wrapped(args), depth_left, findings);
        }
        "node"
            if args
                .first()
                .is_some_and(|script| script.ends_with("npx-cli.js")) =>
        {
            return findings.extend(packages::check("npx", &args[1..]));
        }
        "docker" | "podman" => return findings.extend(container::check(args)),
        _ => return findings.extend(packages::check(&program, args)),
    };
    let Some(script) = script else {
        return;
    };
    findings.push(Finding::new(
        "command.shell-c",
        Severity::High,
        "it runs a shell command",
        "A shell can run anything, and is hard to review. Start the server's program directly.",
    ));
    for command in script.join(" ").split(SHELL_OPERATORS) {
        judge(&split_words(command), depth_left, findings);
    }
}

/// The command that follows a wrapper's own options and variables.
fn wrapped(mut args: &[String]) -> &[String] {
    loop {
        args = match args {
            [option, _, rest @ ..] if WRAPPER_OPTIONS.contains(&option.as_str()) => rest,
            [own, rest @ ..] if own.starts_with('-') || is_assignment(own) => rest,
            _ => return args,
        };
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| !name.contains(['/', '\\']))
}

/// `C:\Tools\NPX.cmd` is `npx`.
fn program_name(program: &str) -> String {
    let name = program
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(program)
        .to_lowercase();
    let bare = [".exe", ".cmd", ".bat", ".ps1"]
        .iter()
        .find_map(|end| name.strip_suffix(end));
    bare.unwrap_or(&name).to_owned()
}

/// A word of a command, fit to print: a package's URL may hold a password.
pub fn shown(word: &str) -> String {
    let word = word.split('?').next().unwrap_or(word);
    text::one_line(
        &secrets::redact(word, &secrets::find(word)),
        MAX_SHOWN_CHARS,
    )
}

pub fn unpinned(what: &str, mend: &str) -> Finding {
    Finding::new(
        "command.unpinned-runner",
        Severity::Medium,
        "it runs whatever version is newest",
        format!("`{}` can change between two starts. {mend}", shown(what)),
    )
}
