//! Reading a list whole, or not at all.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::Url;

use super::Client;
use super::request::Request;
use super::response::Response;
use super::wire::{Included, Resource};
use crate::limits::PAGES;
use crate::{Code, Diagnostic, Error, Result};

const PAGE_SIZE: usize = 100;
/// Pages are no snapshot. A list that may have shifted while it was read is read again.
const PASSES: usize = 4;

struct Page<T> {
    items: Vec<(String, T)>,
    /// By the server's clock, a moment before it began to answer.
    asked_at: Option<Timestamp>,
    /// When its newest row can have joined the list. `None` if some row does not say.
    newest_row: Option<Timestamp>,
    next: Next,
    total_pages: Option<u64>,
    total_count: Option<u64>,
}

enum Next {
    Number(u64),
    Link(Url),
    End,
}

/// Converts a resource as soon as its page arrives, so that no page is kept.
pub(super) trait Reader<T>: Fn(&Resource, &Included) -> Result<T> {}

impl<T, F: Fn(&Resource, &Included) -> Result<T>> Reader<T> for F {}

impl Client {
    pub(super) async fn list<T>(
        &self,
        request: Request,
        read: impl Fn(&Resource, &Included) -> Result<T>,
    ) -> Result<Vec<T>> {
        let request = request.query("page[size]", PAGE_SIZE);
        let mut previous_ids = None;
        for _ in 0..PASSES {
            let pages = self.pages(&request, &read).await?;
            let totals: HashSet<_> = pages.iter().filter_map(|page| page.total_count).collect();
            let is_steady = pages.len() == 1 || !totals.is_empty() && has_only_old_rows(&pages);
            let mut ids = HashSet::new();
            let mut items = Vec::with_capacity(pages.iter().map(|page| page.items.len()).sum());
            for (id, item) in pages.into_iter().flat_map(|page| page.items) {
                if id.is_empty() || ids.insert(id) {
                    items.push(item);
                }
            }
            if totals.iter().any(|&total| total != items.len() as u64) {
                continue;
            }
            if is_steady || previous_ids.as_ref() == Some(&ids) {
                return Ok(items);
            }
            previous_ids = Some(ids);
        }
        Err(self.incomplete(
            "Its pages never added up to its stated length, or changed at each reading.",
        ))
    }

    async fn pages<T>(&self, request: &Request, read: &impl Reader<T>) -> Result<Vec<Page<T>>> {
        let numbered = |number| async move {
            self.page(
                request,
                self.send(&request.clone().query("page[number]", number))
                    .await?,
                read,
            )
        };
        let first = numbered(1).await?;
        let rest = 2..=first
            .total_pages
            .filter(|_| matches!(first.next, Next::Number(_)))
            .unwrap_or(1);
        if *rest.end() > PAGES {
            return Err(self.incomplete(&format!("It passes the limit of {PAGES} pages.")));
        }
        let mut pages = vec![first];
        pages.extend(
            self.observer()
                .track("Reading pages", rest.map(numbered))
                .await
                .into_iter()
                .collect::<Result<Vec<_>>>()?,
        );

        // Without a page count, each page has to lead to the next.
        let mut seen = HashSet::new();
        loop {
            let last = &pages[pages.len() - 1];
            let known = seen.len();
            seen.extend(last.items.iter().map(|(id, _)| id.clone()));
            let page = match &last.next {
                Next::End => return Ok(pages),
                _ if seen.len() == known || pages.len() as u64 >= PAGES => {
                    return Err(self.incomplete("Its pages go round in a loop."));
                }
                Next::Number(number) => numbered(*number).await?,
                Next::Link(url) => {
                    let base = self.base().await?;
                    if url.origin() != base.origin() {
                        return Err(self.incomplete(
                            "Its next page is on another host, where the token must not go.",
                        ));
                    }
                    self.page(request, self.exchange(request, url, base).await?, read)?
                }
            };
            pages.push(page);
        }
    }

    fn page<T>(
        &self,
        request: &Request,
        response: Response,
        read: &impl Reader<T>,
    ) -> Result<Page<T>> {
        let mut document = self.decode::<Vec<Resource>>(&response)?;
        let included = document.take_included();
        let mut items = Vec::with_capacity(document.data.len());
        for resource in &document.data {
            items.push((resource.id.clone(), read(resource, &included)?));
        }
        let paging = document.meta.get("pagination").unwrap_or(&document.meta);
        let number = |name: &str| paging[name].as_u64();
        let next = match (number("current-page"), number("next-page")) {
            (Some(current), Some(next)) if next <= current => Next::End,
            (_, Some(next)) => Next::Number(next),
            (Some(_), None) => Next::End,
            (None, None) => document.links["next"]
                .as_str()
                .and_then(|link| response.url.join(link).ok())
                .map_or(Next::End, Next::Link),
        };
        let is_whole_list =
            matches!(next, Next::End) && number("current-page").is_none_or(|current| current == 1);
        Ok(Page {
            items,
            asked_at: asked_at(&response),
            newest_row: if is_whole_list {
                None
            } else {
                newest_row(&document.data, request)
            },
            next,
            total_pages: number("total-pages"),
            total_count: number("total-count"),
        })
    }

    fn incomplete(&self, cause: &str) -> Error {
        Diagnostic::error(
            Code::Unreadable,
            format!("A list on {} could not be read whole", self.host()),
        )
        .detail(cause)
        .help("If the organization is being changed right now, run the command again.")
        .into()
    }
}

/// If one row leaves and another joins between two pages, the totals still agree while a third row
/// drops out. Then some row has joined since the first page was asked for.
fn has_only_old_rows<T>(pages: &[Page<T>]) -> bool {
    let Some(began) = pages[0].asked_at else {
        return false;
    };
    pages
        .iter()
        .all(|page| page.newest_row.is_some_and(|newest| newest < began))
}

fn asked_at(response: &Response) -> Option<Timestamp> {
    let answered_at = DateTimeParser::new()
        .parse_timestamp(response.header("date")?)
        .ok()?;
    // A row's time may be rounded down to the second.
    answered_at
        .checked_sub(response.elapsed + std::time::Duration::from_secs(1))
        .ok()
}

/// A row joins a search's results by being renamed, too.
fn newest_row(rows: &[Resource], request: &Request) -> Option<Timestamp> {
    let attribute = if request.is_search() {
        "updated-at"
    } else {
        "created-at"
    };
    let mut newest = Timestamp::MIN;
    for row in rows {
        newest = newest.max(row.text(attribute)?.parse().ok()?);
    }
    Some(newest)
}
