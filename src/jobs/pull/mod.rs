//! Writing a workspace's effective variables to a file.

mod import;
mod typed;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use import::{check_for_stand_ins, how_to_supply, other_servers};
use typed::typed_in;

use super::Session;
use super::env_export::{Export, Use, own_identity, unavailable};
use super::sets::FetchedSet;
use crate::format::pulled::{Filled, Record};
use crate::format::{Format, VariableFile, envfile};
use crate::hcl::scan::is_identifier;
use crate::jobs::workspace::in_module_of;
use crate::limits::{FILE_BYTES, FILE_ELEMENTS};
use crate::local::{exposure, files};
use crate::model::{
    Assignments, Category, Fetched, Inputs, KeyFilter, Sources, Variable, glob_matches, tf_var,
};
use crate::remedy::Remedy;
use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Error, Result, check};

/// What to pull, and how.
#[derive(Clone, Debug, Default)]
pub struct Pull {
    /// The syntax. By default it follows from the file's name.
    pub format: Option<Format>,
    /// Globs for the keys to take. Empty takes all.
    pub only: Vec<String>,
    /// Globs for the keys to leave.
    pub exclude: Vec<String>,
    /// Globs for env variables to write although they could steer this machine.
    pub allow_env: Vec<String>,
    /// Globs for the secrets that may fall back to their defaults.
    pub allow_default: Vec<String>,
    /// Whether to overwrite what a person typed.
    pub force: bool,
}

/// What was pulled.
#[non_exhaustive]
pub struct Pulled {
    /// The file's content.
    pub text: String,
    /// Its syntax.
    pub format: Format,
    /// How many variables have a value in it.
    pub assigned: usize,
    /// The secrets that have only a placeholder.
    pub unavailable: Vec<String>,
    /// Those of them in whose place an import would silently put another value.
    pub stand_ins: Vec<String>,
    /// False if that would happen to any secret, even one that the request leaves out.
    pub is_fit_for_import: bool,
}

pub(super) fn default_pull_path(session: &Session, workspace: &str, format: Format) -> PathBuf {
    session
        .workdir
        .environment
        .data_directory()
        .join(format!("{workspace}.{}", format.extension()))
}

pub(super) fn pull(
    session: &Session,
    fetched: &Fetched,
    request: &Pull,
    path: Option<&Path>,
) -> Result<Pulled> {
    pull_here(&in_module_of(session, fetched)?, fetched, request, path)
}

/// A set serves many modules, so the one at hand plays no part.
pub(super) fn pull_set(
    session: &Session,
    set: &FetchedSet,
    request: &Pull,
    path: Option<&Path>,
) -> Result<Pulled> {
    let (fetched, format, filter) = (&set.alone, request.format_for(path), request.filter());
    fetched.require_within_limit(&filter)?;
    let mut export = if format.category() == Category::Terraform {
        let effective = fetched.effective();
        let mut inputs = Sources::stored(&effective, fetched.server.precedence.files, None)
            .resolve(&session.partial_masking());
        inputs.retain(|key| filter.admits(key));
        Error::check(inputs.invalid.into_values().collect())?;
        identifiers_only(inputs.values, Vec::new())
    } else {
        env_export(fetched, &filter, request, format)
    };
    export
        .warnings
        .extend(unmatched_globs(fetched, &filter, &export.values));
    let record = Record::new(
        fetched.location.to_string(),
        format,
        filter,
        export.left_out,
    );
    let (pulled, _) = render(record, &export.values, path, request.force)?;
    for key in &pulled.unavailable {
        export
            .warnings
            .push(unavailable(&format.category(), key, &export.values[key]));
    }
    save(session, pulled, path, export.warnings)
}

impl Pull {
    fn format_for(&self, path: Option<&Path>) -> Format {
        self.format
            .or(path.map(Format::of))
            .unwrap_or(Format::Tfvars)
    }

    fn filter(&self) -> KeyFilter {
        KeyFilter {
            only: self.only.clone(),
            exclude: self.exclude.clone(),
        }
    }
}

