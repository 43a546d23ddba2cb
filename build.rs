//! Has the linker put the functions of `hot-functions.txt` side by side, in a `dist` build for Linux.
//!
//! The kernel maps an executable 64 KiB at a time. Scattered, the code that a start and a search run
//! makes half of all the code resident. `scripts/bench/hot_functions.py` writes the list.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const HOT_FUNCTIONS: &str = "hot-functions.txt";

#[expect(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    reason = "a build script speaks with cargo, and sees no key"
)]
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    // Of our profiles, only `dist` has this level. Other builds may use a linker that reads no script, such as mold.
    if env::var("OPT_LEVEL")? != "3" || env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let sections: String = fs::read_to_string(HOT_FUNCTIONS)?
        .lines()
        .map(|name| format!(".text.{name}* .text.unlikely.{name}*\n"))
        .collect();
    let script = PathBuf::from(env::var("OUT_DIR")?).join("hot.ld");
    fs::write(
        &script,
        format!("SECTIONS {{ .text.hot : {{ *({sections}) }} }} INSERT BEFORE .text;"),
    )?;
    println!("cargo::rustc-link-arg-bins=-T");
    println!("cargo::rustc-link-arg-bins={}", script.display());
    Ok(())
}
