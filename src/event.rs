//! What the library tells its caller while it works.

use std::sync::Arc;
use std::time::Duration;

use crate::Diagnostic;

/// Something that happened during a job. It never holds a secret.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A request ended.
    Request {
        /// The HTTP method.
        method: String,
        /// The host and path. Of a signed URL, only the host.
        target: String,
        /// The status, if there was an answer.
        status: Option<u16>,
        /// How long it took.
        elapsed: Duration,
    },
    /// A long task advanced. It is over when `done` reaches `total`.
    Progress {
        /// What is being done.
        task: &'static str,
        /// Steps finished.
        done: usize,
        /// Steps in all.
        total: usize,
    },
    /// A warning or a note.
    Diagnostic(Diagnostic),
}

/// Receives [`Event`]s. The default ignores them.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Observer {
    /// Calls `receive` with each event.
    pub fn new(receive: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(receive)))
    }

    pub(crate) fn tell(&self, event: Event) {
        if let Some(receive) = &self.0 {
            receive(event);
        }
    }

    pub(crate) fn report(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.tell(Event::Diagnostic(diagnostic));
        }
    }

    /// Runs `work` concurrently, reporting progress. The results keep their order.
    pub(crate) async fn track<T>(
        &self,
        task: &'static str,
        work: impl IntoIterator<Item = impl Future<Output = T>>,
    ) -> Vec<T> {
        use futures_util::StreamExt;

        let work: Vec<_> = work
            .into_iter()
            .enumerate()
            .map(|(index, job)| async move { (index, job.await) })
            .collect();
        let total = work.len();
        // More than the transport lets through, so that one job's pause leaves no slot idle.
        let mut running =
            futures_util::stream::iter(work).buffer_unordered(2 * crate::limits::CONCURRENCY);
        let mut results = Vec::with_capacity(total);
        while let Some(result) = running.next().await {
            results.push(result);
            self.tell(Event::Progress {
                task,
                done: results.len(),
                total,
            });
        }
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
