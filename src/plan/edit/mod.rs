//! Planning writes to one workspace or set.

mod push;
mod single;

pub use push::Push;
pub use single::{Set, TextSource};

use crate::check::against_module;
use crate::diff::Comparison;
use crate::model::{Assignments, Capabilities, Category, Effective, Module, Origin, Target, Variable, tf_var};
use crate::plan::step::Plan;
use crate::{Code, Diagnostic, Result};

/// What to write to a workspace or a set.
pub enum Edit {
    /// Make it match files.
    Push(Push),
    /// Change one variable.
    Set(Set),
    /// Delete one variable, even a secret.
    Unset(Category, String),
}

/// A workspace or a set as it stands.
pub(crate) struct Store<'a> {
    pub target: Target,
    pub own: &'a [Variable],
    /// For a workspace, the winner of each key.
    pub effective: Vec<Effective<'a>>,
    pub server: &'a Capabilities,
    pub module: Option<&'a Module>,
    pub comparison: Comparison<'a>,
}

impl Store<'_> {
    /// A plan made to verify an earlier one leaves secrets out: they never compare equal.
    pub fn plan(&self, edit: &Edit, is_verification: bool) -> Result<Plan> {
        let mut plan = Plan::default();
        match edit {
            Edit::Push(push) => self.push(push, push.update_secrets && !is_verification, &mut plan),
            Edit::Set(set) => self.set(set, is_verification, &mut plan)?,
            Edit::Unset(category, key) => self.unset(category, key, &mut plan)?,
        }
        plan.refuse_shared_keys(&self.target, self.own, self.server);
        plan.checked()
    }

    fn own(&self, category: &Category, key: &str) -> Option<&Variable> {
        self.own
            .binary_search_by(|variable| variable.identity().cmp(&(category, key)))
            .ok()
            .map(|index| &self.own[index])
    }

    /// What a run gets for the key, if not the store's own variable, and where from.
    fn inherited(&self, category: &Category, key: &str) -> Option<(Variable, String)> {
        let winner = |category, key: &str| Effective::find(&self.effective, category, key).map(|rivals| rivals.winner);
        if let Some(winner) = winner(category, key) {
            return (!winner.is_own()).then(|| (winner.variable.clone(), winner.origin().to_string()));
        }
        let is_outranked = self.module.is_some_and(|module| module.auto_values.contains_key(key));
        let env = winner(&Category::Env, &tf_var::name(key))
            .filter(|_| *category == Category::Terraform && !is_outranked)?
            .variable;
        let hcl = match self.module.and_then(|module| module.declarations.get(key)) {
            Some(declaration) => declaration.reads_text_as_hcl(),
            None => env.text.as_ref().is_some_and(|text| text.trim_start().starts_with(['[', '{'])),
        };
        Some((Variable { key: key.to_owned(), category: Category::Terraform, hcl, ..env.clone() }, env.subject()))
    }

    /// Whether the stored value, or the one that runs get in its absence, is a secret.
    fn holds_secret(&self, category: &Category, key: &str) -> bool {
        self.own(category, key).is_some_and(|own| own.sensitive)
            || self.inherited(category, key).is_some_and(|(winner, _)| winner.text.is_none())
    }

    fn write(&self, own: Option<&Variable>, wanted: Variable, plan: &mut Plan) {
        let (steps, subject) = (plan.steps.len(), wanted.subject());
        let is_exposed = !wanted.sensitive && wanted.text.is_some() && self.comparison.masking.hides(&wanted);
        let hidden_by = self.priority_winner(&wanted);
        match self.server.spell(&wanted, self.target.syntax(self.server)) {
            Ok(spelled) => plan.write_variable(&self.target, own, spelled, &self.comparison),
            Err(reason) => {
                let problem = Diagnostic::error(Code::Unsupported, format!("{subject} cannot be stored: {reason}"));
                plan.notes.push(problem.subject(&subject).source(&self.target).help(reason.way_out()));
            }
        }
        if plan.steps.len() == steps {
            return;
        }
        if is_exposed {
            let warning = Diagnostic::warning(
                Code::ReadableSecret,
                format!("{subject} looks like a secret, and will be readable"),
            );
            plan.notes.push(warning.subject(&subject).help("Pass --sensitive to store it as one."));
        }
        plan.notes.extend(hidden_by.map(|origin| {
            Diagnostic::warning(Code::HiddenByPriority, format!("Runs will not see {subject}: {origin} hides it"))
                .subject(&subject)
        }));
    }

    fn priority_winner(&self, variable: &Variable) -> Option<Origin> {
        let rivals = Effective::find(&self.effective, &variable.category, &variable.key)?;
        let beats_own = rivals.hidden.iter().any(|candidate| candidate.is_own());
        (rivals.winner.has_priority() || beats_own).then(|| rivals.winner.origin())
    }

    /// What the module has to say about the values that are about to be written.
    fn check(&self, category: &Category, values: &Assignments, plan: &mut Plan) {
        let Some(module) = self.module.filter(|_| *category == Category::Terraform) else { return };
        let module = Module { declarations: module.declarations.clone(), ..Module::default() };
        let findings = against_module(values, Vec::new(), &module, self.comparison.masking);
        plan.notes.extend(findings.into_iter().filter(|finding| finding.code != Code::MissingValue));
    }
}

fn flag_is_fixed(own: &Variable) -> Diagnostic {
    let stored = if own.is_expression() { "HCL" } else { "a string" };
    Diagnostic::error(Code::Conflict, format!("{} is sensitive, so its HCL flag cannot change", own.subject()))
        .subject(own.subject())
        .detail(format!("It is stored as {stored}."))
        .help("Check the new value's type. If that is really to change, the variable must be unset and stored anew.")
}
