//! The public API, and properties that are quicker to try through it.

use mock_server::{Options as ServerOptions, Server, TOKEN, Var};
use proptest::prelude::*;
use serde_json::Value as Json;
use tfvarsync::job::Pull;
use tfvarsync::{
    Client, Code, Environment, Fetched, Format, Options, Origin, Session, Type, Value, VariableFile,
};

use crate::generate;
use crate::sandbox::shop;

struct Library {
    server: Server,
    client: Client,
    session: Session,
    runtime: tokio::runtime::Runtime,
    _directory: tempfile::TempDir,
}

impl Library {
    fn new() -> Self {
        let (server, directory) = (
            Server::start(shop([]), ServerOptions::default()).unwrap(),
            tempfile::tempdir().unwrap(),
        );
        let options = Options {
            ca_certificates: server.certificate().into(),
            ..Options::default()
        };
        Self {
            client: Client::new(server.host().parse().unwrap(), TOKEN, options.clone()).unwrap(),
            session: Session::open(
                Environment::new(directory.path(), [("HOME", directory.path())]),
                options,
            )
            .unwrap(),
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap(),
            server,
            _directory: directory,
        }
    }

    fn fetch(&self, vars: impl IntoIterator<Item = Var>) -> Fetched {
        self.server.world().workspace("shop").vars = vars.into_iter().collect();
        self.runtime
            .block_on(self.client.fetch("acme", "shop"))
            .unwrap()
    }

    /// What pull writes, read back.
    fn round_trip(&self, fetched: &Fetched, format: Format) -> Json {
        let request = Pull {
            format: Some(format),
            ..Pull::default()
        };
        let pulled = self.session.pull(fetched, &request, None).unwrap();
        let file = VariableFile::parse("pulled", &pulled.text, format).unwrap();
        file.values()
            .map(|(key, value)| {
                (
                    key,
                    serde_json::to_string(value)
                        .unwrap()
                        .parse::<Json>()
                        .unwrap(),
                )
            })
            .collect()
    }
}

#[test]
fn a_withheld_value_is_unknown_and_has_no_json_form() {
    let fetched = Library::new().fetch([
        Var::new("a", "x").sensitive(),
        Var::new("b", "[1]").hcl().sensitive(),
        Var::new("c", ""),
    ]);
    let values = fetched.values(None).unwrap();
    assert_eq!(
        values.values().cloned().collect::<Vec<_>>(),
        [
            Value::Unknown(Type::String),
            Value::Unknown(Type::Any),
            Value::string("")
        ]
    );
    assert!(serde_json::to_string(&values).is_err());
    assert_eq!(fetched.effective()[0].winner.origin(), Origin::Workspace);
}

#[test]
fn errors_are_values_with_codes_and_subjects() {
    let error = Library::new()
        .fetch([Var::new("a", "[").hcl(), Var::new("b", "x").hcl()])
        .values(None)
        .unwrap_err();
    let found: Vec<_> = error
        .diagnostics()
        .iter()
        .map(|problem| (problem.code, problem.subject.as_deref().unwrap()))
        .collect();
    assert_eq!(
        found,
        [
            (Code::InvalidExpression, "var.a"),
            (Code::InvalidExpression, "var.b")
        ]
    );
}

#[test]
fn a_fetch_can_be_spawned_and_logged() {
    let library = Library::new();
    library.fetch([Var::new("stored_readable", "hunter2")]);
    let client = library.client.clone();
    let fetched = library
        .runtime
        .block_on(async { tokio::spawn(async move { client.fetch("acme", "shop").await }).await })
        .unwrap()
        .unwrap();
    let logged = format!("{fetched:?}");
    assert!(logged.contains("stored_readable") && !logged.contains("hunter2"));
}

#[test]
fn any_value_reads_back_from_both_formats() {
    let library = Library::new();
    proptest!(generate::seeded(150), |(variables in generate::variables(), description in generate::text())| {
        let stored = variables.as_object().unwrap().iter().map(|(key, value)| match value.as_str() {
            Some(text) => Var::new(key, text).described(&description),
            None => Var::new(key, &generate::hcl(value)).hcl(),
        });
        let fetched = library.fetch(stored);
        prop_assert_eq!(&library.round_trip(&fetched, Format::Tfvars), &variables);
        prop_assert_eq!(&library.round_trip(&fetched, Format::Json), &variables);
    });
}

#[test]
fn any_env_value_reads_back_or_is_left_out_for_a_stated_reason() {
    let library = Library::new();
    proptest!(generate::seeded(300), |(text in generate::text())| {
        let fetched = library.fetch([Var::new("NAME", &text).env()]);
        let needs_double_quotes = text.contains('\'') || text.contains("\\\\");
        let is_expanded = text.find("${").is_some_and(|start| text[start..].contains('}'));
        let is_unsafe = is_expanded || text.contains('\r') || text.ends_with('\\') || needs_double_quotes && text.contains(['$', '`']);
        let expected = |is_left_out: bool, text: String| if is_left_out || text.contains('\0') { Json::Null } else { text.into() };
        prop_assert_eq!(&library.round_trip(&fetched, Format::Dotenv)["NAME"], &expected(is_unsafe, text.clone()));
        prop_assert_eq!(&library.round_trip(&fetched, Format::Shell)["NAME"], &expected(false, text.clone()));
    });
}
