//! A command's file, which the server writes among the client's own, and which is then brought here.

use std::io::{self, Write};
use std::path::{Path, absolute};

use fofa_base::{ErrorKind, Failure, Progress, files, output, text};
use fofa_gate::Envelope;
use fofa_http::command_line::Request;
use fofa_keys::http::{self, Method, Response};
use tokio::sync::mpsc::UnboundedSender;

use super::Remote;

/// This much of a file's name tells it apart in the audit.
const MAX_NAME_CHARS: usize = 40;

/// A CSV file begins with this, for Excel. What goes to stdout does not.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl Remote {
    /// Without a `path`, the file goes to stdout.
    pub(super) async fn fetch_file(
        &self,
        request: Request,
        path: Option<&Path>,
        progress: UnboundedSender<Progress>,
    ) -> Result<Envelope, Failure> {
        let unwritable = |error: io::Error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::cancelled(),
            _ => ErrorKind::Storage.because(format!(
                "Cannot write {}: {error}.",
                path.unwrap_or(Path::new("stdout")).display()
            )),
        };
        // Nothing is spent on a file that cannot be saved.
        let target = path
            .map(files::follow_links)
            .transpose()
            .map_err(unwritable)?;
        if target
            .as_ref()
            .is_some_and(|target| target.exists() && !target.is_file())
        {
            return Err(unwritable(io::Error::other("it is no ordinary file")));
        }
        let mut draft = target
            .as_deref()
            .map(files::draft_of)
            .transpose()
            .map_err(unwritable)?;

        let request = Request {
            file: Some(name_on_server(path)),
            ..request
        };
        let mut envelope = self.ask(request, Some(progress)).await?;
        let url = envelope
            .json
            .as_object_mut()
            .and_then(|result| result.shift_remove("url"));
        let Some(url) = url.as_ref().and_then(|url| url.as_str()) else {
            return Ok(envelope);
        };
        let (_, below) = url.rsplit_once("/files/").ok_or_else(|| self.foreign())?;
        let address = format!("files/{below}");
        let mut response = self.send(Method::GET, &address, String::new()).await?;
        let mut is_first = true;
        let mut pending = Vec::new();
        while let Some(mut lines) = self.next_lines(&mut response, &mut pending).await? {
            if std::mem::take(&mut is_first)
                && draft.is_none()
                && lines.starts_with(BYTE_ORDER_MARK)
            {
                lines.drain(..BYTE_ORDER_MARK.len());
            }
            let written = match &mut draft {
                Some(draft) => draft.write_all(&lines),
                None => output::stdout_escaped(&lines),
            };
            written.map_err(unwritable)?;
        }
        if let Some((draft, target)) = draft.zip(target) {
            draft.as_file().sync_all().map_err(unwritable)?;
            draft
                .persist(target)
                .map_err(|unsaved| unwritable(unsaved.error))?;
        }
        if envelope.json["summary"]["can_resume"] != true || path.is_none() {
            // A file that stays expires by itself.
            let _ = self.send(Method::DELETE, &address, String::new()).await;
        }
        if path.is_none() && envelope.json["summary"]["can_resume"] == true {
            envelope.json["summary"]["can_resume"] = false.into();
        }
        envelope.json["path"] = path.map(|path| path.to_string_lossy()).into();
        Ok(envelope)
    }

    /// The next whole lines of a download, and at its end the rest. Stdout's filter must see whole characters.
    async fn next_lines(
        &self,
        response: &mut Response,
        pending: &mut Vec<u8>,
    ) -> Result<Option<Vec<u8>>, Failure> {
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| self.unreachable(&http::cause(error)))?
        {
            let earlier = pending.len();
            pending.extend_from_slice(&chunk);
            if let Some(end) = memchr::memrchr(b'\n', &chunk) {
                return Ok(Some(pending.drain(..=earlier + end).collect()));
            }
        }
        Ok(Some(std::mem::take(pending)).filter(|rest| !rest.is_empty()))
    }
}

/// The same path gets the same name, by which `--resume` finds an export again.
fn name_on_server(path: Option<&Path>) -> String {
    let Some(path) = path else {
        return format!("stdout-{}", uuid::Uuid::new_v4().simple());
    };
    let whole = absolute(path).unwrap_or(path.to_owned());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let plain = name
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c));
    let plain: String = plain.take(MAX_NAME_CHARS).collect();
    format!(
        "{}-{}",
        text::fingerprint(&whole.to_string_lossy()),
        plain.trim_end_matches('.')
    )
}
