//! Joins the TOML files in `catalogue/` into one JSON list, so that a guest links no TOML parser.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=catalogue");
    let mut paths = Vec::new();
    for entry in fs::read_dir("catalogue")? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "toml"));
    paths.sort();

    let mut products = Vec::new();
    for path in paths {
        let mut file: Value = toml::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let listed = file["products"].as_array_mut();
        products.append(listed.ok_or_else(|| format!("{} has no products", path.display()))?);
    }
    // Only the tests use the examples, and they read the TOML files.
    for product in products.iter_mut().filter_map(Value::as_object_mut) {
        product.remove("examples");
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(
        folder.join("catalogue.json"),
        serde_json::to_vec(&products)?,
    )?;
    Ok(())
}
