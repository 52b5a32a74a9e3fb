//! A connection to one host.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Url;
use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::OnceCell;

use super::learnt::Learnt;
use super::pace::Pace;
use crate::model::Host;
use crate::{Code, Diagnostic, Observer, Result, limits};

/// How to reach servers. Proxies and `SSL_CERT_FILE` come from the process's environment.
#[derive(Clone)]
pub struct Options {
    /// PEM certificates to trust besides the system's.
    pub ca_certificates: Vec<u8>,
    /// How long a server may stay silent.
    pub timeout: Duration,
    /// Receives warnings, progress and a record of each request.
    pub observer: Observer,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            ca_certificates: Vec::new(),
            timeout: limits::SILENCE,
            observer: Observer::default(),
        }
    }
}

/// A client for one host. Its clones share one connection pool and one rate limiter.
#[derive(Clone)]
pub struct Client(pub(super) Arc<Connection>);

pub(super) struct Connection {
    pub host: Host,
    pub http: reqwest::Client,
    pub token: SecretString,
    pub token_source: String,
    pub authorization: HeaderValue,
    pub base: OnceCell<Url>,
    pub pace: Pace,
    pub learnt: Mutex<Learnt>,
    pub options: Options,
}

impl Client {
    /// Sends nothing yet. The API is found by service discovery on first use.
    pub fn new(host: Host, token: &str, options: Options) -> Result<Self> {
        Self::configured(host, token, "the caller", None, options)
    }

    /// `services` are those of a `host` block, which replace discovery.
    pub(crate) fn configured(
        host: Host,
        token: &str,
        token_source: &str,
        services: Option<&BTreeMap<String, String>>,
        options: Options,
    ) -> Result<Self> {
        if host.is_alias() {
            let problem = Diagnostic::error(
                Code::Usage,
                format!("{host} is Terraform's alias for the backend's host, not a server"),
            );
            return Err(problem.help("Name the real host.").into());
        }
        let token = token.trim();
        let header = HeaderValue::from_str(&format!("Bearer {token}"))
            .ok()
            .filter(|_| token.bytes().all(|byte| byte.is_ascii_graphic()));
        let mut authorization = header.ok_or_else(|| {
            Diagnostic::error(
                Code::NoToken,
                format!(
                    "The token from {token_source} holds a space or a character that no token has"
                ),
            )
        })?;
        authorization.set_sensitive(true);
        let base = services
            .map(|services| {
                super::services::api_base(&host, &host.url()?, |id| {
                    services.get(id).map(String::as_str)
                })
            })
            .transpose()?;
        let is_plain = base.as_ref().is_some_and(|base| base.scheme() == "http");
        Ok(Self(Arc::new(Connection {
            http: super::http::client(&options.ca_certificates, is_plain)?,
            host,
            token: token.into(),
            token_source: token_source.to_owned(),
            authorization,
            base: OnceCell::new_with(base),
            pace: Pace::default(),
            learnt: Mutex::default(),
            options,
        })))
    }

    /// The host that it talks to.
    pub fn host(&self) -> &Host {
        &self.0.host
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.0.options.observer
    }

    pub(super) fn token(&self) -> &str {
        self.0.token.expose_secret()
    }
}

impl Host {
    pub(super) fn url(&self) -> Result<Url> {
        Url::parse(&format!("https://{self}/")).map_err(|error| {
            Diagnostic::error(Code::Usage, format!("{self} is not a hostname"))
                .detail(error)
                .into()
        })
    }
}
