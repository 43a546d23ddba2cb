//! Turns MCP requests into calls on the gate.

use std::sync::Arc;

use fofa_base::{Caller, Principal, Progress, SERVICE_NAME};
use fofa_gate::{Envelope, Gate};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource,
    ResourceContents, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

const REFERENCE_URI: &str = "fofa://reference/";
const MARKDOWN: &str = "text/markdown";

/// Makes a result that holds the envelope as text and as structure: clients differ in which they show.
pub type ResultBuilder = fn(Envelope) -> CallToolResult;

/// Serves one principal, over any transport.
pub struct Handler {
    gate: Arc<Gate>,
    principal: Arc<Principal>,
    /// Cancelling this ends all that is under way.
    closing: CancellationToken,
    build_result: ResultBuilder,
}

impl Handler {
    pub fn new(gate: Arc<Gate>, principal: Arc<Principal>, closing: CancellationToken) -> Self {
        Self {
            gate,
            principal,
            closing,
            build_result: whole_result,
        }
    }

    /// Lets a transport that has a quicker way to put the same result on the wire use it.
    pub fn with_result_builder(self, build_result: ResultBuilder) -> Self {
        Self {
            build_result,
            ..self
        }
    }

    fn tool_result(&self, envelope: Envelope) -> CallToolResult {
        let as_text = |json: String| vec![ContentBlock::text(json)];
        match (envelope.is_relayed, envelope.error()) {
            (false, _) => (self.build_result)(envelope),
            (true, None) => {
                let result = &envelope.json["data"];
                CallToolResult::deserialize(result)
                    .unwrap_or_else(|_| CallToolResult::success(as_text(result.to_string())))
            }
            // A client would hold structured content against the tool's own `outputSchema`.
            (true, Some(_)) => CallToolResult::error(as_text(envelope.text())),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_tool_list_changed()
                .enable_resources()
                .build(),
        )
        .with_server_info(Implementation::new(SERVICE_NAME, env!("CARGO_PKG_VERSION")))
        .with_instructions(self.gate.instructions())
    }

    /// Clients that shake hands are told of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.gate.subscribe();
        tokio::spawn(async move {
            while changes.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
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
            () = self.closing.cancelled() => Ok(()),
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.gate.tools(&self.principal).await.into_iter();
        let tools = tools.filter_map(|tool| serde_json::from_value(tool).ok());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let policy = self.gate.policy().await;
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
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let policy = self.gate.policy().await;
        let name = request.uri.strip_prefix(REFERENCE_URI);
        let reference = policy
            .description
            .references
            .iter()
            .find(|r| Some(r.name.as_str()) == name);
        let reference =
            reference.ok_or_else(|| ErrorData::resource_not_found("no such resource", None))?;
        let contents =
            ResourceContents::text(&reference.markdown, request.uri).with_mime_type(MARKDOWN);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let token = context.meta.get_progress_token();
        let (progress, mut updates) = mpsc::unbounded_channel();
        let caller = Caller {
            cancelled: context.ct.clone(),
            closing: self.closing.clone(),
            progress: Some(progress),
            ..Caller::new(self.principal.clone())
        };
        // This ends with the call, so no notification follows the result.
        let forward_progress = async {
            while let (Some(Progress { done, total }), Some(token)) = (updates.recv().await, &token)
            {
                let update = ProgressNotificationParam::new(token.clone(), done as f64)
                    .with_total(total as f64);
                let _ = context.peer.notify_progress(update).await;
            }
        };
        let (envelope, ()) = tokio::join!(
            self.gate.call(&request.name, arguments, caller),
            forward_progress
        );
        Ok(self.tool_result(envelope).into())
    }
}

/// The result without its structured content.
pub fn text_result(envelope: &Envelope) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(envelope.text())]);
    result.is_error = Some(envelope.failure.is_some());
    result
}

fn whole_result(envelope: Envelope) -> CallToolResult {
    let mut result = text_result(&envelope);
    result.structured_content = Some(envelope.parsed().json);
    result
}
