//! The server as a whole: what everyone has spent, its accounts, and its rules.

use std::collections::BTreeSet;

use fofa_base::json::items;
use fofa_base::{Status, text};
use fofa_gate::Overview;
use fofa_quota::Spending;
use maud::{Markup, html};

use super::clients::has_lost_topic;
use crate::Listed;
use crate::pages::parts::{MAX_CELL_CHARS, amounts, cell, table};
use crate::pages::view::View;

pub fn cards(
    view: &View,
    state: &Overview,
    [day, month]: &[Spending; 2],
    clients: &[Listed],
) -> Markup {
    let Overview {
        policy,
        accounts,
        servers,
        topics,
        ..
    } = state;
    let stranded = clients
        .iter()
        .map(|listed| &listed.client)
        .filter(|client| has_lost_topic(client, topics));
    let lost_topics = BTreeSet::from_iter(stranded.map(|client| &client.topic));
    html! {
        @if let Some(error) = policy["reload_error"].as_str() {
            p.card.problem role="alert" { "An edit was refused, so the rules from before it still hold: " (error) }
        }
        @for topic in lost_topics {
            p.card.problem { "The topic " b { (topic) } " is not in the config, so its clients can call nothing." }
        }
        section.cards #server {
            div.card { h2 { "Everyone, today" } (amounts(view, day)) }
            div.card { h2 { "Everyone, this month" } (amounts(view, month)) }
            div.card {
                h2 { "FOFA accounts" }
                @for account in items(accounts) {
                    p {
                        b { (cell(&account["account"])) } " "
                        @if account["available"] == true { span.badge.active { "available" } }
                        @else {
                            span.badge.bad { "cooling" } " "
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
                @for guard in items(&policy["guards"]) {
                    p { "Guard " b { (cell(&guard["name"])) } }
                    code { (cell(&guard["sha256"])) }
                }
            }
        }
    }
}

/// What each topic's users of stdio and the command line have spent, on the server's own machine.
pub fn local_spending(view: &View, topics: &[(&str, Vec<Spending>)]) -> Markup {
    let rows = topics.iter().map(|(topic, periods)| {
        let period = |name| {
            html! {
                @match periods.iter().find(|spending| spending.window().adjective() == name) {
                    Some(spending) => (amounts(view, spending)),
                    None => span.muted { "No budget, so it is counted only under Everyone." },
                }
            }
        };
        [html! { b { (topic) } }, period("daily"), period("monthly")]
    });
    html! {
        section #local {
            h2 { "The command line and stdio on the server" }
            (table(["Topic", "Today", "This month"], rows))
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
