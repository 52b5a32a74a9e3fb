# Rules for `tfvarsync audit 'acme/*' --rules rules.hcl`.

# A rule that selects nothing in particular holds for every workspace.
rule "everywhere" {
  # Variable sets that must apply, by any route.
  sets = ["aws-defaults"]

  # Terraform variables, as a run would get them: those from sets count.
  variables {
    sensitive = ["*_password", "*_token"]
  }

  # Env variables take the same attributes.
  env {
    required  = ["AWS_REGION"]
    forbidden = ["TF_LOG*"]
  }
}

rule "production" {
  # A workspace must pass each selector that is given:
  workspaces = ["*-prod"]           # one of these globs,
  except     = ["legacy-*"]         # none of these,
  projects   = ["Shop", "Platform"] # one of these projects,
  tags       = ["prod"]             # and all these tags, each flat, a key or key=value.

  # Named as in a snapshot. Quote a name with a dot: "vcs-repo.branch".
  settings = { auto-apply = false }

  # A list of choices, in which a string is a glob. "" allows a setting to be unset.
  allowed_settings = {
    execution-mode    = ["remote", "agent"]
    "vcs-repo.branch" = ["", "main", "release/*"]
  }

  variables {
    required = ["region"]
    values   = { region = "eu-west-1" }

    # Choices and globs here too. null allows a variable to be absent.
    allowed_values = { instance_type = ["m*", "c*", null] }
  }
}

rule "network" {
  workspaces = ["network-*"]

  # The version takes a constraint, as in required_version.
  settings = { terraform-version = ">= 1.5, < 2" }
}
