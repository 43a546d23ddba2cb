//! The scripted server over streamable HTTP, one request to a connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::{Value, json};

use super::poll_until;
use super::script::{Action, Folder, answer_after, flood};

/// The id of the last event before a stream is cut.
const CUT_AT: &str = "event-1";

pub fn listen(folder: Folder) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let folder = folder.clone();
            thread::spawn(move || answer(&folder, &stream));
        }
    });
    url
}

fn answer(folder: &Folder, mut stream: &TcpStream) -> io::Result<()> {
    let (request, message) = read_request(stream)?;
    folder.log("http", &request)?;
    let script = folder.script();
    let is_sse = script["sse"] == true;
    let head = |status: &str| {
        let kind = match is_sse {
            true => "text/event-stream",
            false => "application/json",
        };
        let session = script["session"].as_str();
        let session = session.map_or(String::new(), |id| format!("mcp-session-id: {id}\r\n"));
        format!("HTTP/1.1 {status}\r\ncontent-type: {kind}\r\n{session}connection: close\r\n\r\n")
    };
    if let Some(status) = script["status"].as_str() {
        return stream.write_all(head(status).as_bytes());
    }
    if let (Some(location), true) = (script["redirect"].as_str(), request["target"] == "/mcp") {
        let moved = format!("307 Temporary Redirect\r\nlocation: {location}");
        return stream.write_all(head(&moved).as_bytes());
    }
    let is_in_session = request["headers"]["mcp-session-id"] == script["session"];
    if !is_in_session && message["method"] != "initialize" {
        return stream.write_all(head("404 Not Found").as_bytes());
    }
    if request["headers"]["last-event-id"] == CUT_AT {
        let rest = folder.logged("rest").pop().unwrap();
        return stream.write_all((head("200 OK") + rest.as_str().unwrap()).as_bytes());
    }
    if request["method"] != "POST" {
        return stream.write_all(head("405 Method Not Allowed").as_bytes());
    }
    let body = match folder.receive(&message)? {
        Action::Send(lines) if script["cut"] == true && message["method"] == "tools/call" => {
            folder.log("rest", &events(&lines).into())?;
            format!("id: {CUT_AT}\nretry: 30\ndata: \n\ndata: {{\"half")
        }
        Action::Send(lines) if is_sse => events(&lines),
        Action::Ask(question) => {
            stream.write_all((head("200 OK") + &events(&[question.to_string()])).as_bytes())?;
            let response = || {
                folder
                    .logged("message")
                    .into_iter()
                    .rfind(|m| m["id"] == question["id"])
            };
            poll_until("the response to an elicitation", || response().is_some());
            let answer = answer_after(&response().unwrap()).unwrap();
            return stream.write_all(events(&[answer]).as_bytes());
        }
        Action::Status(status) => return stream.write_all(head(&status).as_bytes()),
        Action::Send(mut lines) => lines.pop().unwrap(),
        Action::Nothing => return stream.write_all(head("202 Accepted").as_bytes()),
        Action::Hang => return io::copy(&mut stream, &mut io::sink()).map(drop),
        Action::Crash => return Ok(()),
        Action::Flood => return flood_after(&head("200 OK"), stream),
    };
    stream.write_all((head("200 OK") + &body).as_bytes())
}

fn events(lines: &[String]) -> String {
    let event = |line| format!(": comment\r\nevent: message\r\ndata: {line}\r\n\r\n");
    lines.iter().map(event).collect()
}

fn flood_after(head: &str, mut stream: &TcpStream) -> io::Result<()> {
    stream.write_all(head.as_bytes())?;
    flood(stream)
}

/// What is logged of it, and its body.
fn read_request(stream: &TcpStream) -> io::Result<(Value, Value)> {
    let mut reader = BufReader::new(stream);
    let mut lines = (&mut reader).lines().map_while(Result::ok);
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let headers: Value = lines
        .map_while(|line| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let length = headers["content-length"].as_str();
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let words: Vec<_> = first.split(' ').collect();
    let request = json!({"method": words[0], "target": words[1], "headers": headers});
    Ok((request, serde_json::from_slice(&body).unwrap_or_default()))
}
