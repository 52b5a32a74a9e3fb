//! The formats of an audit's report.

use mock_server::{Var, World};

use crate::sandbox::{Sandbox, quoted};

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

/// Gives each drifted workspace a change of its own.
fn vary(sandbox: &Sandbox) {
    for workspace in &mut sandbox.server.world().workspaces {
        let name = workspace.name.clone();
        workspace.vars.push(Var::new("own", &name));
    }
}

#[test]
fn markdown_fits_a_pull_request_comment_and_keeps_its_commands() {
    let sandbox = drifted(1000);
    vary(&sandbox);
    let markdown = report(&sandbox, "r.md");
    assert!(markdown.len() < 65_536 && markdown.contains("more findings left out"));
    let ending = markdown.rsplit_once("```sh").unwrap().1;
    assert!(
        ending.contains(&format!(" --accept {}\n", quoted("*"))) && ending.ends_with("\n```\n"),
        "{ending}"
    );
}

#[test]
fn one_change_in_many_workspaces_is_said_once_and_after_the_rare_one() {
    let mut world = World::new();
    for index in 0..300 {
        world.add_workspace(
            &format!("service-{index:03}-production"),
            [Var::new("replicas", "4").hcl()],
        );
    }
    let sandbox = Sandbox::new(world);
    sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
    for workspace in &mut sandbox.server.world().workspaces[..200] {
        workspace.configure(serde_json::json!({ "terraform-version": "1.99.0" }));
    }
    sandbox.server.world().workspaces[150]
        .var("replicas")
        .write("0");

    for file in ["r.txt", "r.md"] {
        let text = report(&sandbox, file);
        assert!(text.lines().count() <= 40, "{text}");
        assert_eq!(text.matches("1.99.0").count(), 1);
        assert!(text.find("4 -> 0").unwrap() < text.find("in 200 workspaces").unwrap());
    }
    let long = sandbox
        .run("audit 'acme/*' --baseline base.json --group-by workspace")
        .exits(2);
    assert_eq!(long.stdout.matches("1.99.0").count(), 200);

    // The report's own command accepts the rare change alone.
    let command = long
        .stdout
        .lines()
        .find(|line| line.contains("--accept"))
        .unwrap();
    sandbox
        .run(command.trim().strip_prefix("tfvarsync ").unwrap())
        .exits(2)
        .prints("200 changes")
        .prints("1 accepted");
}

#[test]
fn a_report_with_a_note_in_it_is_not_replaced() {
    let sandbox = drifted(1);
    for file in ["r.txt", "r.json", "r.md", "r.xml", "r.html"] {
        let text = report(&sandbox, file);
        sandbox.write(file, text.replace('\n', "\r\n"));
        report(&sandbox, file);
        let noted = text.replacen("var.size", "var.size (agreed with the team)", 1);
        let again = format!("audit 'acme/*' --baseline base.json --out {file}");
        sandbox
            .write(file, &noted)
            .run(&again)
            .fails("has been edited");
        assert_eq!(sandbox.read(file), noted);
        sandbox.run(&format!("{again} --force")).exits(2);
    }
    sandbox
        .run("audit 'acme/*' --baseline base.json --out ./base.json --force")
        .fails("was not replaced");
}

#[test]
fn a_change_of_line_ends_can_be_seen() {
    let sandbox = Sandbox::new(crate::sandbox::shop([
        Var::new("crlf", "a\nb\n"),
        Var::new("last", "c\nd\n"),
    ]));
    sandbox.run("snapshot 'acme/*' --out base.json").exits(0);
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("crlf")
        .write("a\r\nb\r\n");
    sandbox
        .server
        .world()
        .workspace("shop")
        .var("last")
        .write("C\nd");
    let page = report(&sandbox, "r.html");
    assert!(
        page.contains(r"a\r\nb\r\n") && page.contains("no line break at the end"),
        "{page}"
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs chromium"]
fn the_page_filters_and_regroups_a_thousand_workspaces_in_a_browser() {
    let sandbox = drifted(1000);
    let probe = r##"<script>
const all = (selector) => [...document.querySelectorAll(selector)].filter((found) => found.checkVisibility());
const look = (words) => {
  document.querySelector("#filter").value = words;
  document.querySelector("#filter").dispatchEvent(new Event("input"));
  return `${all("article").length}/${all("section").length}/${document.querySelector("#shown").value}`;
};
const seen = ["", "onerror", "nothing-at-all", "W0042 size"].map(look);
const bar = document.querySelector(".bar span").style.width.slice(0, 4);
document.querySelector("article details").dispatchEvent(new Event("toggle"));
const link = document.querySelector("article a").pathname;
document.querySelector("[value=workspace]").click();
seen.push(look(""));
document.querySelector("button").click();
seen.push(all("section").length, all("#plain").length);
document.body.textContent = `${seen} ${bar} ${link} images=${document.images.length} title=${document.title.slice(0, 5)}`;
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
        "3/0/1002 of 1002,2/0/2 of 1002,0/0/0 of 1002,1/0/1 of 1002,101/100/1002 of 1002,200,0 \
         99.9 /app/acme/workspaces/w0042 images=0 title=Audit",
    );
}
