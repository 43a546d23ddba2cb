//! Screening of text that strangers wrote, before a model or a terminal reads it.
//!
//! Every check takes time in proportion to its input, and compiles no regular expression.

pub mod hidden;
pub mod injection;
#[cfg(feature = "poison")]
pub mod poison;
mod prefilter;
pub mod secrets;

pub use prefilter::Prefilter;
