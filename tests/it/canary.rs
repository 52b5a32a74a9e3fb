//! Secrets of every kind, planted and then searched for in everything that any command says.

use mock_server::{Effect, Fault, Profile, Var};
use serde_json::json;

use crate::migrate::furnished;
use crate::sandbox::Sandbox;

/// In every planted secret, and in nothing else.
const CANARY: &str = "CANARY";

const COMMANDS: &[&str] = &[
    "pull",
    "pull --format json",
    "pull --format dotenv",
    "pull --format shell",
    "pull --from base.json --out from.tfvars",
    if cfg!(windows) {
        "run --secrets f.tfvars -- cmd /c set TF_CLI_ARGS"
    } else {
        "run --secrets f.tfvars -- sh -c 'env | grep TF_CLI_ARGS'"
    },
    "list",
    "list --json",
    "list '*' --value '*CAN*' --json",
    "check",
    "check --json",
    "check --var-file f.tfvars --json",
    "check --var-file broken.tfvars",
    "diff f.tfvars",
    "diff f.env --json",
    "diff shop network",
    "diff base.json",
    "diff base.json f.tfvars -w shop",
    "diff broken.tfvars broken.json",
    "snapshot '*' --include access,triggers,consumers --out -",
    "audit '*' --baseline base.json --rules rules.hcl",
    "audit '*' --baseline base.json --rules rules.hcl --format json",
    "audit '*' --baseline base.json --rules rules.hcl --format markdown",
    "audit '*' --baseline base.json --rules rules.hcl --format junit",
    "audit '*' --baseline base.json --rules rules.hcl --format html",
    "audit '*' --baseline base.json --group-by workspace --accept '*'",
    "export '*' --out folder --state",
    "audit '*' --baseline folder",
    "diff folder",
    "apply folder --secrets secrets --update-secrets --prune --dry-run --format markdown",
    "apply base.json --secrets globs.hcl --update-secrets --prune --dry-run --format json",
    "migrate folder 'from-*' --state --secrets secrets --dry-run",
    "migrate shop copy --state --secrets f.tfvars --dry-run --json",
    "migrate shop copy --state --secrets broken.hcl",
    "migrate shop copy --state --secrets f.tfvars --auto-approve",
    "migrate base.json '*' --secrets secrets --update-secrets --prune --auto-approve --json",
    "push --var-file f.tfvars --var-file f.env --update-secrets --prune --auto-approve",
    "set password --auto-approve",
    "set declared --hcl --auto-approve",
    "set fresh --sensitive --hcl --auto-approve",
    "get api_token",
    "get declared --reveal --json",
    "diff 'sho*' 'networ*'",
    "list --varset older",
    "varset list --json",
    "varset update older --priority --dry-run",
    "varset update older --no-global --dry-run --format json",
    "varset delete older --force --dry-run",
    "set license -w '*' --varset '*' --value-file - --auto-approve",
    "rename license permit -w '*' --value-file - --auto-approve",
    "rename api_token plain --varset older --dry-run",
    "rename declared plain --varset older --dry-run --format json",
    "unset api_token --auto-approve",
    "migrate shop other --no-state --secrets globs.hcl --secrets stray.env --dry-run --format markdown",
    "migrate shop other --no-state --secrets wrapped.env --dry-run --json",
    "migrate shop other --no-state --secrets - --input-format dotenv --dry-run",
    "run --secrets globs.hcl --secrets stray.env -- tfvarsync-has-no-such-program",
    "diff twin.env",
    "push --var-file twin.env --dry-run --format json",
    "push --var-file twin.env --dry-run --format markdown",
    "push --var-file twin.env --var-file parts.tfvars --auto-approve",
    "login",
    "logout",
    "status",
];

