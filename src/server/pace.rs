//! Staying at a host's rate limit without passing it.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

use crate::limits::CONCURRENCY;

/// HCP Terraform's limit, assumed until a server says otherwise.
const USUAL_LIMIT: usize = 30;
/// A second, and a margin for requests that overtake each other on the way.
const WINDOW: Duration = Duration::from_millis(1020);
/// How long a server that failed every request in flight is taken to be down.
const OUTAGE: Duration = Duration::from_secs(10);

/// Allows the limit's worth of requests in any one window. Unlike a token bucket, that permits
/// both a burst and the full rate, however the server counts.
pub(super) struct Pace {
    slots: Semaphore,
    queue: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

struct State {
    /// `None` for a server that has answered without naming a limit or enforcing one.
    limit: Option<usize>,
    is_limited: bool,
    sent: VecDeque<Instant>,
    paused_until: Instant,
    failures_in_a_row: usize,
    last_failure: Instant,
}

impl Default for Pace {
    fn default() -> Self {
        let now = Instant::now();
        let state = State {
            limit: Some(USUAL_LIMIT),
            is_limited: false,
            sent: VecDeque::new(),
            paused_until: now,
            failures_in_a_row: 0,
            last_failure: now,
        };
        Self {
            slots: Semaphore::new(CONCURRENCY),
            queue: Default::default(),
            state: Mutex::new(state),
        }
    }
}

impl Pace {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a turn, first come first served. Hold the permit until the answer is in.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        let slot = self.slots.acquire().await.ok();
        let _front = self.queue.lock().await;
        while let Some(later) = self.try_to_send() {
            sleep_until(later).await;
        }
        slot
    }

    fn try_to_send(&self) -> Option<Instant> {
        let (mut state, now) = (self.state(), Instant::now());
        while state.sent.front().is_some_and(|&sent| sent + WINDOW <= now) {
            state.sent.pop_front();
        }
        let oldest = state
            .limit
            .and_then(|limit| state.sent.get(state.sent.len().checked_sub(limit)?));
        let later = oldest
            .map_or(now, |&sent| sent + WINDOW)
            .max(state.paused_until);
        if later <= now {
            state.sent.push_back(now);
        }
        (later > now).then_some(later)
    }

    /// Takes the limit from a successful answer.
    pub fn learn(&self, advertised: Option<usize>) {
        let mut state = self.state();
        state.is_limited |= advertised.is_some();
        state.limit = advertised.or(state.limit.filter(|_| state.is_limited));
    }

    /// After a 429, holds back every request, not only the one refused.
    pub fn pause(&self, wait: Duration, advertised: Option<usize>) {
        let mut state = self.state();
        state.is_limited = true;
        state.limit = advertised.or(state.limit).or(Some(USUAL_LIMIT));
        state.paused_until = state.paused_until.max(Instant::now() + wait);
    }

    /// Notes whether a request got an answer in the end.
    pub fn record(&self, answered: bool) {
        let mut state = self.state();
        state.failures_in_a_row = if answered {
            0
        } else {
            state.failures_in_a_row + 1
        };
        state.last_failure = Instant::now();
    }

    /// So that a thousand queued requests do not each wait out their own retries.
    pub fn seems_down(&self) -> bool {
        let state = self.state();
        state.failures_in_a_row >= CONCURRENCY && state.last_failure.elapsed() < OUTAGE
    }
}
