//! The library's entry points. Each job is a function in a file of its own.

use std::path::{Path, PathBuf};

use super::apply::{self, Apply, PreparedApply};
use super::diff::Side;
use super::edit::{Destination, PreparedEdit};
use super::export::{self, Export, Exported};
use super::get;
use super::list::List;
use super::migrate::{Migration, PreparedMigration};
use super::pull::{Pull, Pulled};
use super::run::{Launch, Run};
use super::sets::{self, FetchedSet};
use super::survey::{Survey, SurveySource};
use super::{
    Session, audit, check, diff, edit, list, login, migrate, pull, run, snapshot, survey, workspace,
};
use crate::audit::{Audit, Report};
use crate::diff::{Change, Focus, PairedDiff};
use crate::format::{Format, VariableFile};
use crate::model::{Address, Category, Fetched, Host, Location, Module, Organization, Part};
use crate::plan::intent::Edit;
use crate::report::listing::Listed;
use crate::report::sets::SetListing;
use crate::server::Client;
use crate::{Diagnostic, Result};

impl Session {
    /// The directory's root module, if it has one. Fails if a declaration cannot be read.
    pub fn module(&self) -> Result<Option<&Module>> {
        self.workdir.module()
    }

    /// Completes `address` from the directory and the environment. `None` is the directory's workspace.
    pub fn locate(&self, address: Option<&Address>) -> Result<Location> {
        self.workdir.locate(address)
    }

    /// A client for `host`, with the token that Terraform would use, or else ours.
    pub async fn client(&self, host: &Host) -> Result<Client> {
        self.servers.client(host).await
    }

    /// Reads a workspace and its variable sets. `None` is the directory's workspace.
    pub async fn fetch(&self, address: Option<&Address>) -> Result<Fetched> {
        workspace::fetch(self, address).await
    }

    /// Each value that a run of the workspace gets, where it comes from and what it hides.
    pub fn list(&self, fetched: &Fetched, request: &List) -> Result<Vec<Listed>> {
        list::list(self, fetched, request)
    }

