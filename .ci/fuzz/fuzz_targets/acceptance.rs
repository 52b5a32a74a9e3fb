//! Selectors, version constraints and edits to a snapshot. The input is a selector, a constraint, a stored version and
//! a baseline, with `---` between them. A baseline that is read must still be read after it has accepted changes.
#![no_main]

use tfvarsync::job::{Audit, Survey, SurveySource};
use tfvarsync::{Environment, Options, Organization, Session};

const CURRENT: &str = include_str!("../../../tests/data/snapshot-v1.json");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [selector, constraint, version, baseline] = text.splitn(4, "---").collect::<Vec<_>>()[..]
    else {
        return;
    };
    let directory = tempfile::tempdir().unwrap();
    let [old, new] = ["old.json", "new.json"].map(|name| directory.path().join(name));
    std::fs::write(&old, baseline).unwrap();
    let settings = format!("\"settings\": {{ \"terraform-version\": {version:?},");
    std::fs::write(&new, CURRENT.replacen("\"settings\": {", &settings, 1)).unwrap();

    let rule = format!("rule r {{ settings = {{ terraform-version = {constraint:?} }} }}");
    let audit = Audit {
        rules: rule.parse().unwrap_or_default(),
        ..Audit::default()
    };
    let session = Session::open(
        Environment::new(directory.path(), [("HOME", "")]),
        Options::default(),
    )
    .unwrap();
    let (survey, selectors) = (
        Survey::of(SurveySource::Snapshot(new)),
        [selector.to_owned()],
    );
    let was_readable = Organization::open(&old).is_ok();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    if let Err(error) = runtime.block_on(session.accept(&survey, audit, &old, &selectors)) {
        assert!(!error.to_string().contains('\x1b'));
    }
    assert_eq!(Organization::open(&old).is_ok(), was_readable);
});
