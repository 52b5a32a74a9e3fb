//! Lists, cut into pages.

use serde_json::{Value as Json, json};

use super::api::Api;
use super::reply::{Included, Reply, with_data};
use crate::Product;

impl Api<'_> {
    /// HashiCorp's servers hide behind 404.
    pub(super) fn forbidden(&self) -> Reply {
        if matches!(self.profile.product, Product::Otf | Product::Terrapod) {
            Reply::error(403, "forbidden")
        } else {
            Reply::not_found()
        }
    }

    pub(super) fn unpaged<T>(
        &self,
        items: Vec<T>,
        render: impl Fn(T, &mut Included) -> Json,
    ) -> Reply {
        let mut included = Included::default();
        let data = items
            .into_iter()
            .map(|item| render(item, &mut included))
            .collect();
        included.beside(200, with_data(data))
    }

    pub(super) fn paged<T>(
        &self,
        items: Vec<T>,
        render: impl Fn(T, &mut Included) -> Json,
    ) -> Reply {
        let (mut document, included) = self.page(items, render);
        if self.profile.is(Product::Otf) {
            document
                .as_object_mut()
                .map(|document| document.remove("links"));
        }
        included.beside(200, document)
    }

    pub(super) fn page<T>(
        &self,
        items: Vec<T>,
        render: impl Fn(T, &mut Included) -> Json,
    ) -> (Json, Included) {
        let parameter = |name, default: usize| {
            self.call
                .parameter(name)
                .and_then(|text| text.parse().ok())
                .unwrap_or(default)
                .max(1)
        };
        let (number, size, count) = (
            parameter("page[number]", 1),
            parameter("page[size]", 20).min(100),
            items.len(),
        );
        let pages = count.div_ceil(size).max(1);
        let next = (number < pages).then_some(number + 1);
        let link = |page: usize| {
            let kept = self
                .call
                .query
                .iter()
                .filter(|(name, _)| *name != "page[number]");
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(kept)
                .append_pair("page[number]", &page.to_string())
                .finish();
            format!("{}{}?{query}", self.call.origin, self.call.path)
        };
        let mut included = Included::default();
        let data = items
            .into_iter()
            .skip((number - 1).saturating_mul(size))
            .take(size)
            .map(|item| render(item, &mut included))
            .collect();
        let mut document = with_data(data);
        document["links"] = json!({ "self": link(number), "first": link(1), "next": next.map(link), "last": link(pages) });
        document["meta"] = json!({ "pagination": {
            "current-page": number, "page-size": size, "prev-page": (number > 1).then_some(number - 1),
            "next-page": next, "total-pages": pages, "total-count": count,
        } });
        (document, included)
    }
}
