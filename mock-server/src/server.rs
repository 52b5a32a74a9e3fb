//! The HTTP side: listeners, latency, the rate limit, faults and the request log.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::response::Response;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use futures_util::{StreamExt, stream};

use crate::routes::{self, Call, Reply};
use crate::{Certificate, Effect, Fault, Product, Profile, World};

#[derive(Clone, Debug)]
pub struct Options {
    pub profile: Profile,
    /// With a certificate of its own, and HTTP/2. Without, Terraform needs a `host` block.
    pub tls: bool,
    /// `None` is one that is valid for `localhost` and is no CA.
    pub certificate: Option<Certificate>,
    /// Added to every request.
    pub latency: Duration,
    /// Requests in any one second.
    pub rate_limit: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            profile: Profile::hcp(),
            tls: true,
            certificate: None,
            latency: Duration::ZERO,
            rate_limit: None,
        }
    }
}

/// One request, as it arrived.
#[derive(Clone, Debug)]
pub struct Logged {
    /// `METHOD /path?query`, with the query decoded.
    pub line: String,
    /// Cut short for large state.
    pub body: String,
    pub token: Option<String>,
    /// Whether it went to the second origin, which stands for blob storage.
    pub to_blob_origin: bool,
    pub status: u16,
    pub arrived: Instant,
    pub answered: Instant,
}

impl Logged {
    pub fn is_write(&self) -> bool {
        !self.line.starts_with("GET ")
    }
}

/// A running server. It stops when dropped.
pub struct Server {
    shared: Arc<Shared>,
    certificate: String,
    _stop: tokio::sync::oneshot::Sender<()>,
}

struct Shared {
    options: Options,
    port: u16,
    blob_port: u16,
    world: Mutex<World>,
    faults: Mutex<Vec<Fault>>,
    log: Mutex<Vec<Logged>>,
    recent: Mutex<VecDeque<Instant>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Server {
    /// Serves `world` from a thread of its own, so the caller needs no runtime.
    pub fn start(mut world: World, options: Options) -> io::Result<Self> {
        world.is_live = true;
        let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let listeners = [(bind()?, false), (bind()?, true)];
        let (certificate, key) = options
            .certificate
            .clone()
            .unwrap_or_default()
            .self_signed()
            .map_err(io::Error::other)?;
        let shared = Arc::new(Shared {
            options,
            port: listeners[0].0.local_addr()?.port(),
            blob_port: listeners[1].0.local_addr()?.port(),
            world: Mutex::new(world),
            faults: Mutex::default(),
            log: Mutex::default(),
            recent: Mutex::default(),
        });
        let (stop, stopped) = tokio::sync::oneshot::channel();
        let (serving, pem) = (shared.clone(), certificate.clone());
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?
                .block_on(async {
                    let tls = RustlsConfig::from_pem(pem.into(), key.into()).await?;
                    for (listener, is_blob) in listeners {
                        tokio::spawn(listen(listener, serving.clone(), tls.clone(), is_blob));
                    }
                    stopped.await.map_err(io::Error::other)
                })
        });
        Ok(Self {
            shared,
            certificate,
            _stop: stop,
        })
    }

    /// `localhost:PORT`
    pub fn host(&self) -> String {
        format!("localhost:{}", self.shared.port)
    }

    pub fn api_url(&self) -> String {
        self.shared.origin(self.shared.port) + self.shared.options.profile.base_path
    }

    /// Another origin, where no token may go.
    pub fn blob_origin(&self) -> String {
        self.shared.origin(self.shared.blob_port)
    }

    /// In PEM.
    pub fn certificate(&self) -> &str {
        &self.certificate
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.shared.world)
    }

    pub fn inject(&self, fault: Fault) {
        lock(&self.shared.faults).push(fault);
    }

    pub fn clear_faults(&self) {
        lock(&self.shared.faults).clear();
    }

    /// The requests since this was last called.
    pub fn take_log(&self) -> Vec<Logged> {
        std::mem::take(&mut lock(&self.shared.log))
    }
}

async fn listen(
    listener: TcpListener,
    shared: Arc<Shared>,
    tls: RustlsConfig,
    is_blob: bool,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (server, is_secure) = (axum_server::from_tcp(listener)?, shared.options.tls);
    let service = axum::Router::new()
        .fallback(move |request| handle(shared.clone(), is_blob, request))
        .into_make_service();
    if is_secure {
        server
            .acceptor(RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor))
            .serve(service)
            .await
    } else {
        server.acceptor(NoDelayAcceptor).serve(service).await
    }
}

async fn handle(shared: Arc<Shared>, to_blob_origin: bool, request: Request) -> Response {
    let arrived = Instant::now();
    let (head, body) = request.into_parts();
    let wait = if to_blob_origin {
        None
    } else {
        shared.wait_for_allowance()
    };
    let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else {
        return Response::default();
    };
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let call = Call {
        method: head.method.as_str(),
        path: head.uri.path(),
        query: form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
            .into_owned()
            .collect(),
        token: header("authorization").and_then(|value| value.strip_prefix("Bearer ")),
        content_type: header("content-type"),
        body: &body,
        profile: &shared.options.profile,
        origin: shared.origin(shared.port),
        blob_origin: shared.origin(shared.blob_port),
    };
    let query: Vec<_> = call
        .query
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let line = format!("{} {}?{}", call.method, call.path, query.join("&"))
        .trim_end_matches('?')
        .to_owned();

    let effect = lock(&shared.faults)
        .iter_mut()
        .filter(|_| wait.is_none())
        .find_map(|fault| fault.strike(&line));
    let reply = if wait.is_some() {
        Reply::throttled()
    } else {
        shared.serve(&call, effect.as_ref())
    };
    let deadline = arrived + shared.options.latency;
    lock(&shared.log).push(Logged {
        line,
        body: String::from_utf8_lossy(&body[..body.len().min(1 << 20)]).into_owned(),
        token: call.token.map(str::to_owned),
        to_blob_origin,
        status: reply.status,
        arrived,
        answered: deadline.max(Instant::now()),
    });
    if matches!(effect, Some(Effect::Stall | Effect::StallAfter)) {
        std::future::pending::<()>().await;
    }
    if !shared.options.latency.is_zero() {
        tokio::time::sleep_until(deadline.into()).await;
    }
    shared.respond(reply, effect, wait)
}

