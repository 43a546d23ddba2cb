//! Stdin, a line at a time, mended where rmcp would drop a request without an answer.

use std::io::{self, BufRead, Read};
use std::thread;

use fofa_screen::surrogates;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Room for the largest arguments. A longer line goes on in pieces, for rmcp to refuse.
const MAX_PIECE_BYTES: u64 = 2 << 20;
const BUFFER_BYTES: usize = 64 << 10;

/// The lines, and word of their end.
pub fn open() -> io::Result<(DuplexStream, CancellationToken)> {
    let (lines, mended) = tokio::io::duplex(BUFFER_BYTES);
    let ended = CancellationToken::new();
    let (guard, runtime) = (ended.clone().drop_guard(), Handle::current());
    // tokio's own stdin would wake a thread for the next read, while a call waits to start.
    thread::Builder::new().name("stdin".into()).spawn(move || {
        let _guard = guard;
        forward(lines, &runtime)
    })?;
    Ok((mended, ended))
}

fn forward(mut lines: DuplexStream, runtime: &Handle) -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    let mut send = |text: &str| runtime.block_on(lines.write_all(text.as_bytes()));
    loop {
        let mut piece = Vec::new();
        let mut source = stdin.by_ref().take(MAX_PIECE_BYTES);
        if source.read_until(b'\n', &mut piece)? == 0 {
            // The last line may lack its end.
            return send("\n");
        }
        // JavaScript sends half a surrogate pair for a string that was cut inside an emoji.
        send(&surrogates::mend(&String::from_utf8_lossy(&piece)))?;
    }
}
