//! An HTTP server on loopback that answers as a test says, and keeps the requests.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::answers::{answer, text};
use crate::support::Sandbox;
use crate::support::assistant::Assistant;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    pub path: String,
    headers: HeaderMap,
    pub body: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| str::from_utf8(value.as_bytes()).unwrap())
    }

    pub fn is(&self, method: &str) -> bool {
        self.body["method"] == method
    }

    /// A response with this result, which may be JSON that no library would write.
    pub fn result(&self, result: impl std::fmt::Display) -> Response {
        reply(200, &[JSON], format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, self.body["id"]))
    }

    pub fn answer(&self) -> Option<Value> {
        answer(&self.body, |tool, _| text(format!("ran {tool}")))
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    pub sandbox: Sandbox,
}

impl Server {
    pub fn start(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
            sandbox: Sandbox::new(),
        };
        let (requests, respond) = (server.requests.clone(), Arc::new(respond));
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            let request = Request {
                method,
                path: uri.to_string(),
                headers,
                body: serde_json::from_str(&body).unwrap_or_default(),
            };
            requests.lock().unwrap().push(request.clone());
            respond(&request)
        };
        let serve = async {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), axum::Router::new().fallback(handler))
                .await
        };
        std::thread::spawn(|| {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve)
        });
        server
    }

    /// Nothing listens there.
    pub fn gone() -> Self {
        Self { url: "http://127.0.0.1:9".to_owned(), requests: Arc::default(), sandbox: Sandbox::new() }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn calls(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.body["method"] == "tools/call").collect()
    }

    pub fn guard(&self, path: &str, flags: &str) -> Assistant {
        let mut command = self.sandbox.mcpdesk(&format!("guard erp --url {}{path} --key @AD {flags}", self.url));
        // Loopback must not go through a proxy; nothing listens here.
        Assistant::start(command.env("AD", "planted+key").env("HTTP_PROXY", "http://127.0.0.1:9"))
    }
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Body>) -> Response {
    headers
        .iter()
        .fold(Response::builder().status(status), |response, (name, value)| response.header(*name, *value))
        .body(body.into())
        .unwrap()
}

pub const JSON: (&str, &str) = ("content-type", "application/json");
pub const STREAM: (&str, &str) = ("content-type", "text/event-stream");

/// Answers in indented JSON, which must still reach the assistant as one line.
pub fn plainly(request: &Request) -> Response {
    match request.answer() {
        Some(answer) => reply(200, &[("content-type", "application/json")], format!("{answer:#}")),
        None => reply(if request.method == Method::POST { 202 } else { 405 }, &[], ""),
    }
}

pub fn open_stream() -> (mpsc::UnboundedSender<String>, Response) {
    let (sender, mut events) = mpsc::unbounded_channel();
    let body = futures_util::stream::poll_fn(move |context| {
        events.poll_recv(context).map(|event| event.map(Ok::<String, Infallible>))
    });
    (sender, reply(200, &[STREAM], Body::from_stream(body)))
}
