//! From a folder's files to an organization.

use std::collections::{BTreeMap, BTreeSet};

use super::manifest::{self, Manifest};
use super::variables::{BLOCKS, Gathered};
use super::{Files, Folder, Layout, MANIFEST, SETS, settings};
use crate::format::body::{Body, Syntax};
use crate::format::{Format, Source};
use crate::model::{Address, Aspect, SetName, Target, Variable, VariableSet, Workspace};
use crate::{Code, Diagnostic, Error, Result};

const OF_WORKSPACES: [&str; 4] = ["project", "tags", "tag-bindings", "inherited-tag-bindings"];
const OF_SETS: [&str; 5] = [
    "description",
    "priority",
    "global",
    "projects",
    "workspaces",
];
/// Where a file leaves one of these out, it says that there are none. Of the others it says nothing.
const COLLECTIONS: [&str; 5] = [
    "tags",
    "tag-bindings",
    "inherited-tag-bindings",
    "projects",
    "workspaces",
];

/// Fails with every fault in every file. `stems` are the workspaces that have only state.
pub(crate) fn read<'a>(
    files: &'a Files,
    stems: impl IntoIterator<Item = &'a str>,
) -> Result<Folder> {
    read_noting(files, stems, None)
}

/// By a workspace or a set, and by a variable or a setting in it, the file and line.
pub(crate) type Places = BTreeMap<(String, String), String>;

/// These take more memory than the folder's meaning does, so they are found only when there is a fault to place.
pub(crate) fn places(files: &Files) -> Result<Places> {
    let mut places = Places::new();
    read_noting(files, [], Some(&mut places))?;
    Ok(places)
}

fn read_noting<'a>(
    files: &'a Files,
    stems: impl IntoIterator<Item = &'a str>,
    places: Option<&mut Places>,
) -> Result<Folder> {
    let mut problems = Vec::new();
    let nothing = Source::new(MANIFEST, String::new());
    let manifest = manifest::read(files.get(MANIFEST).unwrap_or(&nothing), &mut problems)?;
    let mut reader = Reader {
        files,
        layout: Layout {
            defaults: files
                .contains_key(MANIFEST)
                .then(|| manifest.defaults.clone()),
            ..Layout::default()
        },
        manifest,
        places,
        problems,
    };
    let described = files
        .keys()
        .filter(|path| *path != MANIFEST)
        .filter_map(|path| path.rsplit_once('.'));
    for stem in described
        .map(|(stem, _)| stem)
        .chain(stems)
        .collect::<BTreeSet<_>>()
    {
        reader.read_holder(stem);
    }
    Error::check(reader.problems)?;

    let mut organization = reader.manifest.organization;
    organization.sets.sort_by(|a, b| a.name.cmp(&b.name));
    organization.interpret();
    Ok(Folder {
        organization,
        layout: reader.layout,
    })
}

