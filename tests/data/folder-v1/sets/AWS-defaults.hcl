name        = "AWS defaults"
description = "For everything on AWS"
priority    = true
global      = false
projects    = ["Shop"]
workspaces  = ["network"]
