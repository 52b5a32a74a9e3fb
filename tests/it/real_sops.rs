//! Files that the real `sops` has encrypted for a key from `age-keygen`.

use mock_server::Var;

use crate::sandbox::{Sandbox, fed, shop};
use crate::secrets::{stored, value};

fn with_key(vars: impl IntoIterator<Item = Var>) -> Sandbox {
    let mut sandbox = Sandbox::new(shop(vars));
    let identity = fed(sandbox.program("age-keygen"), b"").exits(0).stdout;
    let recipient = identity
        .lines()
        .find_map(|line| line.strip_prefix("# public key: "))
        .unwrap();
    sandbox.write("../key.txt", &identity);
    let key = sandbox.path("../key.txt").display().to_string();
    sandbox
        .set("SOPS_AGE_RECIPIENTS", recipient)
        .set("SOPS_AGE_KEY_FILE", &key);
    sandbox
}

/// Writes `text` to `name`, encrypted.
fn encrypt(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write(name, text);
    let mut sops = sandbox.program("sops");
    sops.args(["--encrypt", "--in-place", name]);
    fed(sops, b"").exits(0);
    assert!(!sandbox.read(name).contains("CANARY"));
}

const FILES: [(&str, &str); 5] = [
    (
        "f.env",
        "# note\nlicense=CANARY\nnew=\"CANARY 2\"\nsize_unencrypted=small\n",
    ),
    (
        "f.json",
        r#"{"license": "CANARY", "new": "CANARY 2", "size_unencrypted": "small"}"#,
    ),
    (
        "f.yaml",
        "# note\nlicense: CANARY\nnew: CANARY 2\nsize_unencrypted: small\n",
    ),
    (
        "f.tfvars",
        "license = \"CANARY\"\nnew = \"CANARY 2\"\nsize_unencrypted = \"small\"\n",
    ),
    (
        "f.env.enc",
        "license=CANARY\nnew='CANARY 2'\nsize_unencrypted=small\n",
    ),
];

fn old_secret(name: &str) -> Var {
    let secret = Var::new("license", "old").sensitive();
    if name.contains(".env") {
        secret.env()
    } else {
        secret
    }
}

#[test]
#[ignore = "needs sops and age"]
fn what_was_encrypted_is_pushed_as_sensitive() {
    for (name, text) in FILES {
        let sandbox = with_key([old_secret(name)]);
        encrypt(&sandbox, name, text);
        let push = "-v push -w shop --update-secrets --var-file";
        for command in [
            format!("diff shop {name} --reveal"),
            format!("diff shop {name} --json"),
            format!("{push} {name} --dry-run --format json"),
            format!("{push} {name} --dry-run --format markdown --reveal"),
        ] {
            sandbox.run(&command).exits(2).never("CANARY").never("ENC[");
        }
        // As a checkout on Windows has it.
        sandbox.write(
            name,
            format!("\u{feff}{}", sandbox.read(name).replace('\n', "\r\n")),
        );
        sandbox
            .run(&format!("{push} {name} --auto-approve"))
            .exits(0)
            .never("CANARY");
        let is_whole = matches!(name, "f.tfvars" | "f.env.enc");
        let expected = [
            ("license", "CANARY", true),
            ("new", "CANARY 2", true),
            ("size_unencrypted", "small", is_whole),
        ];
        assert_eq!(
            stored(&sandbox, "shop"),
            expected.map(|(key, value, flag)| (key.into(), value.into(), flag)),
            "{name}"
        );
        assert!(sandbox.files_in("../tmp").is_empty());
    }
}

#[test]
#[ignore = "needs sops and age"]
fn migrate_and_run_take_them_from_a_folder_or_a_pipe() {
    for (name, text) in FILES {
        let sandbox = with_key([old_secret(name)]);
        let path = format!("secrets/{}", name.replace("f.", "shop."));
        encrypt(&sandbox, &path, text);
        sandbox.write("secrets/.sops.yaml", "creation_rules: []");
        sandbox
            .run("migrate shop copy --no-state --secrets secrets --auto-approve")
            .exits(0)
            .never("CANARY");
        assert_eq!(value(&sandbox, "copy", "license"), "CANARY");

        let (variable, format) = if name.contains(".env") {
            ("license", "dotenv")
        } else {
            ("TF_VAR_license", "tfvars")
        };
        let line = format!(
            "run -w shop --as-env --secrets - --input-format {format} -- printenv {variable}"
        );
        assert_eq!(
            sandbox.pipe(sandbox.read(&path), &line).exits(0).stdout,
            "CANARY\n"
        );
    }
    let sandbox = with_key([old_secret("")]);
    encrypt(
        &sandbox,
        "all.hcl",
        "workspace \"*\" { terraform = { license = \"CANARY\" } }",
    );
    sandbox
        .run("migrate shop copy --no-state --secrets all.hcl --auto-approve")
        .exits(0)
        .never("CANARY");
    assert_eq!(value(&sandbox, "copy", "license"), "CANARY");
}

#[test]
#[ignore = "needs sops and age"]
fn a_value_that_is_partly_encrypted_is_sensitive() {
    let sandbox = with_key([]);
    encrypt(
        &sandbox,
        "f.yaml",
        "db:\n  host_unencrypted: h\n  login: CANARY\nports_unencrypted:\n  - 80\n",
    );
    sandbox
        .run("push -w shop --var-file f.yaml --auto-approve")
        .exits(0)
        .never("CANARY");
    let flags: Vec<_> = stored(&sandbox, "shop")
        .into_iter()
        .map(|(.., flag)| flag)
        .collect();
    assert_eq!(flags, [true, false]);
    encrypt(&sandbox, "base.yaml", "login: CANARY\n");
    sandbox.write("later.tfvars", "login = \"CANARY-2\"");
    sandbox
        .run("push -w shop --var-file base.yaml --var-file later.tfvars --dry-run")
        .prints("(sensitive): true")
        .never("CANARY");
    sandbox.module("variable db { type = number }\nvariable ports_unencrypted {}");
    sandbox
        .run("check --var-file f.yaml --reveal")
        .exits(2)
        .never("CANARY");
}

#[test]
#[ignore = "needs sops and age"]
fn nothing_is_written_from_a_file_that_cannot_be_trusted() {
    let mut sandbox = with_key([old_secret(".env")]);
    let push = "push -w shop --update-secrets --auto-approve --var-file";
    encrypt(&sandbox, "f.env", FILES[0].1);
    sandbox.write(
        "edited.env",
        sandbox.read("f.env").replace("=small", "=large"),
    );
    sandbox
        .run(&format!("{push} edited.env"))
        .fails("MAC mismatch");
    encrypt(&sandbox, "lines.env", "license=CANARY\\nb\n");
    sandbox
        .run(&format!("{push} lines.env"))
        .fails("double quotes")
        .never("CANARY");
    encrypt(&sandbox, "data.json", r#"{"data": "CANARY"}"#);
    sandbox
        .run(&format!("{push} data.json"))
        .fails("Cannot tell what");
    sandbox.set("SOPS_AGE_KEY_FILE", "missing");
    sandbox
        .run(&format!("{push} f.env"))
        .fails("Failed to get the data key");
    sandbox
        .run("migrate shop copy --no-state --secrets f.env --auto-approve")
        .fails("Cannot decrypt f.env");
    assert!(sandbox.writes().is_empty());
}