struct Reader<'a> {
    files: &'a Files,
    manifest: Manifest,
    layout: Layout,
    places: Option<&'a mut Places>,
    problems: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn read_holder(&mut self, stem: &str) {
        let file = |extension: &str| self.files.get(&format!("{stem}.{extension}"));
        let (mut gathered, mut unsaid) = (Gathered::default(), Vec::new());
        let earlier_problems = self.problems.len();
        for (extension, format) in [("tfvars", Format::Tfvars), ("env", Format::Dotenv)] {
            match file(extension).map(|source| gathered.add_file(source, format)) {
                Some(outcome) => self.problems.extend(outcome.err().into_iter().flatten()),
                None => unsaid.push(Aspect::Variables(format.category())),
            }
        }

        let (hcl, nothing) = (file("hcl"), Source::new("", String::new()));
        let source = hcl.unwrap_or(&nothing);
        let first_file = hcl
            .or(file("tfvars"))
            .or(file("env"))
            .map_or(stem, |source| &source.name);
        let mut body = Body::parse(source, Syntax::Hcl);
        gathered.add_blocks(&mut body, self.problems.len() == earlier_problems);
        let mut places = vec![(String::new(), first_file.to_owned())];
        places.extend(
            body.items
                .iter()
                .map(|item| (item.name.clone(), item.place())),
        );
        let mut variables = Vec::new();
        for (subject, (variable, place)) in gathered.variables {
            places.push((subject.to_string(), place));
            variables.push(variable);
        }

        let (directory, file_name) = stem.split_once('/').unwrap_or_default();
        let name = body.text("name").unwrap_or(file_name.to_owned());
        let (target, attributes) = if directory == SETS {
            (self.read_set(name, variables, &mut body), &OF_SETS[..])
        } else {
            if !Address::is_name(&name) {
                let summary = format!("\"{name}\" cannot be the name of a workspace");
                let problem = Diagnostic::error(Code::InvalidFile, summary).source(first_file);
                self.problems
                    .push(problem.help("A name holds only letters, digits, - and _."));
            }
            let workspace = Workspace {
                name,
                variables: variables.into(),
                ..Workspace::default()
            };
            (
                self.read_workspace(workspace, &mut body, hcl.is_some(), &mut places),
                &OF_WORKSPACES[..],
            )
        };
        for name in attributes {
            if hcl.is_none() || body.attribute(name).is_none() && !COLLECTIONS.contains(name) {
                unsaid.push(Aspect::Attribute(name));
            }
        }

        if let Some(other) = self.layout.stems.insert(target.clone(), stem.to_owned()) {
            let summary = format!("Both {other} and {stem} describe {target}");
            let problem = Diagnostic::error(Code::InvalidFile, summary).source(first_file);
            self.problems.push(
                problem
                    .help("If one is a copy of the other, give it its own name in its .hcl file."),
            );
        }
        body.faults.sort_by_key(|fault| fault.offset);
        self.problems
            .extend(source.refuse(&body.faults).err().into_iter().flatten());
        if let Some(all) = &mut self.places {
            for (part, place) in places {
                all.insert((target.to_string(), part), place);
            }
        }
        self.layout.in_blocks.extend(
            gathered
                .in_blocks
                .into_iter()
                .map(|subject| (target.clone(), subject)),
        );
        for variable in gathered.typed_plainly {
            self.layout
                .typed_plainly
                .insert((target.clone(), variable.subject()), variable);
        }
        if let Some(facts) = &mut self.manifest.organization.folder {
            facts
                .unsaid
                .extend(unsaid.into_iter().map(|aspect| (target.clone(), aspect)));
        }
    }

    /// The defaults stand for what a file leaves out, and not for a file that is missing.
    fn read_workspace(
        &mut self,
        mut workspace: Workspace,
        body: &mut Body,
        has_file: bool,
        places: &mut Vec<(String, String)>,
    ) -> Target {
        body.allow_only(
            &[
                &["name", "project", "tags", "tag-bindings", "settings"],
                &BLOCKS[..],
            ]
            .concat(),
        );
        workspace.project = body.text("project");
        workspace.tags = body.names("tags");
        workspace.tag_bindings = body.text_map("tag-bindings");
        let own = settings::read(body, "settings", |name, place| {
            places.push((name.to_owned(), place))
        });
        if has_file {
            workspace.settings = settings::meaning(&own, &self.manifest.defaults);
        }
        if let Some(tags) = workspace
            .project
            .as_ref()
            .and_then(|project| self.manifest.project_tags.get(project))
        {
            let inherited = tags
                .iter()
                .filter(|(key, _)| !workspace.tag_bindings.contains_key(*key));
            workspace.inherited_tag_bindings = inherited
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
        }
        let target = Target::Workspace(workspace.name.clone());
        self.manifest
            .organization
            .workspaces
            .insert(workspace.name.clone(), workspace);
        target
    }

    fn read_set(&mut self, name: String, variables: Vec<Variable>, body: &mut Body) -> Target {
        body.allow_only(&[&["name", "owner"], &OF_SETS[..], &BLOCKS[..]].concat());
        let set = VariableSet {
            name: SetName {
                name,
                project: body.text("owner"),
            },
            description: body.text("description").unwrap_or_default(),
            priority: body.flag("priority").unwrap_or_default(),
            global: body.flag("global").unwrap_or_default(),
            projects: body.names("projects"),
            workspaces: body.names("workspaces"),
            variables: variables.into(),
            ..VariableSet::default()
        };
        if set.global && set.name.project.is_some() {
            body.refuse(
                "global",
                "A set that a project owns cannot be global.".to_owned(),
            );
        }
        Target::Set(self.manifest.organization.sets.push_mut(set).name.clone())
    }
}
