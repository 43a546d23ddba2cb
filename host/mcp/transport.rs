//! rmcp's stdio transport for reading, and our own writing.
//!
//! A result holds its JSON twice, as text and as `structuredContent`. rmcp wants the second as a
//! tree, and building, writing and freeing that tree would take a third of a search's time. So
//! the text is written in both places.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock, JsonRpcMessage, RequestId, ServerResult};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, DuplexStream};
use tokio::sync::Mutex;

use super::input::Input;

/// Stands for "the same as the text". It is random, so that no relayed result can hold it.
static SAME_AS_TEXT: LazyLock<Value> =
    LazyLock::new(|| json!({"same": uuid::Uuid::new_v4().to_string()}));

/// The reader's own answers, to lines that it cannot parse, are short.
const READER_ANSWER_BYTES: usize = 4096;

pub fn structured_result(json: String, is_error: bool) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(json)]);
    result.structured_content = Some(SAME_AS_TEXT.clone());
    result.is_error = Some(is_error);
    result
}

pub struct Stdio {
    reader: AsyncRwTransport<RoleServer, Input, DuplexStream>,
    /// While a client is not reading, lines wait here, and not each on a thread.
    turn: Arc<Mutex<()>>,
}

impl Stdio {
    pub fn new(input: Input) -> Self {
        let (written, read) = tokio::io::duplex(READER_ANSWER_BYTES);
        let turn = Arc::<Mutex<()>>::default();
        let reader_turn = turn.clone();
        tokio::spawn(async move {
            let mut answers = BufReader::new(read).split(b'\n');
            while let Some(line) = answers.next_segment().await? {
                write_line(&reader_turn, line).await?;
            }
            io::Result::Ok(())
        });
        Self {
            reader: AsyncRwTransport::new(input, written),
            turn,
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let turn = self.turn.clone();
        async move { write_line(&turn, encode(message)?).await }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        self.reader.receive().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.reader.close().await
    }
}

#[derive(Serialize)]
struct Response<'a> {
    jsonrpc: &'static str,
    id: &'a RequestId,
    result: WithStructure<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WithStructure<'a> {
    #[serde(flatten)]
    rest: &'a CallToolResult,
    structured_content: &'a RawValue,
}

fn encode(mut message: TxJsonRpcMessage<RoleServer>) -> serde_json::Result<Vec<u8>> {
    if let JsonRpcMessage::Response(response) = &mut message
        && let ServerResult::CallToolResult(result) = &mut response.result
        && result
            .structured_content
            .take_if(|content| *content == *SAME_AS_TEXT)
            .is_some()
        && let Some(block) = result.content.first().and_then(ContentBlock::as_text)
    {
        let result = WithStructure {
            rest: result,
            structured_content: serde_json::from_str(&block.text)?,
        };
        // Twice the text, and its escapes.
        let mut line = Vec::with_capacity(block.text.len() * 5 / 2);
        serde_json::to_writer(
            &mut line,
            &Response {
                jsonrpc: "2.0",
                id: &response.id,
                result,
            },
        )?;
        return Ok(line);
    }
    serde_json::to_vec(&message)
}

async fn write_line(turn: &Mutex<()>, mut line: Vec<u8>) -> io::Result<()> {
    line.push(b'\n');
    let _turn = turn.lock().await;
    tokio::task::spawn_blocking(move || io::stdout().lock().write_all(&line)).await?
}
