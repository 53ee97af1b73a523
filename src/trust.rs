//! Whose certificates a TLS connection trusts. Nothing turns the check off.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use jiff::Timestamp;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use x509_parser::prelude::{ASN1Time, GeneralName, X509Certificate, X509Version, parse_x509_certificate};

use crate::card::text::{decode, join};
use crate::machine::Environment;
use crate::system::System;

/// Each names a file of certificates that some assistant trusts.
pub const FILE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"];
pub const FOLDER_VARIABLE: &str = "SSL_CERT_DIR";
const LARGEST_MIB: u64 = 16;

static CRYPTO: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| rustls::crypto::aws_lc_rs::default_provider().into());

type Certificates = Vec<CertificateDer<'static>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoCertificate(pub PathBuf);

#[derive(Debug, Default)]
pub struct Trust {
    own: Certificates,
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    /// Windows and macOS check a certificate themselves. On other systems the store is among the folders.
    asks_system: bool,
    /// Read at the first handshake, which plain HTTP never has.
    listed: OnceLock<Listed>,
    last_refusal: Mutex<Option<Untrusted>>,
}

#[derive(Debug)]
struct Listed {
    all: Certificates,
    /// Those that may issue others. A server's own certificate vouches for no other server.
    authorities: Certificates,
}

impl Trust {
    /// The system's store, the files that the environment names, and those in `authority`.
    pub fn new(environment: &Environment, authority: Option<&Path>) -> Result<Self, NoCertificate> {
        let own = authority.map(certificates_in).transpose()?.unwrap_or_default();
        let files = FILE_VARIABLES.iter().filter_map(|name| environment.get(name)).map(PathBuf::from).collect();
        let mut folders: Vec<_> =
            environment.get(FOLDER_VARIABLE).into_iter().flat_map(std::env::split_paths).collect();
        let asks_system = System::CURRENT != System::Unix;
        if !asks_system {
            folders.extend(openssl_probe::candidate_cert_dirs().map(Path::to_owned));
        }
        Ok(Self { own, files, folders, asks_system, ..Self::default() })
    }

    pub fn only(authority: &Path) -> Result<Self, NoCertificate> {
        Ok(Self { own: certificates_in(authority)?, ..Self::default() })
    }

    pub fn client_config(self: &Arc<Self>) -> Result<ClientConfig, Error> {
        let config = ClientConfig::builder_with_provider(CRYPTO.clone()).with_safe_default_protocol_versions()?;
        Ok(config.dangerous().with_custom_certificate_verifier(self.clone()).with_no_client_auth())
    }

    /// The certificate that the last handshake was refused for, if it was.
    pub fn last_refusal(&self) -> Option<Untrusted> {
        self.last_refusal.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn listed(&self) -> &Listed {
        self.listed.get_or_init(|| {
            // As in Node, a variable that names no file of certificates adds none.
            let in_files = self.files.iter().flat_map(|file| certificates_in(file).unwrap_or_default());
            let in_folders = self
                .folders
                .iter()
                .flat_map(|folder| rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
            let all: Certificates = self.own.iter().cloned().chain(in_files).chain(in_folders).collect();
            let authorities = all.iter().filter(|listed| parse(listed).is_some_and(|parsed| may_issue(&parsed)));
            Listed { authorities: authorities.cloned().collect(), all }
        })
    }
}

fn certificates_in(file: &Path) -> Result<Certificates, NoCertificate> {
    let bytes = crate::file::read_bytes(file, LARGEST_MIB).ok().flatten().unwrap_or_default();
    let mut certificates: Certificates = CertificateDer::pem_slice_iter(decode(&bytes).as_bytes()).flatten().collect();
    certificates.push(bytes.into());
    certificates.retain(|certificate| parse(certificate).is_some());
    if certificates.is_empty() { Err(NoCertificate(file.to_owned())) } else { Ok(certificates) }
}

fn parse<'a>(certificate: &'a CertificateDer<'_>) -> Option<X509Certificate<'a>> {
    parse_x509_certificate(certificate).ok().map(|(_, parsed)| parsed)
}

/// Version 1 has no way to say so.
fn may_issue(certificate: &X509Certificate<'_>) -> bool {
    let may_sign = certificate.key_usage().is_ok_and(|usage| usage.is_none_or(|usage| usage.value.key_cert_sign()));
    may_sign && (certificate.is_ca() || certificate.version() == X509Version::V1)
}

fn is_unlimited(authority: &X509Certificate<'_>) -> bool {
    matches!(authority.name_constraints(), Ok(None))
}

/// What a server shows in a handshake.
struct Presented<'a> {
    written: &'a CertificateDer<'a>,
    parsed: X509Certificate<'a>,
    intermediates: &'a [CertificateDer<'a>],
    host: &'a ServerName<'a>,
    now: UnixTime,
}

