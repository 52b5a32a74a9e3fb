//! Injected failures.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::World;

#[derive(Clone)]
pub enum Effect {
    /// Answers with this status, doing nothing.
    Status(u16),
    /// Does the work, then answers with this status.
    StatusAfter(u16),
    /// Breaks the connection, doing nothing.
    Drop,
    /// Does the work, then breaks the connection half-way through the answer.
    DropAfter,
    /// Never answers, and does nothing.
    Stall,
    /// Does the work and never answers.
    StallAfter,
    /// Sends half the answer as if it were all.
    Truncate,
    /// Answers 200 with a proxy's sign-in page.
    Html,
    /// Answers 200 with a body that never ends.
    Endless,
    /// Answers 422, quoting the request's token and body.
    Echo,
    Redirect(String),
    /// Changes the answer's document.
    Rewrite(Arc<dyn Fn(&mut Json) + Send + Sync>),
    /// Changes the world just before the request is served.
    Meanwhile(Arc<dyn Fn(&mut World) + Send + Sync>),
}

impl Effect {
    pub fn rewrite(change: impl Fn(&mut Json) + Send + Sync + 'static) -> Self {
        Self::Rewrite(Arc::new(change))
    }

    pub fn meanwhile(change: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        Self::Meanwhile(Arc::new(change))
    }
}

/// An effect, and the requests that it strikes.
#[derive(Clone)]
pub struct Fault {
    effect: Effect,
    fragments: Vec<String>,
    writes_only: bool,
    skip: usize,
    times: usize,
}

impl Fault {
    /// Strikes every request, until narrowed.
    pub fn new(effect: Effect) -> Self {
        Self {
            effect,
            fragments: Vec::new(),
            writes_only: false,
            skip: 0,
            times: usize::MAX,
        }
    }

    /// Only requests whose `METHOD /path?query` contains `fragment`.
    pub fn on(mut self, fragment: &str) -> Self {
        self.fragments.push(fragment.to_owned());
        self
    }

    pub fn on_writes(self) -> Self {
        Self {
            writes_only: true,
            ..self
        }
    }

    /// Lets this many matching requests pass first.
    pub fn after(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub(crate) fn strike(&mut self, line: &str) -> Option<Effect> {
        if self.writes_only && line.starts_with("GET ")
            || !self
                .fragments
                .iter()
                .all(|fragment| line.contains(fragment))
        {
            return None;
        }
        if self.skip > 0 {
            self.skip -= 1;
            return None;
        }
        self.times = self.times.checked_sub(1)?;
        Some(self.effect.clone())
    }
}
