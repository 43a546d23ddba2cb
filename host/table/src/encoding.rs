//! From bytes to text, in the encoding that the user or a byte order mark names.

use std::io::Read;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A text encoding, parsed from a name such as `gbk`. The default is UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes())
            .map(Self)
            .ok_or("use a name such as utf-8, gbk, big5, shift_jis, utf-16le or windows-1252")
    }
}

impl TryFrom<String> for Encoding {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl From<Encoding> for &'static str {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name()
    }
}

impl Encoding {
    /// The encoding of a file that begins with `start`, where a byte order mark has the last word.
    pub(crate) fn or_marked(self, start: &[u8]) -> Self {
        encoding_rs::Encoding::for_bom(start).map_or(self, |(marked, _)| Self(marked))
    }

    /// Turns `bytes` into UTF-8, which must still pass [`Self::check`].
    pub(crate) fn decoder(self, bytes: impl Read) -> impl Read {
        DecodeReaderBytesBuilder::new()
            .encoding(Some(self.0).filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes)
    }

    /// Refuses what the decoder gave for `line`, if the file had bytes of another encoding there.
    pub(crate) fn check(self, decoded: &[u8], line: u64) -> Result<&str> {
        // The decoder writes U+FFFD for bad bytes. In Unicode, the file itself may have one.
        let is_unicode = [UTF_8, UTF_16LE, UTF_16BE].contains(&self.0);
        str::from_utf8(decoded)
            .ok()
            .filter(|text| is_unicode || !text.contains(char::REPLACEMENT_CHARACTER))
            .ok_or_else(|| self.mismatch(line))
    }

    pub(crate) fn mismatch(self, line: u64) -> Error {
        anyhow!(
            "line {line} is not {} text. Save it as UTF-8, or name its encoding, such as \
             `--encoding gbk`, `--encoding windows-1252` or `--encoding utf-16le`",
            self.0.name()
        )
    }
}
