//! JSON:API documents. Any field may be missing or null, and unknown ones are ignored.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::Client;
use super::request::Request;
use super::response::Response;
use super::transport::once_only;
use crate::Result;

#[derive(Deserialize)]
pub(super) struct Document<D> {
    pub data: D,
    included: Option<Vec<Resource>>,
    #[serde(default)]
    pub meta: Json,
    #[serde(default)]
    pub links: Json,
}

/// Its parts are parsed on first use. Most resources are variables, which never need that.
#[derive(Deserialize)]
pub(super) struct Resource {
    /// Empty where a server gives none, as Terrapod does for tags.
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    attributes: Lazy,
    #[serde(default)]
    relationships: Lazy,
    #[serde(default)]
    links: Lazy,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
struct Lazy {
    raw: Option<Box<RawValue>>,
    #[serde(skip)]
    parsed: OnceLock<Json>,
}

impl Lazy {
    fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.raw.as_ref()?.get()).ok()
    }

    fn get(&self) -> &Json {
        self.parsed.get_or_init(|| self.parse().unwrap_or_default())
    }
}

/// The resources that came along with a document, by ID.
pub(super) type Included = HashMap<String, Resource>;

impl<D> Document<D> {
    pub fn take_included(&mut self) -> Included {
        self.included
            .take()
            .into_iter()
            .flatten()
            .map(|resource| (resource.id.clone(), resource))
            .collect()
    }
}

impl Resource {
    pub fn attributes(&self) -> &Json {
        self.attributes.get()
    }

    /// `None` if the attributes do not have that shape.
    pub fn attributes_as<T: DeserializeOwned>(&self) -> Option<T> {
        self.attributes.parse()
    }

    pub fn link(&self, name: &str) -> &Json {
        &self.links.get()[name]
    }

    pub fn text(&self, attribute: &str) -> Option<&str> {
        self.attributes()[attribute].as_str()
    }

    pub fn flag(&self, attribute: &str) -> bool {
        self.attributes()[attribute] == true
    }

    /// What a relationship points to: null, an identifier or a list of them. `None` if it is not mentioned.
    pub fn linkage(&self, relationship: &str) -> Option<&Json> {
        Some(
            &self
                .relationships
                .get()
                .get(relationship)
                .filter(|found| !found.is_null())?["data"],
        )
    }

    pub fn related(&self, relationship: &str) -> Option<&str> {
        self.linkage(relationship)?["id"].as_str()
    }

    /// Whether it belongs to something else than `id`. A row that does not say is taken to have been filtered.
    pub fn belongs_elsewhere(&self, relationship: &str, id: &str) -> bool {
        self.related(relationship).is_some_and(|owner| owner != id)
    }

    /// `None` unless the whole list is given.
    pub fn all_related(&self, relationship: &str) -> Option<Vec<&str>> {
        self.linkage(relationship)?
            .as_array()?
            .iter()
            .map(|identifier| identifier["id"].as_str())
            .collect()
    }

    /// `None` unless every related resource came along.
    pub fn all_included<'a>(
        &self,
        relationship: &str,
        included: &'a Included,
    ) -> Option<Vec<&'a Resource>> {
        self.all_related(relationship)?
            .into_iter()
            .map(|id| included.get(id))
            .collect()
    }
}

/// A relationship to one resource, for a request's body.
pub(super) fn to_one(kind: &str, id: &str) -> Json {
    json!({ "data": { "type": kind, "id": id } })
}

pub(super) fn identifiers(kind: &str, ids: &[String]) -> Json {
    ids.iter()
        .map(|id| json!({ "type": kind, "id": id }))
        .collect()
}

impl Client {
    /// Serde's wording could quote a value, so only the kind of failure is told.
    pub(super) fn decode<D: DeserializeOwned>(&self, response: &Response) -> Result<Document<D>> {
        serde_json::from_slice(&response.body).map_err(|error| {
            let what = match error.classify() {
                serde_json::error::Category::Data => "lacks the expected data",
                serde_json::error::Category::Eof => "is cut short",
                _ => "is not JSON",
            };
            self.malformed(format!("The answer for {} {what}.", response.url.path()))
        })
    }

    pub(super) async fn one(&self, request: Request) -> Result<(Resource, Included)> {
        let mut document = self.decode::<Resource>(&self.send(&request).await?)?;
        if document.data.id.is_empty() {
            return Err(self.malformed("It lacks the expected data: there is no ID."));
        }
        let included = document.take_included();
        Ok((document.data, included))
    }

    pub(super) fn name_of(&self, resource: &Resource, attribute: &str) -> Result<String> {
        if resource.id.is_empty() {
            return Err(self.malformed("It lacks the expected data: a row has no ID."));
        }
        resource
            .text(attribute)
            .map(str::to_owned)
            .ok_or_else(|| self.malformed(format!("{} has no {attribute}.", resource.id)))
    }

    /// Creates something exactly once, and returns its ID. It is looked for in `listing`.
    pub(super) async fn create(
        &self,
        request: Request,
        listing: Request,
        is_it: impl Fn(&Resource) -> bool,
    ) -> Result<String> {
        let look = || async {
            Ok(self
                .list(listing.clone(), |found, _| {
                    Ok(is_it(found).then(|| found.id.clone()))
                })
                .await?
                .into_iter()
                .flatten()
                .next())
        };
        once_only(|| async { Ok(self.one(request.clone()).await?.0.id) }, look).await
    }

    /// Sends a request whose answer says nothing that we need.
    pub(super) async fn perform(&self, request: Request) -> Result<()> {
        self.send(&request).await.map(drop)
    }
}
