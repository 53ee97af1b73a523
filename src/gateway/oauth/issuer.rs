//! Finding a server's issuer, and reaching it as the server is reached. A server must not be able to point
//! mcpdesk at an address that only this computer can reach.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rmcp::transport::OAuthAddressPolicy;
use rmcp::transport::auth::{AuthorizationManager, InMemoryCredentialStore};
use url::Url;

use super::{SignInError, failed};
use crate::gateway::UpstreamError;
use crate::gateway::network::Network;

const TIME_FOR_A_REQUEST: Duration = Duration::from_secs(30);

/// `challenge` is what the server said to a caller with no token.
pub(super) async fn manager(
    server: &Url,
    network: &Network,
    challenge: Option<&str>,
    store: &InMemoryCredentialStore,
) -> Result<AuthorizationManager, SignInError> {
    let policy = OAuthAddressPolicy::new(server);
    // An intranet server may name an intranet issuer; a public one may not.
    let is_on_intranet = is_on_intranet(server).await;
    let (mut manager, policy) = if is_on_intranet {
        (
            AuthorizationManager::new_allowing_private_addresses(server.clone()).await?,
            policy.allowing_private_addresses(),
        )
    } else {
        (AuthorizationManager::new(server.clone()).await?, policy)
    };
    let client = network.client().map_err(failed)?.timeout(TIME_FOR_A_REQUEST);
    manager.with_client(client.dns_resolver(Resolver { policy, network: network.clone() }).build().map_err(failed)?)?;
    manager.set_credential_store(store.clone());

    let found = manager.resolve_metadata_from_challenge(challenge).await;
    if let Some(certificate) = network.trust.last_refusal() {
        return Err(UpstreamError::BadCertificate(certificate.into()).into());
    }
    let metadata = found?.metadata;
    // An address that is written in numbers never comes to the resolver, and the proxy's name passes it.
    let is_allowed =
        |url: Url| policy.allows_url(&url) && (is_on_intranet || !network.is_proxy(url.host_str().unwrap_or_default()));
    for endpoint in [&metadata.token_endpoint].into_iter().chain(&metadata.registration_endpoint) {
        if !Url::parse(endpoint).is_ok_and(is_allowed) {
            return Err(SignInError::IssuerNotAllowed);
        }
    }
    manager.set_metadata(metadata);
    Ok(manager)
}

async fn is_on_intranet(server: &Url) -> bool {
    let is_private = |address: SocketAddr| match address.ip() {
        IpAddr::V4(ip) => ip.is_private() || ip.is_loopback(),
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback(),
    };
    let addresses = tokio::net::lookup_host(format!("{}:0", server.host_str().unwrap_or_default())).await;
    addresses.is_ok_and(|mut addresses| addresses.all(is_private))
}

/// Gives only the addresses that the policy allows. A proxy is the administrator's choice, and may be anywhere.
struct Resolver {
    policy: OAuthAddressPolicy,
    network: Network,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (policy, is_proxy) = (self.policy, self.network.is_proxy(name.as_str()));
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<_> = found.filter(|address| is_proxy || policy.allows_resolved_ip(address.ip())).collect();
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}
