//! The HTTP+SSE transport of 2024-11-05: all answers come on one stream, whose first event says where to post.

use std::convert::Infallible;
use std::sync::Arc;

use futures_util::StreamExt;
use reqwest::header::ACCEPT;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use url::Url;

use super::web::{self, EVENT_STREAM, Web};
use super::{Event, Link, Outgoing, UpstreamError};
use crate::gateway::wire::{self, FromAssistant};

pub(super) async fn run(web: Web, Link { outgoing, events, stop }: Link) {
    tokio::select! {
        _ = stop => {}
        Err(error) = converse(Arc::new(web), outgoing, &events) => drop(events.send(Event::Lost(error)).await),
    }
}

async fn converse(
    web: Arc<Web>,
    outgoing: mpsc::UnboundedReceiver<Outgoing>,
    events: &mpsc::Sender<Event>,
) -> Result<Infallible, UpstreamError> {
    let response = web.succeed(web.client.get(web.url.clone()).header(ACCEPT, EVENT_STREAM)).await?;
    if !web::is_event_stream(&response) {
        return Err(UpstreamError::WrongTransport);
    }
    let mut stream = web::events(response);
    let mut unsent = Some(outgoing);
    let mut posting = JoinSet::new();
    while let Some(event) = stream.next().await.transpose()? {
        if event.event.as_deref() != Some("endpoint") {
            if let Some(line) = web::message_in(event) {
                _ = events.send(Event::Message(line)).await;
            }
        } else if let Some(outgoing) = unsent.take() {
            let endpoint =
                web.url.join(event.data.unwrap_or_default().trim()).map_err(|_| UpstreamError::WrongTransport)?;
            if endpoint.origin() != web.url.origin() {
                return Err(UpstreamError::OtherOrigin);
            }
            posting.spawn(post_all(web.clone(), endpoint, outgoing, events.clone()));
        }
    }
    Err(if unsent.is_some() { UpstreamError::WrongTransport } else { UpstreamError::Closed })
}

async fn post_all(
    web: Arc<Web>,
    endpoint: Url,
    mut outgoing: mpsc::UnboundedReceiver<Outgoing>,
    events: mpsc::Sender<Event>,
) {
    let mut requests = JoinSet::new();
    while let Some(Outgoing { line, .. }) = outgoing.recv().await {
        let Some(FromAssistant { id, method, .. }) = FromAssistant::parse(&line) else { continue };
        let in_order = matches!(method.as_deref(), Some(wire::INITIALIZE | wire::INITIALIZED));
        let (request, web, events) = (web.post(&endpoint, line), web.clone(), events.clone());
        let post = async move {
            if let (Err(error), Some(id), Some(_)) = (web.succeed(request).await, id, method) {
                _ = events.send(Event::Failed(id, error)).await;
            }
        };
        // Some servers accept a post only when its call is done, which must not hold up the next.
        if in_order {
            post.await;
        } else {
            requests.spawn(post);
        }
        while requests.try_join_next().is_some() {}
    }
}
