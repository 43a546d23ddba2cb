//! Each tool's request, and the result that it makes of the reply.

pub(crate) mod account;
pub(crate) mod check;
pub(crate) mod host;
mod page;
pub(crate) mod rows;
pub(crate) mod search;
pub(crate) mod stats;
mod url;
