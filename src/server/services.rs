//! Finding the API among the services that a host offers.

use reqwest::Url;

use crate::{Code, Diagnostic, Error, Result};

const SERVICE_IDS: [&str; 3] = ["tfe.v2", "tfe.v2.1", "tfe.v2.2"];
use crate::model::Host;

pub(super) fn api_base<'a>(
    host: &Host,
    origin: &Url,
    service: impl Fn(&str) -> Option<&'a str>,
) -> Result<Url> {
    let is_usable = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    };
    let mut base = SERVICE_IDS
        .into_iter()
        .find_map(service)
        .and_then(|url| origin.join(url).ok())
        .filter(is_usable)
        .ok_or_else(|| no_api(host))?;
    base.set_fragment(None);
    base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
    Ok(base)
}

pub(super) fn no_api(host: &Host) -> Error {
    Diagnostic::error(
        Code::Unsupported,
        format!("{host} offers no Terraform Cloud-compatible API"),
    )
    .detail("Neither its service discovery nor a host block gives a usable tfe.v2 URL.")
    .help("Check the hostname.")
    .into()
}
