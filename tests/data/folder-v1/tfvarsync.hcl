format-version = 1
host           = "tfe.example.test"
organization   = "acme"

selection {
  name = "*"
}

defaults {
  auto-apply        = false
  description       = null
  execution-mode    = "inherited"
  working-directory = null

  vcs-repo {
    identifier = null
  }
}

project "Shop" {
  tag-bindings = {
    owner = "sales"
  }
}
