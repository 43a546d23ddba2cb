//! The patterns' language: regular expressions that ignore case, with a shorthand for a version.

use regex_lite::{Regex, RegexBuilder};

/// What `{version}` stands for: `9`, `2.4.41`, `8.2p1`, `1.0.2k` or `22.7R2.4`.
const VERSION: &str = r"(?<version>\d+(?:\.\d+)*(?:r\d+\.\d+|[a-z]{1,5}\d*\b)?)";

/// The most memory that a compiled pattern may take. The time to match a byte grows with it.
const MAX_COMPILED_BYTES: usize = 64 * 1024;

/// The regular expression that a pattern stands for.
pub(crate) fn expand(pattern: &str) -> String {
    pattern.replace("{version}", VERSION)
}

/// Compiles a pattern. In a banner of several lines, `^` and `$` hold at each line.
pub(crate) fn compile(pattern: &str) -> Result<Regex, regex_lite::Error> {
    RegexBuilder::new(&expand(pattern))
        .case_insensitive(true)
        .multi_line(true)
        .crlf(true)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
}
