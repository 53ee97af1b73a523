//! The way to a remote server and to its issuer: through which proxy, and trusting which certificates.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, ClientBuilder, Proxy, redirect};
use url::Url;

use crate::card::is_loopback;
use crate::machine::Environment;
use crate::system;
use crate::trust::{NoCertificate, Trust};

const TIME_TO_CONNECT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Network {
    pub trust: Arc<Trust>,
    proxies: Arc<Proxies>,
}

impl Network {
    pub fn new(environment: &Environment, authority: Option<&Path>) -> Result<Self, NoCertificate> {
        let proxies = Proxies::new(environment, Matcher::from_system(), system::proxy_skips_plain_names());
        Ok(Self { trust: Trust::new(environment, authority)?.into(), proxies: proxies.into() })
    }

    /// The client follows no redirect.
    pub fn client(&self) -> Result<ClientBuilder, rustls::Error> {
        let mut tls = self.trust.client_config()?;
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let proxies = self.proxies.clone();
        Ok(Client::builder()
            .user_agent(concat!("mcpdesk/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tls)
            .proxy(Proxy::custom(move |url| proxies.for_url(url)))
            .redirect(redirect::Policy::none())
            .connect_timeout(TIME_TO_CONNECT))
    }

    pub fn proxy_for(&self, url: &Url) -> Option<Url> {
        self.proxies.for_url(url)
    }

    pub fn is_proxy(&self, host: &str) -> bool {
        let proxies = ["http", "https"].map(|scheme| self.proxy_for(&format!("{scheme}://any.invalid").parse().ok()?));
        proxies.iter().flatten().any(|proxy| proxy.host_str().is_some_and(|own| own.eq_ignore_ascii_case(host)))
    }
}

/// The environment's come before the system's.
struct Proxies {
    http: Option<Url>,
    https: Option<Url>,
    /// Says which addresses `NO_PROXY` leaves to those two.
    exceptions: Matcher,
    system: Matcher,
    /// Windows' `<local>`, which the system's matcher does not know.
    system_skips_plain_names: bool,
}

impl Proxies {
    fn new(environment: &Environment, system: Matcher, system_skips_plain_names: bool) -> Self {
        let variable = |name: &str| environment.get(name).or_else(|| environment.get(&name.to_ascii_lowercase()));
        let proxy = |name| {
            let address = variable(name).or(variable("ALL_PROXY"))?.trim();
            if address.contains("://") { address.parse().ok() } else { format!("http://{address}").parse().ok() }
        };
        let hosts: Vec<_> =
            variable("NO_PROXY").unwrap_or_default().split([',', ';', ' ']).map(excepted_host).collect();
        Self {
            http: proxy("HTTP_PROXY"),
            https: proxy("HTTPS_PROXY"),
            exceptions: Matcher::builder().all("http://proxy.invalid").no(hosts.join(",")).build_lossy(),
            system,
            system_skips_plain_names,
        }
    }

    fn for_url(&self, url: &Url) -> Option<Url> {
        let uri: Uri = url.as_str().parse().ok().filter(|_| !is_loopback(url))?;
        self.exceptions.intercept(&uri)?;
        if let Some(proxy) = if url.scheme() == "https" { &self.https } else { &self.http } {
            return Some(proxy.clone());
        }
        let is_plain_name = url.domain().is_some_and(|name| !name.contains('.'));
        let proxy = self.system.intercept(&uri).filter(|_| !(is_plain_name && self.system_skips_plain_names))?;
        proxy.uri().to_string().parse().ok()
    }
}

/// Node also takes `*.firma.local` and `erp:8080` in `NO_PROXY`.
fn excepted_host(written: &str) -> &str {
    let host = written.strip_prefix("*.").unwrap_or(written);
    host.split_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(host, _)| host)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_of(proxies: &Proxies, url: &str) -> Option<String> {
        proxies.for_url(&url.parse().unwrap()).map(String::from)
    }

    #[test]
    fn a_blank_variable_hides_no_other_and_exceptions_are_read_as_node_reads_them() {
        let variables =
            [("HTTPS_PROXY", ""), ("https_proxy", "u:p@proxy:3128"), ("no_proxy", "*.firma.local, erp:8443")];
        let proxies = Proxies::new(&variables.into_iter().collect(), Matcher::builder().build_lossy(), false);
        assert_eq!(proxy_of(&proxies, "https://example.com").as_deref(), Some("http://u:p@proxy:3128/"));
        for direct in ["https://a.firma.local", "https://erp:8443", "https://localhost", "http://example.com"] {
            assert_eq!(proxy_of(&proxies, direct), None, "{direct}");
        }
    }

    #[test]
    fn the_systems_proxy_skips_a_plain_name_when_it_says_so() {
        for skips in [true, false] {
            let proxies =
                Proxies::new(&Environment::default(), Matcher::builder().all("proxy:8080").build_lossy(), skips);
            assert_eq!(proxy_of(&proxies, "https://erp/mcp").is_none(), skips);
            assert_eq!(proxy_of(&proxies, "https://erp.example.com").as_deref(), Some("http://proxy:8080/"));
        }
    }
}