fn pull_here(
    session: &Session,
    fetched: &Fetched,
    request: &Pull,
    path: Option<&Path>,
) -> Result<Pulled> {
    let (format, filter) = (request.format_for(path), request.filter());
    fetched.require_within_limit(&filter)?;
    let is_for_terraform = format.category() == Category::Terraform;
    let mut withheld = Assignments::new();
    let Export {
        values,
        left_out,
        mut warnings,
    } = if is_for_terraform {
        let through_env: BTreeSet<_> = fetched
            .winners()
            .filter_map(|variable| tf_var::key(&variable.key))
            .collect();
        // A secret that is left out still decides whether the file is fit for an import.
        let is_needless = |variable: &&Variable| {
            variable.is_expression()
                && variable.text.is_some()
                && !filter.admits(&variable.key)
                && !through_env.contains(variable.key.as_str())
        };
        let needless: BTreeSet<_> = fetched
            .winners()
            .filter(is_needless)
            .map(|variable| variable.key.as_str())
            .collect();
        let given = |name: &str| session.workdir.environment.get(name).map(str::to_owned);
        let (module, masking) = (session.workdir.partial_module(), session.partial_masking());
        let inputs = fetched.inputs_where(module, &masking, &given, |key| !needless.contains(key));
        let unknown = inputs
            .values
            .iter()
            .filter(|(_, assignment)| !assignment.value.is_known());
        withheld.extend(unknown.map(|(key, assignment)| (key.clone(), assignment.clone())));
        terraform_export(session, fetched, inputs, &filter)?
    } else {
        env_export(fetched, &filter, request, format)
    };
    warnings.extend(unmatched_globs(fetched, &filter, &values));
    warnings.extend(own_identity(fetched));
    let record = Record::new(fetched.location.to_string(), format, filter, left_out)
        .remembering_inherited(&values);
    let (mut pulled, filled) = render(record, &values, path, request.force)?;
    pulled.is_fit_for_import = is_for_terraform;
    if is_for_terraform {
        warnings.extend(other_servers(session, fetched));
        withheld.retain(|key, _| !filled.contains_key(key));
        warnings.extend(check_for_stand_ins(
            session,
            fetched,
            &withheld,
            &request.allow_default,
            &mut pulled,
        ));
    } else {
        let warning = |name: &String| {
            unavailable(&Category::Env, name, &values[name])
                .help(format!("If it is needed, {}.", how_to_supply(name)))
        };
        warnings.extend(pulled.unavailable.iter().map(warning));
    }
    save(session, pulled, path, warnings)
}

/// The new file, with what a person has filled in at `path`.
fn render(
    record: Record,
    values: &Assignments,
    path: Option<&Path>,
    force: bool,
) -> Result<(Pulled, Filled)> {
    let filled = match path {
        Some(path) => typed_in(path, &record, values, force)?,
        None => Filled::new(),
    };
    let is_blank = |key: &String| !values[key].value.is_known() && !filled.contains_key(key);
    let blanks: Vec<_> = values.keys().filter(|key| is_blank(key)).cloned().collect();
    let pulled = Pulled {
        format: record.format,
        text: record.render(values, &filled),
        assigned: values.len() - blanks.len(),
        unavailable: blanks,
        stand_ins: Vec::new(),
        is_fit_for_import: false,
    };
    require_readable(&pulled)?;
    Ok((pulled, filled))
}

/// Laid out, values can be far longer than as they are stored. A short file is within every limit.
fn require_readable(pulled: &Pulled) -> Result<()> {
    let reason = if pulled.text.len() > FILE_BYTES {
        format!("It would pass the limit of {} MiB.", FILE_BYTES >> 20)
    } else if pulled.text.len() > FILE_ELEMENTS
        && let Err(error) = VariableFile::parse("the file", &pulled.text, pulled.format)
    {
        error.brief()
    } else {
        return Ok(());
    };
    let problem = Diagnostic::error(
        Code::Limit,
        "Nothing was written, since the file would be too large to read again",
    );
    Err(problem.detail(reason).remedy(Remedy::PullInParts).into())
}

