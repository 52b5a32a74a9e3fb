//! What a command line says about the Terraform that it will run.

use std::ffi::OsString;

use crate::local::{Environment, Tool};
use crate::model::arguments::{Argument, split_words};

/// Commands that always run on this machine and take variables.
pub(super) const LOCAL_COMMANDS: [&str; 4] = ["import", "console", "init", "test"];
/// Commands that need variables only to find a module's source. Terraform 1.13 refuses them any.
pub(super) const MODULE_LOADERS: [&str; 8] = [
    "validate",
    "get",
    "graph",
    "modules",
    "providers",
    "providers_lock",
    "providers_mirror",
    "providers_schema",
];
/// Commands that run on the server, unless the workspace is in local mode.
pub(super) const OPERATIONS: [&str; 4] = ["plan", "apply", "destroy", "refresh"];

/// Of a script, nothing is known.
#[derive(Default)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub(crate) struct Invocation {
    pub tool: Option<Tool>,
    pub chdir: Option<String>,
    pub subcommand: Option<String>,
    /// The user's own `-var` and `-var-file`, in the order that Terraform applies them.
    pub inputs: Vec<Argument>,
    /// Whether it is Terragrunt, with one of the `OPERATIONS`.
    pub is_terragrunt_operation: bool,
}

impl Invocation {
    pub fn parse(command: &[OsString], environment: &Environment) -> Self {
        let words: Vec<_> = command
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        let program = words
            .first()
            .and_then(|path| path.rsplit(['/', '\\']).next())
            .unwrap_or_default()
            .to_lowercase();
        let Some(tool) = Tool::BOTH
            .into_iter()
            .find(|tool| program.trim_end_matches(".exe") == tool.program())
        else {
            let names_operation = words.iter().any(|word| OPERATIONS.contains(&word.as_str()));
            return Self {
                is_terragrunt_operation: program.starts_with("terragrunt") && names_operation,
                ..Self::default()
            };
        };
        let (global, rest) = words[1..].split_at(
            words[1..]
                .iter()
                .take_while(|word| word.starts_with('-'))
                .count(),
        );
        let subcommand = rest.first().cloned().unwrap_or_default();
        let from_environment = [
            format!("TF_CLI_ARGS_{subcommand}"),
            "TF_CLI_ARGS".to_owned(),
        ]
        .map(|name| split_words(environment.get(&name)?));
        let mut inputs = Argument::parse_all(
            from_environment
                .into_iter()
                .flatten()
                .flatten()
                .chain(rest.iter().cloned()),
        );
        inputs.retain(|argument| *argument != Argument::Other);
        let chdir = global
            .iter()
            .find_map(|word| word.strip_prefix("-chdir="))
            .map(str::to_owned);
        Self {
            tool: Some(tool),
            chdir,
            subcommand: Some(subcommand),
            inputs,
            is_terragrunt_operation: false,
        }
    }

    pub(super) fn is(&self, subcommand: &str) -> bool {
        self.subcommand.as_deref() == Some(subcommand)
    }

    pub(super) fn may_write_state(&self) -> bool {
        matches!(
            self.subcommand.as_deref(),
            Some("import" | "apply" | "destroy" | "refresh")
        )
    }

    /// Whether it may evaluate the module here, with our values.
    pub(super) fn evaluates(&self, operations_are_local: bool) -> bool {
        self.subcommand.as_deref().is_none_or(|name| {
            matches!(name, "import" | "console" | "test")
                || operations_are_local && OPERATIONS.contains(&name)
        })
    }
}

/// `-var-file=PATH` for `TF_CLI_ARGS_*`. Only single quotes keep a Windows path's backslashes.
pub(super) fn var_file_argument(path: &str) -> String {
    format!("-var-file='{}'", path.replace('\'', r#"'"'"'"#))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &[&str]) -> Invocation {
        let command: Vec<_> = line.iter().map(OsString::from).collect();
        Invocation::parse(
            &command,
            &Environment::new("", [("TF_CLI_ARGS_import", "-var 'a=x y'")]),
        )
    }

    #[test]
    fn a_direct_call_is_understood_on_windows_too() {
        let invocation = parse(&[
            r"C:\bin\Tofu.EXE",
            "-chdir=infra",
            "import",
            "-var-file",
            "f.tfvars",
            "-var=b=c=d",
            "x.y",
            "1",
        ]);
        let inputs = vec![
            Argument::Variable {
                key: "a".into(),
                text: "x y".into(),
            },
            Argument::File("f.tfvars".into()),
            Argument::Variable {
                key: "b".into(),
                text: "c=d".into(),
            },
        ];
        assert_eq!(
            invocation,
            Invocation {
                tool: Some(Tool::OpenTofu),
                chdir: Some("infra".into()),
                subcommand: Some("import".into()),
                inputs,
                is_terragrunt_operation: false,
            }
        );
    }

    #[test]
    fn a_script_s_arguments_are_its_own() {
        assert_eq!(
            parse(&["./import.sh", "import", "-var=a=b"]),
            Invocation::default()
        );
    }

    #[test]
    fn a_path_survives_terraform_s_word_splitting() {
        assert_eq!(
            var_file_argument(r"C:\Users\O'Neil\a b.json"),
            r#"-var-file='C:\Users\O'"'"'Neil\a b.json'"#
        );
    }
}
