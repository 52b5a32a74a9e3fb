//! What to send.

use std::fs::File;
use std::sync::Arc;

use bytes::Bytes;
use reqwest::{Method, Url};
use serde_json::Value as Json;

use crate::limits::RESPONSE_BYTES;

pub(super) const JSON_API: &str = "application/vnd.api+json";

/// Who is being asked, which decides where the token goes and what may be logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Api,
    Discovery,
    /// State, at a URL that is itself a secret and may be on another host.
    Blob,
}

#[derive(Clone)]
pub(super) struct Request {
    pub method: Method,
    pub purpose: Purpose,
    segments: Vec<String>,
    query: Vec<(String, String)>,
    pub body: Bytes,
    pub response_limit: usize,
    /// Where a successful answer's body goes, if not into memory.
    pub sink: Option<Arc<File>>,
    /// Whether sending it twice does no more than sending it once.
    pub is_repeatable: bool,
    /// Whether to send it even when the server seems to be down.
    pub is_vital: bool,
    /// Parts of the body that the server's complaint must not repeat.
    pub secrets: Vec<String>,
    /// Whether the whole body is secret, so that no complaint about it is shown.
    pub is_confidential: bool,
}

impl Request {
    pub fn new(method: Method, segments: &[&str]) -> Self {
        Self {
            is_repeatable: method != Method::POST,
            method,
            purpose: Purpose::Api,
            segments: segments.iter().map(|&segment| segment.to_owned()).collect(),
            query: Vec::new(),
            body: Bytes::new(),
            response_limit: RESPONSE_BYTES,
            sink: None,
            is_vital: false,
            secrets: Vec::new(),
            is_confidential: false,
        }
    }

    pub fn get(segments: &[&str]) -> Self {
        Self::new(Method::GET, segments)
    }

    pub fn post(segments: &[&str], data: Json) -> Self {
        Self::new(Method::POST, segments).data(data)
    }

    pub fn patch(segments: &[&str], data: Json) -> Self {
        Self::new(Method::PATCH, segments).data(data)
    }

    pub fn data(self, data: Json) -> Self {
        Self {
            body: format!(r#"{{"data":{data}}}"#).into(),
            ..self
        }
    }

    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.query.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn is_search(&self) -> bool {
        self.query
            .iter()
            .any(|(name, _)| name.starts_with("search["))
    }

    pub fn repeatable(self) -> Self {
        Self {
            is_repeatable: true,
            ..self
        }
    }

    pub fn vital(self) -> Self {
        Self {
            is_vital: true,
            ..self
        }
    }

    pub fn hiding<'a>(self, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            secrets: secrets.into_iter().map(str::to_owned).collect(),
            ..self
        }
    }

    /// Each segment is escaped, so no name or ID can reach another path.
    pub fn url(&self, base: &Url) -> Url {
        let mut url = base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty()
                .extend(self.segments.iter().map(|segment| {
                    if matches!(&**segment, "" | "." | "..") {
                        "-"
                    } else {
                        segment
                    }
                }));
        }
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_cannot_leave_its_segment() {
        let base = Url::parse("https://localhost/api/v2/").unwrap();
        let url = Request::get(&["workspaces", "../x?y#z", "..", "vars"])
            .query("page[size]", 1)
            .url(&base);
        assert_eq!(
            url.as_str(),
            "https://localhost/api/v2/workspaces/..%2Fx%3Fy%23z/-/vars?page%5Bsize%5D=1"
        );
    }
}
