//! The admin pages. maud escapes every value, and nothing here asks it not to.

use fofa_base::{Status, text};
use fofa_gate::Overview;
use fofa_quota::Spending;
use fofa_store::audit::OUTCOMES;
use maud::{DOCTYPE, Markup, html};
use serde_json::Value;

use super::{AUDIT_ROWS, Fields};
use crate::{Listed, minute};

/// A caller chooses some of a record's fields, and a longer one would bury the rest.
const MAX_CELL_CHARS: usize = 130;

const AUDIT_COLUMNS: [(&str, &str); 9] = [
    ("time", "Time (UTC)"),
    ("client", "Client"),
    ("topic", "Topic"),
    ("plan", "Plan"),
    ("method", "Method"),
    ("task_id", "Task"),
    ("outcome", "Outcome"),
    ("rows", "Rows"),
    ("fpoints", "F-points"),
];

fn layout(corner: Markup, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "fofa-mcp admin" }
                link rel="stylesheet" href="/admin/style.css";
            }
            body {
                header { h1 { "fofa-mcp admin" } (corner) }
                main { (content) }
            }
        }
    }
}

pub fn sign_in(message: &str) -> Markup {
    layout(
        html! {},
        html! {
            form.card.narrow method="post" action="/admin/sign-in" {
                p role="status" { (message) }
                label { "Token" input type="password" name="token" required autofocus autocomplete="off"; }
                button.primary { "Sign in" }
            }
        },
    )
}

pub fn refused(message: &str) -> Markup {
    layout(
        html! {},
        html! {
            div.card.narrow { p.problem role="alert" { (message) } a href="/admin" { "Back" } }
        },
    )
}

pub fn new_token(name: &str, token: &str) -> Markup {
    layout(
        html! {},
        html! {
            div.card.narrow {
                p { "This is the token of " b { (name) } ". Copy it now: it cannot be shown again." }
                code #token { (token) }
                a href="/admin" { "Done" }
            }
        },
    )
}

pub struct Dashboard<'a> {
    pub admin: &'a str,
    pub csrf: &'a str,
    pub overview: Overview,
    pub clients: Vec<Listed>,
    pub home: [Spending; 2],
    pub records: Vec<Value>,
    pub(super) filter: &'a Fields,
}

