terraform {
  required_version = ">= 1.5"
}

locals {
  # Named as the CLI's flags are.
  options = { for name, value in {
    "account"             = var.account
    "allow-replace"       = var.allow_replace
    "drain-timeout"       = var.drain_timeout
    "expiry"              = var.expiry
    "force-eviction"      = var.force_eviction
    "parallel"            = var.parallel
    "profile"             = var.profile
    "prune"               = var.prune
    "region"              = var.region
    "source-address"      = var.source_address
    "upgrade-latest"      = var.upgrade_latest
    "upgrade-node-groups" = var.upgrade_node_groups
  } : name => value if value != null && value != false }

  # Each value is joined to its flag, so that none can be taken for a flag. The cluster's own file comes last, which is
  # the argument that a failure quotes.
  arguments = concat(
    var.program,
    ["apply", "--yes"],
    [for name, value in local.options : value == true ? "--${name}" : "--${name}=${value}"],
    [for waiver in var.accept : "--accept=${waiver}"],
    [for path in local.paths : "--file=${path}"],
    var.content == null ? [] : ["--file=-"],
  )

  environment = merge(var.environment, { for name, value in {
    DAYTWO_SERVER = var.server
    DAYTWO_TOKEN  = var.token
    # The here-document puts this line's end back.
    CLUSTER_FILE = try(trimsuffix(var.content, "\n"), "")
  } : name => value if value != null })

  # A provisioner has no standard input, and only for that is there a shell. It expands the variable once and reads
  # nothing in it as code. `exec` lets an interrupt reach daytwo itself.
  shell = ["/bin/sh", "-c", "exec \"$@\" <<END\n$CLUSTER_FILE\nEND", "sh"]

  # One sensitive value would hide all of the provisioner's output, and with it why an apply failed. Neither state nor
  # output holds a provisioner's environment, so the mark can go.
  run = jsondecode(nonsensitive(sensitive(jsonencode({
    words       = concat(local.shell, local.arguments)
    environment = local.environment
  }))))
}

resource "terraform_data" "apply" {
  triggers_replace = {
    files    = local.digests
    options  = local.options
    accept   = var.accept
    server   = var.server
    triggers = var.triggers
    # Applying an unchanged file is harmless, and missing a change is not.
    unreadable = local.is_followed ? null : timestamp()
  }

  provisioner "local-exec" {
    interpreter = slice(local.run.words, 0, length(local.run.words) - 1)
    command     = local.run.words[length(local.run.words) - 1]
    environment = local.run.environment
    quiet       = true
  }

  lifecycle {
    precondition {
      condition     = var.file != null || var.content != null
      error_message = "Give the cluster file's path in `file`, or its text in `content`."
    }
    precondition {
      condition     = length(local.missing) == 0
      error_message = "Cannot read ${join(", ", local.missing)}. Check the path. Give a file that Terraform makes as `content`."
    }
  }
}
