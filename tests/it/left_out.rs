//! A value that only a module calls sensitive stays out of a snapshot or a folder, wherever that is written from next.

use mock_server::{Var, World};

use crate::export::{EXPORT, edit, files_of};
use crate::sandbox::{Sandbox, shop};

const SNAPSHOT: &str = "snapshot 'acme/*' --out base.json";
const BASELINES: [&str; 2] = ["base.json", "./acme"];

/// `conn` is in a workspace and in a set. Both files were written from the module's directory.
fn written_beside_the_module(value: &str) -> Sandbox {
    let variables = || [Var::new("conn", value), Var::new("region", "eu")];
    let mut world = shop(variables());
    let arguments = Var::new("TF_CLI_ARGS", "-no-color").env();
    world.workspace("shop").vars.push(arguments);
    world.add_set("My Set", variables());
    both_written_beside_the_module(world)
}

fn both_written_beside_the_module(world: World) -> Sandbox {
    let sandbox = Sandbox::new(world);
    sandbox.write("m/main.tf", "variable conn { sensitive = true }");
    sandbox.run("-C m export 'acme/*' --out ../acme").exits(0);
    sandbox
        .run("-C m snapshot 'acme/*' --out ../base.json")
        .exits(0);
    sandbox
}

fn both_texts(sandbox: &Sandbox) -> [String; 2] {
    let folder = files_of(sandbox, "acme").into_values().collect();
    [folder, sandbox.read("base.json")]
}

#[track_caller]
fn assert_only_the_secret_is_out(sandbox: &Sandbox) {
    for text in both_texts(sandbox) {
        assert!(!text.contains("hunter"), "{text}");
        assert_eq!(text.matches("\"eu\"").count(), 2, "{text}");
    }
}

#[test]
fn writing_again_changes_nothing() {
    let sandbox = written_beside_the_module("hunter2");
    let before = (files_of(&sandbox, "acme"), sandbox.read("base.json"));
    for command in [EXPORT, SNAPSHOT] {
        sandbox.run(command).exits(0).warns("var.conn in shop");
    }
    assert_eq!(
        (files_of(&sandbox, "acme"), sandbox.read("base.json")),
        before
    );
}

#[test]
fn a_new_value_stays_out_even_if_only_the_old_one_looked_secret() {
    for old in ["hunter2", "postgres://app:hunter2@db/app"] {
        for commands in [
            [EXPORT, SNAPSHOT],
            [
                "audit 'acme/*' --baseline ./acme --accept '*'",
                "audit 'acme/*' --baseline base.json --accept '*'",
            ],
        ] {
            let sandbox = written_beside_the_module(old);
            let rewritten = Var::new("conn", "hunter3").described("new");
            sandbox.server.world().workspace("shop").vars[0] = rewritten;
            for command in commands {
                sandbox.run(command).exits(0).never("hunter");
            }
            assert!(sandbox.read("base.json").contains("\"new\""));
            assert!(sandbox.read("acme/workspaces/shop.hcl").contains("\"new\""));
            assert_only_the_secret_is_out(&sandbox);
        }
    }
}

#[test]
fn a_rename_lets_nothing_in() {
    let sandbox = written_beside_the_module("hunter2");
    sandbox.server.world().workspace("shop").name = "store".into();
    sandbox.server.world().sets[0].name = "Renamed".into();
    for command in [EXPORT, SNAPSHOT] {
        sandbox.run(command).exits(0);
    }
    assert_only_the_secret_is_out(&sandbox);
}

#[test]
fn the_name_stays_out_wherever_it_turns_up() {
    let changes: [fn(&mut World); 5] = [
        |world| world.workspace("shop").vars[2].write("-no-color -var conn=hunter3"),
        |world| {
            world.add_workspace("new", [Var::new("conn", "hunter3")]);
        },
        |world| {
            let moved = world.workspace("shop").vars.remove(0);
            world.sets[0].vars.remove(0);
            world.add_set("other", [moved]);
        },
        |world| {
            world.sets[0]
                .vars
                .push(Var::new("TF_VAR_conn", "hunter3").env())
        },
        |world| {
            world.sets[0]
                .vars
                .push(Var::new("TF_CLI_ARGS", "-var conn=hunter3").env())
        },
    ];
    for change in changes {
        for old in ["hunter2", "postgres://app:hunter2@db/app"] {
            let sandbox = written_beside_the_module(old);
            change(&mut sandbox.server.world());
            sandbox.run("snapshot 'acme/*' --out afresh.json").exits(0);
            for baseline in BASELINES {
                let audit = format!("audit 'acme/*' --baseline {baseline}");
                sandbox.run(&audit).exits(2).never("hunter");
                for command in [
                    format!("apply {baseline} --prune --dry-run"),
                    format!("diff {baseline} afresh.json"),
                    format!("diff {baseline} 'acme/*'"),
                    format!("diff {baseline} acme/shop"),
                ] {
                    sandbox.run(&command).never("hunter").never("error");
                }
            }
            for command in [EXPORT, SNAPSHOT] {
                sandbox.run(command).exits(0);
            }
            assert_only_the_secret_is_out(&sandbox);
        }
    }
}

