//! What a server can do, and how its runs get their values.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Part;
use super::settings::SETTINGS;

/// The software behind a host. `docs/compatibility.md` says how each is recognized.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Product {
    /// HCP Terraform or Terraform Enterprise.
    #[default]
    Hashicorp,
    Otf,
    Terrapod,
    Terrence,
    /// It has shown itself to be none of the above.
    Unknown,
}

/// What one server offers to one token. A feature counts as present until it is known to be missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Capabilities {
    pub product: Product,
    pub precedence: Precedence,
    /// Whether it lists a workspace's winning variables itself, which Terraform 1.14 and later rely on.
    pub all_vars: bool,
    /// Whether the organization's list of sets can be read, and hides none that applies.
    pub lists_all_sets: bool,
    /// Whether that list also holds the sets that apply to nothing which was read.
    pub may_read_all_sets: bool,
    /// Whether the organization is entitled to run operations on the server.
    pub remote_operations: bool,
    pub priority_sets: bool,
    pub project_sets: bool,
    pub flat_tags: bool,
    pub tag_bindings: bool,
    pub team_access: bool,
    pub state_consumers: bool,
    pub missing_settings: BTreeSet<&'static str>,
    pub execution_modes: &'static [&'static str],
    /// Whether `terraform-version` may be a constraint such as `~> 1.9`.
    pub version_constraints: bool,
    /// Whether `file-triggers-enabled` can be set, and does not just follow from the patterns.
    pub file_triggers_switch: bool,
    /// Whether it stores whitespace at the ends of a value.
    pub keeps_whitespace: bool,
    /// Whether a workspace says that it has state, without a request for the state itself.
    pub reports_state: bool,
    /// Whether a variable's version shows that it was written, and gives nothing of its value away.
    pub variable_versions: bool,
}

/// Which value a run gets where several compete, and how it reads that value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Precedence {
    pub sets: SetOrder,
    pub files: FileRank,
    /// Whether a Terraform variable and an env variable with one key compete.
    pub categories_compete: bool,
    pub workspace_syntax: Syntax,
    pub set_syntax: Syntax,
}

/// The order among ordinary sets, and among priority sets. The workspace is always between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SetOrder {
    /// HashiCorp's documented order: by owner, then by scope, then by name.
    OwnerScopeName,
    /// An attached set beats a global one. Nothing that the API shows settles a tie.
    AttachedFirst,
    /// The variable with the greatest ID wins.
    GreatestVariableId,
    Unknown,
}

/// Where the files that Terraform loads by itself rank in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileRank {
    BelowStored,
    /// Stored values are appended to `terraform.tfvars`, so every other file beats them.
    StoredInTerraformTfvars,
    AboveStored,
}

/// How a run reads the text of a Terraform variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// As an expression with the HCL flag, and literally without it.
    #[default]
    ByFlag,
    /// Without the flag, it is pasted between quotes or into a heredoc, with nothing escaped.
    Pasted,
    /// Literally, whatever the flag says.
    Literal,
}

const INHERITANCE: [&str; 2] = [
    "setting-overwrites.execution-mode",
    "setting-overwrites.agent-pool",
];

const MISSING_ON_OTF: [&str; 8] = [
    "assessments-enabled",
    "auto-destroy-activity-duration",
    "auto-destroy-at",
    "hyok-enabled",
    "inherits-project-auto-destroy",
    "project-remote-state",
    "vcs-repo.github-app-installation",
    "vcs-repo.ingress-submodules",
];

const PRESENT_ON_TERRAPOD: [&str; 6] = [
    "agent-pool",
    "auto-apply",
    "execution-mode",
    "terraform-version",
    "trigger-prefixes",
    "working-directory",
];

impl Capabilities {
    /// What is known of a product before any request.
    pub fn of(product: Product) -> Self {
        let hashicorp = Self::hashicorp();
        match product {
            Product::Hashicorp => hashicorp,
            Product::Otf => Self {
                product,
                precedence: Precedence {
                    files: FileRank::StoredInTerraformTfvars,
                    workspace_syntax: Syntax::Pasted,
                    set_syntax: Syntax::Pasted,
                    ..hashicorp.precedence
                },
                all_vars: false,
                priority_sets: false,
                project_sets: false,
                tag_bindings: false,
                team_access: false,
                state_consumers: false,
                missing_settings: MISSING_ON_OTF.into_iter().chain(INHERITANCE).collect(),
                version_constraints: false,
                file_triggers_switch: false,
                keeps_whitespace: false,
                reports_state: false,
                ..hashicorp
            },
            Product::Terrapod => Self {
                product,
                precedence: Precedence {
                    sets: SetOrder::AttachedFirst,
                    files: FileRank::AboveStored,
                    categories_compete: true,
                    ..hashicorp.precedence
                },
                all_vars: false,
                project_sets: false,
                flat_tags: false,
                team_access: false,
                state_consumers: false,
                missing_settings: SETTINGS
                    .iter()
                    .map(|setting| setting.name)
                    .filter(|name| !PRESENT_ON_TERRAPOD.contains(name))
                    .collect(),
                execution_modes: &["local", "agent"],
                reports_state: false,
                // It is an unsalted hash of the value, from which a weak secret can be guessed.
                variable_versions: false,
                ..hashicorp
            },
            Product::Terrence => Self {
                product,
                precedence: Precedence {
                    sets: SetOrder::GreatestVariableId,
                    set_syntax: Syntax::Literal,
                    ..hashicorp.precedence
                },
                reports_state: false,
                variable_versions: false,
                ..hashicorp
            },
            Product::Unknown => Self {
                product,
                precedence: Precedence {
                    sets: SetOrder::Unknown,
                    ..hashicorp.precedence
                },
                reports_state: false,
                // Nothing says that its versions are not derived from the values.
                variable_versions: false,
                ..hashicorp
            },
        }
    }

    fn hashicorp() -> Self {
        Self {
            product: Product::Hashicorp,
            precedence: Precedence {
                sets: SetOrder::OwnerScopeName,
                files: FileRank::BelowStored,
                categories_compete: false,
                workspace_syntax: Syntax::ByFlag,
                set_syntax: Syntax::ByFlag,
            },
            all_vars: true,
            lists_all_sets: true,
            may_read_all_sets: true,
            remote_operations: true,
            priority_sets: true,
            project_sets: true,
            flat_tags: true,
            tag_bindings: true,
            team_access: true,
            state_consumers: true,
            missing_settings: BTreeSet::new(),
            execution_modes: &["remote", "local", "agent"],
            version_constraints: true,
            file_triggers_switch: true,
            keeps_whitespace: true,
            reports_state: true,
            variable_versions: true,
        }
    }

    pub fn has_part(&self, part: Part) -> bool {
        match part {
            Part::Access => self.team_access,
            Part::Consumers => self.state_consumers,
            Part::Sets | Part::Triggers | Part::Notifications => true,
        }
    }

    pub fn accepts_version(&self, version: &str) -> bool {
        self.version_constraints || !version.contains(['~', '>', '<', '=', ',', ' '])
    }

    pub fn has_setting(&self, name: &str) -> bool {
        !self.missing_settings.contains(name)
    }
}

impl Default for Capabilities {
    fn default() -> Self {
        Self::hashicorp()
    }
}
