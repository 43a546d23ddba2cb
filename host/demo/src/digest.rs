//! Values that only look like FOFA's hashes. Equal content has an equal hash, and none has none.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

pub fn digest<const BYTES: usize>(text: &str) -> [u8; BYTES] {
    let digest = Sha256::digest(text);
    std::array::from_fn(|index| digest[index])
}

pub fn hex_digest<const BYTES: usize>(text: &str) -> String {
    written::<BYTES>(text, hex::encode)
}

pub fn number_digest(text: &str) -> String {
    written(text, |bytes| i32::from_be_bytes(bytes).to_string())
}

pub fn fingerprint(text: &str) -> String {
    written::<16>(text, |bytes| BASE64_STANDARD.encode(bytes))
}

fn written<const BYTES: usize>(text: &str, write: fn([u8; BYTES]) -> String) -> String {
    if text.is_empty() {
        String::new()
    } else {
        write(digest(text))
    }
}
