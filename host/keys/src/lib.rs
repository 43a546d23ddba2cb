//! The only code that can read a FOFA key, or a webhook's URL and secret.
//!
//! Keys come in through [`Variables`], and leave in one way: [`Credentials::get`] adds one to a
//! request for the API base that it was configured with. Only [`TypedKey::save`] writes one, into
//! `.env`. No public item returns a key's text or a signed URL. Every key that is read is made
//! known to the writers of `fofa_base::output`, which remove it from whatever the process writes.

mod accounts;
mod client;
pub mod environment;
pub mod http;
mod key;
mod login;
pub mod scrub;
pub mod token;
mod variables;
pub mod webhook;

pub use accounts::{Accounts, Credentials};
pub use client::{Response, SendError};
pub use key::{learn_if_key_shaped, occur_in};
pub use login::TypedKey;
pub use variables::Variables;
