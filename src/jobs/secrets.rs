//! Taking secrets from the user: out of files, folders and pipes, or at a prompt.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Session;
use crate::format::secrets::{Holder, Secrets};
use crate::format::{Input, Secrecy, VariableFile};
use crate::limits::FILE_BYTES;
use crate::local::files;
use crate::model::{Assignment, Category, Location, Origin, Target, VariableSet, glob_matches};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Error, Observer, Result, Value};

const ATTEMPTS: usize = 3;

/// What a folder's files may end in. Longer ones come first.
const SUFFIXES: [&str; 7] = [
    ".tfvars.json",
    ".tfvars",
    ".json",
    ".env",
    ".hcl",
    ".yaml",
    ".yml",
];

/// Where the values of secrets come from.
#[derive(Clone)]
#[non_exhaustive]
pub enum SecretSource {
    /// A file, a pipe or a folder, as `--secrets` takes them.
    Path(PathBuf),
    /// One secret.
    Value {
        /// The workspace or the set, under its name in the source. The name may be a glob.
        holder: Target,
        /// The variable's category.
        category: Category,
        /// Its key.
        key: String,
        /// Its value.
        value: Value,
    },
}

impl SecretSource {
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Value { .. } => None,
        }
    }
}

impl From<PathBuf> for SecretSource {
    fn from(path: PathBuf) -> Self {
        Self::Path(path)
    }
}

/// Leaves out the value, so that a request can be logged.
impl fmt::Debug for SecretSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(f),
            Self::Value {
                holder,
                category,
                key,
                ..
            } => write!(f, "{} in {holder}", category.subject(key)),
        }
    }
}

/// Whom secrets are read for.
pub(super) struct Recipients<'a> {
    /// The workspace, if there is only one.
    pub only: Option<Location>,
    pub workspaces: Vec<&'a str>,
    pub sets: &'a [VariableSet],
}

/// Each path is a file, a pipe or a folder. A file of blocks says itself whom they are for. Any other is a variable
/// file: for the workspace that it is named after, under `sets/` for that set, and on its own for the only workspace.
pub(super) fn read(
    session: &Session,
    sources: &[SecretSource],
    recipients: &Recipients,
) -> Result<Secrets> {
    let mut reader = Reader {
        session,
        recipients,
        secrets: Secrets::default(),
    };
    Error::collect(sources.iter().map(|source| reader.add_source(source)))?;
    let workspaces = recipients
        .workspaces
        .iter()
        .map(|name| Holder::workspace(name));
    let sets = recipients.sets.iter().map(|set| Holder::set(&set.name));
    reader
        .secrets
        .refuse_rival_globs(&workspaces.chain(sets).collect::<Vec<_>>())?;
    Ok(reader.secrets)
}

struct Reader<'a> {
    session: &'a Session,
    recipients: &'a Recipients<'a>,
    secrets: Secrets,
}

