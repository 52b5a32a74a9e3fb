//! Which servers are trusted.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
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
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(unusable)?;
    let builder =
        match rustls_platform_verifier::Verifier::new_with_extra_roots(extra.clone(), provider) {
            Ok(platform) => builder
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(Verifier { platform, extra })),
            // A plain-HTTP server, such as the demo's, works on a machine with no certificates at all.
            Err(_) if is_plain => builder.with_root_certificates(RootCertStore::empty()),
            Err(error) => return Err(unusable(error)),
        };
    let mut configuration = builder.with_no_client_auth();
    configuration.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(configuration)
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Diagnostic::error(Code::Io, "Cannot load the trusted certificates")
        .detail(cause)
        .help("SSL_CERT_FILE, and any file of extra certificates, must hold PEM.")
        .into()
}

/// The platform's verdict, except that a server may present a trusted certificate itself.
///
/// `openssl req -x509` marks a certificate as a CA, and rustls refuses a CA as a server's own.
/// Terraform accepts it, so that is how its users' servers are set up.
#[derive(Debug)]
struct Verifier {
    platform: rustls_platform_verifier::Verifier,
    extra: Vec<CertificateDer<'static>>,
}

impl Verifier {
    fn is_trusted_itself(&self, certificate: &CertificateDer) -> bool {
        // The system's store, or SSL_CERT_FILE in its place.
        self.extra.contains(certificate)
            || rustls_native_certs::load_native_certs()
                .certs
                .contains(certificate)
    }
}

fn check_name_and_dates(
    certificate: &CertificateDer,
    name: &ServerName,
    now: UnixTime,
) -> Result<(), rustls::Error> {
    rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
    let parsed =
        x509_cert::Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    let validity = parsed.tbs_certificate().validity();
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet.into())
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired.into())
    } else {
        Ok(())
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
        match self
            .platform
            .verify_server_cert(certificate, intermediates, name, ocsp_response, now)
        {
            Err(rustls::Error::InvalidCertificate(
                CertificateError::Other(_) | CertificateError::UnknownIssuer,
            )) if self.is_trusted_itself(certificate) => {
                check_name_and_dates(certificate, name, now)
                    .map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.platform
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.platform
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}
