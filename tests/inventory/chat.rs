//! A stand-in for each chat service. It checks a request's shape, signature and size as the service's
//! own docs give them, and refuses one that is wrong as the service would.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::support::*;

pub const KINDS: [&str; 5] = ["dingtalk", "feishu", "wecom", "slack", "webhook"];
pub const TOKEN: &str = "T0kenOfTheChatRobot0123456789";
pub const SECRET: &str = "SECsigningSecret9876543210";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mood {
    #[default]
    Up,
    /// It refuses, with HTTP 200 where the service does so.
    Down,
    /// It takes the message, and never answers.
    Hanging,
    Redirecting,
}

#[derive(Clone, Default)]
struct State {
    mood: Mood,
    requests: usize,
    taken: Vec<Value>,
}

#[derive(Clone)]
pub struct Chat {
    pub kind: &'static str,
    port: u16,
    state: Watched<State>,
}

struct Post {
    query: BTreeMap<String, String>,
    headers: BTreeMap<String, String>,
    body: String,
}

impl Chat {
    pub fn start(kind: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let chat = Self {
            kind,
            port: listener.local_addr().unwrap().port(),
            state: Watched::default(),
        };
        let serving = chat.clone();
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|it| serving.answer(it))
        });
        chat
    }

    pub fn url(&self) -> String {
        format!(
            "http://127.0.0.1:{}/robot/send?access_token={TOKEN}",
            self.port
        )
    }

    fn is_signed(&self) -> bool {
        !["wecom", "slack"].contains(&self.kind)
    }

    /// Its section of the config, under its kind's name.
    pub fn section(&self) -> String {
        let (kind, name) = (self.kind, self.kind.to_uppercase());
        let secret = if self.is_signed() {
            "secret = '${CHAT_SECRET}'\n"
        } else {
            ""
        };
        format!("[alerts.{kind}]\nkind = '{kind}'\nurl = '${{{name}_URL}}'\n{secret}")
    }

    /// Gives `home` this chat's variables.
    pub fn known_to(&self, home: Home) -> Home {
        home.env(&format!("{}_URL", self.kind.to_uppercase()), self.url())
            .env("CHAT_SECRET", SECRET)
    }

    pub fn set(&self, mood: Mood) {
        self.state.update(|state| state.mood = mood);
    }

    pub fn requests(&self) -> usize {
        self.state.get().requests
    }

    /// The bodies that it has taken since it was last asked.
    pub fn take(&self) -> Vec<Value> {
        self.state.update(|state| std::mem::take(&mut state.taken))
    }

    /// The text of the one message that it has taken.
    #[track_caller]
    pub fn text(&self) -> Text {
        let taken = self.take();
        assert_eq!(taken.len(), 1, "{}: {taken:?}", self.kind);
        Text(self.text_of(&taken[0]).unwrap().to_owned())
    }

    pub fn wait_for_message(&self) {
        self.state
            .wait_until("a message", |state| !state.taken.is_empty());
    }

    pub fn text_of<'a>(&self, body: &'a Value) -> Option<&'a str> {
        match self.kind {
            "dingtalk" | "wecom" => body["text"]["content"]
                .as_str()
                .filter(|_| body["msgtype"] == "text"),
            "feishu" => body["content"]["text"]
                .as_str()
                .filter(|_| body["msg_type"] == "text"),
            _ => body["text"].as_str(),
        }
    }

    fn answer(&self, mut stream: TcpStream) {
        let Some(post) = read(&stream) else { return };
        let mood = self.state.get().mood;
        let verdict = match mood {
            Mood::Down | Mood::Redirecting => Err(format!("no robot at {}", self.url())),
            _ => self.check(&post),
        };
        self.state.update(|state| {
            state.requests += 1;
            state.taken.extend(verdict.clone().ok());
        });
        let (status, reply) = match (self.kind, verdict) {
            _ if mood == Mood::Hanging => return drop(stream.read(&mut [0])),
            _ if mood == Mood::Redirecting => ("307 -\r\nLocation: /elsewhere", json!({})),
            ("feishu", Ok(_)) => ("200 -", json!({"code": 0})),
            ("feishu", Err(why)) => ("200 -", json!({"code": 19021, "msg": why})),
            ("slack" | "webhook", Err(why)) => ("400 -", json!(why)),
            ("slack" | "webhook", Ok(_)) => ("200 -", json!("ok")),
            (_, Ok(_)) => ("200 -", json!({"errcode": 0})),
            (_, Err(why)) => ("200 -", json!({"errcode": 310_000, "errmsg": why})),
        };
        let _ = write!(stream, "HTTP/1.0 {status}\r\n\r\n{reply}");
    }

    fn check(&self, post: &Post) -> Result<Value, String> {
        let body: Value = serde_json::from_str(&post.body).map_err(|it| it.to_string())?;
        let text = self.text_of(&body).ok_or("wrong shape")?;
        let given =
            |map: &BTreeMap<String, String>, name: &str| map.get(name).cloned().unwrap_or_default();
        let is_recent = |time: &str, per_second: u64| {
            let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
            time.parse::<u64>()
                .is_ok_and(|time| now.abs_diff(time / per_second) < 3600)
        };
        let is_right = match self.kind {
            "dingtalk" => {
                let time = given(&post.query, "timestamp");
                let sign = BASE64_STANDARD.encode(hmac(SECRET, &format!("{time}\n{SECRET}")));
                is_recent(&time, 1000) && given(&post.query, "sign") == sign && text.len() <= 20_000
            }
            "feishu" => {
                let time = body["timestamp"].as_str().unwrap_or_default();
                let sign = BASE64_STANDARD.encode(hmac(&format!("{time}\n{SECRET}"), ""));
                is_recent(time, 1) && body["sign"] == sign && post.body.len() <= 20_000
            }
            "wecom" => text.len() <= 2048,
            "slack" => {
                !text.contains(['<', '>'])
                    && text.matches('&').count() == text.matches("&amp;").count()
            }
            _ => {
                given(&post.headers, "x-signature-256")
                    == format!("sha256={}", hex::encode(hmac(SECRET, &post.body)))
            }
        };
        let is_json = given(&post.headers, "content-type").starts_with("application/json");
        if is_right && is_json && given(&post.query, "access_token") == TOKEN {
            Ok(body)
        } else {
            Err("wrong signature or size".to_owned())
        }
    }
}

fn read(stream: &TcpStream) -> Option<Post> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok);
    let first = lines.next()?;
    let (_, query) = first
        .strip_prefix("POST ")?
        .split(' ')
        .next()?
        .split_once('?')
        .unwrap_or_default();
    let query = url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    let header = |line: String| {
        line.split_once(": ")
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.map_while(header).collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some(Post {
        query,
        headers,
        body: String::from_utf8(body).ok()?,
    })
}

/// RFC 2104, written out so that it owes nothing to the library that the program signs with.
fn hmac(key: &str, message: &str) -> Vec<u8> {
    let mut block = [0; 64];
    block[..key.len()].copy_from_slice(key.as_bytes());
    let hash = |pad: u8, text: &[u8]| {
        Sha256::new()
            .chain_update(block.map(|byte| byte ^ pad))
            .chain_update(text)
            .finalize()
    };
    hash(0x5c, &hash(0x36, message.as_bytes())).to_vec()
}
