//! Answers, errors and paging.

use std::collections::BTreeMap;

use axum::body::Bytes;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value as Json, json};

/// An `Err` is a refusal, so that handlers can leave with `?`.
pub(super) type Outcome = Result<Reply, Reply>;

/// The resources to send along, by ID. A page has thousands, and as trees they would keep the server from answering
/// thirty pages a second.
#[derive(Default)]
pub(super) struct Included(BTreeMap<String, Box<RawValue>>);

impl Included {
    pub fn add(&mut self, id: &str, resource: impl Serialize) {
        let text = to_raw_value(&resource).expect("a resource is JSON");
        self.0.insert(id.to_owned(), text);
    }

    /// The answer that has these beside the members of `document`.
    pub fn beside(self, status: u16, document: Json) -> Reply {
        #[derive(Serialize)]
        struct Compound {
            #[serde(flatten)]
            document: Json,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            included: Vec<Box<RawValue>>,
        }
        let included = self.0.into_values().collect();
        Reply::document(status, &Compound { document, included })
    }
}

pub(crate) struct Reply {
    pub status: u16,
    pub content_type: &'static str,
    pub location: Option<String>,
    pub body: Bytes,
}

impl Reply {
    pub fn bytes(body: Bytes, content_type: &'static str) -> Self {
        Self {
            status: 200,
            content_type,
            location: None,
            body,
        }
    }

    pub fn empty(status: u16) -> Self {
        Self {
            status,
            ..Self::bytes(Bytes::new(), "application/vnd.api+json")
        }
    }

    pub fn document(status: u16, document: &impl Serialize) -> Self {
        Self {
            body: serde_json::to_vec(document).unwrap_or_default().into(),
            ..Self::empty(status)
        }
    }

    pub fn data(status: u16, data: Json) -> Self {
        Self::document(status, &with_data(data))
    }

    pub fn redirect(location: String) -> Self {
        Self {
            location: Some(location),
            ..Self::empty(307)
        }
    }

    pub fn error(status: u16, detail: &str) -> Self {
        Self::document(
            status,
            &json!({ "errors": [{ "status": status.to_string(), "title": "error", "detail": detail }] }),
        )
    }

    /// The same refusal in the shape that FastAPI gives it.
    pub fn with_bare_detail(self) -> Self {
        let document: Json = serde_json::from_slice(&self.body).unwrap_or_default();
        let detail = document["errors"][0]["detail"]
            .as_str()
            .unwrap_or("Not Found");
        Self::document(self.status, &json!({ "detail": detail }))
    }

    pub fn not_found() -> Self {
        Self::document(
            404,
            &json!({ "errors": [{ "status": "404", "title": "not found" }] }),
        )
    }

    pub fn invalid(detail: &str) -> Self {
        Self::error(422, detail)
    }

    pub fn throttled() -> Self {
        Self::document(
            429,
            &json!({ "errors": [{ "status": 429, "title": "Too many requests" }] }),
        )
    }
}

pub(super) fn identifier(kind: &str, id: &str) -> Json {
    json!({ "id": id, "type": kind })
}

pub(super) fn to_many<'a>(kind: &str, ids: impl IntoIterator<Item = &'a String>) -> Json {
    with_data(ids.into_iter().map(|id| identifier(kind, id)).collect())
}

/// Unlike `json!`, this does not copy `data`.
pub(super) fn with_data(data: Json) -> Json {
    Json::from_iter([("data", data)])
}
