//! What a load balancer or a monitor asks. Anyone may, so the answers give no detail.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use tokio::sync::Mutex;

use crate::response;
use crate::server::Server;

/// The check writes to the audit, so a flood of probes shares one answer for this long.
const ANSWER_LIFETIME: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Readiness(Mutex<Option<(Instant, bool)>>);

pub async fn is_alive() -> Response {
    response::json(StatusCode::OK, &json!({"ok": true}))
}

pub async fn is_ready(State(server): State<Arc<Server>>) -> Response {
    let mut last = server.readiness.0.lock().await;
    let is_ready = match *last {
        Some((time, is_ready)) if time.elapsed() < ANSWER_LIFETIME => is_ready,
        _ => {
            let is_ready = server.gate.is_ready().await;
            last.insert((Instant::now(), is_ready)).1
        }
    };
    let status = if is_ready {
        StatusCode::OK
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    };
    response::json(status, &json!({"ok": is_ready}))
}
