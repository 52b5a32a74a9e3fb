//! The product as a user meets it, against the mock server.
//!
//! Tests that need other programs are ignored by default, and `.ci/run` runs them.

mod apply;
mod audit;
mod audit_accept;
mod audit_rules;
mod canary;
#[cfg(target_os = "linux")]
mod cancel;
mod check;
mod credentials;
mod detection;
mod diff;
mod docs;
#[cfg(unix)]
mod elsewhere;
mod examples;
mod export;
mod faults;
mod files;
mod folder_as_source;
mod folder_properties;
mod generate;
mod get;
#[cfg(target_os = "linux")]
mod keyring;
mod left_out;
mod library;
#[cfg(target_os = "linux")]
mod machine;
mod many;
mod masking;
mod migrate;
mod migrate_locks;
mod migrate_proof;
mod migrate_recovery;
mod network;
#[cfg(unix)]
mod otf;
mod other_clients;
mod paging;
mod plans;
mod pull;
mod push;
#[cfg(unix)]
mod real_import;
#[cfg(unix)]
mod real_otf;
#[cfg(unix)]
mod real_sops;
#[cfg(unix)]
mod real_terraform;
mod reports;
mod restore;
mod restore_properties;
#[cfg(unix)]
mod run;
mod sandbox;
mod secrets;
mod servers;
#[cfg(unix)]
mod shells;
mod snapshot;
#[cfg(unix)]
mod validation;
mod varset;
#[cfg(windows)]
mod windows;
