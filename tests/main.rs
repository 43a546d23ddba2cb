//! Drives the real executable, over stdio and the command line, against a scripted FOFA.

// Lets clippy see that the helpers are test code too.
#![cfg(test)]
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_macros,
    reason = "the tests write the keys that the program must not"
)]

mod support;

mod accounts;
mod arguments;
mod assembly;
mod brief;
mod budgets;
mod cache;
mod check_query;
mod command_line;
mod commands;
mod demo;
mod device_names;
mod env_file;
mod export;
mod false_clear;
mod guard_commands;
mod guards;
mod health;
mod instructions;
mod inventory;
mod jobs;
mod layers;
mod loading;
mod login;
mod logs;
mod long_urls;
mod lookups;
mod manifests;
mod memory;
mod network;
mod pacing;
mod paging;
mod plans;
mod policy_commands;
mod policy_settings;
mod protocol;
mod queries;
mod quota;
mod redaction;
mod released_guests;
mod replies;
mod require;
mod retries;
mod sandbox;
mod scope;
mod search;
mod secrecy;
mod selftest;
mod settings;
mod swapping;
#[cfg(unix)]
mod team;
mod typed_keys;
mod unread_pipes;
mod url_field;
mod warden;
