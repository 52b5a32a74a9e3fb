//! Turning what went wrong with a request into a diagnostic that is safe to show.

use std::time::Duration;

use reqwest::{Method, Url};
use serde_json::Value as Json;

use super::Client;
use super::http::root_cause;
use super::request::{Purpose, Request};
use super::response::Response;
use crate::remedy::Remedy;
use crate::text::shortened;
use crate::{Code, Diagnostic, Error, Result};

/// A request that got no usable answer.
pub(super) enum Broken {
    /// Nothing was sent.
    Unreachable(String),
    Untrusted(String),
    Dropped(String),
    Stalled(Duration),
    TooLarge(usize),
    /// The answer could not be written to its file.
    Disk(std::io::Error),
    Redirected(String),
    RedirectLoop,
    Down,
}

impl From<reqwest::Error> for Broken {
    fn from(error: reqwest::Error) -> Self {
        match root_cause(&error) {
            cause if !error.is_connect() => Self::Dropped(cause),
            cause if cause.contains("certificate") => Self::Untrusted(cause),
            cause => Self::Unreachable(cause),
        }
    }
}

impl Broken {
    pub fn may_retry(&self, is_repeatable: bool) -> bool {
        matches!(self, Self::Unreachable(_))
            || is_repeatable && matches!(self, Self::Dropped(_) | Self::Stalled(_))
    }
}

impl Request {
    /// The host and path; for state, whose URL is a secret, the host alone.
    pub(super) fn describe(&self, url: &Url) -> String {
        let authority = url.authority().rsplit('@').next().unwrap_or_default();
        format!(
            "{authority}{}",
            if self.purpose == Purpose::Blob {
                "/(state)"
            } else {
                url.path()
            }
        )
    }
}

impl Client {
    pub(super) fn broken(&self, request: &Request, url: &Url, broken: &Broken) -> Error {
        let retry = "Check the hostname, the network and HTTPS_PROXY, then run the command again.";
        let (code, detail, help) = match broken {
            Broken::Unreachable(cause) => {
                (Code::Network, format!("Cannot connect: {cause}."), retry)
            }
            Broken::Dropped(cause) => (
                Code::Network,
                format!("The connection broke: {cause}."),
                retry,
            ),
            Broken::Down => (
                Code::Network,
                "The server has stopped answering.".into(),
                retry,
            ),
            Broken::Stalled(wait) => (
                Code::Network,
                format!("No answer within {wait:?}."),
                "Run the command again.",
            ),
            Broken::Untrusted(cause)
                if cause.contains("UnknownIssuer") || cause.contains("CaUsedAsEndEntity") =>
            {
                (
                    Code::Refused,
                    "The server's certificate is not signed by anyone that this machine trusts."
                        .into(),
                    "If it is the right server, trust its CA.",
                )
            }
            Broken::Untrusted(cause) => (
                Code::Refused,
                format!("The server is not trusted: {cause}."),
                "Check the hostname and this machine's clock.",
            ),
            Broken::TooLarge(limit) => (
                Code::Limit,
                format!("The answer passes the limit of {} MiB.", limit >> 20),
                "Check the hostname.",
            ),
            Broken::Disk(error) => (
                Code::Io,
                format!("The answer could not be saved: {error}."),
                "Check that the disk has room.",
            ),
            Broken::RedirectLoop => (
                Code::BadResponse,
                "It was redirected again and again.".into(),
                "Check the hostname.",
            ),
            Broken::Redirected(origin) => (
                Code::BadResponse,
                format!("It was redirected to {origin}, and not followed."),
                "If the server has moved, name its new host.",
            ),
        };
        let problem = Diagnostic::error(
            code,
            format!("{} {} failed", request.method, request.describe(url)),
        );
        let problem = problem.detail(detail).help(help);
        match broken {
            Broken::Stalled(_) => problem.remedy(Remedy::WaitLonger).into(),
            Broken::Untrusted(_) => problem.remedy(Remedy::TrustCertificate).into(),
            _ => problem.into(),
        }
    }

