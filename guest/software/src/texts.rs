//! The texts of a row, and how they divide into the pieces that patterns are matched against.

use serde::{Deserialize, Serialize};

/// What FOFA saw of one service. A field that was not saved is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Texts<'a> {
    pub title: &'a str,
    pub server: &'a str,
    pub header: &'a str,
    pub banner: &'a str,
    /// FOFA's own list of products, between commas.
    pub product: &'a str,
    /// The common name and organisation of the subject and of the issuer, a line each.
    pub certificate: &'a str,
    pub protocol: &'a str,
}

/// A kind of text that has its own patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Field {
    Title,
    Server,
    Header,
    Banner,
    Product,
    Certificate,
}

impl Field {
    pub const ALL: [Self; 6] = [
        Self::Title,
        Self::Server,
        Self::Header,
        Self::Banner,
        Self::Product,
        Self::Certificate,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Server => "server",
            Self::Header => "header",
            Self::Banner => "banner",
            Self::Product => "product",
            Self::Certificate => "certificate",
        }
    }
}

/// A piece of a row that is matched on its own.
pub(crate) struct Piece<'a> {
    pub text: &'a str,
    /// The field whose patterns apply. A `Server:` line of a header has those of `server`.
    pub matched_as: Field,
    pub found_in: Field,
}

impl<'a> Texts<'a> {
    /// A row that has only this text.
    pub(crate) fn only(field: Field, text: &'a str) -> Self {
        let mut texts = Self::default();
        match field {
            Field::Title => texts.title = text,
            Field::Server => texts.server = text,
            Field::Header => texts.header = text,
            Field::Banner => texts.banner = text,
            Field::Product => texts.product = text,
            Field::Certificate => texts.certificate = text,
        }
        texts
    }

    /// Calls `visit` with each piece that is not empty.
    pub(crate) fn for_each_piece(&self, visit: &mut dyn FnMut(Piece)) {
        let mut emit = |matched_as, found_in, text: &str| {
            let text = text.trim();
            if !text.is_empty() {
                visit(Piece {
                    text,
                    matched_as,
                    found_in,
                });
            }
        };
        let title = html_escape::decode_html_entities(self.title);
        let words: Vec<_> = title.split_whitespace().collect();
        emit(Field::Title, Field::Title, &words.join(" "));
        emit(Field::Server, Field::Server, self.server);

        let (banner_head, greeting) = split_banner(self.banner);
        for (found_in, head) in [(Field::Header, self.header), (Field::Banner, banner_head)] {
            for line in head
                .trim_start()
                .lines()
                .take_while(|line| !line.is_empty())
            {
                match line.split_at_checked("server:".len()) {
                    Some((name, value)) if name.eq_ignore_ascii_case("server:") => {
                        emit(Field::Server, found_in, value);
                    }
                    _ => emit(Field::Header, found_in, line),
                }
            }
        }
        emit(Field::Banner, Field::Banner, greeting);
        for item in self.product.split(',') {
            emit(Field::Product, Field::Product, item);
        }
        for line in self.certificate.lines() {
            emit(Field::Certificate, Field::Certificate, line);
        }
    }
}

/// Divides a banner into its HTTP head, if it has one, and what the service says of itself.
///
/// An HTTP body is kept only if it is JSON or a table of indices, as a database's is.
/// A web page can quote any banner.
pub(crate) fn split_banner(banner: &str) -> (&str, &str) {
    let banner = banner.trim_start();
    if !banner.starts_with("HTTP/") && !banner.starts_with("RTSP/") {
        return ("", banner);
    }
    let parts = banner.split_once("\r\n\r\n");
    let (head, body) = parts
        .or_else(|| banner.split_once("\n\n"))
        .unwrap_or((banner, ""));
    let body = body.trim_start();
    if ["{", "[", "health ", "green ", "yellow ", "red "]
        .iter()
        .any(|start| body.starts_with(start))
    {
        (head, body)
    } else {
        (head, "")
    }
}
