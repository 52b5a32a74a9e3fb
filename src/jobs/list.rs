//! Listing effective values.

use super::Session;
use super::inputs::unread_arguments;
use super::sets::FetchedSet;
use super::workspace::in_module_of;
use crate::model::{
    Category, Effective, Fetched, Inputs, KeyFilter, Module, Organization, Sources, tf_var,
};
use crate::report::listing::{Listing, View, rows};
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

impl List {
    fn view<'a>(&'a self, session: &'a Session) -> View<'a> {
        View {
            keys: KeyFilter {
                only: self.only.clone(),
                exclude: self.exclude.clone(),
            },
            value: self.value.as_deref(),
            module: session.workdir.partial_module(),
            masking: session.partial_masking(),
        }
    }
}

pub(super) fn list(session: &Session, fetched: &Fetched, request: &List) -> Result<Listing> {
    let (listing, gaps) = list_with_gaps(session, fetched, request)?;
    session
        .observer()
        .report(gaps.into_iter().map(Diagnostic::into_warning));
    Ok(listing)
}

pub(super) fn list_set(session: &Session, set: &FetchedSet, request: &List) -> Listing {
    let view = View {
        module: None,
        ..request.view(session)
    };
    Listing::of_one(rows(
        &set.alone.workspace.name,
        &set.alone.effective(),
        Inputs::default(),
        &view,
    ))
}

/// The listing, and the sources of values that could not be read.
pub(super) fn list_with_gaps(
    session: &Session,
    fetched: &Fetched,
    request: &List,
) -> Result<(Listing, Vec<Diagnostic>)> {
    let here = in_module_of(session, fetched)?;
    let (view, effective) = (request.view(&here), fetched.effective());
    let given = |name: &str| here.workdir.environment.get(name).map(str::to_owned);
    let is_wanted = |key: &str| is_contested(key, &effective, view.module);
    let mut inputs = fetched.inputs_where(here.workdir.module()?, &view.masking, &given, is_wanted);
    let gaps = std::mem::take(&mut inputs.gaps);
    let variables = rows(&fetched.workspace.name, &effective, inputs, &view);
    Ok((Listing::of_one(variables), gaps))
}

pub(super) fn list_all(session: &Session, organization: &Organization, request: &List) -> Listing {
    let view = request.view(session);
    let (mut variables, mut incomplete) = (Vec::new(), None);
    for workspace in organization.workspaces.values() {
        let effective = organization.effective(workspace);
        incomplete =
            incomplete.or_else(|| Some(unread_arguments(&effective)?.source(&workspace.name)));
        let mut contested = effective.clone();
        contested
            .retain(|rivals| is_contested(&rivals.winner.variable.key, &effective, view.module));
        let sources = Sources::stored(
            &contested,
            organization.server.precedence.files,
            view.module,
        );
        variables.extend(rows(
            &workspace.name,
            &effective,
            sources.resolve(&view.masking),
            &view,
        ));
    }
    session.observer().report(incomplete);
    Listing {
        variables,
        unreadable: organization.unreadable.clone(),
        is_of_many: true,
    }
}

/// Whether more than the stored variables may decide the key. Evaluating the others again would double the work.
fn is_contested(key: &str, effective: &[Effective], module: Option<&Module>) -> bool {
    let Some(module) = module else { return false };
    tf_var::key(key).is_some()
        || module.auto_values.contains_key(key)
        || Effective::find(effective, &Category::Env, &tf_var::name(key)).is_some()
}
