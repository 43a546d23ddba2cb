//! Downloads of the exports and reports that a topic's clients have made.

use std::time::Instant;

use fofa_base::{ErrorKind, Principal, agent_files, text};
use fofa_gate::config::topic_slug;
use fofa_store::audit::{Closing, Opening};
use futures_util::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use percent_encoding::percent_decode_str;
use serde_json::json;
use tokio::fs::File;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use url::Url;

use crate::response::{self, Answered, Refusal, Response};
use crate::routes::Server;

pub const PATH: &str = "/files/";

/// Each read is a trip to another thread, so reads are large.
const CHUNK_BYTES: usize = 256 << 10;

pub fn url_of(site: &Url, topic: &str) -> Url {
    let mut url = site.clone();
    url.set_path(&format!("{PATH}{}", topic_slug(topic)));
    url
}

impl Server {
    /// `path` is a topic and a name. Another topic's file looks the same as one that is not there.
    pub(crate) async fn download(&self, principal: &Principal, path: &str) -> Answered {
        let (started, arguments) = (Instant::now(), json!({"file": path}));
        let opening = Opening {
            client: principal.client_name().map(String::from),
            topic: principal.topic.clone(),
            plan: "files".to_owned(),
            method: "download".to_owned(),
            fingerprint: text::fingerprint(path),
            ..Opening::default()
        };
        let record = self.roster.audit.open_record(opening, &arguments).await?;
        let response = match self.gate.admits(principal).await {
            true => open(principal, path).await,
            false => None,
        };
        let closing = Closing {
            error: response.is_none().then_some(ErrorKind::NotFound),
            duration: started.elapsed(),
            ..Closing::default()
        };
        self.roster
            .audit
            .close_record(record, closing, &json!({"ok": response.is_some()}))
            .await;
        response.ok_or_else(|| Refusal {
            message: "This client's topic has no such file.".to_owned(),
            ..Refusal::not_found()
        })
    }
}

async fn open(principal: &Principal, path: &str) -> Option<Response> {
    let encoded = path
        .strip_prefix(&topic_slug(&principal.topic))?
        .strip_prefix('/')?;
    let name = percent_decode_str(encoded).decode_utf8().ok()?;
    let name = agent_files::file_name(Some(name.into_owned()), "").ok()?;
    let file = File::open(principal.folder.join(agent_files::FOLDER).join(name))
        .await
        .ok()?;
    // An export that is still running goes on writing.
    let length = file
        .metadata()
        .await
        .ok()
        .filter(|metadata| metadata.is_file())?
        .len();
    let chunks = ReaderStream::with_capacity(file.take(length), CHUNK_BYTES).map_ok(Frame::data);
    let mut response = Response::new(StreamBody::new(chunks).boxed_unsync());
    // A report is strangers' text, and must never be a page of this origin.
    for (name, value) in [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment"),
        (CONTENT_SECURITY_POLICY, "sandbox"),
        (CONTENT_LENGTH, &length.to_string()),
    ] {
        response::set(&mut response, name, value);
    }
    Some(response)
}
