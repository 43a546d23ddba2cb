//! Turns MCP requests into calls on the hub.

use std::sync::Arc;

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

use super::transport::structured_result;
use crate::registry::{Caller, Envelope, Hub, Progress};

const REFERENCE_URI: &str = "fofa://reference/";
const MARKDOWN: &str = "text/markdown";

pub struct Handler {
    hub: Arc<Hub>,
    /// Ends all that is under way.
    closing: CancellationToken,
}

impl Handler {
    pub fn new(hub: Arc<Hub>, closing: CancellationToken) -> Self {
        Self { hub, closing }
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
        .with_server_info(Implementation::new(
            env!("CARGO_PKG_NAME"),
            env!("CARGO_PKG_VERSION"),
        ))
        .with_instructions(self.hub.instructions())
    }

    /// Clients that shake hands are told of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.hub.subscribe();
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
        let mut changes = self.hub.subscribe();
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
        let tools = self.hub.tools().await.into_iter();
        let tools = tools.filter_map(|tool| serde_json::from_value(tool).ok());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let policy = self.hub.deployment().await.policy.clone();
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
        let policy = self.hub.deployment().await.policy.clone();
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
            self.hub.call(&request.name, arguments, caller),
            forward_progress
        );
        Ok(tool_result(envelope).into())
    }
}

fn tool_result(envelope: Envelope) -> CallToolResult {
    let as_text = |json: String| vec![ContentBlock::text(json)];
    match (envelope.is_relayed, envelope.error) {
        // As text and as structure: clients differ in which they show.
        (false, error) => structured_result(envelope.text(), error.is_some()),
        (true, None) => {
            let result = &envelope.json["data"];
            CallToolResult::deserialize(result)
                .unwrap_or_else(|_| CallToolResult::success(as_text(result.to_string())))
        }
        // A client would hold structured content against the tool's own `outputSchema`.
        (true, Some(_)) => CallToolResult::error(as_text(envelope.text())),
    }
}
