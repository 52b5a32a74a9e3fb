//! Which servers are trusted.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use x509_cert::der::Decode;

use crate::{Code, Diagnostic, Error, Result};

/// Trusts the system's certificates and `extra_pem`. `is_plain` says that the API is known to be served without TLS.
pub(super) fn configuration(extra_pem: &[u8], is_plain: bool) -> Result<ClientConfig> {
    let extra: Vec<_> = CertificateDer::pem_slice_iter(extra_pem)
        .collect::<Result<_, _>>()
        .unwrap_or_default();
    if extra.is_empty() && !extra_pem.is_empty() {
        return Err(unusable("The CA file holds no certificate."));
    }
    let provider = Arc::new(super::crypto::provider());
    let mut authorities: Vec<Arc<dyn ServerCertVerifier>> = Vec::new();
    if !extra.is_empty() {
        let mut roots = RootCertStore::empty();
        for certificate in &extra {
            roots.add(certificate.clone()).map_err(unusable)?;
        }
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone());
        authorities.push(verifier.build().map_err(unusable)?);
    }
    match rustls_platform_verifier::Verifier::new(provider.clone()) {
        Ok(platform) => authorities.push(Arc::new(platform)),
        // A machine may have no certificates at all, and need none.
        Err(_) if is_plain || !extra.is_empty() => {}
        Err(error) => return Err(unusable(error)),
    }
    let verifier = Verifier {
        authorities,
        extra,
        algorithms: provider.signature_verification_algorithms,
    };
    let mut configuration = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(unusable)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    configuration.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(configuration)
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Diagnostic::error(Code::Io, "Cannot load the trusted certificates")
        .detail(cause)
        .help("SSL_CERT_FILE, and any file of extra certificates, must hold PEM.")
        .into()
}

/// Accepts what the extra certificates or the platform vouch for. A server may present a trusted certificate itself.
///
/// `openssl req -x509` marks a certificate as a CA, and rustls refuses a CA as a server's own.
/// Terraform accepts it, so that is how its users' servers are set up.
#[derive(Debug)]
struct Verifier {
    authorities: Vec<Arc<dyn ServerCertVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
    extra: Vec<CertificateDer<'static>>,
}

/// The system's store, or SSL_CERT_FILE in its place.
fn is_in_the_store(certificate: &CertificateDer) -> bool {
    rustls_native_certs::load_native_certs()
        .certs
        .contains(certificate)
}

/// For a certificate that is trusted itself, only its name and its dates are left to check.
fn accept_as_it_is(
    certificate: &CertificateDer,
    name: &ServerName,
    now: UnixTime,
) -> Result<ServerCertVerified, rustls::Error> {
    rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
    let parsed =
        x509_cert::Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    let validity = parsed.tbs_certificate().validity();
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet.into())
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired.into())
    } else {
        Ok(ServerCertVerified::assertion())
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.extra.contains(certificate) {
            return accept_as_it_is(certificate, name, now);
        }
        let unknown = rustls::Error::from(CertificateError::UnknownIssuer);
        let mut refusal = unknown.clone();
        for authority in &self.authorities {
            match authority.verify_server_cert(certificate, intermediates, name, ocsp_response, now)
            {
                Ok(verified) => return Ok(verified),
                // The one that knows the issuer has the better reason.
                Err(error) if refusal == unknown => refusal = error,
                Err(_) => {}
            }
        }
        match refusal {
            rustls::Error::InvalidCertificate(
                CertificateError::Other(_) | CertificateError::UnknownIssuer,
            ) if is_in_the_store(certificate) => accept_as_it_is(certificate, name, now),
            refusal => Err(refusal),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
