//! A workspace's settings: each product's defaults, and what it accepts.

use serde_json::{Value as Json, json};

use super::api::Api;
use super::reply::Reply;
use crate::{Product, Workspace};

/// The writable attributes that a product has, with their defaults.
pub(super) fn defaults(product: Product) -> Json {
    if product == Product::Terrapod {
        return json!({
            "auto-apply": false, "execution-mode": "local", "terraform-version": "latest",
            "working-directory": "", "trigger-prefixes": [],
        });
    }
    let mut settings = json!({
        "description": null, "working-directory": null, "terraform-version": "latest", "execution-mode": "remote", "vcs-repo": null,
        "auto-apply": false, "queue-all-runs": false, "allow-destroy-plan": true, "speculative-enabled": true,
        "file-triggers-enabled": true, "structured-run-output-enabled": true, "trigger-prefixes": [], "trigger-patterns": [],
        "global-remote-state": false, "source-name": null, "source-url": null,
    });
    let newer = match product {
        Product::Hcp => json!({
            "assessments-enabled": false, "auto-apply-run-trigger": false, "project-remote-state": false, "hyok-enabled": false,
            "auto-destroy-at": null, "auto-destroy-activity-duration": null, "inherits-project-auto-destroy": true,
        }),
        Product::OlderTfe => json!({ "assessments-enabled": false, "description": "" }),
        Product::Otf => json!({
            "auto-apply-run-trigger": false, "structured-run-output-enabled": false, "description": "",
            "trigger-prefixes": null, "trigger-patterns": null,
        }),
        Product::Terrence => json!({
            "assessments-enabled": false, "auto-apply-run-trigger": false, "project-remote-state": false,
            "auto-destroy-at": null, "auto-destroy-activity-duration": null, "inherits-project-auto-destroy": true,
            "queue-all-runs": true,
        }),
        Product::Terrapod | Product::Terrakube => json!({}),
    };
    merge(&mut settings, &newer);
    settings
}

pub(super) fn merge(target: &mut Json, changes: &Json) {
    for (name, value) in changes.as_object().into_iter().flatten() {
        target[name] = value.clone();
    }
}

impl Api<'_> {
    pub(super) fn configured(
        &self,
        mut workspace: Workspace,
        data: &Json,
    ) -> Result<Workspace, Reply> {
        let (attributes, relationships, known) = (
            &data["attributes"],
            &data["relationships"],
            defaults(self.profile.product),
        );
        let inherits_settings = matches!(self.profile.product, Product::Hcp | Product::Terrence);
        workspace.updated = Some(jiff::Timestamp::now());
        for (name, value) in attributes.as_object().into_iter().flatten() {
            match name.as_str() {
                "name" => workspace.name = value.as_str().unwrap_or_default().to_owned(),
                "source-name" | "source-url" => {}
                "labels" if self.profile.is(Product::Terrapod) => {
                    workspace.bindings = serde_json::from_value(value.clone()).unwrap_or_default();
                }
                "vcs-repo" if value.is_object() && known.get(name).is_some() => {
                    merge(workspace.settings.entry(name).or_insert(Json::Null), value)
                }
                _ if known.get(name).is_some() || name == "agent-pool-id" => {
                    drop(workspace.settings.insert(name.clone(), value.clone()))
                }
                _ => {}
            }
        }
        if attributes
            .get("auto-destroy-activity-duration")
            .is_some_and(Json::is_string)
        {
            workspace
                .settings
                .insert("inherits-project-auto-destroy".into(), false.into());
        }
        match (
            attributes["setting-overwrites"]["execution-mode"]
                .as_bool()
                .filter(|_| inherits_settings),
            attributes.get("execution-mode"),
        ) {
            (Some(true), None) => {
                return Err(Reply::invalid(
                    "An overwritten execution mode needs a value",
                ));
            }
            (Some(false), None) => workspace
                .settings
                .retain(|name, _| name != "execution-mode" && name != "agent-pool-id"),
            _ => {}
        }
        if self.profile.has_projects()
            && let Some(project) = relationships.get("project")
        {
            workspace.project =
                self.known(&workspace.organization, "projects", &project["data"]["id"])?;
        }
        if inherits_settings && let Some(bindings) = relationships.get("tag-bindings") {
            workspace.bindings.clear();
            self.bind(&mut workspace, &bindings["data"]);
        }
        if attributes.get("operations").is_some() && attributes.get("execution-mode").is_some() {
            return Err(Reply::invalid(
                "Send operations or execution-mode, not both",
            ));
        }
        self.validate(&workspace).map(|()| workspace)
    }

    fn validate(&self, workspace: &Workspace) -> Result<(), Reply> {
        let setting = |name: &str| workspace.settings.get(name).unwrap_or(&Json::Null);
        let (organization, repository, versions) = (
            &workspace.organization,
            setting("vcs-repo"),
            &self.world.terraform_versions,
        );
        let is_taken = |other: &Workspace| {
            other.id != workspace.id
                && other.organization == *organization
                && other.name.eq_ignore_ascii_case(&workspace.name)
        };
        let filters = ["trigger-prefixes", "trigger-patterns"]
            .iter()
            .filter(|name| {
                setting(name)
                    .as_array()
                    .is_some_and(|list| !list.is_empty())
            })
            .count();
        let has_regex = repository["tags-regex"]
            .as_str()
            .is_some_and(|regex| !regex.is_empty());
        let problems = [
            (
                workspace.name.is_empty()
                    || !workspace
                        .name
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
                "Name is invalid",
            ),
            (
                setting("terraform-version").as_str().is_some_and(|wanted| {
                    wanted != "latest"
                        && !versions.is_empty()
                        && !versions.iter().any(|known| known == wanted)
                }),
                "Terraform version is not available",
            ),
            (
                self.profile.is(Product::Otf)
                    && setting("terraform-version")
                        .as_str()
                        .is_some_and(|version| {
                            version != "latest"
                                && !version.starts_with(|c: char| c.is_ascii_digit())
                        }),
                "invalid engine version",
            ),
            (
                self.profile.is(Product::Terrapod) && setting("execution-mode") == "remote",
                "execution-mode must be 'local' or 'agent'",
            ),
            (
                (setting("execution-mode") == "agent") != setting("agent-pool-id").is_string(),
                "An agent pool goes with agent mode, and only with it",
            ),
            (
                filters + usize::from(has_regex) > 1
                    || has_regex && *setting("file-triggers-enabled") != false,
                "Only one kind of trigger may be set",
            ),
            (
                *setting("global-remote-state") == true && *setting("project-remote-state") == true,
                "State is shared globally or by project",
            ),
            (
                repository.is_object()
                    && repository["oauth-token-id"].is_string()
                        == repository["github-app-installation-id"].is_string(),
                "A repository needs one connection",
            ),
        ];
        if self.world.workspaces.iter().any(is_taken) {
            return Err(Reply::error(
                if self.profile.is(Product::Otf) {
                    409
                } else {
                    422
                },
                "Name has already been taken",
            ));
        }
        if let Some((_, detail)) = problems.iter().find(|(applies, _)| *applies) {
            return Err(Reply::invalid(detail));
        }
        let references = [
            ("agent-pools", setting("agent-pool-id")),
            ("oauth-tokens", &repository["oauth-token-id"]),
        ];
        references
            .iter()
            .filter(|(_, id)| id.is_string())
            .try_for_each(|(kind, id)| self.known(organization, kind, id).map(drop))
    }
}
