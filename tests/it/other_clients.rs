//! The mock, as a client that we did not write finds it.

use mock_server::{TOKEN, World};
use serde_json::json;

use crate::sandbox::{Outcome, Sandbox};

#[test]
#[ignore = "needs Python with pytfe"]
fn what_pytfe_makes_is_what_we_read() {
    let sandbox = Sandbox::new(World::new());
    let mut tour = sandbox.program("python3");
    tour.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/clients/pytfe_tour.py"
    ));
    tour.env("TFE_ADDRESS", format!("https://{}", sandbox.server.host()))
        .env("TFE_TOKEN", TOKEN);
    Outcome::from(tour.output().unwrap()).exits(0);

    sandbox
        .run("list 'acme/*' --project Web --tag eu")
        .exits(0)
        .prints("policy")
        .prints("common")
        .prints("TOKEN");
    let pulled = |workspace: &str| {
        sandbox
            .run(&format!("pull -w {workspace} --format json --out -"))
            .values()
    };
    assert_eq!(
        pulled("web"),
        json!({ "owner": "web team", "region": "eu", "size": "large", "zones": ["a", "b"] })
    );
    assert_eq!(pulled("api"), json!({ "owner": "web team" }));
}
