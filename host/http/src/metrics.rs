//! `/metrics`, in Prometheus's text format. It names clients and inventories, so it is for admins.

use std::fmt::Display;
use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use fofa_base::sync::blocking_in_place;
use fofa_base::{ErrorKind, output};
use fofa_gate::Gate;
use fofa_gate::config::topic_slug;
use fofa_gate::metrics::{CallKind, DURATION_BOUNDS};
use fofa_quota::Spending;

use crate::pages::Admin;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;

const TEXT_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";

type Labels<'a> = [(&'a str, &'a str)];

#[derive(Default)]
struct Exposition {
    text: String,
    /// The metric whose samples are being written.
    family: &'static str,
}

impl Exposition {
    fn begin(&mut self, family: &'static str, kind: &str, help: &str) {
        self.family = family;
        self.text += &format!("# HELP fofa_mcp_{family} {help}\n# TYPE fofa_mcp_{family} {kind}\n");
    }

    fn sample(&mut self, suffix: &str, labels: &Labels, value: impl Display) {
        let escape = |text: &str| {
            text.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n")
        };
        let labels = labels
            .iter()
            .map(|(name, text)| format!("{name}=\"{}\"", escape(text)));
        let labels = Vec::from_iter(labels).join(",");
        self.text += &format!("fofa_mcp_{}{suffix}{{{labels}}} {value}\n", self.family);
    }
}

pub async fn show(State(server): State<Arc<Server>>, _: Admin) -> HandlerResult {
    let mut out = Exposition::default();
    let overview = server.gate.overview().await;
    write_calls(&mut out, &server.gate);

    let home = Spending::of_home(&server.roster.ledger, &overview.budgets).await?;
    let clients = server.roster.list(&overview.budgets).await?;
    let of_clients = clients
        .iter()
        .map(|it| (&*it.client.name, &*it.client.topic, &it.spending));
    write_spending(
        &mut out,
        &Vec::from_iter([("", "", &home)].into_iter().chain(of_clients)),
    );

    blocking_in_place(|| write_ages(&mut out, &server.gate, &overview.topics))?;
    Ok((
        [(CONTENT_TYPE, TEXT_FORMAT)],
        output::without_keys(&out.text).into_owned(),
    )
        .into_response())
}

fn labels_of(kind: &CallKind) -> [(&str, &str); 4] {
    [
        ("topic", &kind.topic),
        ("plan", &kind.plan),
        ("method", &kind.method),
        ("outcome", kind.outcome),
    ]
}

fn write_calls(out: &mut Exposition, gate: &Gate) {
    let calls = gate.metrics.calls();
    out.begin("calls_total", "counter", "Calls since the server started.");
    for (kind, counts) in &calls {
        out.sample("", &labels_of(kind), counts.count);
    }
    out.begin("call_duration_seconds", "histogram", "How long they took.");
    for (kind, counts) in &calls {
        let labels = labels_of(kind);
        let bounded = DURATION_BOUNDS
            .map(|bound| bound.to_string())
            .into_iter()
            .zip(counts.within);
        for (bound, count) in bounded.chain([("+Inf".to_owned(), counts.count)]) {
            out.sample("_bucket", &[&labels[..], &[("le", &bound)]].concat(), count);
        }
        out.sample("_sum", &labels, counts.seconds);
        out.sample("_count", &labels, counts.count);
    }
}

/// Each holder is a client's name, its topic and its spending.
fn write_spending(out: &mut Exposition, holders: &[(&str, &str, &[Spending; 2])]) {
    for (family, help, is_limit) in [
        (
            "spent",
            "What is used this day or month. With no client, by everyone.",
            false,
        ),
        ("budget", "What may be used, where there is a limit.", true),
    ] {
        out.begin(family, "gauge", help);
        for (client, topic, periods) in holders {
            for spending in *periods {
                let window = spending.window().adjective();
                for (unit, used, limit) in spending.amounts() {
                    if let Some(value) = if is_limit { limit } else { Some(used) } {
                        let labels = [
                            ("client", *client),
                            ("topic", topic),
                            ("window", window),
                            ("unit", unit.key()),
                        ];
                        out.sample("", &labels, value);
                    }
                }
            }
        }
    }
}

fn write_ages(out: &mut Exposition, gate: &Gate, topics: &[String]) -> Result<(), Refusal> {
    let config = gate.config();
    let now = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs();
    let now = config.demo_time.unwrap_or(now);
    out.begin(
        "inventory_age_seconds",
        "gauge",
        "The time since an inventory's newest snapshot.",
    );
    for topic in topics {
        let folder = config.topics_folder().join(topic_slug(topic));
        let times = fofa_inventory::newest_times(&folder, config.is_demo());
        let times = times.map_err(|error| {
            ErrorKind::Storage.because(format!("{}: {error}", folder.display()))
        })?;
        for (inventory, time) in times {
            out.sample(
                "",
                &[("topic", topic), ("inventory", &inventory)],
                now.saturating_sub(time),
            );
        }
    }
    Ok(())
}
