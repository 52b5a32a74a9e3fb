//! Running the groups, and keeping count of their targets.

use std::process::ExitCode;

use fastrand::Rng;

use crate::stage::Sample;

pub struct Bench {
    pub random: Rng,
    targets: Vec<(bool, String)>,
}

type Group = (&'static str, fn(&mut Bench));

const GROUPS: [Group; 16] = [
    ("start", Bench::start),
    ("workspace", Bench::workspace),
    ("servers", Bench::servers),
    ("files", Bench::files),
    ("organization", Bench::organization),
    ("push", Bench::push),
    ("migrate", Bench::migrate),
    ("state", Bench::state),
    ("many: rotation", Bench::rotation),
    ("many: setting", Bench::setting),
    ("many: plans", Bench::plans),
    ("many: creation", Bench::creation),
    ("size: a shared map", Bench::shared_map),
    ("size: a million rows", Bench::million_rows),
    ("size: past the limit", Bench::past_the_limit),
    ("size: secrets", Bench::secrets),
];

pub fn run(filter: &str) -> ExitCode {
    let seed =
        std::env::var("SEED").map_or_else(|_| fastrand::u64(..), |seed| seed.parse().unwrap());
    let mut bench = Bench {
        random: Rng::with_seed(seed),
        targets: Vec::new(),
    };
    println!("SEED={seed}");
    for (name, group) in GROUPS.iter().filter(|(name, _)| name.contains(filter)) {
        println!(
            "\n### {name}\n\n| Command | Input | Time | CPU | Requests | Round trips | Peak MB | Beside |\n|---|---|--:|--:|--:|--:|--:|---|"
        );
        group(&mut bench);
    }
    println!("\n### targets\n\n| Target | Measured | |\n|---|--:|---|");
    bench.targets.iter().for_each(|(is_met, line)| {
        println!("| {line} | {} |", if *is_met { "met" } else { "MISSED" })
    });
    ExitCode::from(u8::from(bench.targets.iter().any(|(is_met, _)| !is_met)))
}

pub fn time(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.0} ms", seconds * 1e3)
    } else {
        format!("{seconds:.1} s")
    }
}

pub fn row(command: &str, input: &str, sample: &Sample, beside: &str) {
    let floor = Some(sample.floor())
        .filter(|&floor| floor > 0.0 && beside.is_empty())
        .map(|floor| format!("floor {}", time(floor)));
    let (requests, trips, beside) = (
        sample.requests(),
        sample.round_trips(),
        floor.unwrap_or(beside.to_owned()),
    );
    println!(
        "| `{command}` | {input} | {} | {} | {requests} | {trips} | {:.0} | {beside} |",
        time(sample.seconds),
        time(sample.cpu_seconds),
        sample.megabytes
    );
}

impl Bench {
    pub fn at_most(&mut self, what: &str, measured: f64, most: f64) {
        self.targets.push((
            measured <= most,
            format!(
                "{what}: at most {most} | {}",
                (measured * 100.0).round() / 100.0
            ),
        ));
    }

    pub fn at_least(&mut self, what: &str, measured: f64, least: f64) {
        self.targets.push((
            measured >= least,
            format!("{what}: at least {least} | {measured:.2}"),
        ));
    }

    /// Ten times the input may cost ten times as much, and half as much again for noise and caches.
    pub fn growth(&mut self, group: &str, samples: &[(String, Sample)]) {
        let growths = samples
            .iter()
            .enumerate()
            .filter_map(|(index, (name, large))| {
                let (_, tenfold) = samples[index + 1..]
                    .iter()
                    .find(|(other, _)| other == name)?;
                Some((
                    (tenfold.seconds / large.seconds).max(tenfold.megabytes / large.megabytes),
                    name,
                ))
            });
        let (worst, name) = growths.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        self.at_most(
            &format!("{group}, worst growth for ten times the input ({name})"),
            worst,
            15.0,
        );
    }
}
