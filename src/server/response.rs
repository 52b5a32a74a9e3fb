//! An answer, read whole.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};

pub(super) struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// After redirects.
    pub url: Url,
    pub body: Vec<u8>,
    /// From sending the request to the answer's last byte.
    pub elapsed: Duration,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn number(&self, header: &str) -> Option<f64> {
        self.header(header)?
            .trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite() && *number >= 0.0)
    }

    pub fn rate_limit(&self) -> Option<usize> {
        self.number("x-ratelimit-limit")
            .map(|limit| limit as usize)
            .filter(|&limit| limit > 0)
    }

    /// The header holds seconds to wait, as a fraction. A value that looks like a timestamp is not believed.
    pub fn requested_wait(&self) -> Duration {
        let seconds = self
            .number("x-ratelimit-reset")
            .or(self.number("retry-after"))
            .filter(|&seconds| seconds < 1e6);
        Duration::from_secs_f64(seconds.unwrap_or(1.0).max(0.05))
    }
}
