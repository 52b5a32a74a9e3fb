//! Declarations, backends, type constraints and conversion. The input is a module, `---`, and a variable file.
#![no_main]

use std::sync::LazyLock;

use tempfile::TempDir;
use tfvarsync::{Environment, Format, Options, Session, VariableFile};

static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (module, values) = text.split_once("---").unwrap_or((text, ""));
    let path = DIRECTORY.path().join(if module.starts_with('{') {
        "main.tf.json"
    } else {
        "main.tf"
    });
    std::fs::write(&path, module).unwrap();
    let session = Session::open(
        Environment::new(DIRECTORY.path(), [("TF_WORKSPACE", "w")]),
        Options::default(),
    )
    .unwrap();
    let findings = VariableFile::parse("input", values, Format::Tfvars)
        .and_then(|file| session.check_files(&[file]));
    let said = findings
        .unwrap_or_else(|error| error.into_iter().collect())
        .into_iter()
        .chain(session.locate(None).err().into_iter().flatten());
    said.for_each(|finding| assert!(!finding.to_string().contains('\x1b')));
    std::fs::remove_file(path).unwrap();
});
