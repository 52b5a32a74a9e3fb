//! The library's main calls, each in a process of its own so that its memory can be measured.

use std::hint::black_box;
use std::path::Path;

use tfvarsync::job::{Apply, Audit, Destination, Edit, Export, List, Rename, Side, Survey};
use tfvarsync::{Environment, Options, Selection, Session, VariableFile};

#[tokio::main(flavor = "current_thread")]
pub async fn call(arguments: &[String]) {
    let session = Session::open(Environment::current(), Options::default()).unwrap();
    match arguments[0].as_str() {
        "values" => drop(black_box(
            session
                .fetch(None)
                .await
                .unwrap()
                .values(session.module().unwrap())
                .unwrap(),
        )),
        "parse" => drop(black_box(
            VariableFile::open(Path::new("left.tfvars")).unwrap(),
        )),
        "diff" => {
            let [left, right] =
                ["left.tfvars", "right.tfvars"].map(|name| Side::open(Path::new(name)).unwrap());
            black_box(session.diff(&left, &right, None).unwrap());
        }
        "edit" => {
            let rename = Edit::Rename(Rename {
                from: "size".into(),
                to: "nodes".into(),
                ..Rename::default()
            });
            let destination = Destination::Workspace(Some("*".parse().unwrap()));
            black_box(session.prepare_edit(&destination, &rename).await.unwrap());
        }
        "audit" => {
            let (survey, baseline) = (Survey::of("*".parse().unwrap()), Path::new("base.json"));
            let report = session
                .audit_against(&survey, Audit::default(), baseline)
                .await;
            black_box(report.unwrap());
        }
        "export" => {
            let organization = session
                .survey(&Survey::of("*".parse().unwrap()), &[])
                .await
                .unwrap();
            black_box(
                session
                    .export(organization, Path::new("second"), &Export::default())
                    .await
                    .unwrap(),
            );
        }
        "apply" => {
            black_box(
                session
                    .prepare_apply_from(Path::new("second"), Apply::default())
                    .await
                    .unwrap(),
            );
        }
        "list" => {
            let organization = session
                .survey(&Survey::of("*".parse().unwrap()), &[])
                .await
                .unwrap();
            black_box(session.list_all(&organization, &List::default()).count());
        }
        _ => {
            let location = session.locate(Some(&"*".parse().unwrap())).unwrap();
            black_box(
                session
                    .client(&location.host)
                    .await
                    .unwrap()
                    .scan("acme", Selection::named("*"))
                    .await
                    .unwrap(),
            );
        }
    }
}
