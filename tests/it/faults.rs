//! Every command against every kind of server and fault.

use mock_server::{Effect, Fault, Options, Profile, Var, World};
use serde_json::{Value as Json, json};

use crate::migrate::portrait;
use crate::sandbox::{Sandbox, finish, profiles, shop};

const COMMANDS: [&str; 11] = [
    "pull --out -",
    if cfg!(windows) {
        "run -- cmd /c exit"
    } else {
        "run -- true"
    },
    "list",
    "check",
    "diff f.tfvars",
    "push --var-file f.tfvars --prune --auto-approve",
    "set a 3 --auto-approve",
    "unset stale --auto-approve",
    "snapshot '*' --out -",
    "audit '*' --strict",
    "migrate shop copy --state --skip access,consumers --auto-approve",
];

fn world() -> World {
    let mut world = shop([Var::new("a", "[1]"), Var::new("stale", "x")]);
    world.workspace("shop").add_state("l", 1, "x");
    world.add_set("all", [Var::new("b", "inherited")]).global = true;
    world
}

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Success,
    SuccessOr(&'static str),
}

/// Each command must end as it does undisturbed, or else with a clear error that a rerun makes good.
fn survives(fault: impl Fn(&Sandbox) -> Fault + Sync, flags: &str, expect: Expect) {
    let trial = |profile: Profile, command: &str| {
        let world = world();
        let sandbox = Sandbox::on(profile, world.clone());
        sandbox
            .module("variable a {}\nvariable b {}")
            .write("f.tfvars", "a = 2\nnew = 1");
        let undisturbed = sandbox.run(command);
        assert_ne!(undisturbed.status, Some(1), "{undisturbed}");
        let expected = portrait(
            &std::mem::replace(&mut sandbox.server.world(), world),
            "acme",
        );

        sandbox.server.inject(fault(&sandbox));
        let outcome = sandbox.run(&format!("{flags} {command}")).never("panicked");
        assert!(
            sandbox
                .server
                .take_log()
                .iter()
                .all(|request| !request.to_blob_origin || request.token.is_none())
        );
        if let (Some(1), Expect::SuccessOr(message)) = (outcome.status, expect) {
            outcome.warns("error: ").warns(message);
            sandbox.server.clear_faults();
            assert_eq!(sandbox.run(command).status, undisturbed.status, "{command}");
        } else {
            assert_eq!(
                (outcome.status, &outcome.stdout),
                (undisturbed.status, &undisturbed.stdout),
                "{command}\n{outcome}"
            );
        }
        assert_eq!(
            portrait(&sandbox.server.world(), "acme"),
            expected,
            "{command}"
        );
    };
    // The trials mostly wait, so they run side by side.
    std::thread::scope(|scope| {
        for (profile, command) in profiles()
            .into_iter()
            .flat_map(|profile| COMMANDS.map(|command| (profile.clone(), command)))
        {
            scope.spawn(|| trial(profile, command));
        }
    });
}

/// For a few requests, and then for all but the first few.
fn passing_and_lasting(effect: Effect, flags: &str, passing: Expect, message: &'static str) {
    survives(
        |_| Fault::new(effect.clone()).after(1).times(2),
        flags,
        passing,
    );
    survives(
        |_| Fault::new(effect.clone()).after(3),
        flags,
        Expect::SuccessOr(message),
    );
}

#[test]
fn a_storm_of_429s() {
    survives(
        |_| Fault::new(Effect::Status(429)).times(25),
        "",
        Expect::Success,
    );
    survives(
        |_| Fault::new(Effect::Status(429)).after(3),
        "",
        Expect::SuccessOr("rate limit"),
    );
}

#[test]
fn server_errors() {
    passing_and_lasting(Effect::Status(503), "", Expect::Success, "503");
}

#[test]
fn dropped_connections() {
    passing_and_lasting(Effect::DropAfter, "", Expect::Success, "connection broke");
}

#[test]
fn stalled_connections() {
    survives(
        |_| Fault::new(Effect::Stall).after(3),
        "--timeout 1",
        Expect::SuccessOr("No answer within 1s"),
    );
}

#[test]
fn cut_off_bodies() {
    passing_and_lasting(
        Effect::Truncate,
        "",
        Expect::SuccessOr("not the API's"),
        "not the API's",
    );
}

#[test]
fn a_proxy_s_page() {
    passing_and_lasting(
        Effect::Html,
        "",
        Expect::SuccessOr("HTML page"),
        "HTML page",
    );
}

#[test]
fn redirects_to_another_origin() {
    survives(
        |sandbox| Fault::new(Effect::Redirect(sandbox.server.blob_origin())).on("/api/v2/"),
        "",
        Expect::SuccessOr("not followed"),
    );
}

