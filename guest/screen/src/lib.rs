//! Screening of text that strangers wrote, before a model or a terminal reads it.
//!
//! Every check takes time in proportion to its input, and builds no table at run time.

pub mod hidden;
pub mod orders;
#[cfg(feature = "poison")]
pub mod poison;
pub mod secrets;
