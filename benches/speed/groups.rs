//! One workspace, files, scans and migrations.

use std::time::Duration;

use mock_server::{Include, Options, Profile, World};

use crate::bench::{Bench, row, time};
use crate::inputs::{Shape, file, organization};
use crate::stage::{RATE_LIMIT, Sample, Stage, realistic};

const CLOUD: &str = "terraform {\n cloud {\n workspaces { name = \"shop\" }\n }\n}\n";

fn terraform_s(sample: &Sample) -> String {
    format!(
        "Terraform {}, {} round trips, {:.0} MB",
        time(sample.seconds),
        sample.round_trips(),
        sample.megabytes
    )
}

fn declarations(variables: &[mock_server::Var]) -> String {
    variables
        .iter()
        .map(|var| format!("variable \"{}\" {{\n  type = any\n}}\n", var.key))
        .collect()
}

impl Bench {
    pub fn start(&mut self) {
        let stage = Stage::new([(World::new(), Options::default())]);
        for command in ["--help", "status", "completions zsh", "demo"] {
            let sample = stage.median(command, 0);
            row(command, "", &sample, "");
            if command == "--help" {
                self.at_most("--help, ms", sample.seconds * 1e3, 5.0);
            }
        }
    }

    pub fn workspace(&mut self) {
        let mut large = Vec::new();
        for (shape, (scale, size)) in Shape::ALL.into_iter().flat_map(|shape| {
            shape
                .sizes()
                .into_iter()
                .enumerate()
                .map(move |size| (shape, size))
        }) {
            let variables = shape.variables(size, &mut self.random);
            let stage = Stage::new([(shape.world(&variables), realistic(Profile::hcp()))]);
            stage.write("main.tf", CLOUD.to_owned() + &declarations(&variables));
            stage.write("left.tfvars", file(&variables, 100));
            stage.once("terraform init", 0);
            // Terraform's time grows faster than its input, and is out of reach at the largest sizes.
            let console = (scale < 2).then(|| stage.median("terraform console", 0));
            let differs = if variables.len() >= 100 { 2 } else { 0 };
            let commands = [
                ("pull", 0),
                ("run -- true", 0),
                ("list", 0),
                ("check", 0),
                ("diff left.tfvars", differs),
                ("push --var-file left.tfvars --dry-run", differs),
                ("library values", 0),
            ];
            let samples =
                commands.map(|(command, status)| (command, stage.median(command, status)));
            if let (Shape::Small, 0, Some(console), [(_, pull), (_, run), ..]) =
                (shape, scale, &console, &samples)
            {
                self.at_most("pull, round trips", pull.round_trips() as f64, 2.0);
                self.at_least(
                    "pull, times as fast as terraform console",
                    console.seconds / pull.seconds,
                    4.0,
                );
                self.at_most(
                    "pull, share of its time that is CPU",
                    pull.cpu_seconds / pull.seconds,
                    0.12,
                );
                self.at_most("pull, MB", pull.megabytes, 20.0);
                self.at_most("run, round trips", run.round_trips() as f64, 2.0);
                self.at_most(
                    "run, time over pull's (5% is noise)",
                    run.seconds / pull.seconds,
                    1.05,
                );
            }
            for (command, sample) in samples {
                row(
                    command,
                    &shape.describe(size),
                    &sample,
                    &console
                        .as_ref()
                        .filter(|_| command == "pull")
                        .map_or(String::new(), terraform_s),
                );
                large.extend((scale > 0).then(|| (format!("{command}, {shape:?}"), sample)));
            }
        }
        self.growth("workspace", &large);
    }

    pub fn servers(&mut self) {
        for (name, profile) in [
            ("older Terraform Enterprise", Profile::older_tfe()),
            ("OTF", Profile::otf()),
            ("Terrapod", Profile::terrapod()),
            ("Terrence", Profile::terrence()),
        ] {
            // Where a set's variables take a request of their own, every 16 sets add a round trip.
            for sets in [10, 40] {
                let mut world = organization(10, 30, &mut self.random);
                world.sets.truncate(sets);
                let command = format!("pull -w {} --out -", world.workspaces[0].name);
                let sample = Stage::new([(world, realistic(profile.clone()))]).median(&command, 0);
                row(
                    "pull",
                    &format!("30 variables, {sets} sets, on {name}"),
                    &sample,
                    "",
                );
                if sets == 10 {
                    self.at_most(
                        &format!("pull on {name}, round trips"),
                        sample.round_trips() as f64,
                        3.0,
                    );
                }
            }
        }
    }

