//! Restores and migrations of generated organizations, judged by the mock's own model.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use mock_server::{Product, Profile, Var, World};

use crate::migrate::{Pair, vacant};
use crate::sandbox::{Outcome, Sandbox, profiles};

const CASES: u64 = 20;
const KINDS: [&str; 8] = [
    "settings",
    "vcs",
    "tags",
    "project",
    "variables",
    "sets",
    "access",
    "triggers",
];
/// A snapshot leaves the value of the last one out.
const KEYS: [&str; 4] = ["a", "b", "c", "api_token"];

struct Generator {
    random: Rng,
    product: Product,
    has_secrets: bool,
}

impl Generator {
    fn new(seed: u64, profile: &Profile) -> Self {
        Self {
            random: Rng::with_seed(seed),
            product: profile.product,
            has_secrets: true,
        }
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    /// Plain values repeat, so that different sources may agree. The others never do.
    fn text(&mut self, var: &Var) -> String {
        if is_irreplaceable(var) {
            format!("u{}", self.random.u64(..))
        } else {
            format!("v{}", self.random.u8(..3))
        }
    }

    fn variable(&mut self, key: &str) -> Var {
        let mut var = Var {
            sensitive: self.has_secrets && self.one_in(6),
            ..Var::new(key, "")
        };
        var.value = self.text(&var);
        var
    }

    fn variables(&mut self) -> Vec<Var> {
        let keys: Vec<_> = KEYS.into_iter().filter(|_| self.one_in(3)).collect();
        keys.into_iter().map(|key| self.variable(key)).collect()
    }

    fn has_projects(&self) -> bool {
        !matches!(self.product, Product::Otf | Product::Terrapod)
    }

    fn has_priority(&self) -> bool {
        matches!(
            self.product,
            Product::Hcp | Product::Terrapod | Product::Terrence
        )
    }

    fn world(&mut self) -> World {
        let mut world = World::new();
        let project = world.project("acme", "Shop").id.clone();
        for index in 0..3 {
            let workspace = world.add_workspace(&format!("w{index}"), self.variables());
            if self.has_projects() && self.random.bool() {
                workspace.project = project.clone();
            }
        }
        for index in 0..3 {
            let is_owned = self.product == Product::Hcp && index > 0 && self.one_in(4);
            let members = world
                .workspaces
                .iter()
                .filter(|workspace| !is_owned || workspace.project == project);
            let attached = members
                .map(|workspace| workspace.id.clone())
                .filter(|_| self.one_in(3))
                .collect();
            let set = world.add_set(&format!("s{index}"), self.variables());
            set.priority = self.has_priority() && self.one_in(4);
            set.global = index == 0 && self.random.bool();
            set.parent = is_owned.then(|| project.clone());
            if !set.global {
                set.workspaces = attached;
                set.projects
                    .extend((self.has_projects() && self.random.bool()).then(|| project.clone()));
            }
        }
        world
    }

    fn drift(&mut self, world: &mut World) {
        let (index, key) = (
            self.random.usize(..2),
            KEYS[self.random.usize(..KEYS.len())],
        );
        let workspace = world.workspaces[self.random.usize(..2)].id.clone();
        match self.random.u8(..10) {
            0 if world.sets[index].parent.is_none() && !world.sets[index].global => {
                world.sets[index].workspaces.insert(workspace);
            }
            1 => (world.sets[index].workspaces, world.sets[index].projects) = Default::default(),
            2 => world.sets[index].priority ^= self.has_priority(),
            3 if world.sets.len() > 2 => drop(world.sets.remove(index)),
            4 if world.workspaces.len() > 2 => {
                let gone = world.workspaces.remove(index).id;
                world
                    .sets
                    .iter_mut()
                    .for_each(|set| set.workspaces.retain(|id| *id != gone));
            }
            _ => {
                let vars = if self.random.bool() {
                    &mut world.workspaces[index].vars
                } else {
                    &mut world.sets[index].vars
                };
                match (
                    vars.iter().position(|var| var.key == key),
                    self.random.u8(..3),
                ) {
                    (None, _) => vars.push(self.variable(key)),
                    (Some(position), 0) => drop(vars.remove(position)),
                    (Some(position), 1) if !vars[position].sensitive => {
                        vars[position].key = format!("new{}", self.random.u32(..))
                    }
                    (Some(position), _) => {
                        let text = self.text(&vars[position]);
                        vars[position].write(&text);
                    }
                }
            }
        }
    }
}

/// Whether no snapshot holds its value.
fn is_irreplaceable(var: &Var) -> bool {
    var.sensitive || var.key == "api_token" || var.value.starts_with('u')
}

fn irreplaceable_values(world: &World) -> BTreeSet<String> {
    let all = world
        .workspaces
        .iter()
        .flat_map(|workspace| &workspace.vars)
        .chain(world.sets.iter().flat_map(|set| &set.vars));
    all.filter(|var| is_irreplaceable(var))
        .map(|var| var.value.clone())
        .collect()
}

/// By workspace and key, the value and whether it is a secret.
type Effective = BTreeMap<(String, String), (String, bool)>;

fn effective(world: &World, product: Product) -> Effective {
    let mut values = Effective::new();
    for workspace in &world.workspaces {
        for (var, _) in world.winners(workspace, product) {
            values.insert(
                (workspace.name.clone(), var.key.clone()),
                (var.value.clone(), var.sensitive),
            );
        }
    }
    values
}

/// Exit 0 means equality, and exit 2 names each difference, except between secrets that it says it cannot compare.
#[track_caller]
fn assert_honest(
    outcome: &Outcome,
    expected: &Effective,
    found: &Effective,
    sees_rewrites: bool,
    case: &str,
) {
    for identity @ (workspace, key) in expected.keys().chain(found.keys()) {
        let (expected, found) = (expected.get(identity), found.get(identity));
        let are_secrets = expected
            .zip(found)
            .is_some_and(|(expected, found)| expected.1 && found.1);
        if expected == found
            || are_secrets
                && !sees_rewrites
                && (outcome.status == Some(2) || outcome.stdout.contains("secret"))
        {
            continue;
        }
        let is_named = outcome.to_string().contains(&format!("var.{key}"));
        assert!(
            outcome.status == Some(2) && is_named,
            "{case}: {workspace} {key} {expected:?} {found:?}\n{outcome}"
        );
    }
}

#[test]
fn a_snapshot_restored_at_once_writes_nothing() {
    for profile in profiles() {
        let sandbox = Sandbox::on(profile.clone(), World::new());
        for seed in 0..CASES {
            let mut generator = Generator::new(seed, &profile);
            *sandbox.server.world() = generator.world();
            sandbox.run("snapshot 'acme/*' --out s.json").exits(0);
            let kinds: Vec<_> = KINDS
                .into_iter()
                .filter(|kind| *kind == KINDS[seed as usize % 8] || generator.random.bool())
                .collect();
            let outcome = sandbox.run(&format!(
                "migrate s.json 'acme/*' --prune --auto-approve --only {}",
                kinds.join(",")
            ));
            assert!(
                outcome.status != Some(1) && sandbox.writes().is_empty(),
                "{:?} {seed}\n{outcome}",
                profile.product
            );
        }
    }
}

#[test]
fn after_any_drift_a_restore_is_right_or_says_what_is_not_and_loses_nothing() {
    for profile in profiles() {
        let (sandbox, product) = (Sandbox::on(profile.clone(), World::new()), profile.product);
        let mut statuses = BTreeSet::new();
        for seed in 0..2 * CASES {
            let mut generator = Generator::new(seed, &profile);
            let mut world = generator.world();
            let expected = effective(&world, product);
            *sandbox.server.world() = world.clone();
            sandbox.run("snapshot 'acme/*' --out s.json").exits(0);
            (0..=seed % 4).for_each(|_| generator.drift(&mut world));
            *sandbox.server.world() = world.clone();

            let outcome =
                sandbox.run("migrate s.json 'acme/*' --prune --allow-side-effects --auto-approve");
            let (case, restored) = (
                format!("{product:?} {seed}"),
                sandbox.server.world().clone(),
            );
            assert!(
                irreplaceable_values(&world).is_subset(&irreplaceable_values(&restored)),
                "{case}\n{outcome}"
            );
            let has_written = !sandbox.writes().is_empty();
            if outcome.status == Some(1) {
                assert!(
                    !has_written && outcome.stderr.contains("which is right now"),
                    "{case}\n{outcome}"
                );
            } else {
                let sees_rewrites = matches!(product, Product::Hcp | Product::Otf);
                assert_honest(
                    &outcome,
                    &expected,
                    &effective(&restored, product),
                    sees_rewrites,
                    &case,
                );
            }
            statuses.insert(outcome.status);
        }
        assert!(
            statuses.contains(&Some(0)) && statuses.contains(&Some(2)),
            "{product:?}"
        );
    }
}

#[test]
fn a_migration_between_any_two_servers_is_right_or_says_what_is_not() {
    let mut successes = 0;
    for (from, to) in profiles()
        .into_iter()
        .flat_map(|from| profiles().map(|to| (from.clone(), to)))
    {
        let pair = Pair::new((from.clone(), World::new()), (to.clone(), vacant()));
        for seed in 0..3 {
            let world = Generator {
                has_secrets: false,
                ..Generator::new(seed + successes, &from)
            }
            .world();
            let expected = effective(&world, from.product);
            (*pair.sandbox.server.world(), *pair.target.world()) = (world, vacant());
            let outcome = pair.migrate(if seed == 0 {
                "--only variables,sets --flatten-sets"
            } else {
                "--only variables,sets,project"
            });
            let case = format!("{:?} to {:?}", from.product, to.product);
            assert_ne!(outcome.status, Some(1), "{case}\n{outcome}");
            assert_honest(
                &outcome,
                &expected,
                &effective(&pair.target.world(), to.product),
                false,
                &case,
            );
            successes += u64::from(outcome.status == Some(0));
        }
    }
    assert!(successes >= 25);
}