    pub(super) fn refusal(&self, request: &Request, response: &Response) -> Error {
        let (host, status) = (self.host(), response.status);
        if status == 401 && request.purpose != Purpose::Blob {
            return Diagnostic::error(
                Code::Unauthorized,
                format!("{host} refused the token from {}", self.0.token_source),
            )
            .help("Replace that token.")
            .remedy(Remedy::ShowToken)
            .into();
        }
        let (code, help) = match status.as_u16() {
            403 if request.method != Method::GET => {
                (Code::Refused, Some("The token lacks permission for this."))
            }
            403 | 404 => (
                Code::NotFound,
                Some("The server also says this when the token lacks permission."),
            ),
            400 => (Code::BadRequest, None),
            409 | 412 => (Code::Conflict, None),
            429 => (
                Code::Network,
                Some(
                    "Something else may be using this user's rate limit. Run the command again later.",
                ),
            ),
            500.. => (Code::Network, Some("Run the command again later.")),
            _ => (Code::Refused, None),
        };
        let summary = format!(
            "{} {} was answered with {status}",
            request.method,
            request.describe(&response.url)
        );
        let problem = Diagnostic::error(code, summary).help_if(help);
        let complaint = complaint(&response.body)
            .filter(|_| request.purpose != Purpose::Blob && !request.is_confidential);
        match complaint.map(|text| self.redacted(text, request)) {
            Some(text) => problem.detail(text).into(),
            None => problem.into(),
        }
    }

    /// A server may quote a value whole, escaped or in part. So its complaint is cut off at the
    /// first word that it shares with a secret and, if a value was sent, at the first quotation.
    fn redacted(&self, complaint: String, request: &Request) -> String {
        let complaint = shortened(&complaint, 300);
        let quotation = complaint
            .find(['"', '\'', '`', '[', '{'])
            .filter(|_| !request.secrets.is_empty());
        let words = complaint
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 2);
        let shared = words
            .filter(|word| request.secrets.iter().any(|secret| secret.contains(word)))
            .filter_map(|word| complaint.find(word));
        let whole = request
            .secrets
            .iter()
            .map(String::as_str)
            .chain([self.token()])
            .filter(|secret| !secret.is_empty())
            .filter_map(|secret| complaint.find(secret));
        match shared.chain(whole).chain(quotation).min() {
            Some(start) => format!("{}***", &complaint[..start]),
            None => complaint.into_owned(),
        }
    }

    pub(super) fn malformed(&self, what: impl std::fmt::Display) -> Error {
        Diagnostic::error(
            Code::BadResponse,
            format!("{} gave an answer that is not the API's", self.host()),
        )
        .detail(what)
        .help("A proxy or a sign-in page may be in the way. Check the hostname and HTTPS_PROXY.")
        .into()
    }
}

/// The reason in JSON:API's `errors`, or in a `detail` of the document itself.
fn complaint(body: &[u8]) -> Option<String> {
    let document: Json = serde_json::from_slice(body).ok()?;
    let entries = match document["errors"]
        .as_array()
        .or(document["detail"].as_array())
    {
        Some(entries) => entries.iter().collect(),
        None => vec![&document],
    };
    let reasons: Vec<_> = entries
        .into_iter()
        .filter_map(|entry| {
            entry.as_str().or_else(|| {
                ["detail", "msg", "title"]
                    .iter()
                    .find_map(|name| entry[name].as_str())
            })
        })
        .collect();
    if reasons.is_empty() {
        None
    } else {
        Some(reasons.join("; "))
    }
}

/// For a request whose 404 the caller can interpret.
pub(crate) trait Absent<T> {
    /// `None` if the thing is missing or hidden.
    fn optional(self) -> Result<Option<T>>;
}

impl<T> Absent<T> for Result<T> {
    fn optional(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.code() == Code::NotFound => Ok(None),
            other => other.map(Some),
        }
    }
}
