//! A machine that is short of disk, rights, memory or time.

use mock_server::Var;

use crate::sandbox::{BINARY, Outcome, Sandbox, shop};

const WRITERS: [(&str, &str); 3] = [
    ("pull -w shop --out out/v.tfvars", "out/v.tfvars"),
    ("snapshot shop --out out/s.json", "out/s.json"),
    ("audit shop --out out/r.html", "out/r.html"),
];

impl Sandbox {
    /// `prefix` is shell text that ends with something that runs its arguments.
    fn restricted(&self, prefix: &str, line: &str) -> Outcome {
        self.program("bash")
            .args(["-c", &format!("{prefix} '{BINARY}' {line}")])
            .output()
            .unwrap()
            .into()
    }
}

fn old_files_survive(restrict: impl Fn(&Sandbox) -> &'static str) {
    let sandbox = Sandbox::new(shop([Var::new("a", "old")]));
    let before =
        WRITERS.map(|(command, file)| (sandbox.run(command).exits(0), sandbox.read(file)).1);
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("a")
        .write("[\"new\"]");
    let prefix = restrict(&sandbox);
    for ((command, file), before) in WRITERS.into_iter().zip(before) {
        sandbox
            .restricted(prefix, command)
            .fails(&format!("Cannot write {file}"));
        assert_eq!(sandbox.read(file), before);
    }
    assert_eq!(sandbox.files_in("out").len(), WRITERS.len());
    sandbox
        .restricted(
            &format!("TMPDIR=$PWD/out; {prefix}"),
            "run -w shop -- echo started",
        )
        .exits(1)
        .never("started");
    std::fs::set_permissions(
        sandbox.path("out"),
        std::os::unix::fs::PermissionsExt::from_mode(0o700),
    )
    .unwrap();
}

#[test]
fn with_no_room_on_disk_old_files_survive() {
    old_files_survive(|_| "trap '' XFSZ; ulimit -f 0; exec");
    Sandbox::new(shop([]))
        .restricted("exec >/dev/full", "list -w shop")
        .fails("Cannot write to standard output");
}

#[test]
#[ignore = "needs util-linux's setpriv, to take root's rights away"]
fn in_a_read_only_folder_old_files_survive() {
    old_files_survive(|sandbox| {
        std::fs::set_permissions(
            sandbox.path("out"),
            std::os::unix::fs::PermissionsExt::from_mode(0o500),
        )
        .unwrap();
        if nix::unistd::geteuid().is_root() {
            "exec setpriv --bounding-set=-dac_override --inh-caps=-dac_override"
        } else {
            "exec"
        }
    });
}

#[test]
fn input_past_a_limit_is_refused_within_a_cap_on_memory_and_time() {
    let loops = format!(
        "{}1{}",
        "[for v in [0,1,2,3,4,5,6,7,8,9] : ".repeat(12),
        "]".repeat(12)
    );
    let sandbox = Sandbox::new(shop(
        (0..500).map(|index| Var::new(&format!("v{index}"), &loops).hcl()),
    ));
    let capped = |line: &str| sandbox.restricted("ulimit -v 1000000 -t 20; exec", line);
    capped("pull -w shop").fails("limit of 500000 steps");
    for (name, text, message) in [
        ("f.tfvars", " ".repeat(17 << 20), "limit of 16 MiB"),
        (
            "f.tfvars",
            format!("a = \"{}\"", "x".repeat(5 << 20)),
            "limit of 4 MiB",
        ),
        (
            "f.tfvars",
            format!("a = [{}]", "1,".repeat(1_200_000)),
            "limit of 1200000 elements",
        ),
        (
            "f.tfvars",
            (0..=100_000)
                .map(|index| format!("v{index} = 1\n"))
                .collect(),
            "limit of 100000 variables",
        ),
        (
            "f.tfvars",
            format!("a = {}{}", "[".repeat(49), "]".repeat(49)),
            "levels of nesting",
        ),
        (
            "f.tfvars",
            format!("a = {}{}", "[".repeat(500_000), "]".repeat(500_000)),
            "levels of nesting",
        ),
        (
            "f.json",
            format!("{{\"a\": {}{}}}", "[".repeat(500_000), "]".repeat(500_000)),
            "levels of nesting",
        ),
        (
            "f.json",
            "{\"a\": 1e999999999}".to_owned(),
            "limit of 1000 digits",
        ),
        (
            "f.tfvars",
            format!("a = 0.{}", "1".repeat(1 << 20)),
            "limit of 1000 digits",
        ),
        (
            "f.tfvars",
            (0..5000)
                .map(|index| format!("v{index} = {loops}\n"))
                .collect(),
            "limit of 500000 steps",
        ),
    ] {
        sandbox.write(name, text);
        capped(&format!("diff {name} {name}")).fails(message);
    }
    capped("push -w shop --var-file /dev/zero").fails("limit of 16 MiB");
}
