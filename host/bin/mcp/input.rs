//! Stdin, a line at a time, repaired or refused where rmcp would drop a request without an answer.

use std::io::{self, BufRead, Read};
use std::thread;

use fofa_base::surrogates;
use rmcp::model::{ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::output::Output;

/// A line that rmcp takes must be repaired whole. A longer one goes on in pieces, for rmcp to refuse.
const MAX_PIECE_BYTES: u64 = DEFAULT_MAX_LINE_LENGTH as u64;
const BUFFER_BYTES: usize = 64 << 10;

/// The lines, and word of their end.
pub fn open(output: Output) -> io::Result<(DuplexStream, CancellationToken)> {
    let (lines, repaired) = tokio::io::duplex(BUFFER_BYTES);
    let ended = CancellationToken::new();
    let (guard, runtime) = (ended.clone().drop_guard(), Handle::current());
    // tokio's own stdin would wake a thread for the next read, while a call waits to start.
    thread::Builder::new().name("stdin".into()).spawn(move || {
        let _guard = guard;
        // A write fails only when the server is ending anyway.
        let _ = runtime.block_on(forward(lines, output));
    })?;
    Ok((repaired, ended))
}

/// This has its thread to itself, so it may block.
async fn forward(mut lines: DuplexStream, output: Output) -> io::Result<()> {
    while let Some(piece) = read_piece() {
        let piece = String::from_utf8_lossy(&piece);
        // JavaScript sends half a surrogate pair for a string that was cut inside an emoji.
        let piece = surrogates::repair(&piece);
        match refusal(&piece) {
            Some(refusal) => output.write_line(serde_json::to_vec(&refusal)?).await?,
            None => lines.write_all(piece.as_bytes()).await?,
        }
    }
    // The last line may lack its end.
    lines.write_all(b"\n").await
}

fn read_piece() -> Option<Vec<u8>> {
    let mut piece = Vec::new();
    let mut stdin = io::stdin().lock().take(MAX_PIECE_BYTES);
    if let Err(error) = stdin.read_until(b'\n', &mut piece) {
        tracing::error!("stdin cannot be read: {error}");
        return None;
    }
    (!piece.is_empty()).then_some(piece)
}

/// The answer to a request that is JSON, but nested too deeply or with a number out of range.
fn refusal(line: &str) -> Option<ServerJsonRpcMessage> {
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
        #[serde(rename = "method")]
        _method: IgnoredAny,
    }
    let cause = serde_json::from_str::<Value>(line).err()?;
    let request: Request = serde_json::from_str(line).ok()?;
    let error = ErrorData::invalid_request(format!("The request cannot be read: {cause}."), None);
    Some(ServerJsonRpcMessage::error(error, Some(request.id)))
}
