//! The organization that the demo shows.

use serde_json::json;

use crate::{Var, World};

/// A root module for the `shop-*` workspaces, with a resource that can be imported offline.
pub const SAMPLE_MODULE: &str = r#"terraform {
  cloud {
    workspaces {
      name = "shop-prod"
    }
  }
}

variable "region" { type = string }
variable "zones" { type = list(string) }
variable "replicas" { type = number }
variable "tags" { type = map(string) }

variable "db_password" {
  type      = string
  sensitive = true
}

resource "terraform_data" "shop" {
  input = var.region
}

output "zones" { value = var.zones }
"#;

/// `acme`: a shop in three stages and two platform workspaces. `acme-next` is empty, to migrate to.
pub fn sample() -> World {
    let mut world = World::new();
    world.add_organization("acme-next");
    let (shop, platform) = (
        world.project("acme", "Shop").id.clone(),
        world.project("acme", "Platform").id.clone(),
    );

    for (stage, zones, replicas) in [
        ("dev", r#"["eu-west-1a"]"#, "1"),
        ("staging", r#"["eu-west-1a"]"#, "2"),
        ("prod", r#"["eu-west-1a", "eu-west-1b"]"#, "6"),
    ] {
        let vars = [
            Var::new("zones", zones).hcl(),
            Var::new("replicas", replicas).hcl(),
            Var::new(
                "tags",
                &format!("{{\n  team = \"shop\"\n  stage = \"{stage}\"\n}}"),
            )
            .hcl()
            .described("Added to every resource"),
            Var::new("db_password", "not-a-real-password").sensitive(),
            Var::new("LOG_LEVEL", if stage == "prod" { "warn" } else { "debug" }).env(),
        ];
        let workspace = world.add_workspace(&format!("shop-{stage}"), vars);
        workspace
            .configure(json!({ "auto-apply": stage == "dev" }))
            .tags
            .extend(["shop".into(), stage.into()]);
        workspace.project = shop.clone();
    }
    world
        .workspace("shop-dev")
        .vars
        .push(Var::new("region", "eu-north-1"));

    let network = world.add_workspace(
        "network-prod",
        [
            Var::new("cidr", "10.20.0.0/16"),
            Var::new("nat_gateways", "2").hcl(),
        ],
    );
    network
        .configure(json!({ "terraform-version": "1.9.8" }))
        .add_state("7c1e5a52-sample-lineage", 12, "vpc")
        .tags
        .insert("prod".into());
    network.project = platform.clone();
    world
        .add_workspace("dns", [Var::new("domains", r#"["example.test"]"#).hcl()])
        .project = platform;

    let defaults = [
        Var::new("region", "eu-west-1"),
        Var::new("AWS_REGION", "eu-west-1").env(),
    ];
    world.add_set("aws-defaults", defaults).global = true;
    let credentials = [Var::new("AWS_SECRET_ACCESS_KEY", "not-a-real-key")
        .env()
        .sensitive()];
    world
        .add_set("shop-credentials", credentials)
        .projects
        .insert(shop);
    world
}

/// What a few weeks of clicking does to [`sample`].
pub fn drift_sample(world: &mut World) {
    let production = world
        .workspace("shop-prod")
        .configure(json!({ "auto-apply": true }));
    production.var("replicas").write("4");
    production
        .var("db_password")
        .write("another-unreal-password");
    world
        .workspace("shop-staging")
        .var("tags")
        .write("{\n  team = \"checkout\"\n  stage = \"staging\"\n}");
    world
        .workspace("network-prod")
        .vars
        .push(Var::new("peers", r#"["10.30.0.0/16"]"#));
    world.add_workspace(
        "sandbox",
        [
            Var::new("api_token", "not-a-real-token"),
            Var::new("owners", r#"tolist(["web"])"#).hcl(),
        ],
    );
    world
        .set("aws-defaults")
        .vars
        .push(Var::new("AWS_MAX_ATTEMPTS", "5").env());
}
