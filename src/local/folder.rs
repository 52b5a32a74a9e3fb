//! An exported folder on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files;
use crate::format::Source;
use crate::format::folder::{
    self, EXTENSIONS, Files, Folder, MANIFEST, SETS, STATE_EXTENSION, Update, WORKSPACES,
};
use crate::text::{did_you_mean, nearest};
use crate::{Code, Diagnostic, Error, Result};

/// What is in a folder, not yet parsed.
#[derive(Default)]
pub(crate) struct Contents {
    pub files: Files,
    /// By the path without its extension.
    pub states: BTreeMap<String, PathBuf>,
    /// Files that do not belong, or cannot be read.
    pub problems: Vec<Diagnostic>,
}

/// Whether a directory is one of ours, as opposed to one that merely shares a workspace's name.
pub(crate) fn is_one(path: &Path) -> bool {
    let is_ours = |(name, _): &(String, PathBuf)| extension_of(name, WORKSPACES).is_some();
    let has_files =
        |directory| files::list(&path.join(directory)).is_ok_and(|found| found.iter().any(is_ours));
    path.join(MANIFEST).is_file() || has_files(WORKSPACES) || has_files(SETS)
}

fn extension_of<'a>(name: &'a str, directory: &str) -> Option<&'a str> {
    let (_, extension) = name.rsplit_once('.')?;
    (EXTENSIONS.contains(&extension) || extension == STATE_EXTENSION && directory == WORKSPACES)
        .then_some(extension)
}

/// What editors, Terraform and people leave beside the files, and mean nothing by.
fn is_litter(name: &str) -> bool {
    name.starts_with('.')
        || ["~", ".md", ".backup", ".swp"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

impl Contents {
    /// A folder that does not exist is empty.
    pub fn load(root: &Path) -> Result<Self> {
        let mut contents = Self::default();
        let expected = [MANIFEST, WORKSPACES, SETS];
        for name in files::entry_names(root)? {
            if name == MANIFEST {
                contents.add(root, name);
            } else if !expected.contains(&name.as_str())
                && !is_litter(&name)
                && let Some(meant) = nearest(&name, expected)
                    .filter(|meant| meant.contains('.') || root.join(&name).is_dir())
            {
                contents.refuse(&root.join(&name), format!("Did you mean \"{meant}\"?"));
            }
        }
        for directory in [WORKSPACES, SETS] {
            for name in files::entry_names(&root.join(directory))?
                .into_iter()
                .filter(|name| !is_litter(name))
            {
                let relative = format!("{directory}/{name}");
                match extension_of(&name, directory) {
                    Some(_) => contents.add(root, relative),
                    None => contents.refuse(&root.join(relative), suggestion(&name)),
                }
            }
        }
        Ok(contents)
    }

    fn add(&mut self, root: &Path, relative: String) {
        let path = root.join(&relative);
        // A plan shows what it reads, so a pull request must not be able to point at a file of credentials.
        let has_link = path
            .ancestors()
            .take(relative.split('/').count())
            .any(Path::is_symlink);
        if has_link
            && !matches!((path.canonicalize(), root.canonicalize()), (Ok(real), Ok(root)) if real.starts_with(&root))
        {
            let summary = format!("{} is a link that leads out of the folder", path.display());
            return self.problems.push(
                Diagnostic::error(Code::InvalidFile, summary).help("Copy the file instead."),
            );
        }
        match relative.rsplit_once('.') {
            Some((stem, STATE_EXTENSION)) => self.states.extend([(stem.to_owned(), path)]),
            _ => match files::read(&path) {
                Ok(source) => self.files.extend([(relative, source)]),
                Err(error) => self.problems.extend(error),
            },
        }
    }

    fn refuse(&mut self, path: &Path, help: String) {
        let problem = Diagnostic::error(
            Code::InvalidFile,
            format!("{} has no meaning here", path.display()),
        );
        self.problems.push(problem.help(help));
    }

    /// Fails with every fault in every file. A workspace that has only state counts only `with_states`.
    pub fn read(&self, with_states: bool) -> Result<Folder> {
        let stems =
            self.states
                .keys()
                .map(String::as_str)
                .take(if with_states { usize::MAX } else { 0 });
        let folder = folder::read(&self.files, stems);
        let faults = folder
            .as_ref()
            .err()
            .into_iter()
            .flat_map(Error::diagnostics);
        Error::check(self.problems.iter().chain(faults).cloned().collect())?;
        folder
    }

    /// A warning for each variable file that lies beside the two directories, and is not among `meant`.
    pub fn misplaced(root: &Path, meant: &[&Path]) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for (name, path) in files::list(root)? {
            let is_meant = meant
                .iter()
                .any(|other| other.file_name() == path.file_name());
            if (name.ends_with(".tfvars") || name.ends_with(".env"))
                && !is_litter(&name)
                && !is_meant
            {
                let summary = format!("{} is not applied", path.display());
                let warning = Diagnostic::warning(Code::LeftOut, summary);
                warnings.push(
                    warning.help(format!("Only the files under {WORKSPACES} and {SETS} are.")),
                );
            }
        }
        Ok(warnings)
    }

    /// Forgets the files that have faults, and returns them.
    pub fn forget_faulty(&mut self) -> Files {
        let mut faulty = Files::new();
        while let Err(error) = self.read(false) {
            let places: Vec<_> = error
                .diagnostics()
                .iter()
                .filter_map(|problem| problem.source.as_ref())
                .collect();
            let is_named = |file: &Source| places.iter().any(|place| place.starts_with(&file.name));
            let named: Vec<_> = self
                .files
                .iter()
                .filter(|(_, file)| is_named(file))
                .map(|(path, _)| path.clone())
                .collect();
            // Only its .hcl file says which set the other two are of.
            let has_lost_its_name = |path: &str| {
                let stem = folder::stem_of(path);
                path.starts_with(SETS) && named.contains(&format!("{stem}.hcl"))
            };
            // A fault that names no file may be in any.
            let is_faulty =
                |path: &String| named.is_empty() || named.contains(path) || has_lost_its_name(path);
            faulty.extend(self.files.extract_if(.., |path, _| is_faulty(path)));
            if self.files.is_empty() {
                break;
            }
        }
        faulty
    }

    /// For a folder that is to be used, and not merely written to.
    pub fn open(root: &Path) -> Result<Self> {
        let contents = Self::load(root)?;
        if contents.files.is_empty() && contents.states.is_empty() && contents.problems.is_empty() {
            let summary = format!(
                "{} holds no {MANIFEST}, and no file under {WORKSPACES} or {SETS}",
                root.display()
            );
            return Err(Diagnostic::error(Code::NotFound, summary)
                .help("`tfvarsync export` writes such a folder.")
                .into());
        }
        Ok(contents)
    }
}

fn suggestion(name: &str) -> String {
    let stem = name.split('.').next().unwrap_or(name);
    let names = EXTENSIONS.map(|extension| format!("{stem}.{extension}"));
    did_you_mean(name, names.iter().map(String::as_str)).unwrap_or(format!(
        "Only files such as {} belong here.",
        names.join(", ")
    ))
}

impl Update {
    pub fn carry_out(&self, root: &Path) -> Result<()> {
        files::write_all_private(
            self.written
                .iter()
                .map(|(path, text)| (root.join(path), text.as_str())),
        )?;
        for path in self.deleted.iter().map(|path| root.join(path)) {
            std::fs::remove_file(&path).map_err(|error| files::failure("delete", &path, error))?;
        }
        Ok(())
    }
}
