//! Snapshots and rules, from bytes. A snapshot that is read must not differ from itself once saved again.
#![no_main]

use std::sync::LazyLock;

use tempfile::TempDir;
use tfvarsync::job::{ChangeKind, Rules, Side};
use tfvarsync::{Environment, Options, Organization, Session};

static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = DIRECTORY.path().join("input.json");
    std::fs::write(&path, bytes).unwrap();
    assert!(
        Rules::open(&path)
            .err()
            .is_none_or(|error| !error.to_string().contains('\x1b'))
    );
    let Ok(snapshot) = Organization::open(&path) else {
        return;
    };

    let session = Session::open(
        Environment::new(DIRECTORY.path(), [("HOME", "")]),
        Options::default(),
    )
    .unwrap();
    std::fs::write(&path, session.snapshot(snapshot.clone()).unwrap()).unwrap();
    let changes = session
        .diff(
            &Side::Snapshot(snapshot.into()),
            &Side::open(&path).unwrap(),
            None,
        )
        .unwrap();
    assert!(
        changes
            .iter()
            .all(|change| change.kind == ChangeKind::CannotTell),
        "{changes:?}"
    );
});
