//! Two principals on one gate, each served by the handler over rmcp's stock transport.

use std::sync::Arc;

use fofa_gate::Gate;
use fofa_gate::config::Config;
use rmcp::ServiceExt;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::handler::Handler;

const TOPICS: &str = r#"
    topics.web.allow = ["fofa:search*"]
    topics.audit.allow = ["fofa:search_next", "fofa:stats"]
"#;

struct Client(BufReader<DuplexStream>);

impl Client {
    async fn connect(gate: &Arc<Gate>, topic: &str) -> Self {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let principal = gate.principal(topic, None).unwrap();
        let handler = Handler::new(
            gate.clone(),
            principal,
            Default::default(),
            Default::default,
        );
        tokio::spawn(async { handler.serve(theirs).await.unwrap().waiting().await });
        let mut client = Self(BufReader::new(ours));
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": topic, "version": "1"},
        });
        client.request("initialize", hello).await;
        client
    }

    async fn request(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.0
            .write_all(format!("{request}\n").as_bytes())
            .await
            .unwrap();
        let mut line = String::new();
        self.0.read_line(&mut line).await.unwrap();
        serde_json::from_slice::<Value>(&super::structure::finish(line.into())).unwrap()["result"]
            .take()
    }

    /// Gives the structured content, having checked that it is the same as the text.
    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let params = json!({"name": tool, "arguments": arguments});
        let mut result = self.request("tools/call", params).await;
        let structure = result["structuredContent"].take();
        assert_eq!(result["content"][0]["text"], structure.to_string());
        structure
    }

    async fn page(&mut self, number: u32, token: &Value) -> Value {
        let arguments = json!({
            "query": r#"domain="example.com""#,
            "size": 10,
            "cursor_page": number,
            "next_token": token,
        });
        self.call("fofa_search_next", arguments).await
    }

    async fn lists(&mut self, tool: &str) -> bool {
        let listing = self.request("tools/list", json!({})).await;
        let tools = listing["tools"].as_array().unwrap();
        tools.iter().any(|listed| listed["name"] == tool)
    }
}

#[tokio::test]
async fn two_principals_share_neither_topic_nor_budget_nor_paging_tokens() {
    let home = TempDir::new().unwrap();
    let mut config = Config::load_without_keys(home.path()).unwrap();
    config
        .use_demo(
            fofa_demo::start(0).await.unwrap(),
            fofa_demo::KEY,
            fofa_demo::present(0),
        )
        .unwrap();
    config.settings.budget.requests = 2;
    fofa_base::files::replace(&config.file.path, TOPICS.as_bytes()).unwrap();
    let gate = Arc::new(
        Gate::start(config, crate::providers::PROVIDERS)
            .await
            .unwrap(),
    );
    let mut web = Client::connect(&gate, "web").await;
    let mut audit = Client::connect(&gate, "audit").await;

    assert!(web.lists("fofa_search").await && !web.lists("fofa_stats").await);
    assert!(audit.lists("fofa_stats").await && !audit.lists("fofa_search").await);
    let stats = web.call("fofa_stats", json!({"query": "port=1"})).await;
    assert_eq!(stats["error"]["type"], "policy_denied");

    let first = web.page(1, &Value::Null).await;
    let token = &first["pagination"]["next_token"];
    assert_eq!(
        audit.page(2, token).await["error"]["type"],
        "pagination_error"
    );
    let second = web.page(2, token).await;
    assert_eq!(second["budget"]["requests_used"], 2);

    let third = web.page(3, &second["pagination"]["next_token"]).await;
    assert_eq!(third["error"]["type"], "policy_denied");
    // The same page as the other's first: it is paid for again, from a budget that is still whole.
    let own = audit.page(1, &Value::Null).await;
    assert_eq!(own["data"], first["data"]);
    assert_eq!(own.get("cached"), None);
    assert_eq!(own["budget"]["requests_used"], 1);
    let token = &own["pagination"]["next_token"];
    assert_eq!(
        web.page(2, token).await["error"]["type"],
        "pagination_error"
    );
}