fn each_object(document: &mut Json, change: fn(&mut serde_json::Map<String, Json>)) {
    match document {
        Json::Array(items) => items.iter_mut().for_each(|item| each_object(item, change)),
        Json::Object(fields) => {
            fields
                .values_mut()
                .for_each(|field| each_object(field, change));
            change(fields);
        }
        _ => {}
    }
}

#[test]
fn unknown_and_missing_fields() {
    let rewritten = |change| {
        move |_: &Sandbox| {
            Fault::new(Effect::rewrite(move |document| {
                each_object(document, change)
            }))
            .on("/api/v2/")
        }
    };
    let add: fn(&mut serde_json::Map<String, Json>) =
        |fields| drop(fields.insert("x-new".into(), json!({ "data": [1] })));
    survives(rewritten(add), "", Expect::Success);
    survives(
        rewritten(|fields| {
            fields.retain(|name, _| {
                ![
                    "meta",
                    "links",
                    "permissions",
                    "included",
                    "var-count",
                    "version-id",
                    "size",
                    "status",
                ]
                .contains(&&**name)
            })
        }),
        "",
        Expect::Success,
    );
    survives(
        rewritten(|fields| fields.retain(|name, _| name != "key")),
        "",
        Expect::SuccessOr("has no key"),
    );
    survives(
        rewritten(|fields| fields.retain(|name, _| name != "data")),
        "",
        Expect::SuccessOr("lacks the expected data"),
    );
}

#[test]
fn a_terrakube_user_is_told_plainly() {
    let sandbox = Sandbox::on(Profile::terrakube(), world());
    sandbox.module("").write("f.tfvars", "a = 2");
    for command in COMMANDS {
        sandbox
            .run(command)
            .fails("Terrakube, whose Terraform-compatible API has no variables");
    }
    sandbox.pipe(mock_server::TOKEN, "login").fails("Terrakube");
}

#[test]
fn an_untrusted_certificate_stops_every_command_before_the_token_is_sent() {
    let (sandbox, stranger) = (Sandbox::new(world()), Sandbox::new(World::new()));
    sandbox
        .module("")
        .write("f.tfvars", "a = 2")
        .write("../ca.pem", stranger.server.certificate());
    for command in COMMANDS {
        sandbox.run(command).fails("--ca-cert");
    }
    assert!(sandbox.server.take_log().is_empty());
}

#[test]
fn an_endless_answer_is_cut_off() {
    let sandbox = Sandbox::new(world());
    sandbox
        .server
        .inject(Fault::new(Effect::Endless).on("well-known"));
    sandbox
        .run("list -w shop")
        .fails("passes the limit of 1 MiB");
}

#[test]
fn a_lower_rate_limit_is_learnt_and_kept_to() {
    let sandbox = Sandbox::with(
        Options {
            rate_limit: Some(12),
            ..Options::default()
        },
        shop([]),
    );
    sandbox.write(
        "f.tfvars",
        (0..20)
            .map(|index| format!("v{index} = 1\n"))
            .collect::<String>(),
    );
    sandbox
        .run("push -w shop --var-file f.tfvars --auto-approve")
        .exits(0);
    assert_eq!(sandbox.server.world().workspace("shop").vars.len(), 20);
    // Requests that overtake each other can trip a limit now and then; ignoring it would trip it a dozen times.
    assert!(
        sandbox
            .server
            .take_log()
            .iter()
            .filter(|request| request.status == 429)
            .count()
            <= 8
    );
}

#[test]
fn two_pulls_at_once_leave_one_whole_file() {
    let sandbox = Sandbox::new(shop(
        (0..500).map(|index| Var::new(&format!("v{index}"), "x")),
    ));
    let alone = sandbox.run("pull -w shop --out -").stdout;
    let pulls: Vec<_> = (0..4)
        .map(|_| sandbox.command("pull -w shop").spawn().unwrap())
        .collect();
    for pull in pulls {
        finish(pull).exits(0);
    }
    assert_eq!(
        (
            sandbox.read(".terraform/shop.tfvars"),
            sandbox.files_in(".terraform").len()
        ),
        (alone, 1)
    );
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_usual_status() {
    let sandbox = Sandbox::new(world());
    sandbox.write("f.tfvars", "a = 2");
    for (command, status) in [
        ("list -w shop", 0),
        ("pull -w shop --out -", 0),
        ("diff shop f.tfvars --json", 2),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            finish(sandbox.command(command).stdout(writer).spawn().unwrap())
                .exits(status)
                .stderr,
            ""
        );
    }
}