impl Dashboard<'_> {
    pub fn render(&self) -> Markup {
        let sign_out = html! {
            form method="post" action="/admin/sign-out" { (self.csrf()) span { (self.admin) } button { "Sign out" } }
        };
        layout(
            sign_out,
            html! { (self.server()) (self.clients()) (self.audit()) },
        )
    }

    fn csrf(&self) -> Markup {
        html! { input type="hidden" name="csrf" value=(self.csrf); }
    }

    fn server(&self) -> Markup {
        let (
            Overview {
                policy,
                accounts,
                servers,
                ..
            },
            [day, month],
        ) = (&self.overview, &self.home);
        html! {
            section #server {
                div.card { h2 { "Everyone, today" } (amounts(day)) }
                div.card { h2 { "Everyone, this month" } (amounts(month)) }
                div.card {
                    h2 { "FOFA accounts" }
                    @for account in accounts.as_array().into_iter().flatten() {
                        p {
                            b { (cell(&account["account"])) } " "
                            @if account["available"] == true { span.badge.active { "available" } }
                            @else {
                                span.badge.revoked { "cooling" } " "
                                (cell(&account["last_error"])) ", " (cell(&account["cooldown_sec"])) " s left"
                            }
                        }
                    }
                    h2 { "Withheld tools" }
                    @if servers.is_empty() { p.muted { "There is no other server." } }
                    @for (name, status) in servers { (server(name, status)) }
                }
                div.card {
                    h2 { "Policy" }
                    p { b { (cell(&policy["name"])) } " " (cell(&policy["version"])) }
                    code { (cell(&policy["sha256"])) }
                    @for guard in policy["guards"].as_array().into_iter().flatten() {
                        p { "Guard " b { (cell(&guard["name"])) } }
                        code { (cell(&guard["sha256"])) }
                    }
                    @if let Some(error) = policy["reload_error"].as_str() {
                        p.problem { "An edit was refused: " (error) }
                    }
                }
            }
        }
    }

    fn clients(&self) -> Markup {
        html! {
            section #clients {
                h2 { "Clients" }
                form.fields method="post" action="/admin/add" {
                    (self.csrf())
                    label { "Name" input name="name" required; }
                    label { "Topic" select name="topic" required { (options("Choose", &self.overview.topics, "")) } }
                    label { "Expires in" input name="expires" value="90d" placeholder="never"; }
                    label.check { input type="checkbox" name="admin"; "Admin" }
                    button.primary { "Add client" }
                }
                div.scroll { table {
                    thead { tr {
                        @for heading in ["Name", "Topic", "State", "Expires (UTC)", "Last used (UTC)", "Today", "This month", ""] {
                            th { (heading) }
                        }
                    } }
                    tbody { @for listed in &self.clients { (self.client(listed)) } }
                } }
            }
        }
    }

    fn client(&self, listed: &Listed) -> Markup {
        let client = &listed.client;
        html! {
            tr {
                td { b.name { (client.name) } @if client.is_admin { " " span.badge { "admin" } } }
                td { (client.topic) }
                td { span.badge.(listed.state()) { (listed.state()) } }
                td.time { @if client.digest.is_some() { (minute(client.expires_at)) } }
                td.time { (minute(client.used_at)) }
                @for spending in &listed.spending { td { (amounts(spending)) } }
                td {
                    @if client.is_active() {
                        form method="post" action="/admin/revoke" {
                            (self.csrf()) input type="hidden" name="name" value=(client.name);
                            button.danger { "Revoke" }
                        }
                    }
                }
            }
        }
    }

    fn audit(&self) -> Markup {
        let filter = self.filter;
        html! {
            section #audit {
                h2 { "Audit" }
                form.fields action="/admin#audit" {
                    label { "Client" input name="client" value=(filter.text("client")); }
                    label { "Topic" select name="topic" { (options("Any", &self.overview.topics, filter.text("topic"))) } }
                    label { "Method" input name="method" value=(filter.text("method")); }
                    label { "Outcome" select name="outcome" { (options("Any", &OUTCOMES, filter.text("outcome"))) } }
                    button { "Filter" }
                }
                div.scroll { table {
                    thead { tr { @for (_, heading) in AUDIT_COLUMNS { th { (heading) } } } }
                    tbody { @for record in &self.records {
                        tr { @for (key, _) in AUDIT_COLUMNS { td class=(key) { (cell(&record[key])) } } }
                    } }
                } }
                p.muted {
                    @if self.records.is_empty() { "No record matches." }
                    @if self.records.len() == AUDIT_ROWS as usize {
                        "These are the newest " (AUDIT_ROWS) ". The command fofa-mcp audit has the rest."
                    }
                }
            }
        }
    }
}

fn cell(value: &Value) -> String {
    text::one_line(&text::cell(value), MAX_CELL_CHARS)
}

fn options(blank: &str, values: &[impl AsRef<str>], chosen: &str) -> Markup {
    html! {
        option value="" { (blank) }
        @for value in values.iter().map(AsRef::as_ref) { option value=(value) selected[value == chosen] { (value) } }
    }
}

fn amounts(spending: &Spending) -> Markup {
    html! {
        dl.amounts {
            @for (unit, used, limit) in spending.amounts() {
                dt { (unit.name()) }
                dd { (used) @if let Some(limit) = limit { " of " (limit) } }
                dd { @if let Some(limit) = limit { meter value=(used) max=(limit) high=(limit / 10 * 9) {} } }
            }
        }
    }
}

fn server(name: &str, status: &Status) -> Markup {
    html! {
        p {
            b { (name) } ": "
            @match status {
                Status::NotPinned => { "all, until it is pinned" }
                Status::NotStarted => { "not known, until it has started" }
                Status::Failed(failure) => { span.problem { (failure.shown_message()) } }
                Status::Running { withheld } => {
                    @if withheld.is_empty() { "none" }
                    @for tool in withheld { br; (text::one_line(&tool.name, MAX_CELL_CHARS)) " (" (tool.reason) ")" }
                }
            }
        }
    }
}
