"""Drives the server at TFE_ADDRESS with HashiCorp's Python client.

It leaves the project "Web" with the workspaces "web" and "api", their variables and two sets.
"""

# The client's options take Python names as well as the API's, and mypy sees only the API's.
# mypy: disable-error-code=call-arg

import os

from pytfe import TFEClient, TFEConfig
from pytfe import models as m
from pytfe.errors import NotFound

ORGANIZATION = "acme"
TERRAFORM, ENV = m.CategoryType.TERRAFORM, m.CategoryType.ENV

tfe = TFEClient(TFEConfig(address=os.environ["TFE_ADDRESS"], token=os.environ["TFE_TOKEN"]))


def names(found):
    return sorted(item.name for item in found)


def values(found):
    return {item.key: item.value for item in found}


def is_gone(read, *arguments):
    try:
        read(*arguments)
    except NotFound:
        return True
    return False


def workspace_names(**filters):
    return names(tfe.workspaces.list(ORGANIZATION, m.WorkspaceListOptions.model_validate(filters)))


def tour_projects():
    project = tfe.projects.create(ORGANIZATION, m.ProjectCreateOptions(name="Draft"))
    tfe.projects.update(project.id, m.ProjectUpdateOptions(name="Web", description="Shop front"))
    assert tfe.projects.read(project.id).description == "Shop front"
    assert names(tfe.projects.list(ORGANIZATION)) == ["Default Project", "Web"]
    assert names(tfe.projects.list(ORGANIZATION, m.ProjectListOptions(name="web"))) == ["Web"]

    spare = tfe.projects.create(ORGANIZATION, m.ProjectCreateOptions(name="Spare"))
    tfe.projects.delete(spare.id)
    assert is_gone(tfe.projects.read, spare.id)
    return project


def tour_workspaces(project):
    def create(name, **options):
        return tfe.workspaces.create(ORGANIZATION, m.WorkspaceCreateOptions(name=name, **options))

    web, api, old, older = create("web", project=project), create("draft"), create("old"), create("older")
    tfe.workspaces.update("draft", m.WorkspaceUpdateOptions(name="api"), organization=ORGANIZATION)
    tfe.workspaces.update_by_id(api.id, m.WorkspaceUpdateOptions(name="api", auto_apply=True))
    assert tfe.workspaces.read("api", organization=ORGANIZATION).auto_apply
    tfe.projects.move_workspaces(project.id, [api.id])
    assert workspace_names(project_id=project.id) == ["api", "web"]
    assert workspace_names(wildcard_name="*er") == ["older"]
    assert workspace_names(search="old", page_size=1) == ["old", "older"]

    assert tfe.workspaces.lock(web.id, m.WorkspaceLockOptions(reason="tour")).locked
    assert not tfe.workspaces.unlock(web.id).locked

    tfe.workspaces.delete("old", organization=ORGANIZATION)
    tfe.workspaces.safe_delete_by_id(older.id)
    assert is_gone(tfe.workspaces.read_by_id, old.id)
    assert workspace_names() == ["api", "web"]
    return web, api


