//! The team's server, and the least of an HTTP client. It speaks HTTP/1.0, so a body ends with its
//! connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use crate::support::*;

pub struct Team {
    pub process: Process,
    pub address: String,
}

impl Team {
    #[track_caller]
    pub fn start(home: &Home) -> Self {
        let process = home.spawn(&["serve", "--http", "127.0.0.1:0"]);
        let address = process
            .wait_for_log("listening on http://")
            .replace("/mcp", "");
        Self { process, address }
    }

    pub fn request(&self, line: &str) -> Outgoing {
        Outgoing::new(&self.address, line)
    }

    /// A client of revision 2026-07-28.
    pub fn client(&self, token: &str) -> Client {
        Client {
            address: self.address.clone(),
            token: token.to_owned(),
            session: None,
        }
    }
}

pub struct Outgoing {
    address: String,
    line: String,
    headers: Vec<(String, String)>,
    body: String,
}

impl Outgoing {
    fn new(address: &str, line: &str) -> Self {
        let request = Self {
            address: address.to_owned(),
            line: line.to_owned(),
            headers: Vec::new(),
            body: String::new(),
        };
        request
            .header("Host", address)
            .header("Accept", "application/json, text/event-stream")
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        let mut request = self.without(name);
        request.headers.push((name.to_owned(), value.to_owned()));
        request
    }

    pub fn without(mut self, header: &str) -> Self {
        self.headers.retain(|(other, _)| other != header);
        self
    }

    pub fn bearer(self, token: &str) -> Self {
        self.header("Authorization", &format!("Bearer {token}"))
    }

    pub fn body(self, content_type: &str, body: String) -> Self {
        let request = self
            .header("Content-Type", content_type)
            .header("Content-Length", &body.len().to_string());
        Self { body, ..request }
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let encoded = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish();
        self.body("application/x-www-form-urlencoded", encoded)
    }

    /// Sends the request, and waits for nothing.
    pub fn begin(self) -> Incoming {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(HANG_GUARD)).unwrap();
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        stream
            .write_all(format!("{} HTTP/1.0\r\n{headers}\r\n{}", self.line, self.body).as_bytes())
            .unwrap();
        Incoming {
            stream: BufReader::new(stream),
            head: String::new(),
        }
    }

    pub fn send(self) -> Response {
        self.begin().finish()
    }
}

pub struct Incoming {
    stream: BufReader<TcpStream>,
    head: String,
}

impl Incoming {
    pub fn status(&mut self) -> u16 {
        while !self.head.ends_with("\r\n\r\n") {
            assert!(
                self.stream.read_line(&mut self.head).unwrap() > 0,
                "no response"
            );
        }
        self.head.split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub fn finish(mut self) -> Response {
        let (status, mut body) = (self.status(), String::new());
        self.stream.read_to_string(&mut body).unwrap();
        assert_no_key(&body);
        Response {
            status,
            head: Text(self.head),
            body: Text(body),
        }
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: Text,
    pub body: Text,
}

impl Response {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> String {
        let value = self
            .head
            .0
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap().to_owned()
    }

    /// The JSON-RPC response, whether it came alone or as a stream's last event.
    #[track_caller]
    pub fn message(&self) -> Value {
        let event = self
            .body
            .0
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("data: "));
        serde_json::from_str(event.unwrap_or(&self.body.0)).unwrap()
    }

    #[track_caller]
    pub fn outcome(self) -> Outcome {
        Outcome::of(&self.is(200).message())
    }
}

#[derive(Clone)]
pub struct Client {
    address: String,
    pub token: String,
    pub session: Option<String>,
}

impl Client {
    /// The same client, in a session of the revisions that have one.
    #[track_caller]
    pub fn in_session(&self) -> Self {
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let greeted = self
            .post(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
            .send()
            .is(200);
        let client = Self {
            session: Some(greeted.header("mcp-session-id")),
            ..self.clone()
        };
        client
            .post(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
            .send()
            .is(202);
        client
    }

    pub fn http(&self, line: &str) -> Outgoing {
        let request = Outgoing::new(&self.address, line).bearer(&self.token);
        match &self.session {
            Some(session) => request.header("Mcp-Session-Id", session),
            None => request,
        }
    }

    fn post(&self, message: Value) -> Outgoing {
        self.http("POST /mcp")
            .body("application/json", message.to_string())
    }

    pub fn request(&self, method: &str, params: Value) -> Outgoing {
        let id = uuid::Uuid::new_v4().to_string();
        let message = |params| {
            self.post(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
        };
        match self.session {
            Some(_) => message(params),
            None => message(without_handshake(params))
                .header("MCP-Protocol-Version", "2026-07-28")
                .header("Mcp-Method", method),
        }
    }

    pub fn begin(&self, tool: &str, arguments: Value) -> Incoming {
        let request = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        request.header("Mcp-Name", tool).begin()
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Outcome {
        self.begin(tool, arguments).finish().outcome()
    }

    #[track_caller]
    pub fn search(&self, more: Value) -> Outcome {
        self.call("fofa_search", merged(json!({"query": QUERY}), more))
    }
}
