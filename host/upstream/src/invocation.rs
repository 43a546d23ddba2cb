//! One request on a caller's behalf, through as many rounds as the server needs input for.

use std::sync::Arc;
use std::time::Duration;

use fofa_base::{Call, Failure, json};
use fofa_keys::scrub;
use serde_json::Value;
use tokio::time::sleep;

use crate::server::blocking;
use crate::{Connection, Error};

/// The official clients give up after as many.
const MAX_ROUNDS: usize = 10;

/// A server that asks nothing, and only wants to be called again, is left this long.
const ROUND_GAP: Duration = Duration::from_millis(250);

pub struct Invocation<'a> {
    pub method: &'static str,
    pub params: Value,
    /// The tool's `inputSchema` where the server wants arguments as headers too, else null.
    pub schema: &'a Value,
}

impl Invocation<'_> {
    /// Returns the final result, with no key in it.
    pub async fn run(
        self,
        connection: &Arc<Connection>,
        call: &Call,
        failure: impl Fn(Error) -> Failure,
    ) -> Result<Value, Failure> {
        let mut params = self.params.clone();
        for _ in 0..MAX_ROUNDS {
            call.note(|trace| trace.is_sent = self.method == "tools/call");
            let sent = connection.request_for(call, self.method, params, self.schema);
            let text = sent.await.map_err(&failure)?;
            let read = blocking(move || read_result(&text)).await;
            let mut result = read.flatten().map_err(&failure)?;
            match result["resultType"].as_str() {
                None | Some("complete") => return Ok(result),
                Some("input_required") => call.note(|trace| trace.is_sent = false),
                Some(_) => {
                    let why = "Its result is of a type that is not passed on, such as a task.";
                    return Err(failure(Error::Unusable(why.to_owned())));
                }
            }
            params = self.params.clone();
            if let Some(state) = result.get("requestState") {
                params["requestState"] = state.clone();
            }
            let requests = json::members(result["inputRequests"].take());
            if requests.is_empty() {
                sleep(ROUND_GAP).await;
            } else {
                let _pause = call.clock.pause();
                params["inputResponses"] = call.caller.client.ask(requests).await?.into();
            }
        }
        Err(failure(Error::Unusable(format!(
            "It still wants input after {MAX_ROUNDS} rounds."
        ))))
    }
}

fn read_result(text: &str) -> Result<Value, Error> {
    json::check_size(text).map_err(Error::Unusable)?;
    let mut result = serde_json::from_str(text)
        .map(Value::Object)
        .map_err(|_| Error::Unusable("its result is not a JSON object".to_owned()))?;
    scrub::remove_keys(&mut result);
    Ok(result)
}
