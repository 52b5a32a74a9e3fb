//! A folder's files, with `---` between them. A folder that is read must take an export of changed values.
#![no_main]

use std::path::Path;

use tfvarsync::job::Export;
use tfvarsync::{Code, Environment, Options, Organization, Session};

const FILES: [&str; 5] = [
    "workspaces/a.tfvars",
    "workspaces/a.env",
    "workspaces/a.hcl",
    "sets/b.hcl",
    "tfvarsync.hcl",
];

fn export(organization: Organization, root: &Path) -> tfvarsync::Result<()> {
    let session = Session::open(Environment::new(root, [("HOME", "")]), Options::default())?;
    let request = Export {
        force: true,
        ..Export::default()
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    runtime
        .block_on(session.export(organization, root, &request))
        .map(drop)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    for (name, content) in FILES.into_iter().zip(text.split("---")) {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), content).unwrap();
    }
    let mut organization = match Organization::open(root) {
        Ok(organization) => organization,
        Err(error) => return assert!(!error.to_string().contains('\x1b')),
    };
    if !text.contains("organization") {
        return;
    }
    for workspace in organization.workspaces.values_mut() {
        workspace.variables.pop();
        for variable in workspace.variables.iter_mut().step_by(2) {
            variable.description += "changed";
        }
    }
    match export(organization, root) {
        Ok(()) => drop(Organization::open(root).unwrap()),
        Err(error) => assert_ne!(error.code(), Code::InvalidFile, "{error}"),
    }
});
