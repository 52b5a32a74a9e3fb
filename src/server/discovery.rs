//! Finding a host's API, without making the first request wait for it.

use std::pin::pin;

use futures_util::future::{Either, select};
use reqwest::{Method, Url};
use serde_json::Value as Json;

use super::product::Identity;
use super::request::{Purpose, Request};
use super::transport::Response;
use super::{Absent, Client};
use crate::limits::DISCOVERY_BYTES;
use crate::model::Host;
use crate::{Code, Diagnostic, Error, Result};

const SERVICE_IDS: [&str; 3] = ["tfe.v2", "tfe.v2.1", "tfe.v2.2"];

impl Client {
    /// Until the API is known, a read goes to the conventional path while discovery runs, and its
    /// answer is used only if discovery agrees.
    pub(super) async fn send(&self, request: &Request) -> Result<Response> {
        if request.method == Method::GET && !self.0.base.initialized() {
            let conventional = Request::get(&["api", "v2"]).url(&self.host().url()?);
            let agrees = |base: &Url| base.as_str().trim_end_matches('/') == conventional.as_str();
            match select(pin!(self.base()), pin!(self.send_to(&conventional, request))).await {
                Either::Left((base, guess)) if agrees(base.clone()?) => return guess.await,
                Either::Right((answer, discovery)) => {
                    if agrees(discovery.await?) {
                        return answer;
                    }
                }
                Either::Left(_) => {}
            }
        }
        self.send_to(self.base().await?, request).await
    }

    async fn send_to(&self, base: &Url, request: &Request) -> Result<Response> {
        self.exchange(request, &request.url(base), base).await
    }

    pub(super) async fn base(&self) -> Result<&Url> {
        self.0.base.get_or_try_init(|| self.discover()).await
    }

    async fn discover(&self) -> Result<Url> {
        let mut request = Request::get(&[".well-known", "terraform.json"]);
        (request.purpose, request.response_limit) = (Purpose::Discovery, DISCOVERY_BYTES);
        let response =
            self.send_to(&self.host().url()?, &request).await.optional()?.ok_or_else(|| no_api(self.host()))?;
        let services: Json = serde_json::from_slice(&response.body)
            .map_err(|_| self.malformed("Its service discovery document is not JSON."))?;
        let base = api_base(self.host(), &response.url, |id| services[id].as_str())?;
        if base.path() == "/remote/tfe/v2/" {
            self.learnt().identity = Identity::Terrakube;
        }
        Ok(base)
    }
}

fn no_api(host: &Host) -> Error {
    Diagnostic::error(Code::Unsupported, format!("{host} offers no Terraform Cloud-compatible API"))
        .detail("Neither its service discovery nor a host block gives a usable tfe.v2 URL.")
        .help("Check the hostname.")
        .into()
}

pub(super) fn api_base<'a>(host: &Host, origin: &Url, service: impl Fn(&str) -> Option<&'a str>) -> Result<Url> {
    let is_usable =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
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
