//! Stdin, with word of its end. rmcp would wait some seconds more for calls in flight.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf, Stdin};
use tokio_util::sync::CancellationToken;

pub struct Input {
    stdin: Stdin,
    ended: CancellationToken,
}

impl Input {
    pub fn open() -> (Self, CancellationToken) {
        let ended = CancellationToken::new();
        (
            Self {
                stdin: tokio::io::stdin(),
                ended: ended.clone(),
            },
            ended,
        )
    }
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let result = ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.ended.cancel();
        }
        Poll::Ready(result)
    }
}
