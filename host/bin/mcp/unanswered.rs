//! The requests that have been taken and not yet answered. rmcp would take any number, and hold an
//! answer in memory for each.

use std::collections::HashSet;

use rmcp::RoleServer;
use rmcp::model::{ClientNotification, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};

/// This is four plans' full share of calls in flight, so that a stuck plan holds up no other.
const MAX_UNANSWERED: usize = 1024;

#[derive(Default)]
pub struct Unanswered(HashSet<RequestId>);

impl Unanswered {
    /// A request that reuses an id waits for the earlier one, or rmcp would answer only one of them.
    pub fn has_room_for(&self, id: &RequestId) -> bool {
        self.0.len() < MAX_UNANSWERED && !self.0.contains(id)
    }

    pub fn note_received(&mut self, message: &RxJsonRpcMessage<RoleServer>) {
        match message {
            JsonRpcMessage::Request(request) => drop(self.0.insert(request.id.clone())),
            // A cancelled request gets no answer.
            JsonRpcMessage::Notification(message) => {
                if let ClientNotification::CancelledNotification(cancelled) = &message.notification
                {
                    self.remove(cancelled.params.request_id.as_ref());
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
    }

    pub fn note_sent(&mut self, message: &TxJsonRpcMessage<RoleServer>) {
        match message {
            JsonRpcMessage::Response(response) => self.remove(Some(&response.id)),
            JsonRpcMessage::Error(error) => self.remove(error.id.as_ref()),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => {}
        }
    }

    fn remove(&mut self, id: Option<&RequestId>) {
        if let Some(id) = id {
            self.0.remove(id);
        }
    }
}