    /// The same for many workspaces, but without stored arguments, which may name another module's files.
    ///
    /// The rows are made as they are asked for, sorted by workspace, category and key. A workspace in
    /// [`Organization::unreadable`] has none.
    pub fn list_all<'a>(
        &'a self,
        organization: &'a Organization,
        request: &'a List,
    ) -> impl Iterator<Item = Listed> + Clone + 'a {
        list::list_all(self, organization, request)
    }

    /// The value that a run gets for one key. Fails if there is none, or if it cannot or must not be shown.
    pub fn get(&self, fetched: &Fetched, category: &Category, key: &str) -> Result<Listed> {
        get::get(self, fetched, category, key)
    }

    /// Every variable set of the session's organization, attached or not.
    pub async fn list_sets(&self) -> Result<SetListing> {
        sets::list_sets(self).await
    }

    /// Reads one of those sets, by its name, `PROJECT/NAME` or its ID.
    pub async fn fetch_set(&self, name: &str) -> Result<FetchedSet> {
        sets::fetch_set(self, name).await
    }

    /// A set's own variables.
    pub fn list_set(&self, set: &FetchedSet, request: &List) -> Vec<Listed> {
        list::list_set(self, set, request)
    }

    /// Like [`Session::pull`], for a set's own variables.
    pub fn pull_set(
        &self,
        set: &FetchedSet,
        request: &Pull,
        path: Option<&Path>,
    ) -> Result<Pulled> {
        pull::pull_set(self, set, request, path)
    }

    /// In the data directory, where Terraform neither loads nor uploads it.
    pub fn default_pull_path(&self, workspace: &str, format: Format) -> PathBuf {
        pull::default_pull_path(self, workspace, format)
    }

    /// Renders the variables, and with a `path` replaces that file. Warnings go to the observer.
    pub fn pull(&self, fetched: &Fetched, request: &Pull, path: Option<&Path>) -> Result<Pulled> {
        pull::pull(self, fetched, request, path)
    }

    /// Works out what `request`'s command must be given, and fails if it would see wrong values.
    /// `ask` is called with the name of each secret that nobody has supplied.
    pub async fn prepare_run(
        &self,
        request: &Run,
        ask: impl Fn(&str) -> Result<Option<String>>,
    ) -> Result<Launch> {
        run::prepare_run(self, request, ask).await
    }

    /// Checks the values that a run of the workspace gets against the module. Errors would fail a run.
    ///
    /// If the module has `validation` blocks, this starts `terraform` or `tofu` to judge them.
    pub fn check(&self, fetched: &Fetched) -> Result<Vec<Diagnostic>> {
        check::check(self, fetched)
    }

    /// Checks variable files against the module. They beat the environment's `TF_VAR_x`. A later file wins.
    pub fn check_files(&self, files: &[VariableFile]) -> Result<Vec<Diagnostic>> {
        check::check_files(self, files)
    }

    /// Like [`Session::check_files`], but a file that Terraform would refuse is a finding too.
    pub fn check_paths(&self, paths: &[PathBuf]) -> Result<Vec<Diagnostic>> {
        check::check_paths(self, paths)
    }

    /// Like [`Session::fetch`], with names for the agent pool and the like, whose IDs mean nothing elsewhere.
    pub async fn fetch_with_names(&self, address: Option<&Address>) -> Result<Fetched> {
        diff::fetch_with_names(self, address).await
    }

    /// The differences in meaning. Two workspaces are also compared on flags, descriptions and settings.
    ///
    /// Of a snapshot, it takes the workspace at `address`, else the other side's, else the one that
    /// [`Session::pick`] would. Two snapshots and no `address` are compared whole.
    pub fn diff(
        &self,
        left: &Side,
        right: &Side,
        address: Option<&Address>,
    ) -> Result<Vec<Change>> {
        self.diff_within(left, right, address, &Focus::default())
    }

    /// Like [`Session::diff`], for some keys only.
    pub fn diff_within(
        &self,
        left: &Side,
        right: &Side,
        address: Option<&Address>,
        focus: &Focus,
    ) -> Result<Vec<Change>> {
        diff::diff(self, left, right, address, focus)
    }

    /// Compares each workspace with the one whose name has the same text in place of the `*`.
    pub async fn diff_many(
        &self,
        left: &SurveySource,
        right: &SurveySource,
        focus: &Focus,
    ) -> Result<PairedDiff> {
        diff::diff_many(self, left, right, focus).await
    }

    /// Reads workspaces and their sets, and with `parts` what else is attached to them.
    pub async fn survey(&self, survey: &Survey, parts: &[Part]) -> Result<Organization> {
        survey::survey(self, survey, parts).await
    }

    /// One workspace of a snapshot: the one at `address`, else the directory's, else its only one.
    pub fn pick(&self, snapshot: &Organization, address: Option<&Address>) -> Result<Fetched> {
        survey::pick(self, snapshot, address)
    }

    /// The text of a snapshot, without any secret. An incomplete scan is refused.
    pub fn snapshot(&self, organization: Organization) -> Result<String> {
        snapshot::render(self, organization)
    }

    /// Writes a snapshot. It replaces only a snapshot of the same organization that covers nothing more.
    pub fn save_snapshot(&self, organization: Organization, path: &Path) -> Result<()> {
        snapshot::save(self, organization, path, snapshot::Replace::IfNothingIsLost)
    }

    /// Writes a snapshot in place of any other snapshot.
    pub fn replace_snapshot(&self, organization: Organization, path: &Path) -> Result<()> {
        snapshot::save(self, organization, path, snapshot::Replace::AnySnapshot)
    }

    /// Writes an organization as a folder of plain files, or brings such a folder up to date.
    ///
    /// An incomplete scan is refused, and so is overwriting an edit that neither the server nor git has.
    pub async fn export(
        &self,
        organization: Organization,
        folder: &Path,
        request: &Export,
    ) -> Result<Exported> {
        export::export(self, organization, folder, request).await
    }

    /// Plans to make the organization that `source` names match it.
    pub async fn prepare_apply(
        &self,
        source: Organization,
        request: Apply,
    ) -> Result<PreparedApply> {
        apply::prepare_apply(self, source, request).await
    }

    /// The same for the folder or the snapshot at `path`. A fault in a folder is reported with its file and line.
    pub async fn prepare_apply_from(&self, path: &Path, request: Apply) -> Result<PreparedApply> {
        apply::prepare_apply_from(self, path, request).await
    }

    /// Finds drift, broken rules and hints. It only ever reads.
    pub async fn audit(&self, survey: &Survey, audit: Audit) -> Result<Report> {
        audit::audit(self, survey, audit).await
    }

    /// The same, with the snapshot or the folder at `path` in place of [`Audit::baseline`].
    ///
    /// For a large snapshot this is faster than opening it first, and takes about half the memory.
    pub async fn audit_against(
        &self,
        survey: &Survey,
        audit: Audit,
        path: &Path,
    ) -> Result<Report> {
        audit::audit_against(self, survey, audit, path).await
    }

    /// Takes the changes that `selectors` choose into the baseline at `path`, and reports what is left.
    ///
    /// That file stands in for [`Audit::baseline`], and nothing else is written. An incomplete scan is refused.
    pub async fn accept(
        &self,
        survey: &Survey,
        audit: Audit,
        path: &Path,
        selectors: &[String],
    ) -> Result<Report> {
        audit::accept(self, survey, audit, path, selectors).await
    }

    /// Reads the destination and plans the edit. Fails with every problem that can be known beforehand.
    pub async fn prepare_edit<'a>(
        &'a self,
        destination: &'a Destination,
        edit: &'a Edit,
    ) -> Result<PreparedEdit<'a>> {
        edit::prepare_edit(self, destination, edit).await
    }

    /// Reads both ends and plans. Fails with every problem that can be known before the first write.
    pub async fn prepare_migration(&self, migration: Migration) -> Result<PreparedMigration> {
        migrate::prepare_migration(self, migration).await
    }

    /// Writes the blanks for a migration's missing secrets, and returns how many there are.
    /// A file that exists may have been filled in, so it is never replaced.
    pub fn write_secrets_template(
        &self,
        migration: &PreparedMigration,
        path: &Path,
    ) -> Result<usize> {
        migrate::write_template(self, migration, path)
    }

    /// Verifies `token`, stores it in the OS keyring, and returns whose it is.
    pub async fn login(&self, host: &Host, token: &str) -> Result<String> {
        login::login(self, host, token).await
    }

    /// Removes the host's token from the OS keyring, and returns whether there was one.
    pub async fn logout(&self, host: &Host) -> Result<bool> {
        login::logout(self, host).await
    }
}
