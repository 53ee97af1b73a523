//! How a company's gateway listens, and the address that its users call it by.

use std::net::SocketAddr;
use std::path::PathBuf;

use url::Url;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct HttpOptions {
    pub address: String,
    /// The chain and its key.
    pub certificate: Option<(PathBuf, PathBuf)>,
    pub behind_proxy: bool,
    /// Besides loopback's and the certificate's.
    pub hosts: Vec<String>,
    /// Requests a minute for each user.
    pub rate: u32,
}

impl Default for HttpOptions {
    fn default() -> Self {
        Self {
            address: "127.0.0.1:8443".to_owned(),
            certificate: None,
            behind_proxy: false,
            hosts: Vec::new(),
            rate: 600,
        }
    }
}

impl HttpOptions {
    /// Each may have been typed with a scheme or a port.
    pub fn named_hosts(&self) -> impl Iterator<Item = Url> {
        self.hosts.iter().filter_map(|host| Url::parse(&format!("https://{}", host.rsplit("://").next()?)).ok())
    }

    /// An address such as 0.0.0.0 is of no use to a PC, and neither is one that the certificate does not name.
    pub fn url_for_users(&self, bound: SocketAddr, certified: Option<&str>) -> String {
        let named = self.named_hosts().next();
        match (&named, self.certificate.is_some()) {
            (Some(proxy), _) if self.behind_proxy => proxy.origin().ascii_serialization(),
            (_, true) => match named.as_ref().and_then(Url::host_str).or(certified) {
                Some(host) => format!("https://{host}:{}", bound.port()),
                None => format!("https://{bound}"),
            },
            (_, false) => format!("http://{bound}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_call_the_proxy_or_a_name_that_the_certificate_has() {
        let url = |is_encrypted: bool, behind_proxy, hosts: &[&str], certified| {
            let (certificate, hosts) =
                (is_encrypted.then(Default::default), hosts.iter().map(|host| host.to_string()).collect());
            HttpOptions { certificate, behind_proxy, hosts, ..HttpOptions::default() }
                .url_for_users(([10, 0, 0, 7], 8443).into(), certified)
        };
        assert_eq!(url(false, true, &["mcp.example.com"], None), "https://mcp.example.com");
        assert_eq!(url(true, true, &["https://mcp.example.com:444/"], Some("inner")), "https://mcp.example.com:444");
        assert_eq!(url(true, false, &["mcp.example.com"], Some("other")), "https://mcp.example.com:8443");
        assert_eq!(url(true, false, &[], Some("other")), "https://other:8443");
        assert_eq!(url(true, false, &[], None), "https://10.0.0.7:8443");
        assert_eq!(url(false, false, &["mcp.example.com"], None), "http://10.0.0.7:8443");
    }
}
