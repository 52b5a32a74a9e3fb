//! Edits in many places, and folders.

use mock_server::{Profile, Var, World};

use crate::bench::{Bench, row, time};
use crate::inputs::{Shape, organization};
use crate::stage::{RATE_LIMIT, Stage, realistic};

impl Bench {
    pub fn rotation(&mut self) {
        let mut world = organization(300, 30, &mut self.random);
        let secret = || Var::new("DD_API_KEY", "old").env().sensitive();
        let mut places = Vec::new();
        for workspace in world.workspaces.iter_mut().step_by(8).take(36) {
            workspace.vars.push(secret());
            places.push(format!("-w {}", workspace.name));
        }
        for set in world.sets.iter_mut().filter(|set| !set.global).take(4) {
            set.vars.push(secret());
            places.push(format!("--varset {}", set.name));
        }
        let stage = Stage::new([(world, realistic(Profile::hcp()))]);
        stage.write("key", "new".to_owned());
        let set =
            |place: &str| format!("set DD_API_KEY --env --value-file key --auto-approve {place}");

        let together = stage.once(&set("--where-defined -w '*' --varset '*'"), 0);
        let looped = stage.one_after_another(places.iter().map(|place| set(place)));
        let beside = format!(
            "a loop of 40: {}, {} requests",
            time(looped.seconds),
            looped.requests()
        );
        row(
            "set --where-defined",
            "40 places of 300 workspaces",
            &together,
            &beside,
        );
        self.at_most("rotation, requests", together.requests() as f64, 70.0);
        self.at_least(
            "rotation, times as fast as a loop",
            looped.seconds / together.seconds,
            5.0,
        );
    }

    pub fn setting(&mut self) {
        let stage = Stage::new([(
            organization(1_000, 30, &mut self.random),
            realistic(Profile::hcp()),
        )]);
        let sample = stage.once(
            "set terraform-version 1.15.5 --setting -w '*' --auto-approve",
            0,
        );
        row("set --setting", "1000 workspaces", &sample, "");
        let share = sample.served(0) as f64 / sample.seconds / RATE_LIMIT as f64;
        self.at_least("a setting in 1,000, share of the rate limit", share, 0.9);
    }

    /// Commands that read a whole organization, and at most plan.
    pub fn plans(&mut self) {
        let mut large = Vec::new();
        for size in [1_000, 10_000] {
            let mut world = organization(size, 30, &mut self.random);
            for (index, workspace) in world.workspaces.iter_mut().enumerate() {
                workspace.name = format!("w{}-{}", index / 2, ["staging", "prod"][index % 2]);
                workspace.vars.push(Var::new("size", "1"));
            }
            let stage = Stage::new([(world, realistic(Profile::hcp()))]);
            for (command, status) in [
                ("get size -w w0-prod", 0),
                ("varset list", 0),
                ("varset attach set-4 -w '*' --dry-run", 2),
                ("rename size nodes -w '*' --dry-run", 2),
                ("diff '*-staging' '*-prod'", 2),
                ("export '*' --out first", 0),
                ("export '*' --out first --json", 0),
                ("apply first --prune --dry-run", 0),
                ("audit '*' --baseline first", 0),
                ("library edit", 0),
                ("library export", 0),
                ("library apply", 0),
            ] {
                let sample = stage.once(command, status);
                let name = if command.ends_with("--json") {
                    "export, again"
                } else {
                    command
                };
                row(
                    name,
                    &format!("{size} workspaces of 30, 40 sets"),
                    &sample,
                    "",
                );
                if size == 1_000 && (command.starts_with("export") || command.starts_with("apply"))
                {
                    self.at_most(&format!("{name} of 1,000, s"), sample.seconds, 2.0);
                    self.at_most(
                        &format!("{name} of 1,000, requests"),
                        sample.requests() as f64,
                        25.0,
                    );
                }
                large.push((name.to_owned(), sample));
            }
        }
        self.growth("plans", &large);
    }

    pub fn creation(&mut self) {
        let mut world = World::new();
        for index in 0..50 {
            world.add_workspace(
                &format!("w{index}"),
                Shape::Small.variables(20, &mut self.random),
            );
        }
        let stage = Stage::new([(world, realistic(Profile::hcp()))]);
        stage.once("export '*' --out files", 0);
        row(
            "apply --dry-run",
            "50 workspaces of 20, clean",
            &stage.median("apply files --dry-run", 0),
            "",
        );
        *stage.servers[0].world() = World::new();
        let sample = stage.once("apply files --auto-approve", 0);
        row("apply", "50 new workspaces of 20", &sample, "");
        let share = sample.served(0) as f64 / sample.seconds / RATE_LIMIT as f64;
        self.at_least(
            "creating 50 workspaces, share of the rate limit",
            share,
            0.9,
        );
        self.at_most(
            "creating 50 workspaces, requests beyond one a write",
            sample.served(0) as f64 - 50.0 * 21.0,
            30.0,
        );
    }
}
