//! Listing effective values.

mod rows;

use rows::Lister;

use super::Session;
use super::inputs::unread_arguments;
use super::sets::FetchedSet;
use super::workspace::in_module_of;
use crate::model::{
    Category, Effective, Fetched, Inputs, Module, Organization, Sources, Workspace, tf_var,
};
use crate::report::listing::Listed;
use crate::{Diagnostic, Result};

/// Which variables to list. The default is all.
#[derive(Clone, Debug, Default)]
pub struct List {
    /// Globs for the keys to take. Empty takes all.
    pub only: Vec<String>,
    /// Globs for the keys to leave.
    pub exclude: Vec<String>,
    /// A glob that the value must match. A masked value never does.
    pub value: Option<String>,
}

pub(super) fn list(session: &Session, fetched: &Fetched, request: &List) -> Result<Vec<Listed>> {
    let (rows, gaps) = list_with_gaps(session, fetched, request)?;
    session
        .observer()
        .report(gaps.into_iter().map(Diagnostic::into_warning));
    Ok(rows)
}

pub(super) fn list_set(session: &Session, set: &FetchedSet, request: &List) -> Vec<Listed> {
    let mut lister = Lister::new(request, None, session.partial_masking());
    lister.rows(
        &set.alone.workspace.name,
        &set.alone.effective(),
        Inputs::default(),
    )
}

/// The rows, and the sources of values that could not be read.
pub(super) fn list_with_gaps(
    session: &Session,
    fetched: &Fetched,
    request: &List,
) -> Result<(Vec<Listed>, Vec<Diagnostic>)> {
    let here = in_module_of(session, fetched)?;
    let (module, effective) = (here.workdir.module()?, fetched.effective());
    let mut lister = Lister::new(request, module, here.partial_masking());
    let given = |name: &str| here.workdir.environment.get(name).map(str::to_owned);
    let is_wanted = |key: &str| is_contested(key, &effective, module);
    let mut inputs = fetched.inputs_where(module, &lister.masking, &given, is_wanted);
    let gaps = std::mem::take(&mut inputs.gaps);
    Ok((
        lister.rows(&fetched.workspace.name, &effective, inputs),
        gaps,
    ))
}

pub(super) fn list_all<'a>(
    session: &'a Session,
    organization: &'a Organization,
    request: &'a List,
) -> impl Iterator<Item = Listed> + Clone + 'a {
    let workspaces = organization.workspaces.values();
    let unread = |workspace: &Workspace| {
        Some(unread_arguments(&organization.effective(workspace))?.source(&workspace.name))
    };
    session
        .observer()
        .report(workspaces.clone().find_map(unread));
    let mut lister = Lister::new(
        request,
        session.workdir.partial_module(),
        session.partial_masking(),
    );
    workspaces.flat_map(move |workspace| {
        let effective = organization.effective(workspace);
        let is_wanted = |rivals: &&Effective| {
            is_contested(&rivals.winner.variable.key, &effective, lister.module)
        };
        let contested: Vec<_> = effective.iter().filter(is_wanted).cloned().collect();
        let files = organization.server.precedence.files;
        let inputs = Sources::stored(&contested, files, lister.module).resolve(&lister.masking);
        lister.rows(&workspace.name, &effective, inputs)
    })
}

/// Whether more than the stored variables may decide the key. Evaluating the others again would double the work.
fn is_contested(key: &str, effective: &[Effective], module: Option<&Module>) -> bool {
    let Some(module) = module else { return false };
    tf_var::key(key).is_some()
        || module.auto_values.contains_key(key)
        || Effective::find(effective, &Category::Env, &tf_var::name(key)).is_some()
}
