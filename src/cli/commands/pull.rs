use std::path::{Path, PathBuf};

use crate::cli::flags::{Keys, OneWorkspace, ReadingFlags};
use crate::cli::{Status, Terminal};
use crate::job::Pulled;
use crate::jobs::workspace::in_module_of;
use crate::report::page::{PLAIN, Page};
use crate::text::{counted, file_stem, shell_word};
use crate::{Code, Diagnostic, Format, Organization, Result, Session};

/// Write the values that a workspace's runs get to a file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync pull
  tfvarsync pull -w acme/shop-dev --only 'z*' --format json --out -")]
pub struct Pull {
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Take this variable set's own variables, instead of a workspace's
    #[arg(long, value_name = "NAME", conflicts_with = "address")]
    varset: Option<String>,
    /// Take the variables from this snapshot or exported folder, offline
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Where to write, or - for standard output [default: .terraform/WORKSPACE.tfvars]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// The file's syntax [default: from its extension]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    keys: Keys,
    /// Write this env variable even though it could control programs on this machine; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_env: Vec<String>,
    /// Let this secret fall back to its default; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_default: Vec<String>,
    /// Overwrite a file that a person wrote or edited
    #[arg(long)]
    force: bool,
    /// Exit with 1 if a secret has no value in the file
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Pull {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let mut session = self.reading.apply(session);
        let snapshot = self.from.as_deref().map(Organization::open).transpose()?;
        let request = crate::job::Pull {
            format: self.format,
            only: self.keys.only,
            exclude: self.keys.exclude,
            allow_env: self.allow_env,
            allow_default: self.allow_default,
            force: self.force,
        };
        let path_for = |session: &Session, stem: &str| match &self.out {
            Some(path) if path == Path::new("-") => None,
            Some(path) => Some(path.clone()),
            None => Some(session.default_pull_path(stem, self.format.unwrap_or(Format::Tfvars))),
        };
        let (path, pulled);
        if let Some(name) = &self.varset {
            let set = match &snapshot {
                Some(snapshot) => snapshot.pick_set(name)?,
                None => session.fetch_set(name).await?,
            };
            // No workspace's name has a dot, so no workspace's file is replaced.
            path = path_for(&session, &format!("set.{}", file_stem(&set.name.path())));
            pulled = session.pull_set(&set, &request, path.as_deref())?;
        } else {
            let address = self.workspace.address.as_ref();
            let fetched = match &snapshot {
                Some(snapshot) => session.pick(snapshot, address)?,
                None => session.fetch(address).await?,
            };
            session = in_module_of(&session, &fetched)?;
            path = path_for(&session, &fetched.workspace.name);
            pulled = session.pull(&fetched, &request, path.as_deref())?;
        }
        match path {
            Some(path) => terminal.show(&summary(
                &session,
                &pulled,
                &path,
                &session.workdir.environment.directory,
            ))?,
            None => terminal.show_file(&pulled.text)?,
        }
        if self.strict && !pulled.unavailable.is_empty() {
            return Err(Diagnostic::error(
                Code::ValueUnavailable,
                format!(
                    "--strict: no value for {}",
                    counted(pulled.unavailable.len(), "secret")
                ),
            )
            .into());
        }
        Ok(Status::outstanding_if(!pulled.stand_ins.is_empty()))
    }
}

/// `module` is the way from the user's directory to the module's.
pub(super) fn summary(session: &Session, pulled: &Pulled, path: &Path, module: &Path) -> Page {
    let placeholders = Some(pulled.unavailable.len())
        .filter(|&count| count > 0)
        .map(|count| format!(" and {}", counted(count, "placeholder")));
    let mut page = Page::of(format!(
        "Wrote {}{} to {}",
        counted(pulled.assigned, "variable"),
        placeholders.unwrap_or_default(),
        path.display()
    ));
    if pulled.is_fit_for_import {
        let mut command = session.workdir.directory.tool.program().to_owned();
        let mut path = path.to_owned();
        if !module.as_os_str().is_empty() {
            command += &format!(" {}", argument("-chdir", module));
            path = path
                .strip_prefix(module)
                .map(Path::to_owned)
                .or_else(|_| std::path::absolute(&path))
                .unwrap_or(path);
        }
        page.line(
            PLAIN,
            format!(
                "Import with: {command} import {} ADDRESS ID",
                argument("-var-file", &path)
            ),
        );
    }
    page
}

/// `flag=path` for bash and PowerShell alike. Unless it is quoted whole, PowerShell splits it at a dot.
fn argument(flag: &str, path: &Path) -> String {
    let text = format!("{flag}={}", path.display());
    if cfg!(windows) {
        return shell_word(&text).into_owned();
    }
    // PowerShell takes curly quotes for straight ones.
    if !text.contains(['"', '$', '`', '\\', '!', '“', '”', '„']) {
        format!("\"{text}\"")
    } else if !text.contains(['\'', '‘', '’', '‚', '‛']) {
        format!("'{text}'")
    } else {
        shell_word(&text).into_owned()
    }
}
