//! The live page's routes and `/metrics`. A connection carries one request.

mod catalog;
mod metrics;

pub use catalog::Catalog;

use crate::Shared;
use crate::timed::Timed;
use httparse::Status;
use nonius_trace::net::{Reason, Refusal, Token};
use percent_encoding::percent_decode_str;
use std::io::Write;
use std::net::{Shutdown, TcpStream};

const MOST_HEADERS: usize = 64;
const TEXT: &str = "text/plain; charset=utf-8";
const JSON: &str = "application/json";

/// The page's own policy cannot forbid framing, and its address holds the token.
const HEADERS: &str = "Cache-Control: no-store\r\nConnection: close\r\n\
    Content-Security-Policy: frame-ancestors 'none'\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\nReferrer-Policy: no-referrer\r\n\
    X-Content-Type-Options: nosniff\r\n";

/// One that came with the token.
pub struct Request {
    method: String,
    path: String,
}

struct Response {
    status: &'static str,
    /// Each with its line's end.
    headers: &'static str,
    kind: &'static str,
    body: Vec<u8>,
}

impl Request {
    /// `None` if the head is not all there yet.
    pub fn in_head(said: &[u8], token: &Token) -> Result<Option<Self>, Refusal> {
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        match head.parse(said) {
            Ok(Status::Complete(_)) => {}
            Ok(Status::Partial) => return Ok(None),
            Err(cause) => {
                let text = format!("this is neither a stream nor plain HTTP: {cause}");
                return Err(Reason::Garbled.saying(text));
            }
        }
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let in_query = query.split('&').find_map(|pair| pair.strip_prefix("token="));
        let header = head.headers.iter().find(|it| it.name.eq_ignore_ascii_case("authorization"));
        let in_header = header.and_then(|it| it.value.split_at_checked("Bearer ".len()));
        let in_header = in_header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"Bearer "));
        let offered = in_header.map(|(_, it)| it.trim_ascii()).or(in_query.map(str::as_bytes));
        match offered {
            Some(offered) if token.matches(offered) => {}
            // Browsers ask for it unbidden, and its absence is no secret.
            _ if path == "/favicon.ico" => {}
            _ => return Err(Reason::Token.saying("the request lacks the analyzer's token")),
        }
        Ok(Some(Self { method: head.method.unwrap_or_default().to_owned(), path: path.to_owned() }))
    }

    pub fn answer(&self, socket: &TcpStream, shared: &Shared) {
        let response = self.route(shared);
        let body = if self.method == "HEAD" { &[] } else { &response.body[..] };
        let mut out = Timed::new(socket, shared.settings.limits.frame);
        let _ = out.write_all(response.head().as_bytes()).and_then(|()| out.write_all(body));
        let _ = socket.shutdown(Shutdown::Write);
    }

    fn route(&self, shared: &Shared) -> Response {
        let found = |kind, body| Response { status: "200 OK", headers: "", kind, body };
        let missing = || Response::plain("404 Not Found", "", "there is no such page or job");
        if !["GET", "HEAD"].contains(&self.method.as_str()) {
            return Response::plain("405 Method Not Allowed", "Allow: GET, HEAD\r\n", "use GET");
        }
        match self.path.split('/').collect::<Vec<_>>()[..] {
            ["", ""] => found("text/html; charset=utf-8", nonius_report::html::live_page().into()),
            ["", "jobs"] => found(JSON, shared.catalog.list(shared)),
            ["", "jobs", id, "page"] => {
                match shared.catalog.page(shared, &percent_decode_str(id).decode_utf8_lossy()) {
                    Some(Ok(page)) => found(JSON, page),
                    Some(Err(error)) => Response::plain("500 Internal Server Error", "", &error),
                    None => missing(),
                }
            }
            ["", "metrics"] => found(metrics::KIND, metrics::text(shared).into()),
            _ => missing(),
        }
    }
}

/// The whole answer to a request that is turned away at the door.
pub fn refusal(Refusal { reason, text }: &Refusal) -> Vec<u8> {
    let response = match reason {
        Reason::Token => Response::plain(
            "401 Unauthorized",
            "WWW-Authenticate: Bearer\r\n",
            &format!(
                "{text}; open the address that Nonius printed, with its ?token=, or send the \
                 header Authorization: Bearer TOKEN"
            ),
        ),
        Reason::Oversized => Response::plain("431 Request Header Fields Too Large", "", text),
        Reason::Stalled => Response::plain("408 Request Timeout", "", text),
        Reason::Busy => Response::plain("503 Service Unavailable", "Retry-After: 1\r\n", text),
        _ => Response::plain("400 Bad Request", "", text),
    };
    [response.head().into_bytes(), response.body].concat()
}

impl Response {
    fn plain(status: &'static str, headers: &'static str, text: &str) -> Self {
        Self { status, headers, kind: TEXT, body: format!("{text}\n").into() }
    }

    fn head(&self) -> String {
        let (Self { status, headers, kind, .. }, length) = (self, self.body.len());
        format!(
            "HTTP/1.1 {status}\r\n{headers}{HEADERS}Content-Type: {kind}\r\n\
             Content-Length: {length}\r\n\r\n"
        )
    }
}
