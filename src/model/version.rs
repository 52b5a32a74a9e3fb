//! Terraform's version constraints, as in `required_version`.

use std::cmp::Ordering;

/// One or more conditions, all of which must hold: `>= 1.10, != 1.12.0`.
#[derive(Clone, Debug)]
pub(crate) struct Constraint(Vec<(Operator, Version)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    AtLeast,
    AtMost,
    Above,
    Below,
    /// `~>` lets only the last number that is written grow.
    Pessimistic,
}

/// Longer spellings come first, so that `>=` is not taken for `>`.
const OPERATORS: [(&str, Operator); 8] = [
    ("~>", Operator::Pessimistic),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::NotEqual),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
    ("", Operator::Equal),
];

#[derive(Clone, Debug, Default)]
struct Version {
    numbers: [u32; 3],
    /// How many of the numbers were written.
    written: usize,
    prerelease: Option<String>,
}

impl Constraint {
    pub fn parse(text: &str) -> Option<Self> {
        let condition = |text: &str| {
            let (operator, rest) = OPERATORS
                .iter()
                .find_map(|(sign, operator)| Some((*operator, text.trim().strip_prefix(sign)?)))?;
            Some((operator, Version::parse(rest.trim())?))
        };
        text.split(',')
            .map(condition)
            .collect::<Option<_>>()
            .map(Self)
    }

    /// Whether every version that `stored` allows meets one of `allowed`. A plain version allows only itself.
    pub fn is_within(&self, allowed: &[&Self]) -> bool {
        // A verdict can change only at a version that a condition names, or where a `~>` ends.
        let named = allowed
            .iter()
            .chain([&self])
            .flat_map(|constraint| &constraint.0);
        let mut possible = named
            .flat_map(|(_, version)| version.with_neighbours())
            .filter(|version| self.allows(version))
            .peekable();
        possible.peek().is_some()
            && possible.all(|version| allowed.iter().any(|constraint| constraint.allows(&version)))
    }

    fn allows(&self, version: &Version) -> bool {
        self.0
            .iter()
            .all(|(operator, bound)| operator.holds(version, bound))
    }
}

impl Operator {
    fn holds(self, version: &Version, bound: &Version) -> bool {
        let order = version.compare(bound);
        // A range takes in a pre-release only if it names one of the same version.
        let is_eligible = version.prerelease.is_none()
            || bound.prerelease.is_some() && version.numbers == bound.numbers;
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            _ if !is_eligible => false,
            Self::AtLeast => order.is_ge(),
            Self::AtMost => order.is_le(),
            Self::Above => order.is_gt(),
            Self::Below => order.is_lt(),
            Self::Pessimistic => {
                let fixed = bound.written - 1;
                order.is_ge()
                    && version.numbers[..fixed] == bound.numbers[..fixed]
                    && version.prerelease.is_some() == bound.prerelease.is_some()
            }
        }
    }
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let without_build = text.split('+').next()?;
        let (numbers, prerelease) = match without_build.split_once('-') {
            Some((numbers, prerelease)) => (numbers, Some(prerelease)),
            None => (without_build, None),
        };
        let is_word = |text: &str| {
            !text.is_empty()
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-')
        };
        if !prerelease.is_none_or(is_word) {
            return None;
        }
        let mut version = Self {
            prerelease: prerelease.map(str::to_owned),
            ..Self::default()
        };
        for number in numbers.split('.') {
            *version.numbers.get_mut(version.written)? = number.parse().ok()?;
            version.written += 1;
        }
        Some(version)
    }

    fn compare(&self, other: &Self) -> Ordering {
        let rank = |version: &Self| (version.numbers, version.prerelease.is_none());
        rank(self)
            .cmp(&rank(other))
            .then_with(|| self.prerelease.cmp(&other.prerelease))
    }

    /// Itself, and the releases just before and after it in each of the three numbers.
    fn with_neighbours(&self) -> Vec<Self> {
        let [major, minor, patch] = self.numbers;
        let (next, last) = (|number: u32| number.saturating_add(1), u32::MAX);
        let releases = [
            [major, minor, patch],
            [major, minor, next(patch)],
            [major, next(minor), 0],
            [next(major), 0, 0],
            [major, minor, patch.saturating_sub(1)],
            [major, minor.saturating_sub(1), last],
            [major.saturating_sub(1), last, last],
        ];
        let release = |numbers| Self {
            numbers,
            ..Self::default()
        };
        releases
            .map(release)
            .into_iter()
            .chain([self.clone()])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_constraint_passes_only_if_all_that_it_allows_does() {
        for (stored, rule, passes) in [
            ("~> 1.12.0", ">= 1.10", true),
            ("~> 1.12.0", "~> 1.12", true),
            ("~> 1.12", "~> 1.12.0", false),
            ("~> 1.12", "< 2", true),
            ("~> 1.5.0", ">= 1.10", false),
            (">= 1.5", ">= 1.10", false),
            (">= 1.10", ">= 1.10, < 2", false),
            ("~> 1.12.0", "!= 1.12.7", false),
            ("> 1.9.9, < 1.10.0", "> 1.9.9", true),
            ("< 1.10", ">= 1.0", false),
            ("> 2, < 1", ">= 1", false),
            ("1.16.0-rc1", ">= 1.10", false),
            ("1.16.0-rc1", ">= 1.16.0-beta2", true),
        ] {
            let [stored_as, rule_as] = [stored, rule].map(|text| Constraint::parse(text).unwrap());
            assert_eq!(
                stored_as.is_within(&[&rule_as]),
                passes,
                "{stored} in {rule}"
            );
        }
    }
}
