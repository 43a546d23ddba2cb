//! Stdin, a line at a time, mended where rmcp would drop a request without an answer.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio_util::sync::CancellationToken;

use crate::text;

/// Room for the largest arguments. A longer line goes on in pieces, for rmcp to refuse.
const MAX_PIECE_BYTES: u64 = 2 << 20;
const BUFFER_BYTES: usize = 64 << 10;

/// The lines, and word of their end.
pub fn open() -> (DuplexStream, CancellationToken) {
    let (lines, mended) = tokio::io::duplex(BUFFER_BYTES);
    let ended = CancellationToken::new();
    let guard = ended.clone().drop_guard();
    tokio::spawn(async move {
        let _guard = guard;
        forward(lines).await
    });
    (mended, ended)
}

async fn forward(mut lines: DuplexStream) -> io::Result<()> {
    let mut stdin = BufReader::with_capacity(BUFFER_BYTES, tokio::io::stdin());
    loop {
        let mut piece = Vec::new();
        if (&mut stdin)
            .take(MAX_PIECE_BYTES)
            .read_until(b'\n', &mut piece)
            .await?
            == 0
        {
            // The last line may lack its end.
            return lines.write_all(b"\n").await;
        }
        // JavaScript sends half a surrogate pair for a string that was cut inside an emoji.
        let piece = String::from_utf8_lossy(&piece);
        lines
            .write_all(text::without_lone_surrogates(&piece).as_bytes())
            .await?;
    }
}
