//! Who gets in: the host and origin, the token, and each user's rate.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use rustls::pki_types::{CertificateDer, ServerName};
use tr::tr;
use url::Url;

use super::responses::Refusal;
use crate::card::is_loopback;
use crate::gateway::HttpOptions;
use crate::gateway::hub::{Principal, SharedHub};
use crate::store::Token;

pub struct Gate {
    pub hub: SharedHub,
    hosts: Vec<String>,
    certificate: Option<CertificateDer<'static>>,
    /// Nearly every request has the same, and checking it reads the certificate.
    last_host: Mutex<Option<String>>,
    rate: f64,
    /// The requests that each user may still make at once, and when that was so.
    allowances: Mutex<HashMap<Principal, (f64, Instant)>>,
    is_closed: AtomicBool,
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub async fn admit_own_site(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Result<Response, Refusal> {
    gate.check_site(request.headers())?;
    Ok(next.run(request).await)
}

impl Gate {
    pub fn new(hub: SharedHub, options: &HttpOptions, certificate: Option<CertificateDer<'static>>) -> Self {
        let hosts = options.named_hosts().filter_map(|url| url.host_str().map(str::to_owned)).collect();
        Self {
            hub,
            hosts,
            certificate,
            rate: options.rate.into(),
            allowances: Mutex::default(),
            last_host: Mutex::default(),
            is_closed: AtomicBool::new(false),
        }
    }

    /// Connections that are open take no more requests.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    fn is_ours(&self, url: &str) -> bool {
        let Ok(url) = Url::parse(url) else { return false };
        let host = url.host_str().unwrap_or_default();
        let is_certified = || {
            let certificate = rustls::server::ParsedCertificate::try_from(self.certificate.as_ref()?).ok()?;
            rustls::client::verify_server_name(&certificate, &ServerName::try_from(host.trim_matches(['[', ']'])).ok()?)
                .ok()
        };
        is_loopback(&url) || self.hosts.iter().any(|own| own == host) || is_certified().is_some()
    }

    fn is_our_host(&self, host: &str) -> bool {
        let mut last = self.last_host.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_deref() != Some(host) {
            *last = self.is_ours(&format!("http://{host}")).then(|| host.to_owned());
        }
        last.is_some()
    }

    /// A web page must not reach the gateway through its visitor's browser.
    fn check_site(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        if self.is_closed.load(Ordering::Relaxed) {
            return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, &tr!("The gateway is stopping.")));
        }
        let is_host_ours = header(headers, HOST.as_str()).is_some_and(|host| self.is_our_host(host));
        let is_ours = is_host_ours && header(headers, ORIGIN.as_str()).is_none_or(|origin| self.is_ours(origin));
        if is_ours {
            Ok(())
        } else {
            Err(Refusal::new(
                StatusCode::FORBIDDEN,
                &tr!("The Host or Origin is not this gateway's. Call it by a name that it was started with."),
            ))
        }
    }

    pub fn authenticate(&self, headers: &HeaderMap) -> Result<(Principal, [u8; 32]), Refusal> {
        let mut hub = self.hub.lock();
        if let Some((scheme, token)) = header(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '))
            && scheme.eq_ignore_ascii_case("bearer")
        {
            let digest = Token::digest(token.trim());
            if let Some(holder) = hub.authenticate(&digest) {
                return Ok((holder, digest));
            }
        }
        if !hub.has_policy() {
            let cause = tr!("The gateway cannot read its database, so it refuses every call. Tell your administrator.");
            return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, &cause));
        }
        let cause = tr!(
            "The token is missing, wrong, expired or revoked. Ask your administrator for one, and put it in MCPDESK_TOKEN."
        );
        Err(Refusal::new(StatusCode::UNAUTHORIZED, &cause))
    }

    /// A minute's worth may be spent at once.
    pub fn spend(&self, principal: &Principal) -> Result<(), Refusal> {
        let (mut allowances, now) = (self.allowances.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let (left, at) = allowances.entry(principal.clone()).or_insert((self.rate, now));
        (*left, *at) = (self.rate.min(*left + (now - *at).as_secs_f64() * self.rate / 60.0), now);
        if *left < 1.0 {
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, &tr!("Too many requests. Wait a moment.")));
        }
        *left -= 1.0;
        Ok(())
    }
}
