//! What the scripted FOFA answers, and how it misbehaves while doing so.

use std::io::{self, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use super::Gate;

/// Short enough that no timeout for a single read ever fires.
const DRIBBLE_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    gate: Option<Gate>,
    delay: Duration,
    delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    Whole,
    Dribbled,
    Cut,
    Never,
}

impl Reply {
    pub fn raw(body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: String::new(),
            body: body.into(),
            gate: None,
            delay: Duration::ZERO,
            delivery: Delivery::Whole,
        }
    }

    pub fn json(body: Value) -> Self {
        Self::raw(body.to_string()).header("Content-Type", "application/json")
    }

    /// A successful search with these `results` and no more.
    pub fn rows(results: Value) -> Self {
        let total = results.as_array().map_or(0, Vec::len);
        Self::json(json!({"error": false, "size": total, "page": 1, "results": results}))
    }

    /// FOFA's refusal, which comes with HTTP 200.
    pub fn error(message: &str) -> Self {
        Self::json(json!({"error": true, "errmsg": message}))
    }

    pub fn bad_key() -> Self {
        Self::error("[-700] 账号无效")
    }

    pub fn no_points() -> Self {
        Self::error("[820031] F点余额不足")
    }

    pub fn too_fast() -> Self {
        Self::error("[45012] 请求速度过快").status(429)
    }

    pub fn server_fault() -> Self {
        Self::error("[-501] 服务错误,请稍候重试").status(503)
    }

    /// Keeps the connection open and silent, until the client hangs up.
    pub fn silence() -> Self {
        Self::raw("").delivered(Delivery::Never)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn gzip(self) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&self.body).unwrap();
        let body = encoder.finish().unwrap();
        Self { body, ..self }.header("Content-Encoding", "gzip")
    }

    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn held(self, gate: &Gate) -> Self {
        let gate = Some(gate.clone());
        Self { gate, ..self }
    }

    /// Sends the body a byte at a time.
    pub fn dribbled(self) -> Self {
        self.delivered(Delivery::Dribbled)
    }

    /// Closes the connection half-way through the body.
    pub fn cut(self) -> Self {
        self.delivered(Delivery::Cut)
    }

    fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// An error means that the connection is finished.
    pub(super) fn send(self, mut stream: &TcpStream) -> io::Result<()> {
        if self.delivery == Delivery::Never {
            return Ok(());
        }
        if let Some(gate) = &self.gate {
            gate.pass();
        }
        thread::sleep(self.delay);
        let (status, headers, length) = (self.status, &self.headers, self.body.len());
        let head = format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {length}\r\n\r\n");
        stream.write_all(head.as_bytes())?;
        match self.delivery {
            Delivery::Cut => {
                stream.write_all(&self.body[..length / 2])?;
                Err(io::ErrorKind::ConnectionAborted.into())
            }
            Delivery::Dribbled => self.body.iter().try_for_each(|byte| {
                thread::sleep(DRIBBLE_PAUSE);
                stream.write_all(&[*byte])
            }),
            _ => stream.write_all(&self.body),
        }
    }
}
