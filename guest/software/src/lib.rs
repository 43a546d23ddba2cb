//! Says which products a service runs, from what FOFA saw of it, and what is known about them.
//!
//! A [`Catalogue`] lists the [`Product`]s: the built-in ones and an operator's own. A
//! [`Recogniser`] finds them in the [`Texts`] of a row. [`Facts`] say whether a product's flaws
//! have been exploited, and whether a version's support has ended. Nothing here does I/O.
//!
//! ```
//! use fofa_software::{Catalogue, Facts, Recogniser, Texts};
//!
//! let catalogue = Catalogue::new(Vec::new())?;
//! let texts = Texts { server: "nginx/1.14.0 (Ubuntu)", ..Texts::default() };
//! let found = Recogniser::new(&catalogue).recognise(&texts);
//! assert_eq!(found[0].product.name, "nginx");
//! assert_eq!(found[0].distribution, Some("Ubuntu"));
//!
//! let ended = Facts::built_in().ended(found[0].product, &found[0].version, "2026-01-01");
//! assert_eq!(ended.map(|ended| ended.cycle).as_deref(), Some("1.14"));
//! # Ok::<(), fofa_software::BadProduct>(())
//! ```

mod catalogue;
mod facts;
mod feed;
mod literals;
mod no_login;
mod pattern;
mod prefilter;
mod product;
mod recogniser;
mod texts;
mod version;

pub use catalogue::{BadProduct, Catalogue};
pub use facts::{Ended, Exploited, Facts};
pub use feed::{Dated, Exploit, Feed, Release};
pub use no_login::answered_without_login;
pub use product::{Kind, Product};
pub use recogniser::{Recogniser, Sighting};
pub use texts::Texts;
pub use version::sort_key;
