# This comment is the team's own, and is never uploaded.
replicas = 6

#: Added to every resource
tags = {
  team = "shop" # so is this one
}

zones = ["eu-west-1a", "eu-west-1b"]
