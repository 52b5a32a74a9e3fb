//! The variables that an apply wants in one workspace or set.

use std::collections::BTreeSet;

use super::{Application, Applier};
use crate::format::secrets::Holder;
use crate::model::{Aspect, Category, Target, Topic, Variable};
use crate::plan::desired::{DesiredVariable, DesiredVariables};
use crate::{Code, Diagnostic};

/// One workspace or set, in the source and on the server.
pub(super) struct Sides<'a> {
    /// Under the source's name.
    pub described: &'a Target,
    /// Under the server's name. `None` if it is to be created.
    pub present: Option<&'a Target>,
    pub holder: Holder,
}

impl Applier<'_> {
    pub(super) fn variables(&mut self, sides: &Sides) -> DesiredVariables {
        let application = self.application;
        let Application {
            source,
            current,
            secrets,
            ..
        } = application;
        let wanted = source.variables_in(sides.described);
        let stored = sides
            .present
            .map_or(&[][..], |target| current.organization.variables_in(target));
        let is_selected = |variable: &Variable, code| {
            let topic = Topic::Variable(variable.subject());
            let mut names = [sides.described].into_iter().chain(sides.present);
            sides.present.is_none() || names.any(|target| application.selects(target, code, &topic))
        };

        let mut desired = DesiredVariables::new();
        let taken: BTreeSet<_> = wanted.iter().map(Variable::subject).collect();
        for variable in wanted {
            let present = Variable::find(stored, &variable.subject());
            let code = match (present, &variable.text) {
                (None, _) => Code::VariableRemoved,
                (Some(_), None) => Code::SecretRewritten,
                (Some(_), Some(_)) => Code::VariableChanged,
            };
            let is_unwritable = matches!(variable.category, Category::Other(_))
                && present.is_some_and(|present| present.text == variable.text);
            if is_unwritable || !is_selected(variable, code) {
                continue;
            }
            let holders = std::slice::from_ref(&sides.holder);
            let filled = secrets.fill(
                variable,
                holders,
                &taken,
                &mut self.desired.remarks.plan.notes,
            );
            let variable = match present {
                Some(present) if variable.text.is_none() => self.in_place_of(present, filled),
                _ => filled,
            };
            let holder = sides.holder.clone();
            desired.insert(
                variable.subject(),
                DesiredVariable::Copy { variable, holder },
            );
        }

        for extra in stored
            .iter()
            .filter(|stored| !taken.contains(&stored.subject()))
        {
            if !is_selected(extra, Code::VariableAdded) {
                continue;
            }
            let topic = Topic::Variable(extra.subject());
            let mut names = [sides.described].into_iter().chain(sides.present);
            let is_named =
                names.any(|target| application.names_addition(target, Code::VariableAdded, &topic));
            if source.says(sides.described, Aspect::Variables(extra.category.clone())) {
                self.is_extra_named |= is_named;
                self.extras += 1;
                desired.insert(extra.subject(), DesiredVariable::Unlisted);
            } else if application.prunes() || is_named {
                let extension = if extra.category == Category::Env {
                    ".env"
                } else {
                    ".tfvars"
                };
                let summary = format!(
                    "{} is not pruned: there is no {extension} file to lack it",
                    extra.subject()
                );
                let note = Diagnostic::note(Code::NotCompared, summary).help(
                    "To let it be pruned, add an empty file. To keep it, put it in that file.",
                );
                // An export would have written the file, so the variable has been added since.
                if is_named || source.is_as_exported(sides.described) {
                    self.desired
                        .remarks
                        .leave_outstanding(sides.described, note);
                } else {
                    self.desired.remarks.note(sides.described, note);
                }
            }
        }
        desired
    }

    /// For a secret or a look-alike that the source only lists, and that the server has. Its value stays as it is
    /// unless it has been supplied and may be overwritten.
    fn in_place_of(&mut self, present: &Variable, mut listed: Variable) -> Variable {
        let Application { source, policy, .. } = self.application;
        if present.sensitive {
            // If it was a look-alike, someone has made it sensitive, which is all to the good.
            return Variable {
                sensitive: true,
                ..listed
            };
        }
        if listed.text.is_some() && policy.overwrites.admits(&listed.key) {
            return listed;
        }
        listed.text = None;
        let as_it_is = Variable {
            description: listed.description.clone(),
            is_secret: true,
            ..present.clone()
        };
        if listed.sensitive && source.folder.is_some() {
            // Moving a variable into a block that says so is how a folder makes it sensitive.
            Variable {
                sensitive: true,
                ..as_it_is
            }
        } else if listed.sensitive || policy.comparison.differs(present, &listed) {
            // A snapshot shows that it is no longer the same, and the planner says so.
            listed
        } else {
            self.desired.remarks.secrets_not_compared += 1;
            as_it_is
        }
    }
}
