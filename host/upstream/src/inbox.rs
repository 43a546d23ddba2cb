//! Hands each message of a server to the request that it belongs to, over either transport.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use fofa_base::sync::lock;
use fofa_base::{Call, Client, Clock, ELICIT, Principal};
use serde_json::{Map, Value, json};
use tokio::sync::{Notify, Semaphore, mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::message::{self, Incoming, Response};

/// Messages that wait for a server which is not reading. Further callers wait in turn.
const OUTBOX_MESSAGES: usize = 64;

/// No user has more of one server's questions open at once.
const MAX_OPEN_QUESTIONS: usize = 32;

/// A lone question has no name of its own, and [`Client::ask`] needs one.
const QUESTION_NAME: &str = "question";

pub struct Inbox {
    waiting: Mutex<BTreeMap<u64, Waiter>>,
    tools_changed: Arc<Notify>,
    /// The transport sends what is put here.
    pub outbox: mpsc::Sender<Value>,
    open_questions: Arc<Semaphore>,
}

struct Waiter {
    response: oneshot::Sender<Response>,
    /// Our own requests, such as for the tool list, have no caller.
    listener: Option<Arc<Listener>>,
    _ends_listener: Option<DropGuard>,
}

/// The caller on whose behalf a request is made.
struct Listener {
    principal: Arc<Principal>,
    client: Arc<dyn Client>,
    clock: Clock,
    /// This lock is held while a question is put to the client.
    turn: Arc<tokio::sync::Mutex<()>>,
    ended: CancellationToken,
}

/// A request is waited for until this is dropped.
pub struct Expected<'a> {
    inbox: &'a Inbox,
    id: u64,
    pub response: oneshot::Receiver<Response>,
}

impl Drop for Expected<'_> {
    fn drop(&mut self) {
        lock(&self.inbox.waiting).remove(&self.id);
    }
}

impl Inbox {
    /// Also returns the other end of the outbox.
    pub fn new(tools_changed: Arc<Notify>) -> (Arc<Self>, mpsc::Receiver<Value>) {
        let (outbox, queued) = mpsc::channel(OUTBOX_MESSAGES);
        let inbox = Self {
            waiting: Mutex::default(),
            tools_changed,
            outbox,
            open_questions: Arc::new(Semaphore::new(MAX_OPEN_QUESTIONS)),
        };
        (Arc::new(inbox), queued)
    }

    pub fn expect(&self, id: u64, call: Option<&Call>) -> Expected<'_> {
        let (sender, response) = oneshot::channel();
        let listener = call.map(|call| Listener {
            principal: call.caller.principal.clone(),
            client: call.caller.client.clone(),
            clock: call.clock.clone(),
            turn: Arc::default(),
            ended: CancellationToken::new(),
        });
        let waiter = Waiter {
            response: sender,
            _ends_listener: listener.as_ref().map(|l| l.ended.clone().drop_guard()),
            listener: listener.map(Arc::new),
        };
        lock(&self.waiting).insert(id, waiter);
        Expected {
            inbox: self,
            id,
            response,
        }
    }

    /// `stream_of` is the request on whose own stream the message came, where there are such streams.
    pub fn deliver(&self, incoming: Incoming, stream_of: Option<u64>) {
        match incoming {
            Incoming::Response { id, response } => {
                if let Some(waiter) = lock(&self.waiting).remove(&id) {
                    let _ = waiter.response.send(response);
                }
            }
            Incoming::Progress { id, update } => {
                for listener in self.listeners(Some(id)) {
                    listener.client.report(update.clone());
                }
            }
            Incoming::Question { id, params } => self.forward(id, params, stream_of),
            Incoming::Request { answer } => self.answer(answer),
            Incoming::ToolsChanged => self.tools_changed.notify_one(),
            Incoming::Noise => {}
        }
    }

    /// A server that asks faster than it reads goes without.
    fn answer(&self, answer: Value) {
        let _ = self.outbox.try_send(answer);
    }

    /// The listener of request `id`, or with no `id` those of all requests, oldest first.
    fn listeners(&self, id: Option<u64>) -> Vec<Arc<Listener>> {
        let waiting = lock(&self.waiting);
        let chosen = waiting.range(id.map_or(0..=u64::MAX, |id| id..=id));
        chosen.filter_map(|(_, w)| w.listener.clone()).collect()
    }

    /// A question does not say which call it is for. It is put only where all the calls that it
    /// could be for are one principal's.
    fn forward(&self, id: Value, params: Value, stream_of: Option<u64>) {
        let mut listeners = self.listeners(stream_of);
        let is_for_one_principal = listeners
            .windows(2)
            .all(|pair| Arc::ptr_eq(&pair[0].principal, &pair[1].principal));
        let permit = self.open_questions.clone().try_acquire_owned();
        let (true, Ok(permit)) = (is_for_one_principal, permit) else {
            return self.answer(message::refusal(&id, "the user cannot be asked now"));
        };
        // A call that is waiting for an answer already is the least likely to have asked.
        listeners.sort_by_cached_key(|listener| listener.turn.try_lock().is_err());
        let turn = listeners.first().map(|l| l.turn.clone().try_lock_owned());
        let outbox = self.outbox.clone();
        tokio::spawn(async move {
            let _held = (permit, turn);
            let answer = match ask(&listeners, params).await {
                Ok(result) => message::answer(&id, result),
                Err(why) => message::refusal(&id, &why),
            };
            let _ = outbox.send(answer).await;
        });
    }
}

/// Asks through the first call. If that ends meanwhile, the question was a later one's.
async fn ask(listeners: &[Arc<Listener>], params: Value) -> Result<Value, String> {
    let _pauses: Vec<_> = listeners.iter().map(|l| l.clock.pause()).collect();
    let request = json!({"method": ELICIT, "params": params});
    for listener in listeners {
        let requests = Map::from_iter([(QUESTION_NAME.to_owned(), request.clone())]);
        tokio::select! {
            biased;
            () = listener.ended.cancelled() => {}
            answers = listener.client.ask(requests) => {
                let mut answers = answers.map_err(|failure| failure.shown_message())?;
                return answers.remove(QUESTION_NAME).ok_or("the client gave no answer".to_owned());
            }
        }
    }
    Err("no call is under way".to_owned())
}
