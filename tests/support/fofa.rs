//! A scripted FOFA on loopback: a closure from request to reply, and a record of the requests.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use url::Url;

use super::assets::account_info;
use super::sync::Watched;
use super::{Reply, assets};

#[derive(Clone, Debug)]
pub struct Request {
    /// Its place in the order of arrival, from 0.
    pub index: usize,
    /// Which connection carried it, from 0.
    pub connection: usize,
    pub arrived: Instant,
    /// The path below `/api/v1`, still percent-encoded.
    pub path: String,
    pub params: BTreeMap<String, String>,
}

impl Request {
    /// The decoded parameter, or `""`.
    pub fn param(&self, name: &str) -> &str {
        self.params.get(name).map_or("", String::as_str)
    }

    pub fn query(&self) -> String {
        String::from_utf8(BASE64_STANDARD.decode(self.param("qbase64")).unwrap()).unwrap()
    }
}

type Script = dyn Fn(&Request) -> Reply + Send + Sync;

#[derive(Clone)]
pub struct Fofa {
    pub port: u16,
    scripts_account: bool,
    requests: Watched<Vec<Request>>,
    closed_connections: Watched<usize>,
}

impl Fofa {
    /// The program asks for the allowance ahead of its first search. This FOFA answers that by itself,
    /// and keeps it out of the script and the record, which are then about the test's own calls.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen(script, false)
    }

    /// As [`Self::start`], but the script gets every request for the allowance too.
    pub fn with_account(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen(script, true)
    }

    fn listen(
        script: impl Fn(&Request) -> Reply + Send + Sync + 'static,
        scripts_account: bool,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let fofa = Self {
            port: listener.local_addr().unwrap().port(),
            scripts_account,
            requests: Watched::default(),
            closed_connections: Watched::default(),
        };
        let (acceptor, script) = (fofa.clone(), Arc::new(script));
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let (fofa, script) = (acceptor.clone(), script.clone());
                thread::spawn(move || {
                    // Clients hang up and scripts cut connections, both on purpose.
                    let _ = fofa.converse(&stream, connection, &*script);
                    fofa.closed_connections.update(|count| *count += 1);
                });
            }
        });
        fofa
    }

    /// A healthy FOFA, on which every query matches `total` assets.
    pub fn with_assets(total: usize) -> Self {
        Self::start(move |request| Reply::json(assets(request, total)))
    }

    pub fn always(reply: Reply) -> Self {
        Self::start(move |_| reply.clone())
    }

    /// Gives these replies in turn, and from then on is healthy with three assets.
    pub fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Vec::from_iter(replies);
        Self::start(move |request| match replies.get(request.index) {
            Some(reply) => reply.clone(),
            None => Reply::json(assets(request, 3)),
        })
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn base(&self) -> String {
        format!("{}/api/v1", self.origin())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.get()
    }

    pub fn count(&self) -> usize {
        self.requests().len()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("FOFA was never asked")
    }

    /// One parameter of every request, in order of arrival.
    pub fn each(&self, param: &str) -> Vec<String> {
        let requests = self.requests();
        requests.iter().map(|r| r.param(param).to_owned()).collect()
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        self.requests
            .wait_until("requests to FOFA", |seen| seen.len() >= count);
    }

    #[track_caller]
    pub fn wait_for_hang_up(&self) {
        self.closed_connections
            .wait_until("the client to hang up", |count| *count > 0);
    }

    fn converse(&self, stream: &TcpStream, connection: usize, script: &Script) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut lines = BufReader::new(stream).lines();
        while let Some(request_line) = lines.next().transpose()? {
            while lines.next().transpose()?.is_some_and(|h| !h.is_empty()) {}
            // Of the requests for account info, only that one has no parameter but the key.
            if !self.scripts_account
                && request_line.contains("/info/my?")
                && !request_line.contains('&')
            {
                Reply::json(account_info()).send(stream)?;
                continue;
            }
            script(&self.record(&request_line, connection)).send(stream)?;
        }
        Ok(())
    }

    fn record(&self, request_line: &str, connection: usize) -> Request {
        let target = request_line.split(' ').nth(1).unwrap();
        let url = Url::parse(&self.origin()).unwrap().join(target).unwrap();
        self.requests.update(|requests| {
            let request = Request {
                index: requests.len(),
                connection,
                arrived: Instant::now(),
                path: url.path().trim_start_matches("/api/v1").to_owned(),
                params: url.query_pairs().into_owned().collect(),
            };
            requests.push(request.clone());
            request
        })
    }
}
