//! Sending one request: pacing, redirects, timeouts, size limits and retries.

use std::io::{Seek, Write};
use std::time::{Duration, Instant};

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION};
use reqwest::{Method, StatusCode, Url};
use tokio::time::{sleep, timeout};

use super::Client;
use super::failure::Broken;
use super::request::{JSON_API, Purpose, Request};
use super::response::Response;
use crate::limits::{ATTEMPTS, THROTTLED_ATTEMPTS, THROTTLED_WAIT};
use crate::{Code, Event, Result};

const REDIRECTS: usize = 3;
/// A transfer slower than this is a stall that trickles.
const SLOWEST_BYTES_PER_SECOND: usize = 32 * 1024;

/// The pause before attempt number `attempt + 1`.
pub(super) fn backoff(attempt: u32) -> Duration {
    Duration::from_millis(25 * 4u64.pow(attempt)).mul_f64(1.0 + fastrand::f64() / 4.0)
}

/// Creates something once. After an attempt whose fate is unknown, it looks before it tries again.
pub(super) async fn once_only<T, Creation, Look>(
    create: impl Fn() -> Creation,
    look: impl Fn() -> Look,
) -> Result<T>
where
    // With `AsyncFn`, the compiler cannot tell that these are `Send`.
    Creation: Future<Output = Result<T>>,
    Look: Future<Output = Result<Option<T>>>,
{
    let mut attempt = 0;
    loop {
        attempt += 1;
        let error = match create().await {
            Ok(created) => return Ok(created),
            Err(error) => error,
        };
        let is_uncertain = matches!(error.code(), Code::Network | Code::BadResponse);
        // A later attempt may be refused because an earlier one has landed after all.
        if is_uncertain || attempt > 1 {
            sleep(backoff(attempt)).await;
            if let Some(found) = look().await? {
                return Ok(found);
            }
        }
        if !is_uncertain || attempt == ATTEMPTS {
            return Err(error);
        }
    }
}

fn time_to_transfer(bytes: usize) -> Duration {
    Duration::from_secs((bytes / SLOWEST_BYTES_PER_SECOND) as u64)
}

impl Client {
    /// Returns a 2xx response. The token is sent only to the origin of `home`.
    pub(super) async fn exchange(
        &self,
        request: &Request,
        url: &Url,
        home: &Url,
    ) -> Result<Response> {
        let (mut failed, mut throttled, mut waited) = (0, 0, Duration::ZERO);
        loop {
            if self.0.pace.seems_down() && !request.is_vital {
                return Err(self.broken(request, url, &Broken::Down));
            }
            // Boxed, or each job's future would hold many copies of it, and overflow a spawned task's stack.
            let (error, may_retry) = match Box::pin(self.follow(request, url, home)).await {
                Ok(response) if response.status == StatusCode::TOO_MANY_REQUESTS => {
                    let wait = response.requested_wait();
                    (throttled, waited) = (throttled + 1, waited + wait);
                    if throttled < THROTTLED_ATTEMPTS && waited < THROTTLED_WAIT {
                        self.0.pace.pause(wait, response.rate_limit());
                        continue;
                    }
                    (self.refusal(request, &response), false)
                }
                Ok(response) if response.status.is_server_error() => {
                    (self.refusal(request, &response), request.is_repeatable)
                }
                Ok(response) => return self.accept(request, response),
                Err(broken) => (
                    self.broken(request, url, &broken),
                    broken.may_retry(request.is_repeatable),
                ),
            };
            failed += 1;
            if !may_retry || failed == ATTEMPTS {
                self.0.pace.record(false);
                return Err(error);
            }
            sleep(backoff(failed)).await;
        }
    }

    fn accept(&self, request: &Request, response: Response) -> Result<Response> {
        self.0.pace.record(true);
        if request.purpose != Purpose::Blob {
            self.learn_from_headers(&response);
        }
        if !response.status.is_success() {
            return Err(self.refusal(request, &response));
        }
        if response
            .header("content-type")
            .is_some_and(|media_type| media_type.starts_with("text/html"))
        {
            return Err(self.malformed(format!(
                "The answer for {} is an HTML page.",
                request.describe(&response.url)
            )));
        }
        if request.purpose == Purpose::Api {
            self.0.pace.learn(response.rate_limit());
        }
        Ok(response)
    }

