//! How one request's page is put together: its language, its links and its frame.

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use fofa_base::output;
use maud::{DOCTYPE, Markup, html};
use url::form_urlencoded;

use super::extract::Fields;
use crate::response::Refusal;
use crate::routes::RequestContext;

#[derive(Clone)]
pub struct View {
    /// The path of the server's URL. It ends in a slash.
    base: String,
    pub is_for_admin: bool,
    is_chinese: bool,
    /// The fields of the URL's query.
    pub query: Fields,
    /// The client's name, once it is known.
    pub client: Option<String>,
    /// Each form carries this. It is empty without a sign-in.
    pub csrf: String,
}

impl<S: Sync> FromRequestParts<S> for View {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let context: &RequestContext = head.extensions.get().ok_or_else(Refusal::not_found)?;
        let query = Fields::of_query(head.uri.query().unwrap_or_default());
        let preferred = head
            .headers
            .get(ACCEPT_LANGUAGE)
            .and_then(|list| list.to_str().ok());
        let language = query
            .get("lang")
            .or(preferred.map(String::from))
            .unwrap_or_default();
        let is_for_admin = head.uri.path().starts_with("/admin");
        Ok(Self {
            base: context.site.path().to_owned(),
            is_for_admin,
            is_chinese: !is_for_admin && language.starts_with("zh"),
            query,
            client: None,
            csrf: String::new(),
        })
    }
}

impl View {
    pub fn pick<T>(&self, english: T, chinese: T) -> T {
        if self.is_chinese { chinese } else { english }
    }

    pub fn language(&self) -> &'static str {
        self.pick("en", "zh")
    }

    /// The address of a page of the same area, admins' or analysts', in the same language.
    pub fn link(&self, page: &str, query: &[(&str, &str)]) -> String {
        let mut pairs = form_urlencoded::Serializer::new(String::new());
        pairs.extend_pairs(query.iter().filter(|(_, value)| !value.is_empty()));
        let path = if self.is_for_admin {
            format!("admin/{page}").trim_end_matches('/').to_owned()
        } else {
            pairs.append_pair("lang", self.language());
            page.to_owned()
        };
        let link = format!("{}{path}?{}", self.base, pairs.finish());
        link.trim_end_matches('?').to_owned()
    }

    pub fn home(&self) -> String {
        self.link("", &[])
    }

    /// A form that changes something. `fields` are hidden, and `content` is what it shows.
    pub fn form(&self, action: &str, fields: &[(&str, &str)], content: Markup) -> Markup {
        html! {
            form.fields method="post" action=(self.link(action, &[])) {
                input type="hidden" name="csrf" value=(self.csrf);
                @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
                (content)
            }
        }
    }

    /// A whole page, less any key or token.
    pub fn page(&self, status: StatusCode, content: Markup) -> Response {
        let page = output::without_keys(&self.frame(content).into_string()).into_owned();
        (status, Html(page)).into_response()
    }

    pub fn frame(&self, content: Markup) -> Markup {
        let title = if self.is_for_admin {
            "fofa-mcp admin"
        } else {
            "fofa-mcp"
        };
        html! {
            (DOCTYPE)
            html lang=(self.pick("en", "zh-CN")) {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) }
                    link rel="stylesheet" href={ (self.base) "style.css" };
                }
                body {
                    header { h1 { a href=(self.home()) { (title) } } nav { (self.navigation()) } }
                    main { (content) }
                }
            }
        }
    }

    fn navigation(&self) -> Markup {
        html! {
            @if !self.is_for_admin {
                a href={ (self.base) "?lang=" (self.pick("zh", "en")) } { (self.pick("中文", "English")) }
            } @else if self.client.is_some() {
                a href=(self.home()) { "Clients" }
                a href=(self.link("audit", &[])) { "Audit" }
            }
            @if let Some(client) = &self.client {
                span { (client) }
                (self.form("sign-out", &[], html! { button { (self.pick("Sign out", "退出")) } }))
            }
        }
    }
}
