//! Turns MCP requests into calls on the gate.

use std::sync::Arc;

use fofa_base::{Principal, SERVICE_NAME};
use fofa_gate::{Envelope, Form, Gate};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, Prompt, PromptArgument, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource,
    ResourceContents, Role, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::running::{Running, Step};
use super::{client, relayed, structure};

const REFERENCE_URI: &str = "fofa://reference/";
const MARKDOWN: &str = "text/markdown";

/// Serves one principal. The transport must pass each message through [`structure::finish`].
pub struct Handler {
    gate: Arc<Gate>,
    principal: Arc<Principal>,
    /// Ends every call.
    closing: CancellationToken,
    /// Gives the token that ends a subscription which begins now.
    lapsed: Box<dyn Fn() -> CancellationToken + Send + Sync>,
    /// Dropping this, with the session, ends its notifications.
    session: watch::Sender<()>,
}

impl Handler {
    pub fn new(
        gate: Arc<Gate>,
        principal: Arc<Principal>,
        closing: CancellationToken,
        lapsed: impl Fn() -> CancellationToken + Send + Sync + 'static,
    ) -> Self {
        Self {
            gate,
            principal,
            closing,
            lapsed: Box::new(lapsed),
            session: watch::Sender::new(()),
        }
    }

    fn tool_result(
        &self,
        envelope: Envelope,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        match envelope.form {
            Form::Own if envelope.brief.is_some() => Ok(whole_result(envelope)),
            Form::Own => Ok(structure::unfinished_result(envelope)),
            Form::Wrapped => Ok(relayed::with_media(envelope)),
            Form::Relayed => relayed::tool_result(&envelope, client::is_stateless(context)),
        }
    }

    async fn read_reference(&self, name: &str, uri: &str) -> Result<ReadResourceResult, ErrorData> {
        let policy = self.gate.policy(&self.principal).await;
        let mut references = policy.description.references.iter();
        let reference = references
            .find(|reference| reference.name == name)
            .ok_or_else(|| ErrorData::resource_not_found("no such resource", None))?;
        let contents = ResourceContents::text(&reference.markdown, uri).with_mime_type(MARKDOWN);
        Ok(ReadResourceResult::new(vec![contents]))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_prompts()
                .enable_tools()
                .enable_tool_list_changed()
                .enable_resources()
                .build(),
        )
        .with_server_info(Implementation::new(SERVICE_NAME, env!("CARGO_PKG_VERSION")))
        .with_instructions(self.gate.instructions(&self.principal))
    }

    /// Clients that shake hands are told of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        // Saying so again ends the earlier task.
        self.session.send_replace(());
        let (mut changes, mut session) = (self.gate.subscribe(), self.session.subscribe());
        let notify = async move {
            while changes.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
        };
        tokio::spawn(async move {
            tokio::select! {
                () = notify => {}
                _ = session.changed() => {}
            }
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    /// Clients of revision 2026-07-28 subscribe to them.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.gate.subscribe();
        let forward = async {
            while changes.changed().await.is_ok() {
                // It fails where the client did not ask for this kind.
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! {
            () = forward => Ok(()),
            () = context.cancelled() => Ok(()),
            () = (self.lapsed)().cancelled_owned() => Ok(()),
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let modes = client::elicitation_modes(&context);
        let tools = self.gate.tools(&self.principal, modes).await.into_iter();
        let tools = tools.filter_map(|tool| serde_json::from_value(tool).ok());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompts = self.gate.prompts(&self.principal).await;
        Ok(ListPromptsResult::with_all_items(
            prompts.into_iter().map(listed_prompt).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let mut prompts = self.gate.prompts(&self.principal).await.into_iter();
        let prompt = prompts.find(|prompt| prompt.name == request.name);
        let prompt =
            prompt.ok_or_else(|| ErrorData::invalid_params("There is no such prompt.", None))?;
        let task = prompt.render(&request.arguments.unwrap_or_default());
        let task = task.map_err(|cause| ErrorData::invalid_params(cause, None))?;
        let result = GetPromptResult::new(vec![PromptMessage::new_text(Role::User, task)]);
        Ok(result.with_description(prompt.description).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let policy = self.gate.policy(&self.principal).await;
        let resources = policy.description.references.iter().map(|reference| {
            Resource::new(
                format!("{REFERENCE_URI}{}", reference.name),
                &reference.name,
            )
            .with_description(&reference.description)
            .with_mime_type(MARKDOWN)
        });
        Ok(ListResourcesResult::with_all_items(resources.collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if let Some(name) = request.uri.strip_prefix(REFERENCE_URI) {
            return Ok(self.read_reference(name, &request.uri).await?.into());
        }
        let running = match request.request_state {
            Some(state) => Running::resume(&self.principal, &state, request.input_responses)?,
            None => {
                let gate = self.gate.clone();
                Running::start(
                    &self.principal,
                    &self.closing,
                    &context,
                    |caller| async move { gate.read_resource(&request.uri, caller).await },
                )
            }
        };
        Ok(match running.attend(&self.principal, &context).await? {
            Step::Done(envelope) => relayed::resource(&envelope)?.into(),
            Step::NeedsInput(questions) => questions.into(),
        })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let running = match request.request_state {
            Some(state) => Running::resume(&self.principal, &state, request.input_responses)?,
            None => {
                let (gate, arguments) = (self.gate.clone(), request.arguments.unwrap_or_default());
                Running::start(
                    &self.principal,
                    &self.closing,
                    &context,
                    |caller| async move { gate.call(&request.name, arguments, caller).await },
                )
            }
        };
        Ok(match running.attend(&self.principal, &context).await? {
            Step::Done(envelope) => self.tool_result(*envelope, &context)?.into(),
            Step::NeedsInput(questions) => questions.into(),
        })
    }
}

fn listed_prompt(prompt: &fofa_base::Prompt) -> Prompt {
    let arguments = prompt.arguments.iter().map(|argument| {
        PromptArgument::new(argument.name)
            .with_description(argument.description)
            .with_required(argument.is_required)
    });
    Prompt::new(
        prompt.name,
        Some(prompt.description),
        Some(arguments.collect()),
    )
    .with_title(prompt.title)
}

/// The result without its structured content.
pub fn text_result(envelope: &Envelope) -> CallToolResult {
    let text = envelope.brief.clone().unwrap_or_else(|| envelope.text());
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.is_error = Some(envelope.failure.is_some());
    result
}

/// Makes a result that holds the envelope as text and as structure: clients differ in which they show.
fn whole_result(envelope: Envelope) -> CallToolResult {
    let mut result = text_result(&envelope);
    result.structured_content = Some(envelope.parsed().json);
    result
}
