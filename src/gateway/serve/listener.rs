//! The company's gateway as a process: its socket and its certificate.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use url::Url;

use super::gate::Gate;
use super::{Presence, Serve, ServeError, http};
use crate::gateway::{Confinement, stdio};
use crate::machine::create_private_folder;

const TIME_TO_FINISH: Duration = Duration::from_secs(10);
const TIME_TO_SPEAK: Duration = Duration::from_secs(20);
const LOOK_FOR_STOP: Duration = Duration::from_millis(300);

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
    pub(super) fn named_hosts(&self) -> impl Iterator<Item = Url> {
        self.hosts.iter().filter_map(|host| Url::parse(&format!("https://{}", host.rsplit("://").next()?)).ok())
    }

    /// An address such as 0.0.0.0 is of no use to a PC, and neither is one that the certificate does not name.
    fn url_for_users(&self, bound: SocketAddr, certified: Option<&str>) -> String {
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

fn first_name(certificate: &CertificateDer<'_>) -> Option<String> {
    let certificate = webpki::EndEntityCert::try_from(certificate).ok()?;
    certificate.valid_dns_names().find(|name| !name.starts_with('*')).map(str::to_owned)
}

fn acceptor(
    chain: &Path,
    key: &Path,
) -> Result<(TlsAcceptor, Option<CertificateDer<'static>>), Box<dyn std::error::Error>> {
    let chain = CertificateDer::pem_file_iter(chain)?.collect::<Result<Vec<_>, _>>()?;
    let own = chain.first().cloned();
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    Ok((Arc::new(config).into(), own))
}

/// Runs until it is asked to stop. `listening` gets the address that users call it by.
pub fn serve_http(serve: Serve, options: HttpOptions, listening: impl FnOnce(&str)) -> Result<(), ServeError> {
    let cannot_listen = |error| ServeError::Address(options.address.clone(), error);
    // A port alone is one on loopback.
    let typed = options.address.parse::<u16>().map_or(options.address.clone(), |port| format!("127.0.0.1:{port}"));
    let addresses: Vec<SocketAddr> = typed.to_socket_addrs().map_err(cannot_listen)?.collect();
    let is_local = addresses.iter().all(|address| address.ip().is_loopback());
    match (&options.certificate, options.behind_proxy) {
        (None, false) if !is_local => return Err(ServeError::Unencrypted),
        (None, true) if options.hosts.is_empty() => return Err(ServeError::NoHostName),
        _ => {}
    }
    let tls = options.certificate.as_ref().map(|(chain, key)| acceptor(chain, key));
    let (tls, certificate) = tls.transpose().map_err(|error| ServeError::Certificate(error.to_string()))?.unzip();
    let presence = Presence::of(serve.store.path());
    let _running = presence.claim()?;
    let socket = std::net::TcpListener::bind(&*addresses).map_err(cannot_listen)?;
    socket.set_nonblocking(true)?;
    raise_file_limit();
    let confinement = confinement(&serve, &options)?;
    let (bound, certificate) = (socket.local_addr()?, certificate.flatten());
    let certified = certificate.as_ref().and_then(first_name);
    let url = options.url_for_users(bound, certified.as_deref());
    std::fs::write(&presence.address, &url)?;
    listening(&url);
    serve.run(None, None, confinement, |hub| async move {
        let (stop, socket) = (stdio::stop_requested()?, TcpListener::from_std(socket)?);
        let gate = Arc::new(Gate::new(hub.clone(), &options, certificate));
        let asked = async {
            while presence.address.exists() {
                tokio::time::sleep(LOOK_FOR_STOP).await;
            }
        };
        tokio::select! {
            () = accept(socket, tls, gate.clone()) => {}
            () = stop => {}
            () = asked => {}
        }
        gate.close();
        hub.shut_down(TIME_TO_FINISH).await;
        Ok(presence.ask_to_stop()?)
    })
}

/// The policy adds the database and its backups, which may move while the gateway runs.
fn confinement(serve: &Serve, options: &HttpOptions) -> Result<Option<Confinement>, ServeError> {
    let Some(mut confinement) = Confinement::best_or_close_memory()? else { return Ok(None) };
    // Only what exists can be hidden.
    for folder in [serve.store.usual_backup_folder(), serve.machine.file_backups()] {
        _ = create_private_folder(&folder);
        confinement.paths.push(folder);
    }
    if let Some((_, key)) = &options.certificate {
        confinement.paths.push(std::path::absolute(key)?);
    }
    Ok(Some(confinement))
}

/// Each user's process takes several descriptors, and many systems start a program with 1,024.
fn raise_file_limit() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        _ = setrlimit(
            Resource::Nofile,
            Rlimit { current: limit.maximum.map(|most| most.min(65_536)).max(limit.current), ..limit },
        );
    }
}

async fn accept(socket: TcpListener, tls: Option<TlsAcceptor>, gate: Arc<Gate>) {
    loop {
        let Ok((stream, _)) = socket.accept().await else {
            // Most likely out of descriptors, which only time mends.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let (tls, gate) = (tls.clone(), gate.clone());
        tokio::spawn(async move {
            match tls {
                None => converse(stream, gate).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = tokio::time::timeout(TIME_TO_SPEAK, tls.accept(stream)).await {
                        Box::pin(converse(stream, gate)).await;
                    }
                }
            }
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, gate: Arc<Gate>) {
    let service = service_fn(move |request| {
        let gate = gate.clone();
        async move { Ok::<_, std::convert::Infallible>(http::respond(&gate, request).await.unwrap_or_else(Into::into)) }
    });
    let mut connection = hyper::server::conn::http1::Builder::new();
    _ = connection
        .timer(TokioTimer::new())
        .header_read_timeout(6 * TIME_TO_SPEAK)
        .serve_connection(TokioIo::new(stream), service)
        .await;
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
