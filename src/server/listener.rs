//! The company's gateway as a process: its socket and its certificate.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::gate::Gate;
use super::{ServerError, router};
use crate::gateway::{Confinement, Gateway, HttpOptions, Presence, Served, stdio};
use crate::machine::create_private_folder;

const TIME_TO_FINISH: Duration = Duration::from_secs(10);
const TIME_TO_SPEAK: Duration = Duration::from_secs(20);
const LOOK_FOR_STOP: Duration = Duration::from_millis(300);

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
pub fn serve(gateway: Gateway, options: HttpOptions, listening: impl FnOnce(&str)) -> Result<(), ServerError> {
    let cannot_listen = |error| ServerError::Address(options.address.clone(), error);
    // A port alone is one on loopback.
    let typed = options.address.parse::<u16>().map_or(options.address.clone(), |port| format!("127.0.0.1:{port}"));
    let addresses: Vec<SocketAddr> = typed.to_socket_addrs().map_err(cannot_listen)?.collect();
    let is_local = addresses.iter().all(|address| address.ip().is_loopback());
    match (&options.certificate, options.behind_proxy) {
        (None, false) if !is_local => return Err(ServerError::Unencrypted),
        (None, true) if options.hosts.is_empty() => return Err(ServerError::NoHostName),
        _ => {}
    }
    let (tls, certificate) = match &options.certificate {
        Some((chain, key)) => {
            let (tls, own) = acceptor(chain, key).map_err(|error| ServerError::Certificate(error.to_string()))?;
            (Some(tls), own)
        }
        None => (None, None),
    };
    let presence = Presence::of(gateway.store.path());
    let _running = presence.claim()?;
    let socket = std::net::TcpListener::bind(&*addresses).map_err(cannot_listen)?;
    socket.set_nonblocking(true)?;
    raise_file_limit();
    let confinement = confinement(&gateway, &options)?;
    let bound = socket.local_addr()?;
    let certified = certificate.as_ref().and_then(first_name);
    let url = options.url_for_users(bound, certified.as_deref());
    std::fs::write(&presence.address, &url)?;
    listening(&url);
    gateway.run(Served::Company { confinement }, |hub| async move {
        let (stop, socket) = (stdio::stop_requested()?, TcpListener::from_std(socket)?);
        let gate = Arc::new(Gate::new(hub.clone(), &options, certificate));
        let asked = async {
            while presence.address.exists() {
                tokio::time::sleep(LOOK_FOR_STOP).await;
            }
        };
        tokio::select! {
            () = accept(socket, tls, router(gate.clone())) => {}
            () = stop => {}
            () = asked => {}
        }
        gate.close();
        hub.shut_down(TIME_TO_FINISH).await;
        Ok(presence.ask_to_stop()?)
    })?;
    Ok(())
}

/// The policy adds the database and its backups, which may move while the gateway runs.
fn confinement(gateway: &Gateway, options: &HttpOptions) -> Result<Option<Confinement>, ServerError> {
    let Some(mut confinement) = Confinement::best_or_close_memory()? else { return Ok(None) };
    // Only what exists can be hidden.
    for folder in [gateway.store.usual_backup_folder(), gateway.machine.file_backups()] {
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

/// Each connection makes its TLS handshake in a task of its own, so that a slow one holds up no other.
async fn accept(socket: TcpListener, tls: Option<TlsAcceptor>, router: Router) {
    loop {
        let Ok((stream, _)) = socket.accept().await else {
            // Most likely out of descriptors, which only time mends.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let (tls, router) = (tls.clone(), router.clone());
        tokio::spawn(async move {
            match tls {
                None => converse(stream, router).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = tokio::time::timeout(TIME_TO_SPEAK, tls.accept(stream)).await {
                        Box::pin(converse(stream, router)).await;
                    }
                }
            }
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, router: Router) {
    let mut connection = hyper::server::conn::http1::Builder::new();
    _ = connection
        .timer(TokioTimer::new())
        .header_read_timeout(6 * TIME_TO_SPEAK)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
        .await;
}
