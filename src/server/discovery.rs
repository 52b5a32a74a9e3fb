//! Finding a host's API, without making the first request wait for it.

use std::pin::pin;

use futures_util::future::{Either, select};
use reqwest::{Method, Url};
use serde_json::Value as Json;

use super::learnt::Identity;
use super::request::{Purpose, Request};
use super::response::Response;
use super::services::{api_base, no_api};
use super::{Absent, Client};
use crate::Result;
use crate::limits::DISCOVERY_BYTES;

impl Client {
    /// Until the API is known, a read goes to the conventional path while discovery runs, and its
    /// answer is used only if discovery agrees.
    pub(super) async fn send(&self, request: &Request) -> Result<Response> {
        if request.method == Method::GET && !self.0.base.initialized() {
            let conventional = Request::get(&["api", "v2"]).url(&self.host().url()?);
            let agrees = |base: &Url| base.as_str().trim_end_matches('/') == conventional.as_str();
            match select(
                pin!(self.base()),
                pin!(self.send_to(&conventional, request)),
            )
            .await
            {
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
        let response = self
            .send_to(&self.host().url()?, &request)
            .await
            .optional()?
            .ok_or_else(|| no_api(self.host()))?;
        let services: Json = serde_json::from_slice(&response.body)
            .map_err(|_| self.malformed("Its service discovery document is not JSON."))?;
        let base = api_base(self.host(), &response.url, |id| services[id].as_str())?;
        if base.path() == "/remote/tfe/v2/" {
            self.learnt().identity = Identity::Terrakube;
        }
        Ok(base)
    }
}
