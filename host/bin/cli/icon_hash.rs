//! `fofa-mcp icon-hash`: the hash under which FOFA indexes a site's icon.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fofa_base::text;

use super::exit::Exit;
use super::output;

/// Icons are a few kilobytes.
const MAX_ICON_BYTES: u64 = 16 << 20;

/// The recipe wraps base64 at 76 columns, as Python's `encodebytes` does.
const BYTES_PER_LINE: usize = 57;

pub fn run(path: &Path) -> Result<Exit> {
    let icon = File::open(path).and_then(|file| text::read_bounded(file, MAX_ICON_BYTES));
    let icon = icon.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        infer::is_image(&icon) || is_svg(&icon),
        "{} is not an image. A site without an icon often answers with an HTML page instead.",
        path.display()
    );
    let lines = icon
        .chunks(BYTES_PER_LINE)
        .map(|line| STANDARD.encode(line) + "\n");
    let hash = murmur3::murmur3_32(&mut lines.collect::<String>().as_bytes(), 0)?;
    output::line(format_args!("icon_hash=\"{}\"", hash.cast_signed()))?;
    Ok(Exit::Success)
}

/// Its first element is `svg`. A page that merely holds one has others before it.
fn is_svg(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let uncommented = text.split("-->").flat_map(|part| part.split("<!--").next());
    let mut tags = uncommented.flat_map(|part| part.split('<').skip(1));
    tags.find(|tag| !tag.starts_with(['?', '!']))
        .is_some_and(|tag| tag.starts_with("svg"))
}
