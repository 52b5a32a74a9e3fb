//! Every stored way in which a run gets a variable: as itself, as `TF_VAR_x`, or as a `-var` argument.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use crate::model::arguments::{Argument, STORED_ARGUMENTS, split_words};
use crate::model::capabilities::FileRank;
use crate::model::{Candidate, Category, Effective, Origin, Subject, Variable, tf_var};

#[derive(Default)]
pub(super) struct Supplies<'a> {
    /// The winner first.
    pub by_key: BTreeMap<String, Vec<Supply<'a>>>,
    /// Stored arguments that are withheld, or that name a file.
    pub unread: Vec<Subject>,
}

pub(super) struct Supply<'a> {
    /// What it comes to in the category that was asked for.
    pub variable: Cow<'a, Variable>,
    stored: Candidate<'a>,
}

impl<'a> Supplies<'a> {
    pub fn of(category: &Category, effective: &[Effective<'a>], files: FileRank) -> Self {
        let mut supplies = Self::default();
        let all = || effective.iter().flat_map(Effective::candidates);
        for stored in all().filter(|stored| stored.variable.category == *category) {
            supplies.sources(&stored.variable.key).push(Supply {
                variable: Cow::Borrowed(stored.variable),
                stored: *stored,
            });
        }
        if *category != Category::Terraform {
            return supplies;
        }

        for stored in all().filter(|stored| stored.variable.category == Category::Env) {
            if let Some(key) = tf_var::key(&stored.variable.key) {
                supplies.sources(key).push(Supply {
                    variable: Cow::Owned(tf_var::as_terraform(stored.variable, None)),
                    stored: *stored,
                });
            }
        }
        for name in STORED_ARGUMENTS {
            if let Some(rivals) = Effective::find(effective, &Category::Env, name) {
                supplies.add_arguments(rivals.winner, files);
            }
        }
        supplies
    }

    fn sources(&mut self, key: &str) -> &mut Vec<Supply<'a>> {
        self.by_key.entry(key.to_owned()).or_default()
    }

    fn add_arguments(&mut self, stored: Candidate<'a>, files: FileRank) {
        let Some(words) = stored.variable.text.as_deref().and_then(split_words) else {
            return self.unread.push(stored.variable.subject());
        };
        for argument in Argument::parse_all(words) {
            match argument {
                Argument::Variable { key, text } => {
                    // Terraform reads an argument's text as it reads that of `TF_VAR_x`.
                    let as_env = Variable {
                        key: tf_var::name(&key),
                        text: Some(text),
                        ..stored.variable.clone()
                    };
                    let variable = Cow::Owned(tf_var::as_terraform(&as_env, None));
                    let sources = self.sources(&key);
                    let is_beaten = |source: &Supply| {
                        source.stored.variable.category == Category::Terraform
                            && source.stored.has_priority()
                            && files == FileRank::BelowStored
                    };
                    let place = sources
                        .iter()
                        .take_while(|source| is_beaten(source))
                        .count();
                    sources.insert(place, Supply { variable, stored });
                }
                Argument::File(_) => self.unread.push(stored.variable.subject()),
                Argument::Malformed | Argument::Other => {}
            }
        }
        self.unread.dedup();
    }
}

impl Supply<'_> {
    /// The stored variable, if it is a set's.
    pub fn in_a_set(&self) -> Option<&Variable> {
        self.stored.set.map(|_| self.stored.variable)
    }

    pub fn is_readable(&self) -> bool {
        !self.variable.sensitive && self.stored.origin() != Origin::Undecided
    }
}

impl fmt::Display for Supply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stored.origin().fmt(f)?;
        if self.stored.variable.category != self.variable.category {
            write!(f, ", through {}", self.stored.variable.subject())?;
        }
        Ok(())
    }
}
