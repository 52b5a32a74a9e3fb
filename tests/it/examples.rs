//! The library's examples, each on a spawned task, with a client that is made from a token.

#[path = "../../examples/jobs.rs"]
#[expect(dead_code, reason = "its main takes the host from the environment")]
mod jobs;

use mock_server::{Options as ServerOptions, Server, TOKEN, Var, World};
use tfvarsync::job::{Export, Migration, SurveySource};
use tfvarsync::{Client, Code, Options, Selection, Session};

fn serve(world: World) -> (Server, Client) {
    let server = Server::start(world, ServerOptions::default()).unwrap();
    let options = Options {
        ca_certificates: server.certificate().into(),
        ..Options::default()
    };
    let client = Client::new(server.host().parse().unwrap(), TOKEN, options).unwrap();
    (server, client)
}

fn shops() -> World {
    let mut world = World::new();
    let project = world.project("acme", "Shop").id.clone();
    let variables = [
        Var::new("region", "eu"),
        Var::new("db_password", "old").sensitive(),
    ];
    world.add_workspace("shop-prod", variables).project = project;
    world.add_workspace("shop-dev", []);
    world
}

fn stored(server: &Server, workspace: &str, key: &str) -> Option<String> {
    let mut world = server.world();
    let found = world
        .workspace(workspace)
        .vars
        .iter()
        .find(|var| var.key == key);
    found.map(|var| var.value.clone())
}

async fn spawned<T: Send + 'static>(
    job: impl Future<Output = tfvarsync::Result<T>> + Send + 'static,
) -> T {
    tokio::spawn(job).await.unwrap().unwrap()
}

#[tokio::test]
async fn an_edit_is_listed_audited_and_undone() {
    let (server, client) = serve(shops());
    let baseline = client.scan("acme", Selection::named("*")).await.unwrap();
    let session = Session::with_client(client);

    assert_eq!(spawned(jobs::edit(session.clone())).await.done.len(), 1);
    assert_eq!(
        stored(&server, "shop-prod", "owner").as_deref(),
        Some("platform")
    );
    assert_eq!(
        spawned(jobs::list(session.clone(), "owner".into())).await,
        ["shop-prod"]
    );

    let report = spawned(jobs::audit(session.clone(), baseline.clone())).await;
    let codes: Vec<_> = report.findings.iter().map(|finding| finding.code).collect();
    assert_eq!(codes, [Code::RuleRequired, Code::VariableAdded]);

    assert_eq!(spawned(jobs::apply(session, baseline)).await.done.len(), 1);
    assert_eq!(stored(&server, "shop-prod", "owner"), None);
    assert_eq!(
        stored(&server, "shop-prod", "db_password").as_deref(),
        Some("old")
    );
}

#[tokio::test]
async fn a_migration_takes_its_secrets_and_names_as_values() {
    let ((_source, from), (target, to)) = (serve(shops()), serve(World::new()));
    spawned(jobs::migrate(from, to, "new".into())).await;
    assert_eq!(
        stored(&target, "shop-prod", "db_password").as_deref(),
        Some("new")
    );
    let mut world = target.world();
    let project = world.workspace("shop-prod").project.clone();
    assert_eq!(world.project("acme", "Retail").id, project);
}

#[tokio::test]
async fn an_organization_in_hand_is_exported_and_migrated_but_only_to_a_host_with_a_client() {
    let ((_source, from), (target, to)) = (serve(shops()), serve(World::new()));
    let organization = from.scan("acme", Selection::named("*")).await.unwrap();
    let source = SurveySource::Organization(organization.clone().into());
    let migration = Migration::new(source, format!("{}/acme/*", to.host()).parse().unwrap());

    let session = Session::with_client(from).in_organization("acme");
    let refusal = session
        .prepare_migration(migration.clone())
        .await
        .err()
        .unwrap();
    assert_eq!(
        (refusal.code(), target.take_log().len()),
        (Code::NoToken, 0)
    );

    let (session, folder) = (session.and_client(to), tempfile::tempdir().unwrap());
    let exported = spawned(async move {
        session
            .prepare_migration(migration)
            .await?
            .apply(std::future::pending())
            .await;
        assert!(session.list_sets().await?.sets.is_empty());
        session
            .export(organization, folder.path(), &Export::default())
            .await
    });
    assert_eq!(exported.await.workspaces, 2);
    assert_eq!(
        stored(&target, "shop-prod", "region").as_deref(),
        Some("eu")
    );
}