#[test]
fn a_prune_spares_a_namesake() {
    let sandbox = named_only_by_the_set();
    let arrival = Var::new("conn", "hunter3");
    sandbox.server.world().workspace("shop").vars.push(arrival);
    for command in [
        "apply acme",
        "apply base.json",
        "migrate base.json 'acme/*'",
    ] {
        sandbox
            .run(&format!("{command} --prune --auto-approve"))
            .prints("var.conn is not pruned")
            .never("hunter");
    }
}

#[test]
fn arguments_without_the_secret_stay_public() {
    let mut world = shop([Var::new("TF_CLI_ARGS", "-var conn=hunter2").env()]);
    world.add_workspace("dns", [Var::new("TF_CLI_ARGS", "-parallelism=5").env()]);
    let sandbox = both_written_beside_the_module(world);
    sandbox.server.world().workspace("dns").vars[0].write("-parallelism=9");
    for command in [EXPORT, SNAPSHOT] {
        sandbox.run(command).exits(0);
    }
    for text in both_texts(&sandbox) {
        assert!(
            text.contains("-parallelism=9") && !text.contains("hunter"),
            "{text}"
        );
    }
}

#[test]
fn a_conflict_that_joins_two_secrets_lets_neither_in() {
    let sandbox = written_beside_the_module("hunter2");
    for key in ["a", "z"] {
        let of_another_branch = Var::new(key, "hunter3");
        sandbox
            .server
            .world()
            .workspace("shop")
            .vars
            .push(of_another_branch);
    }
    for (path, line) in [
        ("base.json", "\"key\": \"conn\","),
        ("acme/workspaces/shop.hcl", "variable \"conn\" {"),
    ] {
        let [ours, theirs] = ["a", "z"].map(|key| line.replace("conn", key));
        let conflict = format!(
            "\n<<<<<<< HEAD\n{ours}\n||||||| base\n{line}\n=======\n{theirs}\n>>>>>>> other"
        );
        edit(&sandbox, path, line, &conflict);
    }
    for command in [EXPORT, SNAPSHOT] {
        sandbox.run(&format!("{command} --force")).exits(0);
    }
    assert_only_the_secret_is_out(&sandbox);
}

#[test]
fn the_last_of_a_name_goes_only_in_an_audit_of_the_whole_baseline() {
    let mut world = shop([Var::new("conn", "hunter2")]);
    world.add_workspace("shop-dev", []);
    world.add_set("unattached", [Var::new("conn", "hunter3")]);
    let sandbox = Sandbox::new(world);
    sandbox.write("m/main.tf", "variable conn { sensitive = true }");
    sandbox
        .run("-C m snapshot 'acme/shop*' --out ../base.json")
        .exits(0);
    sandbox.server.world().workspace("shop").vars.clear();
    let accept = |glob| sandbox.run(&format!("audit '{glob}' --baseline base.json --accept '*'"));
    accept("acme/shop").fails("all that the baseline covers");
    accept("acme/shop*").exits(0).never("hunter");
    assert!(!sandbox.read("base.json").contains("conn"));
}

/// As `written_beside_the_module`, once `conn` has gone from the workspace.
fn named_only_by_the_set() -> Sandbox {
    let sandbox = written_beside_the_module("hunter2");
    sandbox.server.world().workspace("shop").vars.remove(0);
    for command in [EXPORT, SNAPSHOT] {
        sandbox.run(command).exits(0);
    }
    sandbox
}

#[test]
fn an_audit_without_sets_still_knows_their_secrets() {
    let sandbox = named_only_by_the_set();
    let arrival = Var::new("conn", "hunter3");
    sandbox.server.world().workspace("shop").vars.push(arrival);
    for baseline in BASELINES {
        let audit = format!("audit 'acme/*' --baseline {baseline} --no-sets");
        sandbox.run(&audit).exits(2).never("hunter");
        sandbox
            .run(&format!("{audit} --accept '*'"))
            .exits(0)
            .never("hunter");
    }
    assert_only_the_secret_is_out(&sandbox);
}