def tour_tags(project, web, api):
    tfe.workspaces.add_tags(web.id, m.WorkspaceAddTagsOptions(tags=[m.Tag(name=name) for name in ["eu", "a", "b"]]))
    tfe.workspaces.remove_tags(web.id, m.WorkspaceRemoveTagsOptions(tags=[m.Tag(name="a")]))
    ids = {tag.name: tag.id for tag in tfe.organization_tags.list(ORGANIZATION)}
    tfe.organization_tags.delete(ORGANIZATION, m.OrganizationTagsDeleteOptions(ids=[ids["b"]]))
    assert names(tfe.workspaces.list_tags(web.id)) == ["eu"]
    assert workspace_names(tags="eu") == ["web"]
    tfe.organization_tags.add_workspaces(ORGANIZATION, ids["eu"], m.AddWorkspacesToTagOptions(workspace_ids=[api.id]))
    assert workspace_names(tags="eu") == ["api", "web"]

    team, stage = m.TagBinding(key="team", value="web"), m.TagBinding(key="stage", value="prod")
    tfe.projects.add_tag_bindings(project.id, m.ProjectAddTagBindingsOptions(tag_bindings=[team]))
    tfe.workspaces.add_tag_bindings(web.id, m.WorkspaceAddTagBindingsOptions(tag_bindings=[stage]))
    assert values(tfe.projects.list_tag_bindings(project.id)) == {"team": "web"}
    assert values(tfe.workspaces.list_tag_bindings(web.id)) == {"stage": "prod"}
    assert values(tfe.workspaces.list_effective_tag_bindings(web.id)) == {"stage": "prod", "team": "web"}
    tfe.workspaces.delete_all_tag_bindings(web.id)
    tfe.projects.delete_tag_bindings(project.id)
    assert values(tfe.workspaces.list_effective_tag_bindings(web.id)) == {}


def tour_variables(web):
    def create(key, value, category=TERRAFORM, **flags):
        return tfe.variables.create(web.id, m.VariableCreateOptions(key=key, value=value, category=category, **flags))

    size, spare = create("size", "small"), create("spare", "x")
    create("region", "own")
    create("zones", '["a", "b"]', hcl=True)
    secret = create("TOKEN", "hunter2", ENV, sensitive=True)
    tfe.variables.update(web.id, size.id, m.VariableUpdateOptions(value="large"))
    assert tfe.variables.read(web.id, size.id).value == "large"
    assert not tfe.variables.read(web.id, secret.id).value
    tfe.variables.delete(web.id, spare.id)
    assert sorted(values(tfe.variables.list(web.id))) == ["TOKEN", "region", "size", "zones"]


def tour_sets(project, web, api):
    sets, set_variables = tfe.variable_sets, tfe.variable_set_variables

    def create(name):
        return sets.create(ORGANIZATION, m.VariableSetCreateOptions.model_validate({"name": name, "global": False}))

    def store(owner, key, value):
        options = m.VariableSetVariableCreateOptions(key=key, value=value, category=TERRAFORM)
        return set_variables.create(owner.id, options)

    common, policy, spare = create("common"), create("policy"), create("spare")
    sets.update(policy.id, m.VariableSetUpdateOptions(priority=True))
    assert sets.read(policy.id).priority
    store(common, "owner", "web team")
    region, unwanted = store(policy, "region", "us"), store(policy, "unwanted", "x")
    set_variables.update(policy.id, region.id, m.VariableSetVariableUpdateOptions(value="eu"))
    assert set_variables.read(policy.id, region.id).value == "eu"
    set_variables.delete(policy.id, unwanted.id)
    assert values(set_variables.list(policy.id)) == {"region": "eu"}

    for each in [common, spare]:
        sets.apply_to_projects(each.id, m.VariableSetApplyToProjectsOptions(projects=[project]))
    sets.remove_from_projects(spare.id, m.VariableSetRemoveFromProjectsOptions(projects=[project]))
    sets.apply_to_workspaces(policy.id, m.VariableSetApplyToWorkspacesOptions(workspaces=[web, api]))
    sets.remove_from_workspaces(policy.id, m.VariableSetRemoveFromWorkspacesOptions(workspaces=[api]))
    sets.update_workspaces(spare.id, m.VariableSetUpdateWorkspacesOptions(workspaces=[api]))
    assert names(sets.list_for_project(project.id)) == ["common"]
    assert names(sets.list_for_workspace(api.id)) == ["common", "spare"]
    sets.delete(spare.id)
    assert names(sets.list(ORGANIZATION)) == ["common", "policy"]
    assert values(tfe.variables.list_all(api.id)) == {"owner": "web team"}


def main():
    assert tfe.organizations.read(ORGANIZATION).name == ORGANIZATION
    project = tour_projects()
    web, api = tour_workspaces(project)
    tour_tags(project, web, api)
    tour_variables(web)
    tour_sets(project, web, api)


main()
