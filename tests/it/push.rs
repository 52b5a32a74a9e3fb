//! `push`, `set` and `unset`.

use mock_server::{Effect, Fault, Profile, Var, World};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::generate;
use crate::sandbox::{Sandbox, profiles, shop};

const PUSH: &str = "push -w shop --var-file f.tfvars --auto-approve";

impl Sandbox {
    /// By key: the value, then `hcl`, `sensitive`, `env` and the description where they apply.
    pub fn stored(&self, workspace: &str) -> Json {
        described(&self.server.world().workspace(workspace).vars)
    }

    /// The method and the attributes of each write, sorted.
    fn sent(&self) -> Vec<String> {
        let attributes = |body: &str| {
            body.parse::<Json>()
                .map_or(String::new(), |body| body["data"]["attributes"].to_string())
        };
        let mut sent: Vec<_> = self
            .writes()
            .iter()
            .map(|write| {
                format!(
                    "{} {}",
                    write.line.split(' ').next().unwrap(),
                    attributes(&write.body)
                )
            })
            .collect();
        sent.sort();
        sent
    }
}

pub fn described(vars: &[Var]) -> Json {
    let describe = |var: &Var| {
        let flags = [
            ("hcl", var.hcl),
            ("sensitive", var.sensitive),
            ("env", var.category == "env"),
        ]
        .into_iter()
        .filter_map(|(flag, is_set)| is_set.then_some(flag));
        let words: Vec<_> = [var.value.as_str()]
            .into_iter()
            .chain(flags)
            .chain(var.description.as_deref().filter(|text| !text.is_empty()))
            .collect();
        (var.key.clone(), json!(words.join(" | ")))
    };
    let described: Json = vars.iter().map(describe).collect();
    assert_eq!(
        described.as_object().unwrap().len(),
        vars.len(),
        "a key is stored twice"
    );
    described
}

