//! `fofa-mcp guard new`: writes one of the example guards as a project that stands by itself.

use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use fofa_base::files;
use fofa_base::output::without_keys;

use crate::cli::exit::Exit;
use crate::cli::output;

const WIT: &str = include_str!("../../../../wit/guard/guard.wit");
const CASES: &str = include_str!("../../../../examples/guard-cases.toml");
const PYTHON_RULE: &str = include_str!("../../../../examples/python-guard/guard.py");
const RUST_RULE: &str = include_str!("../../../../examples/rust-guard/src/lib.rs");
const RUST_MANIFEST: &str = include_str!("../../../../examples/rust-guard/Cargo.toml");
const README: &str = include_str!("readme.md");

/// What the example gets from this workspace, and a project must have of its own.
const RUST_MANIFEST_END: &str = "
[profile.release]
lto = true
strip = true

# This keeps the project out of any workspace in a folder above it.
[workspace]
";

/// The guard's name where its folder's name has no ASCII letter.
const DEFAULT_NAME: &str = "guard";

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Python,
    Rust,
}

/// The parts of a project that depend on its language.
struct Project {
    /// The path of the file to edit.
    rule: &'static str,
    /// Each file's path and content.
    files: Vec<(&'static str, String)>,
    setup: &'static str,
    build: String,
    /// The folder that the build writes to, with its `/`, and the file's name there.
    built_in: &'static str,
    built_file: String,
}

impl Project {
    fn python(name: &str) -> Self {
        let rule = "guard.py";
        Self {
            rule,
            files: vec![
                (rule, PYTHON_RULE.to_owned()),
                (".gitignore", "*.wasm\n.venv\n__pycache__\n".to_owned()),
            ],
            setup: "pip install componentize-py==0.25.1",
            build: format!("componentize-py -d wit -w guard componentize guard -o {name}.wasm"),
            built_in: "",
            built_file: format!("{name}.wasm"),
        }
    }

    fn rust(name: &str) -> Self {
        let rule = "src/lib.rs";
        let manifest = RUST_MANIFEST.replace("rust-guard", name) + RUST_MANIFEST_END;
        Self {
            rule,
            files: vec![
                (rule, RUST_RULE.replace("../../wit/guard", "wit")),
                ("Cargo.toml", manifest),
                (".gitignore", "/target\n".to_owned()),
            ],
            setup: "rustup target add wasm32-wasip2",
            // Without `--target-dir`, the user's own cargo settings could move the component.
            build: "cargo build --release --target wasm32-wasip2 --target-dir target".to_owned(),
            built_in: "target/wasm32-wasip2/release/",
            built_file: format!("{}.wasm", name.replace('-', "_")),
        }
    }

    fn component(&self) -> String {
        [self.built_in, &self.built_file].concat()
    }

    fn readme(&self, name: &str) -> String {
        README
            .replace("{name}", name)
            .replace("{rule}", self.rule)
            .replace("{setup}", self.setup)
            .replace("{build}", &self.build)
            .replace("{component}", &self.component())
            .replace("{file}", &self.built_file)
    }
}

pub fn run(folder: &Path, language: Language) -> Result<Exit> {
    let name = name_of(&path::absolute(folder).context("cannot use that folder")?);
    let project = match language {
        Language::Python => Project::python(&name),
        Language::Rust => Project::rust(&name),
    };
    let common = [
        ("wit/guard.wit", WIT.to_owned()),
        ("cases.toml", CASES.to_owned()),
        ("README.md", project.readme(&name)),
    ];
    write_new(folder, &[&project.files[..], &common].concat())?;
    output::note(&format!(
        "Wrote a guard to {}. Its rule is in {}. In that folder, run:\n\n  {}\n  {}\n  \
         fofa-mcp guard test {} cases.toml",
        folder.display(),
        project.rule,
        project.setup,
        project.build,
        project.component(),
    ));
    Ok(Exit::Success)
}

/// The folder's name in a form that cargo takes, and that needs no quotes in any shell.
fn name_of(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name = without_keys(&name).to_ascii_lowercase();
    let words: Vec<_> = name
        .trim_start_matches(|c: char| !c.is_ascii_alphabetic())
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        DEFAULT_NAME.to_owned()
    } else {
        words.join("-")
    }
}

/// Writes no file at all if one of them exists.
fn write_new(folder: &Path, contents: &[(&str, String)]) -> Result<()> {
    let names = contents.iter().map(|(name, _)| *name);
    let taken: Vec<_> = names
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect();
    ensure!(
        taken.is_empty(),
        "{} already has {}, so nothing was written. Choose another folder.",
        folder.display(),
        taken.join(", ")
    );
    for (name, _) in contents {
        let path = folder.join(name);
        let parent = files::folder_of(&path);
        fs::create_dir_all(parent)
            .with_context(|| format!("cannot create the folder {}", parent.display()))?;
    }
    for (name, content) in contents {
        let path = folder.join(name);
        File::create_new(&path)
            .and_then(|mut file| file.write_all(content.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
