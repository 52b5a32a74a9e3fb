//! The formats of an audit's report.

use mock_server::{Var, World};

use crate::sandbox::Sandbox;

const MARKUP: &str =
    "</td></script><img src=x onerror=\"document.title='run'\"> ``` @team [l](x) \x1b[2J ]]>";

/// `count` workspaces that have all drifted, the first with markup in a key, a value and a set's name.
fn drifted(count: usize) -> Sandbox {
    let mut world = World::new();
    for index in 0..count {
        world.add_workspace(&format!("w{index:04}"), [Var::new("size", "1")]);
    }
    world.add_workspace("clean", []);
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
    let mut world = sandbox.server.world();
    world.workspaces[..count]
        .iter_mut()
        .for_each(|workspace| workspace.var("size").write("2"));
    world.workspace("w0000").vars.push(Var::new(MARKUP, MARKUP));
    world.add_set("set", []).name = MARKUP.into();
    drop(world);
    sandbox
}

fn report(sandbox: &Sandbox, file: &str) -> String {
    sandbox
        .run(&format!("audit 'acme/*' --baseline base.json --out {file}"))
        .exits(2)
        .prints(file);
    let text = sandbox.read(file);
    assert!(!text.contains('\x1b'), "{file}");
    text
}

#[test]
fn markup_stays_text_in_every_format() {
    let sandbox = drifted(1);
    assert!(report(&sandbox, "r.txt").contains("~ var.size: \"1\" -> \"2\""));
    let json: serde_json::Value = report(&sandbox, "r.json").parse().unwrap();
    assert_eq!(
        (
            json["totals"]["drift"].as_u64(),
            json["findings"][0]["changes"][0]["after"].as_str()
        ),
        (Some(3), Some(MARKUP))
    );
    assert!(!json.to_string().contains("clean"));
    assert!(!report(&sandbox, "r.html").contains("<img"));

    let junit = report(&sandbox, "r.xml");
    assert!(
        !junit.contains("<img")
            && junit.contains(r#"tests="3""#)
            && junit.contains(r#"failures="2""#),
        "{junit}"
    );

    // Splitting at fences longer than any in the text leaves the markup only inside them.
    let markdown = report(&sandbox, "r.md");
    assert!(
        markdown.contains("<img")
            && markdown
                .split("````")
                .step_by(2)
                .all(|outside| !outside.contains(['<', '@'])),
        "{markdown}"
    );
}

#[test]
fn markdown_fits_a_pull_request_comment() {
    let markdown = report(&drifted(1000), "r.md");
    assert!(markdown.len() < 65_536 && markdown.contains("more findings left out"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs chromium"]
fn the_page_filters_a_thousand_workspaces_in_a_browser() {
    let sandbox = drifted(1000);
    let probe = r##"<script>
        const visible = (selector) => [...document.querySelectorAll(selector)].filter((found) => found.checkVisibility()).length;
        const seen = ["", "W0042 size", "onerror", "nothing-at-all"].map((words) => {
          document.querySelector("#filter").value = words;
          document.querySelector("#filter").dispatchEvent(new Event("input"));
          return `${visible(".grid tbody tr")}/${visible("section")}/${document.querySelector("#shown").value}`;
        });
        document.body.textContent = `${seen} images=${document.images.length} title=${document.title.slice(0, 5)}`;
    </script>"##;
    sandbox.write("probed.html", report(&sandbox, "r.html") + probe);
    let mut chromium = sandbox.program("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    chromium
        .args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
        .args([
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--user-data-dir=profile",
            "--dump-dom",
        ]);
    let page =
        crate::sandbox::Outcome::from(chromium.arg(sandbox.path("probed.html")).output().unwrap());
    page.exits(0).prints(
        "1001/1001/1002 of 1002,1/1/1 of 1002,2/2/2 of 1002,0/0/0 of 1002 images=0 title=Audit",
    );
}
