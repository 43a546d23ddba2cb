//! Accepts connections, and ends in good order. `axum::serve` has no limits on headers, idle time or
//! connections, so hyper is driven from here.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use fofa_gate::Gate;
use fofa_gate::config::{Config, ConfigFile};
use fofa_gate::extension::Extensions;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

use crate::OpenEndpoint;
use crate::connections::{Connection, Connections};
use crate::routes::{self, App};
use crate::server::Server;
use crate::site::{Ends, Site};

/// A connection that brings no request for this long is closed. Proxies give theirs up a little sooner.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);

/// This has room for an access token that lists many groups.
const MAX_HEADER_BYTES: usize = 64 << 10;

/// Every client may connect at once, as after a restart.
const BACKLOG: u32 = 1024;

/// Accepting fails while the process is out of descriptors, and is tried again after this.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Once the calls have ended or been cancelled, their records and answers get this long.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

pub struct Listener {
    socket: TcpListener,
    server: Arc<Server>,
    call_timeout: Duration,
}

impl Listener {
    pub async fn bind(
        address: SocketAddr,
        mut config: Config,
        extensions: Extensions,
        open: OpenEndpoint,
    ) -> Result<Self> {
        config.is_for_team = true;
        let file = ConfigFile::read(&config.file)?;
        let site = Site::new(&file.http, address)?;
        let socket = listen(address).with_context(|| format!("cannot listen on {address}"))?;
        if file.audit.enabled == Some(false) {
            tracing::warn!("over HTTP the audit is always on, whatever [audit] enabled says");
        }
        let call_timeout = config.settings.fofa.call_timeout;
        let roster = crate::Roster::new(&config, &file);
        let gate = Arc::new(Gate::start(config, extensions).await?);
        let server = Arc::new(Server::new(gate, roster, site, file.http, open).await?);
        Ok(Self {
            socket,
            server,
            call_timeout,
        })
    }

    pub fn gate(&self) -> Arc<Gate> {
        self.server.gate.clone()
    }

    /// Where MCP is served on this machine.
    pub fn url(&self) -> Result<String> {
        Ok(format!(
            "{}://{}/mcp",
            self.server.site.scheme(),
            self.socket.local_addr()?
        ))
    }

    /// Serves until `stop`. Calls in flight then get `FOFA_MAX_CALL_SECONDS` to finish.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let Self {
            socket,
            server,
            call_timeout,
        } = self;
        let tasks = TaskTracker::new();
        let draining = CancellationToken::new();
        let work = async {
            tokio::select! {
                () = accept(socket, &server, &tasks, &draining) => {}
                () = stop => {}
            }
            tracing::info!("ending, once the calls in flight have");
            draining.cancel();
            let _ = timeout(call_timeout, server.gate.idle()).await;
        };
        tokio::select! {
            () = work => {}
            () = server.keep_up() => {}
        }
        server.online.close();
        tasks.close();
        let _ = timeout(LAST_ANSWERS, async {
            tokio::join!(
                server.gate.idle(),
                tasks.wait(),
                server.access_log.flush(true)
            )
        })
        .await;
        server.gate.close().await;
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()?
    } else {
        TcpSocket::new_v6()?
    };
    // On Windows this would let another program take the port over.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(
    socket: TcpListener,
    server: &Arc<Server>,
    tasks: &TaskTracker,
    draining: &CancellationToken,
) {
    let connections = Arc::new(Connections::new());
    let app = routes::app(server);
    for number in 0.. {
        let Ok((stream, _)) = socket.accept().await else {
            sleep(ACCEPT_RETRY).await;
            continue;
        };
        let Some(connection) = connections.admit(number) else {
            continue;
        };
        let connections = connections.clone();
        let evicted = connection.evicted.clone();
        let served = serve_connection(
            stream,
            server.clone(),
            app.clone(),
            connection,
            draining.clone(),
        );
        tasks.spawn(async move {
            evicted.run_until_cancelled(served).await;
            connections.forget(number);
        });
    }
}

/// A stream of either kind. Boxing it spares the executable a second copy of the HTTP server.
trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// A connection that fails is its peer's concern, and is not logged.
async fn serve_connection(
    stream: TcpStream,
    server: Arc<Server>,
    app: App,
    connection: Arc<Connection>,
    draining: CancellationToken,
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let ends = Ends {
        local: stream.local_addr().ok()?.ip(),
        peer: stream.peer_addr().ok()?.ip(),
    };
    let stream: Box<dyn Stream> = match &server.site.tls {
        Some(tls) => Box::new(
            timeout(IDLE_TIMEOUT, tls.acceptor.accept(stream))
                .await
                .ok()?
                .ok()?,
        ),
        None => Box::new(stream),
    };
    let service = service_fn(|mut request: Request<Incoming>| {
        server.site.strip_prefix(request.uri_mut());
        request.extensions_mut().insert(ends);
        request.extensions_mut().insert(connection.clone());
        app.clone().oneshot(request)
    });
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES);
    let mut served = pin!(builder.serve_connection(TokioIo::new(stream), service));
    if draining
        .run_until_cancelled(served.as_mut())
        .await
        .is_none()
    {
        served.as_mut().graceful_shutdown();
        served.await.ok()?;
    }
    Some(())
}
