//! The HTTP client.

use super::proxy::Proxies;
use crate::{Code, Diagnostic, Result};

/// `is_plain` says that the API is known to be served without TLS.
pub(super) fn client(extra_roots: &[u8], is_plain: bool) -> Result<reqwest::Client> {
    let proxies = Proxies::new(|name| std::env::var(name).ok());
    reqwest::Client::builder()
        // The transport follows redirects itself, so that it decides where the token goes.
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("tfvarsync/", env!("CARGO_PKG_VERSION")))
        .proxy(reqwest::Proxy::custom(move |url| proxies.for_url(url)))
        .tls_backend_preconfigured(super::tls::configuration(extra_roots, is_plain)?)
        .build()
        .map_err(|error| {
            Diagnostic::error(Code::Io, "Cannot set up HTTP")
                .detail(root_cause(&error))
                .into()
        })
}

/// The outer errors only repeat the URL, which may be a secret.
pub(super) fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes
        .last()
        .map_or("the request failed".to_owned(), ToString::to_string)
}
