//! The host's store, with a type for each collection's documents.

use std::borrow::Cow;
use std::fmt::Display;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::wit::{RefusalKind, store};
use crate::{Refusal, Result};

/// A stored document, which serialises as one object: `id`, the body's keys, and `created_at`.
#[derive(Serialize)]
pub struct Stored<T> {
    pub id: String,
    #[serde(flatten)]
    pub body: T,
    pub created_at: String,
}

pub struct Collection<T> {
    name: Cow<'static, str>,
    documents: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Collection<T> {
    /// The most documents that the host gives for one [`find`](Self::find).
    pub const MAX_FOUND: u32 = 200;

    /// Declares a collection. Name it for one document, as in `note`: refusals use the word.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name: Cow::Borrowed(name),
            documents: PhantomData,
        }
    }

    /// Declares one of a family of collections, such as a collection for each category.
    pub fn within(family: &str, name: &str) -> Self {
        Self {
            name: format!("{family}/{name}").into(),
            documents: PhantomData,
        }
    }

    /// Stores a document under a new id. `text` is what [`find`](Self::find) matches against.
    pub fn add(&self, body: T, text: &str) -> Result<Stored<T>> {
        let added = store::add(&self.name, &encode(&body)?, text).map_err(storage)?;
        Ok(Stored {
            id: added.id,
            body,
            created_at: added.created_at,
        })
    }

    /// Stores a document, which replaces any with that id and counts as the newest.
    pub fn put(&self, id: &str, body: &T, text: &str) -> Result<()> {
        store::put(&self.name, id, &encode(body)?, text)
            .map(drop)
            .map_err(storage)
    }

    pub fn get(&self, id: &str) -> Result<Option<Stored<T>>> {
        store::get(&self.name, id)
            .map_err(storage)?
            .map(decode)
            .transpose()
    }

    /// Gets the document for an id that the caller gave, or refuses the call.
    pub fn require(&self, id: &str) -> Result<Stored<T>> {
        self.get(id)?.ok_or_else(|| {
            Refusal::not_found(format!(
                "No {} has the id `{id}`. Use an `id` from an earlier result.",
                self.name
            ))
        })
    }

    pub fn remove(&self, id: &str) -> Result<bool> {
        store::remove(&self.name, id).map_err(storage)
    }

    pub fn count(&self) -> Result<u64> {
        store::count(&self.name).map_err(storage)
    }

    /// Finds the documents with every one of `words`, best first. With no words, the newest come
    /// first.
    pub fn find(&self, words: &str, offset: u32, limit: u32) -> Result<Vec<Stored<T>>> {
        let found = store::find(&self.name, words, offset, limit).map_err(storage)?;
        found.into_iter().map(decode).collect()
    }
}

fn encode(body: &impl Serialize) -> Result<String> {
    serde_json::to_string(body).map_err(storage)
}

fn decode<T: DeserializeOwned>(document: store::Document) -> Result<Stored<T>> {
    Ok(Stored {
        body: serde_json::from_str(&document.body).map_err(storage)?,
        id: document.id,
        created_at: document.created_at,
    })
}

fn storage(cause: impl Display) -> Refusal {
    Refusal::new(
        RefusalKind::Storage,
        format!("Nothing was changed: {cause}."),
    )
}
