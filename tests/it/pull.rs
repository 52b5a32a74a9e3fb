//! `pull`, `list` and `demo`.

use mock_server::{Profile, TOKEN, Var};
use serde_json::json;

use crate::sandbox::{Sandbox, profiles, shop};

const PULL: &str = "pull -w shop --format json --out -";
const FILE: &str = ".terraform/shop.tfvars";

#[test]
fn the_file_is_sorted_commented_and_stable() {
    let sandbox = Sandbox::new(shop([
        Var::new("zones", "[\"b\",\n \"a\"]").hcl(),
        Var::new("literal", r#"["a", "${x}"]"#),
        Var::new("big", "12345678901234567890123").hcl(),
        Var::new("tags", "{team=\"web\", \"cost/centre\"=1.50}")
            .hcl()
            .described("On everything.\nEven = this"),
        Var::new("secret", "hunter2").sensitive(),
        Var::new("AWS_REGION", "eu").env(),
    ]));
    let outcome = sandbox
        .run("pull -w shop")
        .exits(0)
        .warns("Value for var.secret unavailable")
        .warns("TF_VAR_secret");
    outcome
        .prints("terraform import \"-var-file=")
        .prints("shop.tfvars");
    let text = sandbox.read(FILE);
    let (header, body) = text.split_once("\n\n").unwrap();
    assert!(
        header.contains(&format!("{}/acme/shop", sandbox.server.host()))
            && header.contains("local operations only")
    );
    let expected = r#"big     = 12345678901234567890123
literal = "[\"a\", \"$${x}\"]"

# secret = <unknown string: sensitive, from the workspace>

# On everything.
# Even = this
tags = {
  "cost/centre" = 1.5
  team          = "web"
}

zones = ["b", "a"]
"#;
    assert_eq!(body, expected);

    sandbox.server.world().workspace("shop").vars.reverse();
    sandbox.run("pull -w shop --strict").fails("--strict");
    assert_eq!(sandbox.read(FILE), text);
    assert_eq!(sandbox.files_in(".terraform"), ["shop.tfvars"]);
}

#[cfg(unix)]
#[test]
fn the_file_is_private_even_over_a_looser_one_and_a_link_is_followed() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new(shop([Var::new("a", "1")]));
    sandbox.write("real.tfvars", "");
    std::os::unix::fs::symlink("real.tfvars", sandbox.path("link.tfvars")).unwrap();
    sandbox.run("pull -w shop --out link.tfvars").exits(0);
    assert!(
        sandbox.path("link.tfvars").is_symlink()
            && sandbox.read("real.tfvars").contains("a = \"1\"")
    );
    assert_eq!(
        sandbox
            .path("real.tfvars")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn sets_are_resolved_on_every_kind_of_server() {
    for profile in profiles() {
        let mut world = shop([Var::new("own", "workspace"), Var::new("blank", "")]);
        world
            .add_set(
                "everywhere",
                [Var::new("own", "global"), Var::new("wide", "global")],
            )
            .global = true;
        world.add_set(
            "Z",
            [
                Var::new("scoped", "Z"),
                Var::new("secret", "hunter2").sensitive(),
            ],
        );
        world.add_set(
            "many",
            (0..150).map(|index| Var::new(&format!("n{index}"), "x")),
        );
        world.add_set("elsewhere", [Var::new("stray", "x")]);
        ["Z", "many"]
            .iter()
            .for_each(|set| world.attach(set, "shop"));
        let sandbox = Sandbox::on(profile, world);
        let outcome = sandbox
            .run(&format!("{PULL} --exclude 'n*'"))
            .warns("var.secret unavailable");
        assert_eq!(
            outcome.values(),
            json!({ "own": "workspace", "blank": "", "scoped": "Z", "wide": "global" })
        );
        assert_eq!(
            sandbox
                .run(&format!("{PULL} --only 'n*'"))
                .values()
                .as_object()
                .unwrap()
                .len(),
            150
        );
    }
}

#[test]
fn a_priority_set_wins_whether_or_not_all_vars_knows() {
    for all_vars_honours_priority in [true, false] {
        let mut world = shop([Var::new("a", "workspace")]);
        let set = world.add_set("forced", [Var::new("a", "forced")]);
        (set.global, set.priority) = (true, true);
        let sandbox = Sandbox::on(
            Profile {
                all_vars_honours_priority,
                ..Profile::hcp()
            },
            world,
        );
        assert_eq!(sandbox.run(PULL).values(), json!({ "a": "forced" }));
        let row = &sandbox.run("list -w shop --json").exits(0).json()["variables"][0];
        assert_eq!(
            (&row["origin"], &row["hides"][0]["value"]),
            (&json!("priority set \"forced\""), &json!("workspace"))
        );
    }
}

#[test]
fn sets_that_the_token_cannot_list_are_learnt_from_all_vars_or_fail() {
    let world = |cannot_list_sets| {
        let mut world = shop([Var::new("a", "workspace"), Var::new("own", "1")]);
        let set = world.add_set(
            "hidden",
            [Var::new("a", "forced"), Var::new("b", "inherited")],
        );
        (set.global, set.priority) = (true, true);
        let user = world.users.get_mut(TOKEN).unwrap();
        (user.cannot_list_sets, user.hidden_sets) =
            (cannot_list_sets, ["hidden".to_owned()].into());
        world
    };
    for cannot_list_sets in [false, true] {
        assert_eq!(
            Sandbox::new(world(cannot_list_sets)).run(PULL).values(),
            json!({ "a": "forced", "b": "inherited", "own": "1" })
        );
    }
    let sandbox = Sandbox::on(Profile::older_tfe(), world(true));
    sandbox.run(PULL).fails("--no-sets");
    assert_eq!(
        sandbox.run(&format!("{PULL} --no-sets")).values(),
        json!({ "a": "workspace", "own": "1" })
    );
}

#[test]
fn unreadable_variables_are_not_no_variables() {
    for profile in profiles() {
        let mut world = shop([Var::new("a", "1")]);
        world
            .users
            .get_mut(TOKEN)
            .unwrap()
            .closed_workspaces
            .insert("shop".into());
        Sandbox::on(profile, world)
            .run(PULL)
            .fails("read variables");
    }
}

#[test]
fn every_invalid_variable_is_named_and_the_old_file_stays() {
    let sandbox = Sandbox::new(shop([Var::new("fine", "1")]));
    sandbox.run("pull -w shop").exits(0);
    let before = sandbox.read(FILE);
    let bad = [
        ("wrapped", "tomap({a = 1})"),
        ("injected", "1\nfine = 2"),
        ("huge", "1e999999999"),
        ("api_token", "hunter2"),
    ];
    sandbox
        .server
        .world()
        .workspace("shop")
        .vars
        .extend(bad.map(|(key, text)| Var::new(key, text).hcl()));
    sandbox
        .server
        .world()
        .add_set("shared", [Var::new("open", "[1,").hcl()])
        .global = true;

    let outcome = sandbox
        .run("pull -w shop")
        .fails("var.open\n  in set \"shared\"")
        .warns("1 | tomap({a = 1})")
        .warns("wrapper can simply go")
        .never("hunter2");
    assert_eq!(
        outcome
            .stderr
            .matches("Invalid expression for var.")
            .count(),
        5
    );
    assert_eq!(sandbox.read(FILE), before);
    assert_eq!(
        sandbox.run(&format!("{PULL} --only fine")).values(),
        json!({ "fine": "1" })
    );
}

#[test]
fn a_key_that_is_no_identifier_cannot_break_the_file() {
    let sandbox = Sandbox::new(shop(
        ["a.b", "1a", "x = 1\ny", "//", "é-1", "for"].map(|key| Var::new(key, "v")),
    ));
    assert_eq!(
        sandbox.run(PULL).warns("var.a.b is left out").values(),
        json!({ "é-1": "v", "for": "v" })
    );
}

#[test]
fn a_filled_placeholder_survives_and_other_typing_is_protected() {
    let sandbox = Sandbox::new(shop([
        Var::new("a", "1"),
        Var::new("secret", "x").sensitive(),
    ]));
    sandbox.run("pull -w shop").exits(0);
    let typed = "secret = <<E\ntyped\nE";
    sandbox.write(
        FILE,
        sandbox
            .read(FILE)
            .replace(
                "# secret = <unknown string: sensitive, from the workspace>",
                typed,
            )
            .replace('\n', "\r\n"),
    );
    sandbox.server.world().workspace("shop").var("a").write("2");
    sandbox
        .run("pull -w shop --strict")
        .exits(0)
        .never("unavailable");
    let pulled = sandbox.read(FILE);
    assert!(pulled.contains(typed) && pulled.contains("a = \"2\""));

    for edited in [
        pulled.replace("\"2\"", "\"3\""),
        pulled.clone() + "# a note\n",
        pulled.clone() + "b = [\n",
        "a = 1\n".to_owned(),
    ] {
        sandbox
            .write(FILE, &edited)
            .run("pull -w shop")
            .fails("--force")
            .never("typed");
        assert_eq!(sandbox.read(FILE), edited);
    }
    sandbox
        .write(FILE, pulled.replace("\"2\"", "\"3\""))
        .run("pull -w shop --force")
        .exits(0);
    assert_eq!(sandbox.read(FILE), pulled);

    // Neither a narrower pull nor another workspace's may lose or inherit the secret.
    sandbox
        .run("pull -w shop --only a")
        .fails("no place for: secret");
    sandbox
        .server
        .world()
        .add_workspace("other", [Var::new("secret", "y").sensitive()]);
    sandbox
        .run(&format!("pull -w other --out {FILE}"))
        .fails("no place for: secret");
    sandbox
        .run(&format!("pull -w other --out {FILE} --force"))
        .exits(0);
    assert!(!sandbox.read(FILE).contains("typed"));
}

#[test]
fn filled_placeholders_survive_in_the_other_formats() {
    let vars = [
        Var::new("a", "1"),
        Var::new("s", "x").sensitive(),
        Var::new("A", "l1\nS=l2").env(),
        Var::new("S", "x").env().sensitive(),
    ];
    let sandbox = Sandbox::new(shop(vars));
    for (name, typed) in [
        ("v.JSON", "\"s\": \"typed\""),
        ("v.env", "S='two\nlines'"),
        ("v.sh", "export S='it'\\''s'"),
    ] {
        let pull = format!("pull -w shop --out {name}");
        sandbox.run(&pull).exits(0).warns("unavailable");
        let text = sandbox.read(name);
        sandbox.write(
            name,
            text.strip_suffix("}\n")
                .map_or(format!("{text}{typed}\n"), |open| {
                    format!("{open}, {typed} }}")
                }),
        );
        sandbox.run(&pull).exits(0).never("unavailable");
        assert!(sandbox.read(name).contains(typed), "{name}");
    }
}

#[test]
fn risky_paths_are_pointed_out() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.module("").run("pull").exits(0).never("warning");
    sandbox
        .run("pull --out x.auto.tfvars")
        .warns("loads by itself")
        .warns("uploaded");
    sandbox
        .write(".terraformignore", "private/\n")
        .run("pull --out private/x.tfvars")
        .exits(0)
        .never("warning");
}

#[test]
#[ignore = "needs git"]
fn a_path_that_git_would_commit_is_pointed_out() {
    let sandbox = Sandbox::new(shop([]));
    assert!(
        sandbox
            .program("git")
            .arg("init")
            .output()
            .unwrap()
            .status
            .success()
    );
    sandbox.run("pull -w shop").warns("could be committed");
    sandbox
        .write(".gitignore", ".terraform/\n")
        .run("pull -w shop")
        .exits(0)
        .never("warning");
}

#[test]
fn a_stored_tf_var_supplies_a_variable_by_its_declared_type() {
    let stored = [
        ("list", "[\"a\"]"),
        ("text", "[\"a\"]"),
        ("untyped", "1"),
        ("own", "env"),
        ("filed", "env"),
        ("undeclared", "x"),
    ];
    let sandbox = Sandbox::new(shop(
        stored.map(|(key, text)| Var::new(&format!("TF_VAR_{key}"), text).env()),
    ));
    sandbox
        .server
        .world()
        .workspace("shop")
        .vars
        .push(Var::new("own", "workspace"));
    sandbox.run(PULL).warns("env.TF_VAR_list is left out");

    sandbox.module("variable \"list\" { type = list(string) }\nvariable \"text\" { type = string }\nvariable untyped {}\nvariable own {}\nvariable filed {}");
    sandbox.write("terraform.tfvars", "filed = 1");
    assert_eq!(
        sandbox.run(PULL).values(),
        json!({ "list": ["a"], "text": "[\"a\"]", "untyped": "1", "own": "workspace" })
    );
    sandbox.run("list").prints("TF_VAR_list in the workspace");
}

#[test]
fn list_masks_secrets_and_spells_out_escape_sequences() {
    let vars = [
        Var::new("declared", "hush-1"),
        Var::new("db_password", "hush-2"),
        Var::new("sealed", "hush-3").sensitive(),
        Var::new("k\x1b[2J", "v\x1b[31m\u{9b}"),
    ];
    let mut world = shop(vars);
    world.add_set("old", [Var::new("sealed", "hush-4")]).global = true;
    let sandbox = Sandbox::new(world);
    sandbox.module("variable \"declared\" {\n sensitive = true\n}");
    for command in ["list", "list --json", "list --value 'hush*'"] {
        sandbox
            .run(command)
            .exits(0)
            .never("hush")
            .never("\x1b")
            .never("\u{9b}");
    }
    sandbox
        .run("list --reveal")
        .prints("hush-2")
        .never("hush-1")
        .never("hush-3")
        .never("hush-4");
    assert_eq!(
        sandbox.run(&format!("{PULL} --only 'd*'")).values(),
        json!({ "declared": "hush-1", "db_password": "hush-2" })
    );
}

#[test]
fn a_pull_is_two_rounds_of_requests() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.run(PULL).exits(0);
    let last_segments = |log: &[mock_server::Logged]| {
        let mut names: Vec<_> = log
            .iter()
            .map(|request| {
                request
                    .line
                    .split('?')
                    .next()
                    .unwrap()
                    .rsplit('/')
                    .next()
                    .unwrap()
                    .to_owned()
            })
            .collect();
        names.sort();
        names
    };
    let log = sandbox.server.take_log();
    assert_eq!(last_segments(&log[..2]), ["shop", "terraform.json"]);
    let project = sandbox.server.world().workspace("shop").project.clone();
    assert_eq!(
        last_segments(&log[2..]),
        ["all-vars", "entitlement-set", &project, "vars", "varsets"]
    );
}