#[test]
fn half_of_a_move_cannot_be_accepted_if_the_name_would_be_forgotten() {
    let sandbox = named_only_by_the_set();
    let moved = sandbox.server.world().sets[0].vars.remove(0);
    sandbox.server.world().workspace("shop").vars.push(moved);
    for baseline in BASELINES {
        let accept = format!("audit 'acme/*' --baseline {baseline} --accept");
        sandbox
            .run(&format!("{accept} variable-removed"))
            .fails("Also accept its arrival in workspace shop");
        sandbox
            .run(&format!("{accept} variable-added"))
            .exits(2)
            .never("hunter");
        sandbox.run(&format!("{accept} variable-removed")).exits(0);
    }
    assert_only_the_secret_is_out(&sandbox);
}

#[test]
fn a_guess_holds_only_for_the_value_that_looked_secret() {
    let changes: [fn(&mut Vec<Var>); 3] = [
        |_| {},
        Vec::clear,
        |vars| vars[0].write("postgres://db/app"),
    ];
    for change in changes {
        let sandbox = Sandbox::new(shop([Var::new("conn", "postgres://app:hunter2@db/app")]));
        for command in [EXPORT, SNAPSHOT] {
            sandbox.run(command).exits(0);
        }
        change(&mut sandbox.server.world().workspace("shop").vars);
        sandbox
            .server
            .world()
            .add_workspace("new", [Var::new("conn", "plain")]);
        for command in [EXPORT, SNAPSHOT] {
            sandbox.run(command).exits(0);
        }
        for text in both_texts(&sandbox) {
            for var in sandbox
                .server
                .world()
                .workspaces
                .iter()
                .flat_map(|found| &found.vars)
            {
                assert_eq!(
                    text.contains(&var.value),
                    !var.value.contains("hunter"),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn a_value_that_someone_has_left_out_by_hand_stays_out() {
    let sandbox = Sandbox::new(shop([Var::new("conn", "hunter2")]));
    sandbox.run(EXPORT).exits(0);
    sandbox.write("acme/workspaces/shop.tfvars", "");
    let described =
        sandbox.read("acme/workspaces/shop.hcl") + "variable conn { left-out = true }\n";
    sandbox.write("acme/workspaces/shop.hcl", &described);
    sandbox.run(EXPORT).exits(0);
    let folder: String = files_of(&sandbox, "acme").into_values().collect();
    assert!(!folder.contains("hunter"), "{folder}");
}

#[test]
fn a_value_that_someone_has_marked_sensitive_in_the_folder_stays_out() {
    for mark in ["sensitive", "<<<<<<< HEAD\nsensitive"] {
        let sandbox = written_beside_the_module("hunter2");
        for path in ["acme/workspaces/shop.hcl", "acme/sets/My-Set.hcl"] {
            edit(&sandbox, path, "left-out", mark);
        }
        sandbox.run(&format!("{EXPORT} --force")).exits(0);
        assert_only_the_secret_is_out(&sandbox);
    }
}

#[test]
fn replacing_a_snapshot_that_cannot_be_read_lets_nothing_in() {
    for (whole, broken) in [
        ("\"auto-apply\"", "\"from-the-future\""),
        ("\"version_id\"", "\n<<<<<<< HEAD\n\"version_id\""),
    ] {
        let sandbox = written_beside_the_module("hunter2");
        edit(&sandbox, "base.json", whole, broken);
        sandbox.run(SNAPSHOT).fails("--force");
        sandbox.run(&format!("{SNAPSHOT} --force")).exits(0);
        assert_only_the_secret_is_out(&sandbox);
    }
}

#[test]
fn replacing_a_broken_file_lets_nothing_in() {
    for path in ["acme/workspaces/shop.hcl", "acme/sets/My-Set.hcl"] {
        let sandbox = written_beside_the_module("hunter2");
        let before = files_of(&sandbox, "acme");
        edit(&sandbox, path, "  left-out", "<<<<<<< HEAD\n  left-out");
        sandbox.run(&format!("{EXPORT} --force")).exits(0);
        assert_eq!(files_of(&sandbox, "acme"), before);
    }
}

#[test]
fn reveal_lets_in_nothing_that_is_known_to_be_a_secret() {
    let sandbox = written_beside_the_module("hunter2");
    for command in [EXPORT, SNAPSHOT] {
        sandbox.run(&format!("{command} --reveal")).exits(0);
    }
    assert_only_the_secret_is_out(&sandbox);
}

#[test]
fn deleting_the_marks_lets_a_value_into_a_folder() {
    let sandbox = written_beside_the_module("hunter2");
    for path in ["acme/workspaces/shop.hcl", "acme/sets/My-Set.hcl"] {
        edit(
            &sandbox,
            path,
            "variable \"conn\" {\n  left-out = true\n}\n",
            "",
        );
    }
    sandbox.run(&format!("{EXPORT} --force")).exits(0);
    let values = sandbox.read("acme/workspaces/shop.tfvars");
    assert!(values.contains("\"hunter2\""));
}
