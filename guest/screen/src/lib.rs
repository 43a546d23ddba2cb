//! Screening of text that strangers wrote, before a model or a terminal reads it.

pub mod hidden;
