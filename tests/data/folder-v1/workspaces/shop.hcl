name    = "shop"
project = "Shop"
tags    = ["prod"]
tag-bindings = {
  tier = "web"
}

settings {
  auto-apply        = true
  execution-mode    = "local"
  terraform-version = "1.9.8"
}

variable "api_token" {
  left-out = true
}

variable "db_password" {
  sensitive   = true
  description = "Rotated every month"
}

variable "odd key" {
  value = "[1]"
  hcl   = true
}

env "CERTIFICATE" {
  value = "line one\nline two\n"
}