impl Reader<'_> {
    fn add_source(&mut self, source: &SecretSource) -> Result<()> {
        match source {
            SecretSource::Path(path) => self.add_path(path),
            SecretSource::Value {
                holder,
                category,
                key,
                value,
            } => {
                let holder = match holder {
                    Target::Workspace(name) => Holder::workspace(name),
                    Target::Set(name) => Holder::set(name),
                    other => {
                        return Err(Diagnostic::error(
                            Code::Usage,
                            format!("The {other} holds no variables"),
                        )
                        .into());
                    }
                };
                self.secrets.add(
                    &holder,
                    category.subject(key),
                    Assignment::new(value.clone(), Origin::User),
                );
                Ok(())
            }
        }
    }

    fn add_path(&mut self, path: &Path) -> Result<()> {
        if !path.is_dir() {
            let only = self.recipients.only.as_ref();
            return self.add(
                self.session.open_input(path, FILE_BYTES)?,
                only.map(|only| Holder::workspace(&only.name)),
            );
        }
        let mut outcomes = Vec::new();
        for (name, file) in files::list(path)? {
            // Another workspace's file may be encrypted for a key that this user lacks.
            let is_wanted = |stem: &&str| {
                self.recipients
                    .only
                    .as_ref()
                    .is_none_or(|only| glob_matches(stem, &only.name))
                    || has_extension(&name, ".hcl")
            };
            if let Some(stem) = stem(&name).filter(is_wanted) {
                outcomes.push(self.add_from_folder(&file, Holder::workspace(stem)));
            }
        }
        for (name, file) in files::list(&path.join("sets"))? {
            if let Some(stem) = stem(&name) {
                let mut sets = self.recipients.sets.iter().map(|set| &set.name);
                let holder = sets
                    .find(|set| set.name == stem)
                    .map_or(Holder::set_labelled(stem), Holder::set);
                outcomes.push(self.add_from_folder(&file, holder));
            }
        }
        Error::collect(outcomes).map(drop)
    }

    fn add_from_folder(&mut self, path: &Path, holder: Holder) -> Result<()> {
        let input = self.session.open_input(path, FILE_BYTES)?;
        let name = &input.source.name;
        if (has_extension(name, ".yaml") || has_extension(name, ".yml"))
            && matches!(input.secrecy, Secrecy::Plain)
        {
            let summary = format!("{name} is passed over: YAML is read only from SOPS");
            self.session
                .observer()
                .report([Diagnostic::warning(Code::LeftOut, summary)]);
            return Ok(());
        }
        self.add(input, Some(holder))
    }

    fn add(&mut self, input: Input, holder: Option<Holder>) -> Result<()> {
        if has_extension(&input.source.name, ".hcl") || Secrets::starts_with_a_block(&input.source)
        {
            return self.secrets.add_blocks(&input.source);
        }
        let Some(holder) = holder else {
            let problem = Diagnostic::error(
                Code::Usage,
                format!("Nothing says which workspace {} is for", input.source.name),
            );
            return Err(problem
                .help("Name a folder of WORKSPACE.tfvars and WORKSPACE.env files.")
                .remedy(Remedy::NameSecretsFolder)
                .into());
        };
        let file = VariableFile::of_secrets(input)?;
        if let Some(only) = &self.recipients.only
            && holder == Holder::workspace(&only.name)
        {
            self.session
                .observer()
                .report(file.pulled_elsewhere(&only.to_string()));
        }
        self.secrets.add_file(&holder, file);
        Ok(())
    }
}

/// Also with `.enc` or the like after it.
fn has_extension(name: &str, extension: &str) -> bool {
    let lowered = name.to_ascii_lowercase();
    lowered
        .trim_end_matches(".enc")
        .trim_end_matches(".sops")
        .ends_with(extension)
}

/// Whom a folder's file is named after: `shop` for `shop.tfvars`, `shop.enc.env` and `shop.env.sops`.
fn stem(name: &str) -> Option<&str> {
    fn without<'a>(name: &'a str, suffixes: &[&str]) -> Option<&'a str> {
        let lowered = name.to_ascii_lowercase();
        let suffix = suffixes.iter().find(|suffix| lowered.ends_with(*suffix))?;
        Some(&name[..name.len() - suffix.len()])
    }
    let unmarked = |name| without(name, &[".enc", ".sops"]).unwrap_or(name);
    // Nothing is left of .sops.yaml, which is SOPS's configuration.
    Some(unmarked(without(unmarked(name), &SUFFIXES)?)).filter(|stem| !stem.is_empty())
}

/// An invalid answer is asked for again, so that one slip does not cost all the earlier answers.
pub(super) fn ask_until_valid(
    observer: &Observer,
    ask: impl Fn() -> Result<Option<String>>,
    read: impl Fn(&str) -> Result<Value>,
) -> Result<Option<Value>> {
    let ask_once = || ask()?.map(|text| read(&text)).transpose();
    for _ in 1..ATTEMPTS {
        match ask_once() {
            Err(problem) if problem.code() == Code::InvalidExpression => observer.report(problem),
            answer => return answer,
        }
    }
    ask_once()
}
