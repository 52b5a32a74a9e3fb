//! `tfvarsync.hcl`: what a folder is of, and what its workspaces have in common.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::entry::Entry;
use super::settings::{self, Written};
use crate::format::Source;
use crate::format::body::{Body, Syntax};
use crate::model::{
    Address, Capabilities, FolderFacts, Host, Organization, Part, Product, Selection,
};
use crate::value::{Number, Value};
use crate::{Code, Diagnostic, Result};

const FORMAT_VERSION: &str = "1";

type Tags = BTreeMap<String, String>;

pub(super) struct Manifest {
    /// With no workspace or set yet.
    pub organization: Organization,
    pub defaults: Written,
    /// The key-value tags that each project gives its workspaces.
    pub project_tags: BTreeMap<String, Tags>,
}

fn format_version() -> Value {
    Number::parse(FORMAT_VERSION)
        .map(Value::Number)
        .expect("the version is a number")
}

pub(super) fn entries(organization: &Organization, defaults: &Written) -> Vec<Entry> {
    let mut entries = vec![Entry::new("format-version", format_version())];
    let facts = organization.folder.as_ref();
    if facts.is_none_or(|facts| facts.names_host) {
        entries.push(Entry::text("host", &organization.host.to_string()));
    }
    if !organization.name.is_empty() {
        entries.push(Entry::text("organization", &organization.name));
    }
    if organization.server.product != Product::Hashicorp
        && let Ok(Json::String(product)) = serde_json::to_value(organization.server.product)
    {
        entries.push(Entry::text("server", &product));
    }
    if facts.is_some_and(|facts| facts.is_flattened) {
        entries.push(Entry::text("variable-sets", "flattened"));
    } else if !organization.parts.contains(&Part::Sets) {
        entries.push(Entry::text("variable-sets", "left-out"));
    }

    let Selection {
        name,
        project,
        tags,
    } = &organization.selection;
    let mut selection = vec![Entry::text("name", name)];
    selection.extend(
        project
            .as_deref()
            .map(|project| Entry::text("project", project)),
    );
    if !tags.is_empty() {
        selection.push(Entry::list("tags", tags));
    }
    entries.push(Entry::block("selection", None, selection));
    entries.push(settings::block("defaults", defaults));

    let mut project_tags: BTreeMap<&String, Tags> = BTreeMap::new();
    for workspace in organization.workspaces.values() {
        if let Some(project) = &workspace.project
            && !workspace.inherited_tag_bindings.is_empty()
        {
            project_tags
                .entry(project)
                .or_default()
                .extend(workspace.inherited_tag_bindings.clone());
        }
    }
    for (project, tags) in project_tags {
        entries.push(Entry::block(
            "project",
            Some(project),
            vec![Entry::map("tag-bindings", &tags)],
        ));
    }
    entries
}

/// A folder that was written by hand may have none, which is the same as an empty one.
pub(super) fn read(source: &Source, problems: &mut Vec<Diagnostic>) -> Result<Manifest> {
    let mut file = Body::parse(source, Syntax::Hcl);
    if let Some(version) = file
        .attribute("format-version")
        .and_then(|item| item.value().ok())
        && version != format_version()
    {
        let summary = format!(
            "{} is of format {version}, and this release reads format {FORMAT_VERSION}",
            source.name
        );
        return Err(Diagnostic::error(Code::InvalidFile, summary)
            .help("Upgrade tfvarsync.")
            .into());
    }
    file.allow_only(&[
        "format-version",
        "host",
        "organization",
        "server",
        "variable-sets",
        "selection",
        "defaults",
        "project",
    ]);
    file.read("format-version", "a number", Some);

    let text = |value: Value| value.as_str().map(str::to_owned);
    let host = file.read("host", "a hostname, with a port if it needs one", |value| {
        text(value)?.parse().ok()
    });
    let name = file.read("organization", "an organization's name", |value| {
        text(value).filter(|name| Address::is_name(name))
    });
    let product = file.read(
        "server",
        "hashicorp, otf, terrapod, terrence or unknown",
        |value| serde_json::from_value(text(value)?.into()).ok(),
    );
    let sets = file.read("variable-sets", "\"flattened\" or \"left-out\"", |value| {
        text(value).filter(|word| word == "flattened" || word == "left-out")
    });

    let mut selection = Selection::named("*");
    if let Some(mut body) = file.only_block("selection") {
        body.allow_only(&["name", "project", "tags"]);
        selection = Selection {
            name: body.string("name").unwrap_or(selection.name),
            project: body.string("project"),
            tags: body.strings("tags").unwrap_or_default(),
        };
        file.faults.append(&mut body.faults);
    }
    let defaults = settings::read(&mut file, "defaults", |_, _| {});
    let mut project_tags = BTreeMap::new();
    for block in file.blocks("project", 1) {
        let mut body = block.body();
        body.allow_only(&["tag-bindings"]);
        project_tags.insert(block.labels[0].clone(), body.text_map("tag-bindings"));
        file.faults.append(&mut body.faults);
    }
    file.faults.sort_by_key(|fault| fault.offset);
    problems.extend(source.refuse(&file.faults).err().into_iter().flatten());

    let mut organization = Organization {
        folder: Some(FolderFacts {
            names_host: host.is_some(),
            is_flattened: sets.as_deref() == Some("flattened"),
            ..FolderFacts::default()
        }),
        server: Capabilities {
            all_vars: false,
            ..Capabilities::of(product.unwrap_or_default())
        },
        ..Organization::empty(
            host.unwrap_or_else(Host::hcp),
            &name.unwrap_or_default(),
            selection,
        )
    };
    if sets.as_deref() != Some("left-out") {
        organization.parts.insert(Part::Sets);
    }
    Ok(Manifest {
        organization,
        defaults,
        project_tags,
    })
}