/// With `are_valid` false, the secrets are also malformed, to reach the paths that explain that.
fn planted(are_valid: bool) -> Sandbox {
    let (token, mut world) = (format!("{CANARY}-token"), furnished());
    world.users = [(token.clone(), world.users.into_values().next().unwrap())].into();
    let secrets = |round: &str| {
        let expression = if are_valid {
            format!("{{ a = \"{CANARY}{round}\" }}")
        } else {
            format!("{{ {CANARY} = {CANARY}{round} }}")
        };
        [
            Var::new("declared", &expression).hcl(),
            Var::new("TF_VAR_through_env", &expression).env(),
            Var::new("api_token", &format!("{CANARY}{round} ")),
            Var::new(
                "pem",
                &format!("-----BEGIN PRIVATE KEY-----\n{CANARY}{round}\n"),
            ),
            Var::new(
                "nested",
                &format!(
                    "{{ password = \"{CANARY}{round}\"{}",
                    if are_valid { "}" } else { "" }
                ),
            )
            .hcl(),
            Var::new(
                "DATABASE_URL",
                &format!("postgres://app:{CANARY}{round}@db"),
            )
            .env(),
        ]
    };
    world.workspace("shop").vars.extend(secrets("1"));
    world
        .workspace("shop")
        .vars
        .push(Var::new("license", CANARY).sensitive());
    world
        .add_set(
            "older",
            [Var::new("declared", CANARY), Var::new("api_token", CANARY)],
        )
        .global = true;

    let mut sandbox = Sandbox::on(Profile::hcp(), world);
    sandbox.trust(&sandbox.server.host(), "", &token);
    let ty = if are_valid { "map(string)" } else { "number" };
    sandbox.module(
        &["declared", "through_env"]
            .map(|name| format!("variable {name} {{\n type = {ty}\n sensitive = true\n}}\n"))
            .concat(),
    );
    sandbox.write(
        "f.tfvars",
        format!(
            "password = \"{CANARY}\"\ndeclared = {{ a = \"{CANARY}\" }}\napi_token = \"{CANARY}\""
        ),
    );
    sandbox
        .write("secrets/shop.tfvars", sandbox.read("f.tfvars"))
        .write(
            "f.env",
            format!("KEY={CANARY}\nDATABASE_URL=postgres://a:{CANARY}@b"),
        );
    sandbox
        .write(
            "broken.tfvars",
            format!("a = {CANARY}\n{CANARY}\nb = \"{CANARY}"),
        )
        .write(
            "globs.hcl",
            format!(
                "workspace \"*\" {{ terraform = {{ password = \"{CANARY}\", {CANARY} = \"x\" }} }}"
            ),
        )
        .write("stray.env", format!("{CANARY}=x"))
        .write("wrapped.env", format!("KEY={}\n{CANARY}==", "A".repeat(64)))
        .write("twin.env", format!("TF_VAR_license={CANARY}"))
        .write(
            "parts.tfvars",
            format!("nested = {{ size = 2, admins = [{{ password = \"{CANARY}\" }}] }}"),
        )
        .write("broken.json", format!("[\"{CANARY}\"]"))
        .write("broken.hcl", format!("{CANARY} = {CANARY}"));
    sandbox.write(
        "rules.hcl",
        "rule all {\n variables { values = { declared = 1, api_token = \"x\", pem = \"x\" } }\n}",
    );
    sandbox
        .run("snapshot '*' --out base.json")
        .exits(0)
        .never(CANARY);
    assert!(!sandbox.read("base.json").contains(CANARY));
    let mut world = sandbox.server.world();
    for secret in secrets("2") {
        world
            .workspace("shop")
            .var(&secret.key)
            .write(&secret.value);
    }
    drop(world);
    sandbox
}

#[test]
fn no_command_shows_a_secret_whatever_goes_wrong() {
    let mistyped = Effect::rewrite(|document| document["data"] = json!(document.to_string()));
    let faults = [
        None,
        Some(Fault::new(Effect::Echo).on_writes()),
        Some(Fault::new(Effect::Echo)),
        Some(Fault::new(Effect::Status(401))),
        Some(Fault::new(mistyped).on("vars")),
        Some(Fault::new(Effect::Truncate).on("/blob/")),
    ];
    let trial = |fault: Option<Fault>, are_valid| {
        let sandbox = planted(are_valid);
        fault
            .into_iter()
            .for_each(|fault| sandbox.server.inject(fault));
        for command in COMMANDS {
            sandbox
                .pipe(format!("{CANARY}-typed"), &format!("-v {command}"))
                .never(CANARY)
                .never("signature")
                .never("panicked")
                .never("Usage:");
        }
        assert!(sandbox.files_in("../tmp").is_empty());
        if sandbox.path("folder").exists() {
            for (path, text) in crate::export::files_of(&sandbox, "folder") {
                assert!(
                    !text.contains(CANARY) || path.ends_with(".tfstate"),
                    "{path}"
                );
            }
        }
    };
    std::thread::scope(|scope| {
        for (fault, are_valid) in faults
            .iter()
            .flat_map(|fault| [(fault, true), (fault, false)])
        {
            scope.spawn(move || trial(fault.clone(), are_valid));
        }
    });
}

#[test]
fn the_canaries_are_really_there() {
    let sandbox = planted(true);
    assert_eq!(
        sandbox
            .run("pull --out -")
            .exits(0)
            .stdout
            .matches(CANARY)
            .count(),
        5
    );
    sandbox.run("list --reveal").prints(CANARY);
}