impl Shared {
    fn origin(&self, port: u16) -> String {
        format!(
            "{}://localhost:{port}",
            if self.options.tls { "https" } else { "http" }
        )
    }

    /// How long until the caller may try again, if it is over the limit. The window slides,
    /// which is the strictest reading of "so many a second".
    fn wait_for_allowance(&self) -> Option<Duration> {
        let (limit, mut recent, second) = (
            self.options.rate_limit?,
            lock(&self.recent),
            Duration::from_secs(1),
        );
        recent.retain(|arrived| arrived.elapsed() < second);
        if recent.len() >= limit {
            return Some(second.saturating_sub(recent.front()?.elapsed()));
        }
        recent.push_back(Instant::now());
        None
    }

    fn serve(&self, call: &Call, effect: Option<&Effect>) -> Reply {
        let mut world = lock(&self.world);
        match effect {
            Some(Effect::Status(429)) => Reply::throttled(),
            Some(Effect::Status(status)) => Reply::error(*status, "injected failure"),
            Some(Effect::Drop | Effect::Stall | Effect::Endless) => Reply::empty(200),
            Some(Effect::Html) => Reply::bytes(
                b"<!doctype html><title>Sign in</title>"[..].into(),
                "text/html",
            ),
            Some(Effect::Echo) => Reply::error(
                422,
                &format!(
                    "Cannot use {} with {}",
                    call.data()["attributes"],
                    call.token.unwrap_or_default()
                ),
            ),
            Some(Effect::Redirect(url)) => Reply::redirect(url.clone()),
            Some(Effect::StatusAfter(status)) => {
                routes::serve(&mut world, call);
                Reply::error(*status, "injected failure")
            }
            Some(Effect::Rewrite(change)) => {
                let reply = routes::serve(&mut world, call);
                let Ok(mut document) = serde_json::from_slice(&reply.body) else {
                    return reply;
                };
                change(&mut document);
                Reply {
                    body: document.to_string().into(),
                    ..reply
                }
            }
            Some(Effect::Meanwhile(change)) => {
                change(&mut world);
                routes::serve(&mut world, call)
            }
            None | Some(Effect::DropAfter | Effect::StallAfter | Effect::Truncate) => {
                routes::serve(&mut world, call)
            }
        }
    }

    fn respond(&self, reply: Reply, effect: Option<Effect>, wait: Option<Duration>) -> Response {
        let profile = &self.options.profile;
        let (version, name, release) = match profile.product {
            Product::Hcp => ("2.6", Some("HCP Terraform"), None),
            Product::OlderTfe => ("2.5", Some("Terraform Enterprise"), Some("v202306-1")),
            Product::Otf => ("2.5", None, None),
            Product::Terrapod => ("2.6", Some("Terrapod"), Some("v202301-1")),
            Product::Terrence => ("2.5", None, Some("v202401-1")),
            Product::Terrakube => ("2.5", Some("Terrakube"), None),
        };
        let mut headers = vec![
            ("content-type", Some(reply.content_type.to_owned())),
            ("location", reply.location),
            ("tfp-api-version", Some(version.to_owned())),
            (
                "tfp-appname",
                if profile.anonymous {
                    None
                } else {
                    name.map(str::to_owned)
                },
            ),
            ("x-tfe-version", release.map(str::to_owned)),
        ];
        let wait = wait.or((reply.status == 429).then_some(Duration::from_millis(60)));
        let seconds = wait.map(|wait| format!("{:.3}", wait.as_secs_f32()));
        if profile.is(Product::Terrapod) {
            // Its limit is for a minute.
            headers.extend([
                ("x-ratelimit-limit", Some("1000".to_owned())),
                ("retry-after", seconds),
            ]);
        } else {
            let limit = self.options.rate_limit.map(|limit| limit.to_string());
            headers.extend([("x-ratelimit-limit", limit), ("x-ratelimit-reset", seconds)]);
        }
        let half = reply.body.slice(..reply.body.len() / 2);
        let broken = || Err(io::Error::from(io::ErrorKind::ConnectionReset));
        let (status, body) = match effect {
            Some(Effect::Drop | Effect::DropAfter) => {
                (200, Body::from_stream(stream::iter([Ok(half), broken()])))
            }
            Some(Effect::Truncate) => (reply.status, half.into()),
            Some(Effect::Endless) => (
                200,
                Body::from_stream(
                    stream::repeat(Bytes::from_static(&[b' '; 1 << 16])).map(io::Result::Ok),
                ),
            ),
            _ => (reply.status, reply.body.into()),
        };
        let present = headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)));
        present
            .fold(
                Response::builder().status(status),
                |response, (name, value)| response.header(name, value),
            )
            .body(body)
            .unwrap_or_default()
    }
}
