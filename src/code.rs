//! The stable names of everything that can be reported.

macro_rules! codes {
    ($($variant:ident $name:literal $meaning:literal)*) => {
        /// The kind of a diagnostic or of an audit finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Self::$variant),*];

            /// The name used in JSON, in reports and by `--ignore`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The codes that an audit reports, which come first.
            pub(crate) fn of_audits() -> impl Iterator<Item = Self> {
                Self::ALL.iter().copied().filter(|code| *code <= Self::InvalidExpression)
            }

            /// What it means, in a sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

codes! {
    WorkspaceAdded "workspace-added" "Drift: a workspace is not in the baseline."
    WorkspaceRemoved "workspace-removed" "Drift: a workspace of the baseline is gone, or has left the selection."
    WorkspaceRenamed "workspace-renamed" "Drift: a workspace has another name."
    WorkspaceRecreated "workspace-recreated" "Drift: a workspace was deleted, and made again under the same name."
    SettingChanged "setting-changed" "Drift: a setting, the project, a tag, team access, a run trigger or a state consumer changed."
    VariableAdded "variable-added" "Drift: a variable is not in the baseline."
    VariableRemoved "variable-removed" "Drift: a variable of the baseline is gone."
    VariableChanged "variable-changed" "Drift: a variable's value, flags or description changed."
    SecretRewritten "secret-rewritten" "Drift: a value that cannot be compared was written since the baseline."
    SetAdded "set-added" "Drift: a variable set is new, or newly applies to the selection."
    SetRemoved "set-removed" "Drift: a variable set is gone, or no longer applies to the selection."
    SetRenamed "set-renamed" "Drift: a variable set has another name."
    SetChanged "set-changed" "Drift: a variable set's scope, priority or description changed."
    NotCompared "not-compared" "Something could not be compared with the baseline."
    RuleSetting "rule-setting" "Rule: a setting does not have the expected value."
    RuleRequired "rule-required" "Rule: a required variable is missing."
    RuleForbidden "rule-forbidden" "Rule: a forbidden variable is present."
    RuleSensitive "rule-sensitive" "Rule: a variable that must be sensitive is readable."
    RuleValue "rule-value" "Rule: a variable does not have the expected value."
    RuleSet "rule-set" "Rule: a variable set that must apply does not."
    RuleUnverifiable "rule-unverifiable" "Hint: a rule concerns a value that cannot be read."
    RuleUnused "rule-unused" "Hint: a rule selects no workspace."
    HclFlagOff "hcl-flag-off" "Hint: a list or map is stored as a string."
    ReadableSecret "readable-secret" "Hint: a value that looks like a secret is not marked sensitive."
    HiddenByPriority "hidden-by-priority" "Hint: a priority set overrides a value."
    SetTie "set-tie" "Hint: two sets of equal rank disagree."
    StrayWhitespace "stray-whitespace" "Hint: a value starts or ends with whitespace."
    InvalidExpression "invalid-expression" "A value flagged HCL is not a literal expression that Terraform accepts."
    MissingValue "missing-value" "A required variable has no value."
    WrongType "wrong-type" "A value does not fit the declared type."
    Validation "validation" "A value breaks a rule in a `validation` block."
    NotEvaluated "not-evaluated" "A rule in a `validation` block could not be evaluated."
    Deprecated "deprecated" "A variable that the module calls deprecated has a value."
    DynamicCredentials "dynamic-credentials" "A remote run signs in with an identity that this machine does not have."
    Undeclared "undeclared" "A variable is stored but the module does not declare it."
    DroppedAttribute "dropped-attribute" "Conversion to the declared type discards an attribute."
    LeadingZeros "leading-zeros" "An unquoted number loses its leading zeros."
    SecretDefault "secret-default" "Locally, a default or an overridden value would stand in for a secret."
    ValueUnavailable "value-unavailable" "The server withholds a sensitive value."
    LeftOut "left-out" "A variable cannot or must not be written or exported."
    Overridden "overridden" "One source of a value or token beats another."
    HiddenSet "hidden-set" "A variable set applies that the token cannot list."
    SetOrder "set-order" "Variable sets disagree, on a server whose order among them is not known."
    RiskyPath "risky-path" "A file would be auto-loaded, uploaded or committed."
    WouldOverwrite "would-overwrite" "A file holds something that a person typed."
    InvalidFile "invalid-file" "A file is malformed."
    Limit "limit" "Input is past a stated limit."
    Io "io" "A file or program could not be read, written or started."
    Usage "usage" "The command's operands or surroundings do not say what to do."
    NoToken "no-token" "No token was found for the host."
    Keyring "keyring" "The OS keyring is missing, locked or frozen."
    Unauthorized "unauthorized" "The server refused the token."
    NotFound "not-found" "Something does not exist, or the token may not see it."
    Unreadable "unreadable" "A list could not be read whole."
    Unsupported "unsupported" "The server lacks a feature."
    Network "network" "The server could not be reached, or failed."
    BadResponse "bad-response" "The server's answer is not what the API describes."
    BadRequest "bad-request" "The server did not understand a query."
    Conflict "conflict" "The server's present state rules a change out."
    Refused "refused" "The server refused a request."
    Unmatched "unmatched" "Something that a workspace refers to has no counterpart on the target."
    SideEffect "side-effect" "A migration would change workspaces that are not being migrated."
    NotMigrated "not-migrated" "Something stays behind in a migration."
    Outstanding "outstanding" "After a migration, the target does not yet match the source."
    Interrupted "interrupted" "The job was stopped before it finished."
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
