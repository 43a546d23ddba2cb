//! The demo's HTTP server.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use url::Url;

use super::{assets, endpoints};

/// Accepting fails while the process is out of file descriptors; without a pause the loop would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves the demo on a free loopback port until the current runtime ends. Returns its API base.
pub async fn start(days_on: u16) -> io::Result<Url> {
    assets::DAYS_ON.get_or_init(|| days_on);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let base = format!("http://{}{}", listener.local_addr()?, endpoints::BASE_PATH);
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(serve(stream))),
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    });
    Url::parse(&base).map_err(io::Error::other)
}

/// An error ends this connection alone, and the client reports it.
async fn serve(stream: TcpStream) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    let connection =
        http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(respond));
    Ok(connection.await?)
}

async fn respond(request: Request<Incoming>) -> anyhow::Result<Response<Full<Bytes>>> {
    let uri = request.uri().clone();
    // A query scans every asset, which must not hold up the runtime that serves MCP.
    let reply = tokio::task::spawn_blocking(move || {
        endpoints::answer(uri.path(), uri.query().unwrap_or_default()).map(|json| json.to_string())
    });
    let response = match reply.await? {
        Some(json) => Response::builder()
            .header(CONTENT_TYPE, "application/json")
            .body(json.into()),
        None => Response::builder()
            .status(StatusCode::NOT_FOUND)
            .body(Full::default()),
    };
    Ok(response?)
}