fn save(
    session: &Session,
    pulled: Pulled,
    path: Option<&Path>,
    mut warnings: Vec<Diagnostic>,
) -> Result<Pulled> {
    if let Some(path) = path {
        files::write_private(path, &pulled.text)?;
        warnings.extend(exposure::warnings(
            path,
            &session.workdir.environment,
            session.workdir.has_remote_backend(),
        ));
    }
    session.observer().report(warnings);
    Ok(pulled)
}

fn terraform_export(
    session: &Session,
    fetched: &Fetched,
    mut inputs: Inputs,
    filter: &KeyFilter,
) -> Result<Export> {
    let masking = session.partial_masking();
    inputs.retain(|key| filter.admits(key));
    let Inputs {
        values,
        invalid,
        remarks,
        gaps,
    } = inputs;
    session.observer().report(Error::check(gaps)?);

    // With part of the module unread, nothing says which values a snippet may show.
    let hide = |finding: Diagnostic| Diagnostic {
        snippet: finding.snippet.map(crate::Snippet::masked),
        help: None,
        remedies: Vec::new(),
        ..finding
    };
    Error::check(
        invalid
            .into_values()
            .map(|finding| {
                if session.workdir.module().is_ok() {
                    finding
                } else {
                    hide(finding)
                }
            })
            .collect(),
    )?;

    let findings = match session.workdir.module() {
        Ok(Some(module)) => {
            let mut chosen = module.clone();
            chosen.declarations.retain(|key, _| filter.admits(key));
            check::against_module(&values, Vec::new(), &chosen, &masking)
        }
        Ok(None) => unread_tf_vars(fetched, &values, filter),
        Err(problems) => problems.into_iter().collect(),
    };
    let warnings = findings
        .into_iter()
        .filter(|finding| finding.code != Code::SecretDefault)
        .chain(remarks.into_values())
        .chain(session.workdir.directory.auto_file_problems.clone())
        .map(Diagnostic::into_warning)
        .collect();
    Ok(identifiers_only(values, warnings))
}

fn identifiers_only(values: Assignments, warnings: Vec<Diagnostic>) -> Export {
    let mut export = Export {
        values,
        warnings,
        ..Export::default()
    };
    export.leave_out(Category::Terraform, |key, _| {
        (!is_identifier(key))
            .then(|| Export::reason("Its key is not an identifier, so no module can declare it."))
    });
    export
}

fn unmatched_globs(fetched: &Fetched, filter: &KeyFilter, values: &Assignments) -> Vec<Diagnostic> {
    let keys = || fetched.winners().map(|variable| variable.key.as_str());
    let unmatched = filter
        .only
        .iter()
        .filter(|glob| !values.keys().any(|key| glob_matches(glob, key)));
    let warning = |glob: &String| {
        Diagnostic::warning(
            Code::NotFound,
            format!("{glob} matches nothing that this file can hold"),
        )
        .help_if(did_you_mean(glob, keys().filter(|key| key != glob)))
    };
    unmatched.map(warning).collect()
}

fn unread_tf_vars(fetched: &Fetched, values: &Assignments, filter: &KeyFilter) -> Vec<Diagnostic> {
    let env = fetched
        .winners()
        .filter(|variable| variable.category == Category::Env);
    let unread = env.filter(|variable| {
        tf_var::key(&variable.key)
            .is_some_and(|key| filter.admits(key) && !values.contains_key(key))
    });
    let warning = |subject: crate::model::Subject| {
        Diagnostic::warning(Code::LeftOut, format!("{subject} is left out"))
            .subject(subject)
            .detail(
                "Only the declared type says how Terraform reads it, and there is no module here.",
            )
            .help("Pull in the module's directory.")
            .remedy(Remedy::WorkInModule)
    };
    unread.map(|variable| warning(variable.subject())).collect()
}

fn env_export(fetched: &Fetched, filter: &KeyFilter, request: &Pull, format: Format) -> Export {
    let mut export = Export::of_env(
        &fetched.effective(),
        |name| filter.admits(name),
        &request.allow_env,
        Use::File,
    );
    export.leave_out(Category::Env, |name, value| {
        let reason = envfile::assignment(format, name, value.as_str()?).err()?;
        Some(Export::reason(reason).remedy(Remedy::PullAsShell))
    });
    export
}
