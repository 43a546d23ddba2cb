//! A stand-in for FOFA on loopback, so that anyone can try the server without a key.
//!
//! The rest of the host reaches it through the ordinary HTTP client and knows only its address and
//! key. Every asset is made up, under names and addresses that are reserved for documentation.

mod aggregate;
mod assets;
mod catalog;
mod cert;
mod digest;
mod endpoints;
mod fields;
mod products;
mod query;
mod quirks;
mod rejection;
mod search;
mod server;
mod story;
#[cfg(test)]
mod tests;

pub use server::start;

/// The demo's present in Unix time, `days_on` days after its first.
pub fn present(days_on: u16) -> u64 {
    assets::NOW + u64::from(days_on) * assets::DAY
}

/// The only key that the demo accepts. It opens nothing else.
pub const KEY: &str = "de30de30de30de30de30de30de30de30";
