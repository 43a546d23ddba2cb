//! Guards around the built-in policy. `inventory::policy` has those that meet saved rows.

mod columns;
mod hostile;
mod loading;
mod routes;
mod rules;

use crate::support::*;

const MASK: &str = "[redacted:guard]";

/// A config with one hostile guard for each of these settings.
fn guards(settings: &[Value]) -> String {
    policy_config(json!({"guards": settings.iter().cloned().map(guard).collect::<Value>()}))
}

fn guarded(fofa: &Fofa, settings: Value) -> Home {
    Home::new(fofa).file(CONFIG, guards(&[settings]))
}

fn hosts(result: &Value) -> Vec<&str> {
    let rows = result["data"].as_array().unwrap().iter();
    rows.map(|row| row["host"].as_str().unwrap()).collect()
}
