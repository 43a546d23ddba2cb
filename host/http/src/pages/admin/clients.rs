//! The list of clients, and the forms that add and revoke one.

use std::cmp::Reverse;

use fofa_gate::config::DEFAULT_TOPIC;
use fofa_store::clients::Client;
use maud::{Markup, html};

use crate::pages::extract::Fields;
use crate::pages::parts::{amounts, options, plain_options, problem, table};
use crate::pages::view::View;
use crate::response::Refusal;
use crate::{Listed, minute};

const ORDERS: [(&str, &str); 4] = [
    ("name", "Name"),
    ("today", "Most spent today"),
    ("month", "Most spent this month"),
    ("used", "Last used"),
];

/// An admin of no topic is there only for these pages.
pub fn has_lost_topic(client: &Client, topics: &[String]) -> bool {
    let needs_none = client.is_admin && client.topic == DEFAULT_TOPIC;
    client.is_active() && !needs_none && !topics.contains(&client.topic)
}

pub fn add_form(view: &View, topics: &[String], mistake: Option<(&Fields, &Refusal)>) -> Markup {
    let fresh = Fields::of_query("expires=90d");
    let typed = mistake.map_or(&fresh, |(fields, _)| fields);
    let fields = html! {
        label { "Name" input name="name" value=(typed.text("name")) required autofocus[mistake.is_some()]; }
        label { "Topic" select name="topic" required { (plain_options("Choose", topics, typed.text("topic"))) } }
        label { "Expires: 90d, a date or never" input name="expires" value=(typed.text("expires")) placeholder="never"; }
        label.check { input type="checkbox" name="admin" checked[typed.get("admin").is_some()]; "Admin" }
        button.primary { "Add client" }
    };
    html! {
        section #add {
            h2 { "Add a client" }
            (problem(mistake.map(|(_, refusal)| refusal.message.as_str())))
            (view.form("add", &[], fields))
        }
    }
}

pub fn list(view: &View, topics: &[String], mut clients: Vec<Listed>) -> Markup {
    let (wanted, order) = (view.query.text("find"), view.query.text("sort"));
    let total = clients.len();
    clients.retain(|listed| {
        let texts = [&listed.client.name, &listed.client.topic, listed.state()];
        texts
            .iter()
            .any(|text| text.to_lowercase().contains(&wanted.to_lowercase()))
    });
    // F-points count first, then rows, then requests.
    let spent = |listed: &Listed, period: usize| {
        let used = |key| {
            listed.spending[period]
                .amounts()
                .find(|(unit, ..)| unit.key() == key)
                .map(|(_, used, _)| used)
        };
        Reverse(["fpoints", "rows", "requests"].map(used))
    };
    match order {
        "today" => clients.sort_by_key(|listed| spent(listed, 0)),
        "month" => clients.sort_by_key(|listed| spent(listed, 1)),
        "used" => clients.sort_by_key(|listed| Reverse(listed.client.used_at)),
        _ => {}
    }
    let headings = [
        "Name",
        "Topic",
        "Expires (UTC)",
        "Last used (UTC)",
        "Today",
        "This month",
        "",
    ];
    html! {
        section #clients {
            h2 { "Clients " span.muted { (clients.len()) @if clients.len() < total { " of " (total) } } }
            form.fields action=(view.home()) {
                label { "Name, topic or state" input type="search" name="find" value=(wanted); }
                label { "Sort by" select name="sort" { (options(ORDERS, order)) } }
                button { "Show" }
                @if !wanted.is_empty() { a.button href=(view.home()) { "Show all" } }
            }
            (table(headings, clients.iter().map(|listed| row(view, topics, listed))))
        }
    }
}

fn row(view: &View, topics: &[String], listed: &Listed) -> [Markup; 7] {
    let client = &listed.client;
    let has_lost_topic = has_lost_topic(client, topics);
    [
        html! {
            a.name href=(view.link("audit", &[("client", &client.name)])) { (client.name) }
            @if has_lost_topic { " " span.badge.bad { "topic deleted" } }
            @else { " " span.badge.(listed.state()) { (listed.state()) } }
            @if client.is_admin { " " span.badge { "admin" } }
        },
        html! { (client.topic) },
        html! { @if client.digest.is_some() { time { (minute(client.expires_at)) } } },
        html! { time { (minute(client.used_at)) } },
        amounts(view, &listed.spending[0]),
        amounts(view, &listed.spending[1]),
        html! { @if client.is_active() { a.button.danger href=(view.link("revoke", &[("name", &client.name)])) { "Revoke" } } },
    ]
}

pub fn new_token(view: &View, client: &Client, token: &str) -> Markup {
    html! {
        div.card.narrow {
            p { "This is the token of " b { (client.name) } ". Copy it now: it cannot be shown again." }
            code #token { (token) }
            p {
                "Topic: " (client.topic) @if client.is_admin { ", as an admin" } br;
                "Expires (UTC): " (minute(client.expires_at))
            }
            a href=(view.home()) { "Done" }
        }
    }
}

pub fn confirmation(view: &View, client: &Client) -> Markup {
    let buttons = html! { button.danger { "Revoke" } a.button href=(view.home()) { "Keep" } };
    html! {
        div.card.narrow {
            p { "Revoke " b { (client.name) } " of the topic " (client.topic) "? Its token stops working for good, and its running calls end." }
            @if view.client.as_ref() == Some(&client.name) { p.problem { "This is your own token." } }
            (view.form("revoke", &[("name", &client.name)], buttons))
        }
    }
}
