use tfvarsync::job::{
    Applied, Apply, Audit, Destination, Edit, List, Migrated, Migration, Report, SecretSource,
    Section, Set, Survey, Target,
};
use tfvarsync::{Category, Client, Options, Organization, Result, Session, Value};

/// The workspaces whose runs get a value for `key`.
pub async fn list(session: Session, key: String) -> Result<Vec<String>> {
    let organization = session.survey(&Survey::of("acme/*".parse()?), &[]).await?;
    let request = List {
        only: vec![key],
        ..List::default()
    };
    Ok(session
        .list_all(&organization, &request)
        .map(|row| row.workspace)
        .collect())
}

/// What has changed since `baseline` was read, and which workspaces lack a region.
pub async fn audit(session: Session, baseline: Organization) -> Result<Report> {
    let audit = Audit {
        baseline: Some(baseline),
        rules: r#"rule "region" { variables { required = ["region"] } }"#.parse()?,
        ..Audit::default()
    };
    session.audit(&Survey::of("acme/*".parse()?), audit).await
}

/// Sets one variable in every production workspace.
pub async fn edit(session: Session) -> Result<Applied> {
    let destination = Destination::Workspace(Some("acme/*-prod".parse()?));
    let edit = Edit::Set(Set {
        key: "owner".into(),
        text: Some("platform".into()),
        ..Set::default()
    });
    Ok(session
        .prepare_edit(&destination, &edit)
        .await?
        .apply()
        .await)
}

/// Undoes all that has changed since `baseline` was read.
pub async fn apply(session: Session, baseline: Organization) -> Result<Applied> {
    let request = Apply {
        prune: true,
        ..Apply::default()
    };
    Ok(session
        .prepare_apply(baseline, request)
        .await?
        .apply()
        .await)
}

/// Copies a workspace to another server, into another project, with its one secret.
pub async fn migrate(source: Client, target: Client, password: String) -> Result<Migrated> {
    let address = format!("{}/acme/shop-prod", target.host());
    let mut migration = Migration::new("acme/shop-prod".parse()?, address.parse()?);
    migration
        .map
        .insert(Section::Projects, "Shop", Some("Retail"));
    migration.secrets.push(SecretSource::Value {
        holder: Target::Workspace("shop-prod".into()),
        category: Category::Terraform,
        key: "db_password".into(),
        value: Value::String(password),
    });
    let session = Session::with_client(source).and_client(target);
    let never_stop = std::future::pending();
    Ok(session
        .prepare_migration(migration)
        .await?
        .apply(never_stop)
        .await)
}

#[tokio::main(flavor = "current_thread")]
pub async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (host, token) = (std::env::var("TFE_HOSTNAME")?, std::env::var("TFE_TOKEN")?);
    let session = Session::with_client(Client::new(host.parse()?, &token, Options::default())?);
    for workspace in tokio::spawn(list(session, "region".into())).await?? {
        println!("{workspace}");
    }
    Ok(())
}
