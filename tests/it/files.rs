//! Files as people save them.

use mock_server::Var;

use crate::sandbox::{Sandbox, shop};

/// The same text, as different editors and shells save it.
pub fn savings(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.trim_end().into(),
        format!("\n\n{text}\n\n").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        windows.clone().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}

#[test]
fn every_saving_of_a_variable_file_gives_the_same_values() {
    let stored = [
        Var::new("größe", "Zoë 名前"),
        Var::new("text", "l1\nl2\n"),
        Var::new("PRICE", "pa$word $HOME").env(),
        Var::new("LINES", "l1\nl2").env(),
        Var::new("BARE", "a b").env(),
    ];
    let sandbox = Sandbox::new(shop(stored));
    for (name, text) in [
        (
            "my vars/PROD.TFVARS",
            "// note\ngröße\t=\t\"Zoë 名前\" # note\n\ntext = <<-E\n\tl1\n\tl2\n\tE\n",
        ),
        (
            "my vars/prod.TFVARS.JSON",
            "{\n\t\"größe\": \"Zoë 名前\",\n\"text\": \"l1\\nl2\\n\"\n}\n",
        ),
        (
            "my vars/.ENV.prod",
            "# note\nexport PRICE=pa$word $HOME\n\tLINES = \"l1\nl2\"\nBARE=a b # it's a note\n",
        ),
    ] {
        for bytes in savings(text) {
            sandbox
                .write(name, bytes)
                .run(&format!("diff shop '{name}'"))
                .exits(0);
        }
    }
}

#[test]
fn every_saving_of_terraform_s_own_files_is_read() {
    let sandbox = Sandbox::new(shop([Var::new("n", "many")]));
    sandbox.module("variable \"n\" {\n\ttype = number # note\n}");
    for name in ["main.tf", Sandbox::CREDENTIALS] {
        for bytes in savings(&(sandbox.read(name) + "\n")) {
            sandbox
                .write(name, bytes)
                .run("check")
                .exits(2)
                .prints("Wrong type for var.n");
        }
    }
}

#[test]
fn a_broken_file_gets_its_lines_and_causes_without_its_values() {
    let sandbox = Sandbox::new(shop([]));
    let cases: [(&str, &[u8], &[&str]); 10] = [
        (
            "a.tfvars",
            b"a = <<E \nhunter2\nE\n",
            &["a.tfvars:1", "Nothing may follow"],
        ),
        (
            "a.tfvars",
            b"a = hunter2\nb = 1\nb = \"hunter2\"\n\"c\" = 1\nd {\n}\n",
            &[
                "a.tfvars:1",
                "already set on line 2",
                "a.tfvars:4",
                "holds no blocks",
            ],
        ),
        (
            "a.tfvars",
            b"ok = 1\na = \"hunter2\n",
            &["a.tfvars:2", "not closed"],
        ),
        (
            "a.tfvars",
            "a = “hunter2”".as_bytes(),
            &["straight double quotes"],
        ),
        ("a.tfvars", b"a = \"C:\\hunter2\"", &["backslash"]),
        (
            "a.tfvars",
            b"ok = 1\na = \"hunter2 caf\xe9\"",
            &["a.tfvars:2", "UTF-8"],
        ),
        ("a.tfvars", b"a\0=\0\x31\0", &["UTF-8"]),
        (
            "a.json",
            b"{\"a\": \"hunter2\",\n}",
            &["a.json:2", "trailing comma"],
        ),
        ("a.json", b"\"hunter2\"", &["expected an object"]),
        (
            "a.env",
            b"A=#hunter2\nB=\\\\hunter2\nhunter2\nC=\"hunter2\n",
            &["a.env:1", "one backslash or two", "a.env:3", "a.env:4"],
        ),
    ];
    for (name, bytes, messages) in cases {
        let outcome = sandbox
            .write(name, bytes)
            .run(&format!("push -w shop --var-file {name} --auto-approve"))
            .exits(1)
            .never("hunter2");
        messages
            .iter()
            .fold(outcome, |outcome, message| outcome.warns(message));
    }
    assert!(sandbox.server.take_log().is_empty());
}
