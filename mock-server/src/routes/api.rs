//! One request, as its handler sees it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::{Profile, User, World};

pub(crate) struct Call<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: BTreeMap<String, String>,
    pub token: Option<&'a str>,
    pub content_type: Option<&'a str>,
    pub body: &'a [u8],
    pub profile: &'a Profile,
    pub origin: String,
    pub blob_origin: String,
}

impl Call<'_> {
    pub fn document(&self) -> Json {
        serde_json::from_slice(self.body).unwrap_or_default()
    }

    pub fn data(&self) -> Json {
        self.document()
            .get_mut("data")
            .map(Json::take)
            .unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn includes(&self, name: &str) -> bool {
        self.parameter("include")
            .is_some_and(|list| list.split(',').any(|entry| entry == name))
    }
}

/// One authenticated request in progress.
pub(super) struct Api<'a> {
    pub world: &'a mut World,
    pub call: &'a Call<'a>,
    pub profile: &'a Profile,
    pub user: User,
}

/// Changes a to-many relationship as JSON:API says: POST adds, DELETE removes and PATCH replaces.
pub(super) fn relate(related: &mut BTreeSet<String>, method: &str, ids: Vec<String>) {
    match method {
        "DELETE" => related.retain(|id| !ids.contains(id)),
        "PATCH" => *related = ids.into_iter().collect(),
        _ => related.extend(ids),
    }
}
