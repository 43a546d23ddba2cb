//! rmcp's stdio transport for reading, and our own writing.

use std::{future, io};

use rmcp::RoleServer;
use rmcp::model::JsonRpcMessage;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncBufReadExt, BufReader, DuplexStream};

use super::output::Output;
use super::structure::finish;
use super::unanswered::Unanswered;

/// The reader's own answers, to requests that are malformed or too long, are short.
const READER_ANSWER_BYTES: usize = 4096;

pub struct Stdio {
    reader: AsyncRwTransport<RoleServer, DuplexStream, DuplexStream>,
    output: Output,
    has_asked: bool,
    unanswered: Unanswered,
    /// A message that has been read, and waits for room. rmcp may drop `receive` at any await.
    next: Option<RxJsonRpcMessage<RoleServer>>,
}

impl Stdio {
    pub fn new(input: DuplexStream, output: Output) -> Self {
        let (written, read) = tokio::io::duplex(READER_ANSWER_BYTES);
        let for_reader = output.clone();
        tokio::spawn(async move {
            let mut answers = BufReader::new(read).split(b'\n');
            while let Some(line) = answers.next_segment().await? {
                for_reader.write_line(line).await?;
            }
            io::Result::Ok(())
        });
        Self {
            reader: AsyncRwTransport::new(input, written),
            output,
            has_asked: false,
            unanswered: Unanswered::default(),
            next: None,
        }
    }

    async fn read(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            // Until we have asked something, a response is stray. Before the handshake it would end rmcp.
            match self.reader.receive().await? {
                JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) if !self.has_asked => {}
                message => return Some(message),
            }
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, JsonRpcMessage::Request(_));
        self.unanswered.note_sent(&message);
        let written = serde_json::to_vec(&message)
            .map(|line| self.output.write_line(finish(line.into()).into()));
        async { written?.await }
    }

    /// Holds a request back while there is no room for its answer, which in the end makes the
    /// client's own writes wait.
    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        if self.next.is_none() {
            self.next = self.read().await;
        }
        if let Some(JsonRpcMessage::Request(request)) = &self.next {
            if !self.unanswered.has_room_for(&request.id) {
                // Only `send` makes room, and rmcp must drop this future in order to call it.
                future::pending::<()>().await;
            }
            self.output.room().await;
        }
        let message = self.next.take()?;
        self.unanswered.note_received(&message);
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        self.reader.close().await
    }
}