    pub fn files(&mut self) {
        let mut large = Vec::new();
        for (shape, (scale, size)) in Shape::ALL[..4].iter().flat_map(|&shape| {
            shape
                .sizes()
                .into_iter()
                .enumerate()
                .map(move |size| (shape, size))
        }) {
            let (variables, stage) = (
                shape.variables(size, &mut self.random),
                Stage::new([(World::new(), Options::default())]),
            );
            stage.write("main.tf", declarations(&variables));
            stage.write("left.tfvars", file(&variables, usize::MAX));
            stage.write("right.tfvars", file(&variables, size.min(10)));
            let console =
                (scale < 2).then(|| stage.median("terraform console -var-file=left.tfvars", 0));
            for (command, status) in [
                ("check --var-file left.tfvars", 0),
                ("diff left.tfvars right.tfvars", 2),
                ("library parse", 0),
                ("library diff", 0),
            ] {
                let sample = stage.median(command, status);
                row(
                    command,
                    &shape.describe(size),
                    &sample,
                    &console
                        .as_ref()
                        .filter(|_| command.starts_with("check"))
                        .map_or(String::new(), terraform_s),
                );
                if (shape, scale, status) == (Shape::Small, 1, 2) {
                    self.at_most(
                        "diff of two files of 5,000, ms",
                        sample.seconds * 1e3,
                        100.0,
                    );
                }
                large.extend((scale > 0).then(|| (format!("{command}, {shape:?}"), sample)));
            }
        }
        self.growth("files", &large);

        let (variables, stage) = (
            Shape::Small.variables(500, &mut self.random),
            Stage::new([(World::new(), Options::default())]),
        );
        for index in 0..200 {
            let resources: String = (0..10).map(|number| format!("resource \"terraform_data\" \"r{index}_{number}\" {{\n  input = {{ a = \"${{path.module}}/x\" }}\n}}\n")).collect();
            stage.write(
                &format!("{index}.tf"),
                declarations(&variables[index * 5 / 2..(index + 1) * 5 / 2]) + &resources,
            );
        }
        stage.write("left.tfvars", file(&variables, usize::MAX));
        let sample = stage.median("check --var-file left.tfvars", 0);
        row(
            "check --var-file left.tfvars",
            "500 variables in 200 files",
            &sample,
            &terraform_s(&stage.median("terraform console -var-file=left.tfvars", 0)),
        );
        self.at_most(
            "check of 500 variables in 200 files, ms",
            sample.seconds * 1e3,
            100.0,
        );
    }

    pub fn organization(&mut self) {
        let mut large = Vec::new();
        for size in [10, 1_000, 10_000] {
            let stage = Stage::new([(
                organization(size, 30, &mut self.random),
                realistic(Profile::hcp()),
            )]);
            let mut samples = vec![(
                "snapshot '*' --out base.json",
                stage.median("snapshot '*' --out base.json", 0),
            )];
            stage.servers[0]
                .world()
                .workspaces
                .iter_mut()
                .step_by(10)
                .for_each(|workspace| workspace.vars[0].write("[\"drifted\"]"));
            stage.servers[0].world().sets[0].vars[0].write("[\"drifted\"]");
            let commands = [
                ("audit '*' --baseline base.json --out a.html", 2),
                ("audit base.json", 0),
                ("list '*' --only 'b*_1'", 0),
                ("library scan", 0),
                ("library audit", 0),
            ];
            samples
                .extend(commands.map(|(command, status)| (command, stage.median(command, status))));
            for (command, sample) in samples {
                row(
                    command,
                    &format!("{size} workspaces of 30, 40 sets"),
                    &sample,
                    "",
                );
                let name = command.split(" --").next().unwrap();
                if size == 1_000 && (name == "snapshot '*'" || name == "audit '*'") {
                    self.at_most(
                        &format!("{name} of 1,000, requests"),
                        sample.requests() as f64,
                        20.0,
                    );
                    self.at_most(&format!("{name} of 1,000, s"), sample.seconds, 1.0);
                } else if size == 10_000 {
                    self.at_most(&format!("{name} of 10,000, MB"), sample.megabytes, 150.0);
                    if name == "audit '*'" {
                        let floor = sample.served(0) as f64 / RATE_LIMIT as f64;
                        self.at_most(
                            "audit of 10,000, time over that of its requests at the limit",
                            sample.seconds / floor,
                            1.2,
                        );
                    }
                }
                large.extend((size > 10).then(|| (name.to_owned(), sample)));
            }
        }
        self.growth("organization", &large);

        let stage = Stage::new([(
            organization(1_000, 30, &mut self.random),
            realistic(Profile {
                include_vars: Include::Ignored,
                ..Profile::hcp()
            }),
        )]);
        let sample = stage.once("snapshot '*' --out base.json", 0);
        row(
            "snapshot '*' --out base.json",
            "1000 workspaces, no include=vars",
            &sample,
            "",
        );
        self.at_least(
            "snapshot without include=vars, share of the rate limit",
            sample.served(0) as f64 / sample.seconds / RATE_LIMIT as f64,
            0.9,
        );
        self.at_most(
            "snapshot without include=vars, % answered 429",
            100.0 - 100.0 * sample.served(0) as f64 / sample.requests() as f64,
            2.0,
        );
    }

