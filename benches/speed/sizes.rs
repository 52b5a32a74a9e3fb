//! Inputs in which something large is shared, or there is simply very much.

use mock_server::{Options, Profile, Var, World};

use crate::bench::{Bench, row};
use crate::inputs::{Shape, organization};
use crate::stage::{Stage, realistic};

impl Bench {
    pub fn shared_map(&mut self) {
        let mut world = organization(1_000, 30, &mut self.random);
        let map = Shape::Wide.variables(1, &mut self.random);
        world.add_set("large", map).global = true;
        let stage = Stage::new([(world, realistic(Profile::hcp()))]);
        stage.once("snapshot '*' --out base.json", 0);
        let mut world = stage.servers[0].world();
        let map = &mut world.set("large").vars[0];
        let key = map.key.clone();
        map.write(&map.value.replacen('{', "{added = 1\n", 1));
        drop(world);
        stage.write(
            "rules.hcl",
            format!(
                "rule all {{\n variables {{ allowed_values = {{ {key} = [\"*\", null] }} }}\n}}"
            ),
        );

        for (command, status) in [
            ("audit '*' --baseline base.json", 2),
            ("audit '*' --rules rules.hcl", 2),
            ("list '*'", 0),
            ("apply base.json --dry-run", 2),
            ("diff '*' base.json", 2),
        ] {
            let sample = stage.median(command, status);
            row(
                command,
                "1000 workspaces, and a global map of 226 KB",
                &sample,
                "",
            );
            if command.contains("--baseline") || command.starts_with("list") {
                self.at_most(
                    &format!("{command} with a shared map, s"),
                    sample.seconds,
                    1.0,
                );
            }
        }
    }

    pub fn million_rows(&mut self) {
        let mut world = organization(1_000, 30, &mut self.random);
        world
            .add_set("large", Shape::Small.variables(1_000, &mut self.random))
            .global = true;
        let stage = Stage::new([(world, realistic(Profile::hcp()))]);
        for command in ["list '*'", "list '*' --json", "library list"] {
            let sample = stage.once(command, 0);
            row(command, "a million rows", &sample, "");
            self.at_most(
                &format!("{command} of a million rows, MB"),
                sample.megabytes,
                150.0,
            );
        }
    }

    pub fn past_the_limit(&mut self) {
        let [within, past] = [(30, 0), (60, 1)].map(|(maps, status)| {
            let world = Shape::Wide.world(&Shape::Wide.variables(maps, &mut self.random));
            let stage = Stage::new([(world, realistic(Profile::hcp()))]);
            let sample = stage.median("pull -w shop --out -", status);
            let outcome = if status == 0 { "" } else { "refused" };
            row("pull", &Shape::Wide.describe(maps), &sample, outcome);
            sample
        });
        self.at_most(
            "refusing 60 maps, time over that of pulling 30",
            past.seconds / within.seconds,
            0.5,
        );
    }

    pub fn secrets(&mut self) {
        let mut source = World::new();
        for index in 0..5_000 {
            source.add_workspace(&format!("w{index}"), []);
        }
        let mut variables = Shape::Small.variables(1_000, &mut self.random);
        variables.push(Var::new("password", "x").sensitive());
        source.add_set("large", variables).global = true;
        let stage = Stage::new([
            (source, Options::default()),
            (World::new(), Options::default()),
        ]);
        stage.once("snapshot '*' --out base.json", 0);
        stage.write(
            "s.hcl",
            "set large { terraform = { password = \"x\" } }".to_owned(),
        );
        let migrate = format!(
            "migrate base.json '{}/acme/*' --dry-run",
            stage.servers[1].host()
        );
        let [without, with] = ["", "--secrets s.hcl"].map(|flag| {
            let sample = stage.once(&format!("{migrate} {flag}"), 2);
            row(
                &format!("migrate --dry-run {flag}"),
                "5000 workspaces, a set of 1000",
                &sample,
                "",
            );
            sample
        });
        self.at_most(
            "migrate, memory with a secret over that without",
            with.megabytes / without.megabytes,
            1.2,
        );
    }
}