impl Presented<'_> {
    fn is_in_date(&self) -> bool {
        ASN1Time::from_timestamp(self.now.as_secs().cast_signed())
            .is_ok_and(|now| self.parsed.validity().is_valid_at(now))
    }

    /// Like Node, it goes by the common name where no alternative name could be the host's.
    fn goes_by_common_name(&self) -> bool {
        match self.parsed.subject_alternative_name() {
            Ok(Some(alternative)) => {
                let has_host_name =
                    alternative.value.general_names.iter().any(|name| matches!(name, GeneralName::DNSName(_)));
                matches!(self.host, ServerName::DnsName(_)) && !has_host_name
            }
            Ok(None) => true,
            Err(_) => false,
        }
    }

    fn names(&self) -> Vec<String> {
        let (Ok(Some(alternative)), false) = (self.parsed.subject_alternative_name(), self.goes_by_common_name())
        else {
            return self
                .parsed
                .subject()
                .iter_common_name()
                .flat_map(|name| name.as_str())
                .map(str::to_owned)
                .collect();
        };
        let name = |name: &GeneralName<'_>| match name {
            GeneralName::DNSName(name) => Some((*name).to_owned()),
            GeneralName::IPAddress(bytes) => <[u8; 4]>::try_from(*bytes)
                .map(std::net::IpAddr::from)
                .or_else(|_| <[u8; 16]>::try_from(*bytes).map(std::net::IpAddr::from))
                .ok()
                .map(|address| address.to_string()),
            _ => None,
        };
        alternative.value.general_names.iter().filter_map(name).collect()
    }

    fn is_for_host(&self, readable: &ParsedCertificate<'_>) -> bool {
        if !self.goes_by_common_name() {
            return verify_server_name(readable, self.host).is_ok();
        }
        let host = self.host.to_str();
        let wildcard = match (self.host, host.split_once('.')) {
            (ServerName::DnsName(_), Some((_, domain))) if domain.contains('.') => Some(format!("*.{domain}")),
            _ => None,
        };
        let is_its_name = |name: &str| self.names().iter().any(|own| own.eq_ignore_ascii_case(name));
        is_its_name(&host) || wildcard.as_deref().is_some_and(is_its_name)
    }

    fn is_issued_by_one_of(&self, readable: &ParsedCertificate<'_>, authorities: &[CertificateDer<'static>]) -> bool {
        // An authority that is limited to some names is held to them only in alternative names.
        let may_vouch = |issuer: &&CertificateDer<'_>| {
            !self.goes_by_common_name() || parse(issuer).is_some_and(|issuer| is_unlimited(&issuer))
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities.iter().filter(may_vouch).cloned());
        let intermediates: Vec<_> = self.intermediates.iter().filter(may_vouch).cloned().collect();
        let algorithms = CRYPTO.signature_verification_algorithms.all;
        verify_server_cert_signed_by_trust_anchor(readable, &roots, &intermediates, self.now, algorithms).is_ok()
    }

    /// `openssl req -x509 -CA` marks a server's certificate as an authority. Node takes that, and webpki does not.
    fn is_authority_signed_by_one_of(&self, authorities: &[CertificateDer<'static>]) -> bool {
        let is_for_servers =
            self.parsed.extended_key_usage().is_ok_and(|usage| usage.is_none_or(|usage| usage.value.server_auth));
        let has_signed = |issuer: X509Certificate<'_>| {
            let (key, signature) = (&issuer.public_key().subject_public_key.data, &self.parsed.signature_value.data);
            let mut algorithms = CRYPTO.signature_verification_algorithms.all.iter();
            issuer.subject() == self.parsed.issuer()
                && is_unlimited(&issuer)
                && algorithms.any(|algorithm| {
                    algorithm.verify_signature(key, self.parsed.tbs_certificate.as_ref(), signature).is_ok()
                })
        };
        self.parsed.is_ca() && is_for_servers && authorities.iter().filter_map(parse).any(has_signed)
    }

    /// A certificate that is itself among the trusted ones needs no issuer. That is how a self-signed one passes.
    fn flaw(&self, Listed { all, authorities }: &Listed) -> Option<Flaw> {
        if self.parsed.version() != X509Version::V3 {
            return Some(Flaw::OldFormat);
        }
        let Ok(readable) = ParsedCertificate::try_from(self.written) else { return Some(Flaw::UnknownExtension) };
        if !self.is_in_date() {
            Some(Flaw::OutOfDate)
        } else if !self.is_for_host(&readable) {
            Some(Flaw::OtherName(self.host.to_str().into_owned()))
        } else if all.iter().any(|own| own == self.written)
            || self.is_issued_by_one_of(&readable, authorities)
            || self.is_authority_signed_by_one_of(authorities)
        {
            None
        } else {
            Some(Flaw::UnknownIssuer)
        }
    }

    fn refused_for(&self, flaw: Flaw) -> Untrusted {
        let day = |time: ASN1Time| Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX);
        let validity = self.parsed.validity();
        Untrusted {
            flaw,
            names: self.names(),
            issuer: self.parsed.issuer().to_string(),
            valid: [day(validity.not_before), day(validity.not_after)],
            fingerprint: join(Sha256::digest(self.written).iter().map(|byte| format!("{byte:02X}")), ":"),
        }
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        written: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = parse(written).ok_or(CertificateError::BadEncoding)?;
        let presented = Presented { written, parsed, intermediates, host, now };
        let system_trusts = || {
            let system = rustls_platform_verifier::Verifier::new(CRYPTO.clone());
            system.and_then(|system| system.verify_server_cert(written, intermediates, host, ocsp, now)).is_ok()
        };
        let flaw = presented.flaw(self.listed()).filter(|_| !(self.asks_system && system_trusts()));
        let verdict = match flaw {
            None => Ok(ServerCertVerified::assertion()),
            Some(_) => Err(CertificateError::ApplicationVerificationFailure.into()),
        };
        *self.last_refusal.lock().unwrap_or_else(PoisonError::into_inner) =
            flaw.map(|flaw| presented.refused_for(flaw));
        verdict
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &CRYPTO.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &CRYPTO.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        CRYPTO.signature_verification_algorithms.supported_schemes()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Flaw {
    OldFormat,
    UnknownExtension,
    OutOfDate,
    /// With the name that was asked for.
    OtherName(String),
    UnknownIssuer,
}

/// A certificate that was refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Untrusted {
    pub flaw: Flaw,
    pub names: Vec<String>,
    pub issuer: String,
    /// The first day and the last.
    pub valid: [Timestamp; 2],
    pub fingerprint: String,
}