#[test]
fn only_what_changed_is_sent() {
    for profile in profiles() {
        let vars = [
            Var::new("same", "{ a = 1.0 } # note").hcl(),
            Var::new("text", "old").described("kept"),
            Var::new("retyped", "1"),
            Var::new("stale", "x"),
            Var::new("STALE", "x").env(),
        ];
        // OTF pastes a string into HCL as it stands.
        let new = if profile.product == mock_server::Product::Otf {
            "[$${x}]"
        } else {
            "[${x}]"
        };
        let sandbox = Sandbox::on(profile, shop(vars));
        sandbox
            .write(
                "f.tfvars",
                "same = { \"a\": 1 }\ntext = \"first\"\nretyped = [1]\nnew = \"[$${x}]\"",
            )
            .write("g.json", r#"{"text": "new"}"#);
        sandbox
            .run(&format!("{PUSH} --var-file g.json --prune"))
            .exits(0)
            .prints("~ var.text: \"old\" -> \"new\"");
        let expected = [
            "DELETE ",
            r#"PATCH {"hcl":true,"value":"[1]"}"#,
            r#"PATCH {"value":"new"}"#,
            &format!(r#"POST {{"category":"terraform","key":"new","value":"{new}"}}"#),
        ];
        assert_eq!(sandbox.sent(), expected);
        assert_eq!(
            sandbox.stored("shop"),
            json!({ "same": "{ a = 1.0 } # note | hcl", "text": "new | kept", "retyped": "[1] | hcl", "new": new, "STALE": "x | env" })
        );
    }
}

#[test]
fn a_dry_run_or_no_approval_only_reads() {
    let sandbox = Sandbox::new(shop([Var::new("stale", "x")]));
    sandbox.write("f.tfvars", "a = 1");
    for command in ["push --var-file f.tfvars --prune", "set a 1", "unset stale"] {
        sandbox
            .run(&format!("{command} -w shop --dry-run"))
            .exits(2)
            .prints("Plan: ");
        sandbox
            .run(&format!("{command} -w shop"))
            .fails("--auto-approve");
    }
    assert!(sandbox.writes().is_empty());
}

#[test]
fn secrets_are_kept_unless_asked_and_never_shown() {
    let vars = [
        Var::new("s", "old").sensitive().described("d"),
        Var::new("quoted", "\"old\"").hcl().sensitive(),
        Var::new("unlisted", "old").sensitive(),
    ];
    let sandbox = Sandbox::on(Profile::otf(), shop(vars));
    sandbox.module("variable declared { sensitive = true }");
    sandbox.write(
        "f.tfvars",
        ["s", "quoted", "declared", "marked", "api_token"]
            .map(|key| format!("{key} = \"hunter2\"\n"))
            .concat(),
    );
    sandbox
        .run(&format!("{PUSH} --prune --sensitive 'mark*'"))
        .exits(0)
        .prints("var.s is skipped")
        .prints("var.unlisted is not pruned")
        .prints("var.api_token looks like a secret")
        .never("hunter2");
    let mut expected = json!({ "s": "old | sensitive | d", "quoted": "\"old\" | hcl | sensitive", "unlisted": "old | sensitive", "declared": "hunter2 | sensitive", "marked": "hunter2 | sensitive", "api_token": "hunter2" });
    assert_eq!(sandbox.stored("shop"), expected);

    sandbox
        .run(&format!("{PUSH} --update-secrets"))
        .exits(0)
        .never("hunter2");
    (expected["s"], expected["quoted"]) = (
        json!("hunter2 | sensitive | d"),
        json!("\"hunter2\" | hcl | sensitive"),
    );
    assert_eq!(sandbox.stored("shop"), expected);
    sandbox
        .write("f.tfvars", "s = [1]")
        .run(&format!("{PUSH} --update-secrets"))
        .fails("HCL flag cannot change");
}

fn layered() -> World {
    let mut world = shop([
        Var::new("own", "[1.0]").hcl(),
        Var::new("hidden", "workspace"),
        Var::new("under_secret", "workspace"),
        Var::new("secret", "x").sensitive(),
        Var::new("odd.key", "x"),
        Var::new("decomposed", "e\u{301}"),
        Var::new("TF_VAR_ports", "[80]").env(),
        Var::new("PATH", "held back").env(),
    ]);
    world
        .add_set(
            "plain",
            [
                Var::new("inherited", "set"),
                Var::new("set_secret", "x").sensitive(),
                Var::new("E", "set").env(),
            ],
        )
        .global = true;
    world
        .add_set(
            "forced",
            [
                Var::new("hidden", "forced"),
                Var::new("under_secret", "x").sensitive(),
            ],
        )
        .priority = true;
    world.attach("forced", "shop");
    world
}

#[test]
fn pull_then_push_with_prune_writes_nothing() {
    let sandbox = Sandbox::new(layered());
    sandbox.module("variable ports { type = list(number) }");
    for (index, (extension, flags)) in [
        ("tfvars", ""),
        ("json", ""),
        ("env", ""),
        ("sh", ""),
        ("tfvars", "--only own"),
        ("json", "--exclude 'o*'"),
        ("tfvars", "--no-sets"),
    ]
    .iter()
    .enumerate()
    {
        sandbox
            .run(&format!("pull --out f{index}.{extension} {flags}"))
            .exits(0);
        sandbox
            .run(&format!(
                "push --var-file f{index}.{extension} --prune --auto-approve"
            ))
            .exits(0)
            .prints("Nothing to write");
    }
    // Nor may a secret that was filled in end up readable in the workspace.
    sandbox
        .write(
            "f.tfvars",
            sandbox.read("f0.tfvars") + "set_secret = \"typed\"\nunder_secret = \"typed\"\n",
        )
        .remove("main.tf");
    sandbox
        .run(&format!("{PUSH} --prune"))
        .exits(0)
        .prints("var.set_secret is skipped");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn inherited_values_are_not_copied_and_a_hidden_one_is_pointed_out() {
    let sandbox = Sandbox::new(layered());
    sandbox
        .write("f.tfvars", "inherited = \"set\"\nhidden = \"new\"")
        .run(PUSH)
        .exits(0)
        .prints("var.inherited is not copied")
        .prints("priority set \"forced\" hides it");
    assert_eq!(sandbox.sent(), [r#"PATCH {"value":"new"}"#]);
}

#[test]
fn a_set_takes_env_files_too() {
    for profile in profiles() {
        let sandbox = Sandbox::on(profile, layered());
        sandbox
            .write("f.env", "F=pa$word")
            .run("push --varset plain --var-file f.env --prune --auto-approve")
            .exits(0);
        assert_eq!(
            described(&sandbox.server.world().set("plain").vars),
            json!({ "inherited": "set", "set_secret": "x | sensitive", "F": "pa$word | env" })
        );
        sandbox
            .run("push --varset plian --var-file f.env")
            .fails("Did you mean \"plain\"?");
    }
}

#[test]
fn type_errors_limits_and_an_empty_prune_stop_before_any_write() {
    let sandbox = Sandbox::new(shop([Var::new("a", "1")]));
    sandbox.module("variable n { type = number }");
    sandbox.write(
        "f.tfvars",
        format!(
            "fine = 1\nn = \"x\"\nbig = \"{}\"\n{} = 1",
            "x".repeat(262_145),
            "k".repeat(129)
        ),
    );
    sandbox
        .run(PUSH)
        .fails("Wrong type for var.n")
        .warns("The value of var.big is too long")
        .warns("129 characters");
    sandbox
        .write("f.tfvars", "# nothing")
        .run(&format!("{PUSH} --prune"))
        .fails("would delete every variable");
    sandbox
        .run(&format!(
            "set a 1 --auto-approve --description {}",
            "d".repeat(513)
        ))
        .fails("description of var.a");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn a_value_that_the_server_alters_is_reported() {
    let sandbox = Sandbox::new(shop([]));
    let trim = |world: &mut World| {
        for var in &mut world.workspace("shop").vars {
            var.value = var.value.trim().to_owned();
        }
    };
    sandbox
        .server
        .inject(Fault::new(Effect::meanwhile(trim)).on("GET"));
    sandbox
        .write("f.tfvars", "a = \" padded \"\nb = 1")
        .run(PUSH)
        .fails("reads back something else")
        .prints("not done: create var.a")
        .prints("done: create var.b");
}

#[test]
fn whichever_write_fails_a_rerun_ends_correct() {
    let effects = [
        Effect::Status(500),
        Effect::StatusAfter(502),
        Effect::Drop,
        Effect::DropAfter,
        Effect::Html,
        Effect::Status(422),
    ];
    let expected = json!({ "changed": "new", "a": "1 | hcl", "s": "x | sensitive" });
    for (index, effect) in
        (0..4).flat_map(|index| effects.iter().map(move |effect| (index, effect)))
    {
        let sandbox = Sandbox::new(shop([Var::new("changed", "old"), Var::new("stale", "x")]));
        sandbox.write("f.tfvars", "changed = \"new\"\na = 1\ns = \"x\"");
        sandbox
            .server
            .inject(Fault::new(effect.clone()).on_writes().after(index).times(1));
        let command = format!("{PUSH} --prune --sensitive s");
        let first = sandbox.run(&command);
        assert_eq!(
            first.status == Some(0),
            sandbox.stored("shop") == expected,
            "{first}"
        );
        if matches!(effect, Effect::Status(422)) {
            first.exits(1).prints("3 done, 1 not done");
        }
        sandbox.run(&command).exits(0);
        assert_eq!(sandbox.stored("shop"), expected);
    }
}

#[test]
fn a_create_of_unknown_fate_is_looked_for_and_not_sent_again() {
    let sandbox = Sandbox::new(shop([]));
    sandbox
        .server
        .inject(Fault::new(Effect::StatusAfter(504)).on_writes());
    sandbox.write("f.tfvars", "a = 1").run(PUSH).exits(0);
    assert_eq!(sandbox.writes().len(), 1);
}

#[test]
fn any_file_survives_push_and_pull_and_is_pushed_only_once() {
    let sandbox = Sandbox::new(shop([]));
    proptest!(generate::seeded(40), |(mut variables in generate::variables(), as_json in any::<bool>())| {
        variables["always"] = json!(1);
        let hcl: String = variables.as_object().unwrap().iter().map(|(key, value)| format!("{key} = {}\n", generate::hcl(value))).collect();
        sandbox.write("f.tfvars", hcl).write("f.json", variables.to_string());
        let push = |json: bool| sandbox.run(&format!("push -w shop --prune --auto-approve --var-file f.{}", if json { "json" } else { "tfvars" })).exits(0);
        push(as_json);
        prop_assert_eq!(sandbox.run("pull -w shop --format json --out -").values(), variables);
        sandbox.server.take_log();
        push(!as_json);
        prop_assert!(sandbox.writes().is_empty());
    });
}

#[test]
fn set_keeps_the_flags_that_are_not_given() {
    let sandbox = Sandbox::new(shop([
        Var::new("list", "[1]").described("d"),
        Var::new("s", "old").sensitive(),
    ]));
    let set = |arguments: &str| format!("set -w shop --auto-approve {arguments}");
    sandbox.run(&set("list --hcl")).exits(0);
    sandbox
        .run(&set("list '[2'"))
        .fails("Invalid expression for var.list");
    sandbox.run(&set("list '[2]'")).exits(0);
    sandbox
        .run(&set("list '[ 2.0 ]'"))
        .exits(0)
        .prints("Nothing to write");
    sandbox.run(&set("s --description why")).exits(0);
    assert_eq!(
        sandbox.sent(),
        [
            r#"PATCH {"description":"why"}"#,
            r#"PATCH {"hcl":true}"#,
            r#"PATCH {"value":"[2]"}"#
        ]
    );

    sandbox
        .run(&set("s hunter2"))
        .fails("must not be on a command line")
        .never("hunter2");
    sandbox
        .run(&set("fresh hunter2 --sensitive"))
        .fails("must not be on a command line");
    sandbox
        .run(&set("fresh --sensitive"))
        .fails("No value was given");
    sandbox
        .run(&set("fresh=hunter2"))
        .fails("equals sign")
        .never("hunter2");
    sandbox
        .pipe("[hunter2", &set("fresh --sensitive --hcl"))
        .fails("Invalid expression")
        .never("hunter2");
    sandbox
        .pipe("hunter2\r\n", &set("s"))
        .exits(0)
        .never("hunter2");
    sandbox
        .write("key.pem", "l1\nl2\n")
        .run(&set("KEY --env --value-file key.pem"))
        .exits(0);
    sandbox.run(&set("n -1")).exits(0);
    assert_eq!(
        sandbox.stored("shop"),
        json!({ "list": "[2] | hcl | d", "s": "hunter2 | sensitive | why", "KEY": "l1\nl2\n | env", "n": "-1" })
    );
}

#[test]
fn unset_deletes_one_variable_of_one_category() {
    let sandbox = Sandbox::new(shop([
        Var::new("k", "x").sensitive(),
        Var::new("k", "env").env(),
    ]));
    sandbox
        .run("unset k -w shop --auto-approve")
        .exits(0)
        .prints("cannot be recovered");
    sandbox
        .run("unset k -w shop --auto-approve")
        .exits(0)
        .prints("There is env.k");
    assert_eq!(sandbox.stored("shop"), json!({ "k": "env | env" }));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs util-linux's script"]
fn at_a_terminal_the_plan_is_confirmed_and_must_still_hold() {
    for (keys, meanwhile, status, expected) in [
        ("y\n", "old", 0, "new"),
        ("\n", "old", 1, "old"),
        ("y\n", "theirs", 1, "theirs"),
    ] {
        let sandbox = Sandbox::new(shop([Var::new("a", "old")]));
        let mut terminal = sandbox
            .write("f.tfvars", "a = \"new\"")
            .at_terminal("push -w shop --var-file f.tfvars");
        sandbox.answer(&mut terminal, "Apply this plan?", "");
        sandbox.server.world().workspace("shop").var("a").value = meanwhile.into();
        sandbox.answer(&mut terminal, "", keys);
        let outcome = crate::sandbox::finish(terminal).exits(status);
        assert_eq!(
            outcome.stdout.contains("\"theirs\" -> \"new\""),
            meanwhile == "theirs"
        );
        assert_eq!(sandbox.stored("shop"), json!({ "a": expected }));
    }
}

#[test]
fn a_blank_or_a_slip_costs_no_secret() {
    let sandbox = Sandbox::new(shop([Var::new("s", "kept").sensitive()]));
    for blank in ["s = \"\"", "s = null"] {
        sandbox
            .write("f.tfvars", blank)
            .run(&format!("{PUSH} --update-secrets"))
            .fails("would replace a secret");
    }
    sandbox
        .write("f.tfvars", "signing = \"x\"")
        .run(&format!("{PUSH} --sensitive singing"))
        .fails("Did you mean \"signing\"?");
    assert!(sandbox.writes().is_empty());
}

#[test]
fn what_was_typed_for_a_placeholder_stays_secret_elsewhere() {
    let mut world = shop([]);
    world.add_workspace("prod", [Var::new("seed", "stored").sensitive()]);
    let sandbox = Sandbox::new(world);
    sandbox.run("pull -w prod --out f.tfvars").exits(0);
    sandbox.write(
        "f.tfvars",
        sandbox.read("f.tfvars") + "seed = \"plainword\"\n",
    );
    sandbox
        .run("diff shop f.tfvars")
        .exits(2)
        .never("plainword");
    sandbox
        .run(PUSH)
        .exits(0)
        .prints("was pulled from")
        .never("plainword");
    assert_eq!(
        sandbox.stored("shop"),
        json!({ "seed": "plainword | sensitive" })
    );
}

#[test]
fn a_value_is_not_left_to_an_env_variable_that_the_same_push_deletes() {
    let sandbox = Sandbox::new(shop([Var::new("TF_VAR_a", "1").env()]));
    sandbox
        .write("f.tfvars", "a = \"1\"")
        .write("f.env", "B=2")
        .run(&format!("{PUSH} --var-file f.env --prune"))
        .exits(0);
    assert_eq!(sandbox.stored("shop"), json!({ "a": "1", "B": "2 | env" }));
}

#[test]
fn set_takes_no_input_that_may_be_meant_for_something_else() {
    let sandbox = Sandbox::new(shop([Var::new("a", "1"), Var::new("s", "2").sensitive()]));
    for (input, flags) in [
        ("echo done\n", "a --description d"),
        ("s\n", "a --sensitive"),
        ("a\n", "s --sensitive"),
    ] {
        sandbox
            .pipe(input, &format!("set -w shop --auto-approve {flags}"))
            .fails("--value-file -");
    }
    sandbox
        .pipe(
            "",
            "set -w shop --auto-approve a --sensitive --value-file -",
        )
        .fails("is empty");
    assert!(sandbox.writes().is_empty());
    sandbox
        .pipe(
            "3\n",
            "set -w shop --auto-approve a --sensitive --value-file -",
        )
        .exits(0);
    sandbox
        .pipe("4\n", "set -w shop --auto-approve s --sensitive")
        .exits(0);
    assert_eq!(
        sandbox.stored("shop"),
        json!({ "a": "3 | sensitive", "s": "4 | sensitive" })
    );
}

#[test]
fn set_stores_what_was_typed_where_it_was_meant() {
    let mut world = shop([Var::new("version", "1.19").hcl()]);
    world
        .add_set("all", [Var::new("seed", "x").sensitive()])
        .global = true;
    let sandbox = Sandbox::new(world);
    let set = |rest: &str| format!("set -w shop --auto-approve {rest}");
    sandbox.run(&set("version 1.20")).fails("--no-hcl");
    sandbox
        .run(&set("var.version 2"))
        .fails("Write it as version");
    sandbox
        .run(&set("seed exposed"))
        .fails("must not be on a command line");
    sandbox.run(&set("version 1.20 --no-hcl")).exits(0);
    sandbox.pipe("y", &set("seed")).exits(0);
    assert_eq!(
        sandbox.stored("shop"),
        json!({ "version": "1.20", "seed": "y | sensitive" })
    );
}

#[test]
fn a_shell_file_that_a_shell_would_read_otherwise_is_refused() {
    let sandbox = Sandbox::new(shop([]));
    for line in [
        "export A=1;B=2",
        "export A=$HOME/x",
        "export A=\"`id`\"",
        "A=~/x",
        "A+=1",
    ] {
        sandbox
            .write("f.sh", line)
            .run("push -w shop --var-file f.sh --auto-approve")
            .fails("f.sh:1");
    }
    sandbox
        .write("f.sh", "export A='$x;'\"\\$y\" # $z")
        .run("push -w shop --var-file f.sh --auto-approve")
        .exits(0);
    assert_eq!(sandbox.stored("shop"), json!({ "A": "$x;$y | env" }));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs util-linux's script"]
fn the_hidden_prompt_takes_a_paste_whole_or_not_at_all() {
    let (sandbox, long) = (Sandbox::new(shop([])), "k".repeat(6000));
    for (keys, status) in [
        (format!("{long}x\x7f\r"), 0),
        ("BEGIN\rbody\rEND\r".into(), 1),
        ("abc\x03".into(), 1),
    ] {
        sandbox.write("../screen", "");
        let mut terminal = sandbox.at_terminal("set -w shop s --sensitive --auto-approve");
        sandbox.answer(&mut terminal, "Value for var.s", &keys);
        crate::sandbox::finish(terminal)
            .exits(status)
            .never("kkk")
            .never("body");
        assert_eq!(
            sandbox.stored("shop"),
            json!({ "s": format!("{long} | sensitive") })
        );
    }
}

#[test]
fn a_hidden_value_is_pointed_out_even_if_it_is_stored_already() {
    let mut world = shop([Var::new("size", "small")]);
    let set = world.add_set("forced", [Var::new("size", "large")]);
    (set.global, set.priority) = (true, true);
    let sandbox = Sandbox::new(world);
    sandbox.write("a.tfvars", "size = \"small\"\n");
    sandbox
        .run("push -w shop --var-file a.tfvars --dry-run")
        .exits(0)
        .prints("Runs will not see var.size");
}

#[test]
fn pushing_a_file_as_it_was_pulled_says_that_it_undoes_later_changes() {
    const WARNING: &str = "undoes later changes on the server";
    let plan = "push -w shop --var-file f.tfvars --prune --dry-run";
    let changes: [fn(&mut Vec<Var>); 3] = [
        |vars| vars[0].write("2"),
        |vars| drop(vars.remove(0)),
        |vars| vars.push(Var::new("later", "1")),
    ];
    for change in changes {
        let sandbox = Sandbox::new(shop([
            Var::new("size", "1"),
            Var::new("s", "x").sensitive(),
        ]));
        sandbox.run("pull -w shop --out f.tfvars").exits(0);
        sandbox.run(plan).exits(0).never(WARNING);
        change(&mut sandbox.server.world().workspace("shop").vars);
        sandbox.run(plan).exits(2).prints(WARNING);
        sandbox.write(
            "f.tfvars",
            sandbox.read("f.tfvars").replace("\"1\"", "\"3\""),
        );
        sandbox.run(plan).exits(2).never(WARNING);
    }
}
