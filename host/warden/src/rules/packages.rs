//! Launchers that fetch a package and run it. Only the package's own argument is judged.

use std::sync::LazyLock;

use regex::Regex;

use super::launch::unpinned;
use crate::Finding;
use fofa_base::text;

/// Options whose value is the package.
const PACKAGE_OPTIONS: [&str; 3] = ["--package", "--from", "--spec"];

/// Options whose value is something else.
const VALUE_OPTIONS: &[&str] = &[
    "--registry",
    "--cache",
    "--prefix",
    "--userconfig",
    "--node-options",
    "--call",
    "-c",
    "--python",
    "-p",
    "--with",
    "-w",
    "--with-requirements",
    "--index",
    "--index-url",
    "-i",
    "--extra-index-url",
    "--default-index",
    "--directory",
    "--project",
    "--env-file",
    "--pip-args",
    "--cwd",
    "--dir",
    "-C",
];

/// One version: `@1.2.3`, Python's `==1.2`, or a git commit. `@1` and `@^1.2.3` are npm's ranges.
static NPM_PIN: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r".@v?\d+\.\d+\.\d+([-+][\w.+-]+)?$|[@#][0-9a-f]{7,40}$"));
static PYTHON_PIN: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"(==|@)\d[\w.+!-]*$|@[0-9a-f]{7,40}(#.*)?$"));
static LOCAL_PATH: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"^([./~\\]|[A-Za-z]:[/\\]|file:|\$\{)"));

pub fn check(program: &str, args: &[String]) -> Option<Finding> {
    let is_python = matches!(program, "uv" | "uvx" | "pipx");
    // Other subcommands, such as `uv run` and `yarn start`, run local code.
    let subcommands: &[&[&str]] = match program {
        "npx" | "bunx" | "pnpx" | "uvx" => &[&[]],
        "npm" => &[&["exec"], &["x"]],
        "pnpm" | "yarn" => &[&["dlx"]],
        "bun" => &[&["x"]],
        "pipx" => &[&["run"]],
        "uv" => &[&["tool", "run"]],
        _ => return None,
    };
    if args.iter().any(|arg| arg == "--no-install") {
        return None;
    }
    let package = subcommands
        .iter()
        .find_map(|words| package(args, words, is_python))?;
    let (pin, example) = if is_python {
        (&PYTHON_PIN, "Name one version, as in package==1.2.3.")
    } else {
        (&NPM_PIN, "Name one version, as in package@1.2.3.")
    };
    (!pin.is_match(package) && !LOCAL_PATH.is_match(package)).then(|| unpinned(package, example))
}

fn package<'a>(args: &'a [String], mut subcommand: &[&str], is_python: bool) -> Option<&'a str> {
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        let (option, attached) = arg
            .split_once('=')
            .map_or((arg, None), |(o, value)| (o, Some(value)));
        if PACKAGE_OPTIONS.contains(&option) || (option == "-p" && !is_python) {
            return attached.or_else(|| args.next());
        } else if VALUE_OPTIONS.contains(&arg) {
            args.next();
        } else if !arg.starts_with('-') {
            match subcommand.split_first() {
                None => return Some(arg),
                Some((&word, rest)) if word == arg => subcommand = rest,
                Some(_) => return None,
            }
        }
    }
    None
}