#[test]
fn the_demo_needs_nothing_and_leaves_nothing() {
    let mut sandbox = Sandbox::new(shop([]));
    sandbox.write("../ca.pem", "");
    sandbox.env.retain(|name, _| !name.starts_with("TF_"));
    crate::sandbox::Outcome::from(
        sandbox
            .program(crate::sandbox::BINARY)
            .arg("demo")
            .output()
            .unwrap(),
    )
    .exits(0)
    .prints("zones = [\"eu-west-1a\", \"eu-west-1b\"]")
    .warns("Value for var.db_password unavailable");
    assert!(sandbox.files_in("../tmp").is_empty() && sandbox.files_in("").is_empty());
}

#[test]
fn usage_errors_exit_with_1() {
    let sandbox = Sandbox::new(shop([]));
    sandbox.run("pull --nonsense").fails("--nonsense");
    sandbox.run("pull -w a/b/c/d").fails("ORG/WORKSPACE");
    sandbox.run("--help").exits(0).prints("Usage");
}

#[test]
fn nothing_is_written_that_could_not_be_read_again() {
    let text = |index| Var::new(&format!("v{index}"), &"x".repeat(250_000));
    let sandbox = Sandbox::new(shop((0..40).map(text)));
    sandbox
        .run("pull -w shop --out all.tfvars")
        .fails("limit of 8 MiB in all");
    sandbox
        .run("export shop --out folder")
        .fails("limit of 8 MiB in all");
    sandbox
        .run("pull -w shop --only 'v1*' --out part.tfvars")
        .exits(0);
    sandbox.run("diff part.tfvars shop").exits(0);

    // Ten times 125,000 elements are well within 8 MiB, and more than a file may have.
    let list = |index| Var::new(&format!("v{index}"), &format!("[{}]", "1,".repeat(125_000))).hcl();
    sandbox.server.world().workspace("shop").vars = (0..10).map(list).collect();
    sandbox
        .run("pull -w shop --out all.tfvars")
        .fails("too large to read again");
    assert_eq!(sandbox.files_in(""), ["part.tfvars"]);
}
