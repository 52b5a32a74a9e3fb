//! The HTTP client, and whom it trusts.

use super::failure::root_cause;
use crate::model::Host;
use crate::{Code, Diagnostic, Error, Result};

/// `is_plain` says that the API is known to be served without TLS.
pub(super) fn client(host: &Host, extra_roots: &[u8], is_plain: bool) -> Result<reqwest::Client> {
    let roots = reqwest::Certificate::from_pem_bundle(extra_roots).unwrap_or_default();
    if roots.is_empty() && !extra_roots.is_empty() {
        return Err(unusable("The CA file holds no certificate."));
    }
    let builder = || {
        // The transport follows redirects itself, so that it decides where the token goes.
        let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let builder = builder.user_agent(concat!("tfvarsync/", env!("CARGO_PKG_VERSION")));
        if host.to_string().split(':').next() == Some("localhost") { builder.no_proxy() } else { builder }
    };
    let built = match builder().tls_certs_merge(roots).build() {
        // A plain-HTTP server, such as the demo's, works on a machine with no certificates at all.
        Err(_) if is_plain => builder().tls_certs_only([]).build(),
        built => built,
    };
    built.map_err(|error| unusable(&root_cause(&error)))
}

fn unusable(cause: &str) -> Error {
    Diagnostic::error(Code::Io, "Cannot load the trusted certificates")
        .detail(cause)
        .help("Check SSL_CERT_FILE and --ca-cert: each must name a PEM file.")
        .into()
}
