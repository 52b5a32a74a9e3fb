//! Running Terraform as a child, and signals.
//!
//! Killed, or interrupted twice, Terraform leaves its workspace locked. So we never kill it, pass
//! on at most one interrupt, and outlive it to clean up.

#[cfg(unix)]
mod family;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub(super) use platform::{Signals, run};

use crate::local::files;

fn cannot_listen(error: std::io::Error) -> crate::Error {
    files::failure("listen for", "signals".as_ref(), error)
}
