//! For any organization, a folder says just what is there.

use std::collections::BTreeMap;

use mock_server::{Profile, Var, World};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::export::{EXPORT, files_of};
use crate::generate::{self, text};
use crate::sandbox::{Sandbox, profiles};

const SECRET: &str = "supplied";

fn variable() -> impl Strategy<Value = Var> {
    let key = prop_oneof![8 => "[a-d]", 1 => "(TF_VAR_a|odd key|1st|for|sops_mac)"];
    let value = prop_oneof![
        4 => text().prop_map(|text| (text, false)),
        1 => Just(("e\u{301} ".to_owned(), false)),
        3 => generate::value().prop_map(|value| (generate::hcl(&value), true)),
        1 => Just(("not valid(".to_owned(), true)),
    ];
    (key, value, prop::option::weighted(0.3, text()), 0..10u8).prop_map(
        |(key, (value, hcl), description, kind)| {
            let var = Var {
                hcl,
                description,
                ..Var::new(&key, &value)
            };
            match kind {
                0 => Var::new("hidden", SECRET).sensitive(),
                1 => Var::new("api_token", SECRET),
                2..5 => Var {
                    hcl: false,
                    ..var.env()
                },
                _ => var,
            }
        },
    )
}

fn variables() -> impl Strategy<Value = Vec<Var>> {
    prop::collection::vec(variable(), 0..6).prop_map(|vars| {
        let by_key: BTreeMap<_, _> = vars.into_iter().map(|var| (var.key.clone(), var)).collect();
        by_key.into_values().collect()
    })
}

fn organization() -> impl Strategy<Value = World> {
    let workspace = (variables(), any::<[bool; 5]>(), text());
    let set = (variables(), any::<[bool; 6]>(), text());
    (
        prop::collection::vec(workspace, 1..4),
        prop::collection::vec(set, 0..3),
    )
        .prop_map(|(workspaces, sets)| {
            let mut world = World::new();
            let web = world.project("acme", "Web").id.clone();
            for (index, (vars, [moved, applies, local, tagged, bound], description)) in
                workspaces.into_iter().enumerate()
            {
                let workspace = world.add_workspace(&format!("w{index}"), vars);
                workspace.configure(json!({ "auto-apply": applies, "description": description }));
                if moved {
                    workspace.project = web.clone();
                }
                if local {
                    workspace.configure(json!({ "execution-mode": "local" }));
                }
                workspace.tags.extend(tagged.then(|| "flat".to_owned()));
                workspace
                    .bindings
                    .extend(bound.then(|| ("tier".to_owned(), "web".to_owned())));
            }
            let ids: Vec<_> = world
                .workspaces
                .iter()
                .map(|workspace| workspace.id.clone())
                .collect();
            for (index, (vars, [global, priority, in_project, attached @ ..], name)) in
                sets.into_iter().enumerate()
            {
                let set = world.add_set("set", vars);
                (set.name, set.description) = (format!("s{name}{index}"), name);
                (set.global, set.priority) = (global && index == 0, priority);
                if !set.global {
                    set.projects.extend(in_project.then(|| web.clone()));
                    set.workspaces.extend(
                        ids.iter()
                            .zip(attached)
                            .filter(|(_, is)| *is)
                            .map(|(id, _)| id.clone()),
                    );
                }
            }
            world
        })
}

/// What each workspace's runs get, as `list` shows it.
fn effective(sandbox: &Sandbox) -> Json {
    sandbox.run("list 'acme/*' --json --reveal").exits(0).json()["variables"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| {
            json!(
                [
                    "workspace",
                    "category",
                    "key",
                    "state",
                    "value",
                    "description",
                    "origin"
                ]
                .map(|field| &row[field])
            )
        })
        .collect()
}

/// The mock's own account of the winners, which the product has no part in. Expressions may be spelled anew.
fn winners(world: &World) -> Vec<(String, String, Option<String>, bool)> {
    let mut all = Vec::new();
    for workspace in &world.workspaces {
        for (var, _) in world.winners(workspace, mock_server::Product::Hcp) {
            let text = (var.category == "env" || var.sensitive).then(|| var.value.clone());
            all.push((
                workspace.name.clone(),
                format!("{} {}", var.category, var.key),
                text,
                var.sensitive,
            ));
        }
    }
    all.sort();
    all
}

#[test]
fn export_then_apply_writes_nothing_and_rebuilds_the_organization() {
    proptest!(generate::seeded(24), |(world in organization())| {
        for profile in profiles() {
            let sandbox = Sandbox::on(profile, world.clone());
            sandbox.run(EXPORT).exits(0);
            sandbox.run("apply acme --prune --auto-approve").exits(0);
            prop_assert!(sandbox.writes().is_empty());
        }

        let sandbox = Sandbox::on(Profile::hcp(), world.clone());
        sandbox.run(EXPORT).exits(0);
        let expected = effective(&sandbox);
        *sandbox.server.world() = World::new();
        let supplied = format!("{{ terraform = {{ hidden = \"{SECRET}\", api_token = \"{SECRET}\" }} }}");
        sandbox.write("s.hcl", format!("workspace \"*\" {supplied}\nset \"*\" {supplied}"));
        sandbox.run("apply acme --secrets s.hcl --auto-approve").exits(0);
        prop_assert_eq!(effective(&sandbox), expected);
        prop_assert_eq!(winners(&sandbox.server.world()), winners(&world));
    });
}

#[test]
fn a_commented_folder_follows_any_change_and_keeps_every_comment() {
    proptest!(generate::seeded(24), |(before in organization(), after in organization())| {
        let sandbox = Sandbox::new(before);
        sandbox.run(EXPORT).exits(0);
        let mut comments = BTreeMap::new();
        for (path, text) in files_of(&sandbox, "acme").into_iter().filter(|(path, _)| path.starts_with("workspaces/w0")) {
            let line = |(index, line): (usize, &str)| {
                if line.is_empty() || line.starts_with('#') { format!("{line}\n") } else { format!("{line} # note-{index}-\n") }
            };
            let text: String = text.split_terminator('\n').enumerate().map(line).collect();
            comments.insert(path.clone(), text.matches("# note-").count());
            sandbox.write(&format!("acme/{path}"), text);
        }
        *sandbox.server.world() = after;
        sandbox.run(EXPORT).exits(0);
        for (path, count) in comments {
            prop_assert_eq!(sandbox.read(&format!("acme/{path}")).matches("# note-").count(), count, "{}", path);
        }
        sandbox.run("apply acme --prune").exits(0);
        prop_assert_eq!(&sandbox.run("audit 'acme/*' --baseline acme --format json").json()["totals"]["drift"], 0);
    });
}
