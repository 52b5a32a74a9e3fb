//! Inputs in several shapes, from a seed.

use fastrand::Rng;
use mock_server::{Var, World};
use serde_json::json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Small,
    Big,
    Deep,
    Wide,
    Sets,
}

impl Shape {
    pub const ALL: [Self; 5] = [Self::Small, Self::Big, Self::Deep, Self::Wide, Self::Sets];

    /// Small, large, and ten times the large. Thirty of the largest values are just within a workspace's limit.
    pub fn sizes(self) -> [usize; 3] {
        match self {
            Self::Small => [20, 5_000, 50_000],
            Self::Big => [1, 3, 30],
            Self::Deep => [5, 200, 2_000],
            Self::Wide => [1, 3, 30],
            Self::Sets => [3, 100, 1_000],
        }
    }

    pub fn describe(self, size: usize) -> String {
        let what = match self {
            Self::Small => "small values",
            Self::Big => "× 256 KB",
            Self::Deep => "× 40 levels",
            Self::Wide => "× 13,000 keys",
            Self::Sets => "sets of 10",
        };
        format!("{size} {what}")
    }

    pub fn variables(self, size: usize, random: &mut Rng) -> Vec<Var> {
        let variable = |index| {
            let key = format!("{}_{index}", word(random, 6));
            match self {
                Self::Small | Self::Sets => small(&key, random),
                Self::Big => Var::new(
                    &key,
                    &(0..4000)
                        .map(|_| word(random, 63) + "\n")
                        .collect::<String>(),
                ),
                Self::Deep => Var::new(
                    &key,
                    &(0..20).fold("1".to_owned(), |inner, _| {
                        format!("{{{} = [{inner}]}}", word(random, 4))
                    }),
                )
                .hcl(),
                Self::Wide => Var::new(
                    &key,
                    &format!(
                        "{{{}}}",
                        (0..13_000)
                            .map(|key| format!("{}{key} = {}\n", word(random, 6), random.u16(..)))
                            .collect::<String>()
                    ),
                )
                .hcl(),
            }
        };
        (0..if self == Self::Sets { size * 10 } else { size })
            .map(variable)
            .collect()
    }

    /// The workspace `shop`, which ends up with `variables`.
    pub fn world(self, variables: &[Var]) -> World {
        let mut world = World::new();
        world
            .add_workspace(
                "shop",
                variables.iter().filter(|_| self != Self::Sets).cloned(),
            )
            .add_state("lineage", 1, "x");
        for (index, variables) in variables
            .chunks(10)
            .enumerate()
            .filter(|_| self == Self::Sets)
        {
            world
                .add_set(&format!("set-{index}"), variables.to_vec())
                .global = true;
        }
        world
    }
}

/// Consonants only, so that no name means anything to Terraform or looks like a secret.
fn word(random: &mut Rng, length: usize) -> String {
    (0..length)
        .map(|_| char::from(b"bcfghjlmnqrvxz"[random.usize(..14)]))
        .collect()
}

fn small(key: &str, random: &mut Rng) -> Var {
    match random.u8(..6) {
        0 => Var::new(key, &random.u32(..).to_string()).hcl(),
        1 => Var::new(
            key,
            &format!("[\"{}\", \"{}\"]", word(random, 9), word(random, 9)),
        )
        .hcl(),
        2 => Var::new(
            key,
            &format!(
                "{{ team = \"{}\", size = {} }}",
                word(random, 7),
                random.u8(..)
            ),
        )
        .hcl()
        .described(&word(random, 30)),
        _ => Var::new(key, &word(random, 18)),
    }
}

/// A variable file, in which every `changed`th value is another.
pub fn file(variables: &[Var], changed: usize) -> String {
    let line = |(index, var): (usize, &Var)| match var.hcl {
        _ if (index + 1).is_multiple_of(changed) => format!("{} = \"changed\"\n", var.key),
        true => format!("{} = {}\n", var.key, var.value),
        false => format!("{} = {:?}\n", var.key, var.value),
    };
    variables.iter().enumerate().map(line).collect()
}

/// `acme` with 40 sets, in which some workspaces use an agent pool and some a repository.
pub fn organization(workspaces: usize, variables: usize, random: &mut Rng) -> World {
    let mut world = World::new();
    let (pool, connection) = (
        world.add_named("agent-pools", "builders"),
        world.add_named("oauth-tokens", "ci-bot"),
    );
    let projects: Vec<_> = (0..10)
        .map(|index| {
            world
                .project("acme", &format!("project-{index}"))
                .id
                .clone()
        })
        .collect();
    for index in 0..workspaces {
        let workspace = world.add_workspace(
            &format!("{}-{index}", word(random, 8)),
            Shape::Small.variables(variables, random),
        );
        workspace.project = projects[index % projects.len()].clone();
        workspace.tags.insert(word(random, 2));
        workspace.configure(match index % 3 {
            0 => json!({ "execution-mode": "agent", "agent-pool-id": pool }),
            1 => {
                json!({ "vcs-repo": { "identifier": "acme/infra", "oauth-token-id": connection } })
            }
            _ => json!({ "auto-apply": random.bool() }),
        });
    }
    for index in 0..40 {
        let members: Vec<_> = (0..workspaces.min(20))
            .map(|_| world.workspaces[random.usize(..workspaces)].id.clone())
            .collect();
        let set = world.add_set(&format!("set-{index}"), Shape::Small.variables(5, random));
        match index % 10 {
            0 => set.global = true,
            1..4 => set.projects.extend([projects[random.usize(..10)].clone()]),
            _ => set.workspaces.extend(members),
        }
    }
    world
}
