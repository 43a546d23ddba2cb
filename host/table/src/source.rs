//! An open file, which can be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::{Encoding, is_padding};

/// This much of a file's start tells its format.
const START_BYTES: u64 = 4096;

/// What a ZIP archive (XLSX, ODS) and a compound file (XLS) begin with.
const WORKBOOK_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

#[derive(Debug)]
pub struct Source {
    pub file: File,
    pub encoding: Encoding,
    pub is_workbook: bool,
}

impl Source {
    pub fn open(path: &Path, encoding: Encoding) -> Result<Self> {
        ensure!(!path.is_dir(), "it is a folder");
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            Self::new(file, encoding)
        } else {
            Self::copy_of(file, encoding)
        }
    }

    /// A source for what can be read only once, such as a pipe.
    pub fn copy_of(mut bytes: impl Read, encoding: Encoding) -> Result<Self> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut bytes, &mut copy)?;
        Self::new(copy, encoding)
    }

    fn new(mut file: File, encoding: Encoding) -> Result<Self> {
        file.rewind()?;
        let start = start_of(&file)?;
        Ok(Self {
            file,
            encoding: encoding.or_marked(&start),
            is_workbook: WORKBOOK_SIGNATURES.iter().any(|it| start.starts_with(it)),
        })
    }

    /// The file from its start, as the decoder gives it.
    pub fn text(&self) -> Result<impl BufRead> {
        (&self.file).rewind()?;
        Ok(BufReader::new(self.encoding.decoder(&self.file)))
    }

    /// The first characters of the text that are not padding.
    pub fn first_text(&self) -> Result<String> {
        let start = start_of(self.text()?)?;
        let start = String::from_utf8_lossy(&start);
        Ok(start.trim_matches(is_padding).to_owned())
    }
}

fn start_of(bytes: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}
