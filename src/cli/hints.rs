//! The flags and commands that put a problem right.

use crate::Diagnostic;
use crate::remedy::{Place, Remedy, Spelling};
use crate::text::shell_word;

/// Turns each diagnostic's remedies into sentences at the end of its help.
pub(super) fn add<'a>(diagnostics: impl IntoIterator<Item = &'a mut Diagnostic>) {
    for diagnostic in diagnostics {
        let mut sentences: Vec<_> = diagnostic.help.take().into_iter().collect();
        sentences.extend(diagnostic.remedies.drain(..).map(hint));
        if !sentences.is_empty() {
            diagnostic.help = Some(sentences.join(" "));
        }
    }
}

fn operands(place: &Place) -> String {
    match place {
        Place::Workspace(address) => shell_word(address).into_owned(),
        Place::Set {
            host,
            organization,
            name,
        } => format!("{} --hostname {host} -o {organization}", shell_word(name)),
    }
}

fn hint(remedy: Remedy) -> String {
    let sentence = match remedy {
        Remedy::NameHost => "Or pass --hostname.",
        Remedy::NameOrganization => "Or pass -o ORG.",
        Remedy::NameWorkspace => "Or pass -w ORG/WORKSPACE, or -w HOST/ORG/WORKSPACE.",
        Remedy::WorkInModule => "Or pass -C DIR.",
        Remedy::LogIn { host } => &format!("Or run `tfvarsync login --hostname {host}`."),
        Remedy::ShowToken => "`tfvarsync status` shows which one is used.",
        Remedy::TrustCertificate => {
            "--ca-cert FILE names a private CA's certificate, or a self-signed one."
        }
        Remedy::WaitLonger => "--timeout gives the server more time.",
        Remedy::GoWithoutSets => "Pass --no-sets to take workspaces' own variables alone.",

        Remedy::TakeSnapshot => "Make one with `tfvarsync snapshot`.",
        Remedy::UseAsSnapshot => {
            "Restore it with `tfvarsync migrate`, or take values from it with `tfvarsync pull --from`."
        }
        Remedy::SaveLookAlikes => "Or pass --reveal to save them.",
        Remedy::Overwrite => "Or pass --force to overwrite it.",
        Remedy::PullToDefaultPath => "Leave out --out, and pass the file with -var-file.",
        Remedy::PullAsShell => "`--format shell` or `tfvarsync run` may hold it.",

        Remedy::UseRun => "Or use `tfvarsync run`, which stops before that happens.",
        Remedy::SupplyToRun => "Or give it to `run` with --secrets FILE.",
        Remedy::AllowDefault { key } => &format!("To accept that, pass --allow-default {key}."),
        Remedy::AllowEnv { name } => {
            &format!("If you trust everyone who can edit it, pass --allow-env {name}.")
        }
        Remedy::KeepEnv { name } => &format!("To go by your shell, pass --keep-env {name}."),
        Remedy::UseAsEnv => "If it runs on this machine, pass --as-env.",
        Remedy::DropAsEnv => "Leave out --as-env.",

        Remedy::Store { key, spelling } => {
            let rest = match spelling {
                Spelling::Text => "VALUE",
                Spelling::Hcl => "VALUE --hcl",
                Spelling::Secret => "--sensitive",
            };
            &format!("Or store one with `tfvarsync set {key} {rest}`.")
        }
        Remedy::StoreAsHcl => "Store it with --hcl; --value-file keeps the shell out of it.",
        Remedy::TurnHclOn { key, set } => {
            let place = set
                .map(|name| format!(" --varset {}", shell_word(&name)))
                .unwrap_or_default();
            &format!(
                "Turn it on:\ntfvarsync set {} --hcl{place}",
                shell_word(&key)
            )
        }
        Remedy::StoreAsSecret => "Pass --sensitive to store it as one.",
        Remedy::GiveValuePrivately => {
            "Give it with --value-file, on standard input, or at the prompt."
        }
        Remedy::GiveEmptyValue => "For an empty one, pass ''.",
        Remedy::NameValueSource => {
            "If it is, add --value-file -. To change only flags, give the command no input: </dev/null."
        }
        Remedy::ChooseHclFlag => {
            "Pass --no-hcl to store it as text, or --hcl to have it evaluated."
        }
        Remedy::PullInParts => {
            "`tfvarsync pull` can take a part of them, with --only or --exclude."
        }
        Remedy::MeanTheSetting => "To change the setting of that name instead, add --setting.",
        Remedy::ChooseCategory => "--env chooses between the two.",
        Remedy::WriteKeyAs { key, is_env } => {
            &format!("Write it as {key}{}", if is_env { " --env" } else { "" })
        }
        Remedy::Unset => "`tfvarsync unset` deletes a variable, even a secret.",
        Remedy::Prune => {
            "--prune does that for a readable variable in a migrated workspace or set."
        }
        Remedy::OverwriteSecrets => "Pass --update-secrets to overwrite it.",

        Remedy::UnsetIn { key, is_env, place } => {
            let (key, env) = (shell_word(&key), if is_env { " --env" } else { "" });
            let flag = if matches!(place, Place::Set { .. }) {
                "--varset"
            } else {
                "-w"
            };
            &format!(
                "To delete it:\ntfvarsync unset {key}{env} {flag} {}",
                operands(&place)
            )
        }
        Remedy::DeleteSet(place) => &format!(
            "To delete it:\ntfvarsync varset delete {}",
            operands(&place)
        ),
        Remedy::DeleteWorkspace(name) => &format!(
            "To delete it, run this in its module:\nterraform workspace delete {}",
            shell_word(&name)
        ),
        Remedy::PruneExtras => {
            "Pass --prune to see them, and to delete those that can be got back."
        }
        Remedy::MigrateInstead => {
            "To copy them to another host or organization, use `tfvarsync migrate`."
        }
        Remedy::GiveValueToRename => {
            "Give it with --value-file FILE, or with --value-file - on standard input or at a prompt."
        }
        Remedy::OnlyWhereDefined => "--where-defined passes over the places that lack it.",
        Remedy::DeleteAnyway => "To delete it all the same, pass --force.",
        Remedy::Reveal => "Pass --reveal to show it.",
        Remedy::ChooseWorkspaces(glob) => &format!(
            "To restore only what matches, pass --workspaces {}.",
            shell_word(&glob)
        ),
        Remedy::CopyAllWorkspaces => {
            &format!("To make the copies, pass --workspaces {}.", shell_word("*"))
        }
        Remedy::SupplyToMigration => {
            "Give it with --secrets. The --secrets-template of `migrate` writes the blanks to fill in."
        }
        Remedy::NameSecretsFolder => "Or fill in the .hcl file that --secrets-template writes.",
        Remedy::NameInputFormat => {
            "Say what it holds with --input-format tfvars, json, dotenv or shell."
        }
        Remedy::Skip(kind) => &format!("Pass --skip {kind} to go without."),
        Remedy::FlattenSets => "Pass --flatten-sets to store the sets' values in the workspaces.",
        Remedy::AllowSideEffects => "Pass --allow-side-effects to go ahead.",
        Remedy::CopyAutoDestroy => "--auto-destroy copies it.",
        Remedy::Map(entries) => &format!("Pass the file with --map:\n{entries}"),
        Remedy::MapVersion => {
            "Give an exact version for it under terraform_versions in --map FILE."
        }
        Remedy::DecideOnState => "Say --state or --no-state.",
        Remedy::GoWithoutState => "Pass --no-state to go without.",
        Remedy::GoWithoutHistory => "Leave out --state-history.",
        Remedy::LockSource => "--lock-source keeps it from changing.",
        Remedy::LeaveSourceUnlocked => "Or leave out --lock-source.",
    };
    sentence.to_owned()
}