    async fn follow(&self, request: &Request, url: &Url, home: &Url) -> Result<Response, Broken> {
        let mut url = url.clone();
        for _ in 0..=REDIRECTS {
            let response = self
                .logged(request, &url, url.origin() == home.origin())
                .await?;
            let location = response
                .header(LOCATION.as_str())
                .filter(|_| response.status.is_redirection());
            let Some(next) = location.and_then(|location| url.join(location).ok()) else {
                return Ok(response);
            };
            let may_leave = request.purpose != Purpose::Api
                && (next.scheme() == "https" || url.scheme() == "http");
            if request.method != Method::GET || next.origin() != home.origin() && !may_leave {
                return Err(Broken::Redirected(next.origin().ascii_serialization()));
            }
            url = next;
        }
        Err(Broken::RedirectLoop)
    }

    async fn logged(
        &self,
        request: &Request,
        url: &Url,
        is_home: bool,
    ) -> Result<Response, Broken> {
        let _slot = if is_home {
            self.0.pace.turn().await
        } else {
            None
        };
        let started = Instant::now();
        let outcome = self.once(request, url, is_home).await;
        self.observer().tell(Event::Request {
            method: request.method.to_string(),
            target: request.describe(url),
            status: outcome
                .as_ref()
                .ok()
                .map(|response| response.status.as_u16()),
            elapsed: started.elapsed(),
        });
        outcome
    }

    async fn once(&self, request: &Request, url: &Url, is_home: bool) -> Result<Response, Broken> {
        let media_type = match request.purpose {
            Purpose::Api => JSON_API,
            Purpose::Discovery => "application/json",
            Purpose::Blob => "application/octet-stream",
        };
        let mut builder = self.0.http.request(request.method.clone(), url.clone());
        builder = builder.header(
            ACCEPT,
            if request.purpose == Purpose::Blob {
                "*/*"
            } else {
                media_type
            },
        );
        if request.method != Method::GET {
            builder = builder
                .header(CONTENT_TYPE, media_type)
                .body(request.body.clone());
        }
        // An upload URL carries its own authority.
        if is_home && request.method != Method::PUT {
            builder = builder.header(AUTHORIZATION, self.0.authorization.clone());
        }

        let silence = self.0.options.timeout;
        let stalled = |_| Broken::Stalled(silence);
        let sent = Instant::now();
        let mut answer = timeout(
            silence + time_to_transfer(request.body.len()),
            builder.send(),
        )
        .await
        .map_err(stalled)??;
        let announced = answer.content_length().map_or(0, |length| length as usize);
        let mut sink = request
            .sink
            .as_deref()
            .filter(|_| answer.status().is_success());
        let mut body = Vec::new();
        match &mut sink {
            // An earlier attempt may have written a part.
            Some(file) => file
                .set_len(0)
                .and_then(|()| file.rewind())
                .map_err(Broken::Disk)?,
            None => body.reserve(announced.min(request.response_limit)),
        }
        let (mut received, started) = (0, Instant::now());
        while announced.max(received) <= request.response_limit {
            let patience = (silence + time_to_transfer(received))
                .saturating_sub(started.elapsed())
                .min(silence);
            match timeout(patience, answer.chunk()).await.map_err(stalled)?? {
                Some(chunk) => {
                    received += chunk.len();
                    match &mut sink {
                        Some(file) => file.write_all(&chunk).map_err(Broken::Disk)?,
                        None => body.extend_from_slice(&chunk),
                    }
                }
                None => {
                    if let Some(file) = sink {
                        file.sync_all().map_err(Broken::Disk)?;
                    }
                    return Ok(Response {
                        status: answer.status(),
                        headers: std::mem::take(answer.headers_mut()),
                        url: url.clone(),
                        body,
                        elapsed: sent.elapsed(),
                    });
                }
            }
        }
        Err(Broken::TooLarge(request.response_limit))
    }
}