    pub fn push(&mut self) {
        for size in [20, 200, 2_000] {
            let stage = Stage::new([(Shape::Small.world(&[]), realistic(Profile::hcp()))]);
            stage.write(
                "new.tfvars",
                file(&Shape::Small.variables(size, &mut self.random), usize::MAX),
            );
            for command in ["push --var-file new.tfvars", "set key value", "unset key"] {
                let sample = stage.once(&format!("{command} -w shop --auto-approve"), 0);
                row(command, &format!("{size} small values"), &sample, "");
                if size == 200 && command.starts_with("push") {
                    self.at_least(
                        "push of 200, share of the rate limit",
                        sample.served(0) as f64 / sample.seconds / RATE_LIMIT as f64,
                        0.9,
                    );
                }
            }
        }
    }

    fn migration(&mut self, workspaces: usize, state_bytes: usize, options: &Options) -> Sample {
        let mut source = World::new();
        for index in 0..workspaces {
            source
                .add_workspace(
                    &format!("w{index}"),
                    Shape::Small.variables(20, &mut self.random),
                )
                .add_state("lineage", 1, &"x".repeat(state_bytes));
        }
        let stage = Stage::new([(source, options.clone()), (World::new(), options.clone())]);
        stage.once(
            &format!(
                "migrate '*' '{}/acme/*' --state --auto-approve",
                stage.servers[1].host()
            ),
            0,
        )
    }

    pub fn migrate(&mut self) {
        for size in [10, 100] {
            let sample = self.migration(size, 20_000, &realistic(Profile::hcp()));
            // The workspace, its variables, lock, upload and unlock; then the version and its download, as proof.
            let (least, sent) = (size * (1 + 20 + 3 + 2), sample.served(1));
            row(
                "migrate --state",
                &format!("{size} workspaces of 20"),
                &sample,
                &format!(
                    "{sent} to the target, where the least is {least}; floor {}",
                    time(sample.floor())
                ),
            );
            let first_write = sample.logs[1]
                .iter()
                .find(|request| request.is_write())
                .unwrap()
                .arrived;
            let writing = (sample.logs[1].last().unwrap().answered - first_write).as_secs_f64();
            // Planning has to read the source before the first write, at the source's own limit.
            let planning = sample.logs[0]
                .iter()
                .filter(|request| request.arrived < first_write)
                .count();
            if size == 100 {
                self.at_least(
                    "migrate of 100, share of the target's limit from the first write on",
                    sent as f64 / writing / RATE_LIMIT as f64,
                    0.9,
                );
                self.at_least(
                    &format!("migrate of 100, share of the limit overall, with {planning} reads of the source first"),
                    (planning + sent) as f64 / sample.seconds / RATE_LIMIT as f64,
                    0.9,
                );
            }
        }
        // At the limit, ten times as many would take a quarter of an hour, so growth is measured without one.
        let unlimited = Options {
            latency: Duration::from_millis(2),
            ..Options::default()
        };
        let samples = [100, 1_000].map(|size| {
            let sample = self.migration(size, 20_000, &unlimited);
            row(
                "migrate --state",
                &format!("{size} workspaces of 20"),
                &sample,
                "no rate limit, 2 ms a request",
            );
            ("migrate".to_owned(), sample)
        });
        self.growth("migrate", &samples);
    }

    pub fn state(&mut self) {
        for (name, profile) in [
            ("in two steps", Profile::hcp()),
            ("inline", Profile::older_tfe()),
        ] {
            let sample = self.migration(1, 100_000_000, &realistic(profile));
            row(
                "migrate --state",
                &format!("100 MB of state, {name}"),
                &sample,
                "",
            );
            self.at_most(
                &format!("100 MB of state, {name}, MB"),
                sample.megabytes,
                300.0,
            );
        }
    }
}
