//! Finding the target's agent pools, teams, keys and connections for those that the source names.

use std::collections::{BTreeMap, BTreeSet};

use crate::format::map::NameMap;
use crate::model::settings::{Reference, SETTINGS, Setting, Settings, Stage};
use crate::plan::current::Current;
use crate::plan::intent::choices::{Choices, Kind};
use crate::remedy::Remedy;
use crate::text::listed;
use crate::{Code, Diagnostic};

pub(super) struct References<'a> {
    current: &'a Current,
    map: &'a NameMap,
    unmatched: BTreeSet<(Reference, String)>,
}

impl<'a> References<'a> {
    pub fn new(current: &'a Current, map: &'a NameMap) -> Self {
        Self {
            current,
            map,
            unmatched: BTreeSet::new(),
        }
    }

    /// The target's kind and name for something. `None` if the map drops it or nothing matches.
    pub fn counterpart(&mut self, kind: Reference, name: &str) -> Option<(Reference, String)> {
        let mapped = self.map.translate(kind, name);
        if let Some(mapped) = mapped {
            for kind in kind.alternatives() {
                match self.current.names.find(kind, mapped) {
                    Some(found) => return Some((kind, found)),
                    // The token may be unable to list what the map names by ID.
                    None if mapped != name && kind.is_id(mapped) => {
                        return Some((kind, mapped.to_owned()));
                    }
                    None => {}
                }
            }
        }
        // Agent mode cannot do without a pool.
        if mapped.is_some() || kind == Reference::AgentPool {
            self.unmatched.insert((kind, name.to_owned()));
        }
        None
    }

    /// The settings that are to move, with the target's names in them.
    pub fn settings(&mut self, source: &Settings, choices: &Choices) -> Settings {
        let server = self.current.server();
        let mut settings = Settings::default();
        let mut drops_repository = false;
        for (setting, value) in source.iter() {
            let is_vcs = setting.stage == Stage::Vcs;
            if !choices.moves(if is_vcs { Kind::Vcs } else { Kind::Settings }) {
                continue;
            }
            let is_supported = server.has_setting(setting.name)
                || is_vcs && server.has_setting("vcs-repo.identifier");
            match (setting.refers_to, value.as_str()) {
                (None, Some(version)) if setting.name == "terraform-version" => {
                    settings.set(setting, self.map.terraform_version(version).into());
                }
                (Some(kind), Some(name)) if is_supported => {
                    // An inherited pool is the target organization's own affair, if it knows inheritance.
                    if source.inherits(setting)
                        && setting
                            .inherited_when
                            .is_some_and(|(flag, _)| server.has_setting(flag))
                    {
                        continue;
                    }
                    let Some((kind, name)) = self.counterpart(kind, name) else {
                        drops_repository |= is_vcs;
                        continue;
                    };
                    for naming in SETTINGS
                        .iter()
                        .filter(|other| other.refers_to == Some(kind))
                    {
                        settings.set(naming, name.as_str().into());
                    }
                }
                // The other kind of VCS connection has taken this place already.
                _ if settings.reports(setting.name) => {}
                _ => settings.set(setting, value.clone()),
            }
        }
        // A source without a repository is matched too.
        if choices.moves(Kind::Vcs)
            && let Some(identifier) = Setting::named("vcs-repo.identifier")
        {
            settings.set(identifier, source.get(identifier.name).clone());
        }
        let kept = settings
            .iter()
            .filter(|(setting, _)| !drops_repository || setting.stage != Stage::Vcs);
        kept.map(|(setting, value)| (setting, value.clone()))
            .collect()
    }

    /// One error for everything that has found no counterpart.
    pub fn unmatched(&self) -> Option<Diagnostic> {
        if self.unmatched.is_empty() {
            return None;
        }
        let mut offers = BTreeMap::new();
        for (kind, _) in &self.unmatched {
            let names = listed(
                kind.alternatives()
                    .into_iter()
                    .flat_map(|kind| self.current.names.all(kind)),
            );
            let names = if names.is_empty() {
                "none that the token can see"
            } else {
                &names
            };
            offers.insert(
                kind.noun(),
                format!("The target's {}s: {names}", kind.noun()),
            );
        }
        let things = listed(
            self.unmatched
                .iter()
                .map(|(kind, name)| format!("{} \"{name}\"", kind.noun())),
        );
        let problem = Diagnostic::error(
            Code::Unmatched,
            format!("The target has no counterpart for {things}"),
        )
        .detail(offers.into_values().collect::<Vec<_>>().join("\n"))
        .help("Fill in the target's names or IDs in a map, or null to go without.");
        Some(problem.remedy(Remedy::Map(NameMap::blanks(&self.unmatched))))
    }
}
