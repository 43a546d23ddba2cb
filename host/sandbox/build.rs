//! Takes the built-in guests' digests now, so that a start with a warm code cache reads none of them.

use std::io::{self, Write};

use sha2::{Digest, Sha256};

#[expect(
    clippy::disallowed_methods,
    reason = "cargo reads a build script's stdout"
)]
fn main() -> io::Result<()> {
    let mut cargo = io::stdout();
    for name in ["policy", "inventory", "memory", "assembly"] {
        let path = format!("../components/{name}.wasm");
        let digest = Sha256::digest(std::fs::read(&path)?);
        writeln!(cargo, "cargo::rerun-if-changed={path}")?;
        writeln!(cargo, "cargo::rustc-env=SHA256_OF_{name}={digest:x}")?;
    }
    Ok(())
}
