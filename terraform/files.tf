# Finds what an apply will read, so that an edit to any of it shows in the plan. Terraform cannot run a program while
# planning without a provider, so this follows the keys that src/spec/blueprint/addon-document.ts reads.

locals {
  given   = jsondecode(nonsensitive(sensitive(jsonencode({ paths = concat(var.more_files, [var.file]), content = var.content }))))
  paths   = [for path in local.given.paths : path == "-" ? "./-" : pathexpand(path) if path != null]
  missing = [for path in local.paths : path if !can(file(path))]

  # By the names that daytwo gives them.
  texts = merge(
    { for path in distinct(local.paths) : path => try(file(path), "") },
    local.given.content == null ? {} : { "-" = local.given.content },
  )

  # yamldecode takes one document at a time. One that it cannot read has no JSON.
  addon_documents = flatten([for path, text in local.texts : [
    for document in split("\u0000", replace(text, "/(?m)^---(\\s|$)/", "\u0000$1")) :
    { folder = dirname(path), json = try(jsonencode(yamldecode(document)), null) }
    if can(regex("(?im)^[^#\\n]*\\bkind\\b.*addon", document))
  ]])
  is_followed = alltrue([for document in local.addon_documents : document.json != null])

  # daytwo reads keys in any letter case, and a list as several documents.
  artifacts = flatten([for document in local.addon_documents : [
    for addon in flatten([jsondecode(join("", [
      for token in regexall("\"(?:[^\"\\\\]|\\\\.)*\":?|[^\"]+", document.json) : endswith(token, ":") ? lower(token) : token
    ]))]) : { folder = document.folder, keys = try(addon.spec.artifact.artifact, addon.spec.template, {}) }
  ] if document.json != null])

  written = flatten([for artifact in local.artifacts : [
    for key in ["paths", "chartpath", "valuespaths", "yamlfile", "chartfile", "valuesfile"] : [
      for entry in flatten([try(artifact.keys[key], [])]) :
      { folder = artifact.folder, path = try(replace(try(entry.name, entry), "/(?i)^file:///", ""), "") }
    ]
  ]])
  named = toset([
    for each in local.written : startswith(each.path, "/") ? each.path : "${each.folder}/${each.path}" if each.path != ""
  ])

  # fileset reads its folder as a pattern too, so the folder goes into the pattern, escaped.
  inside = { for path in local.named : path => [
    for found in try(fileset("/", "${replace(abspath(path), "/[\\\\*?\\[\\]{}]/", "\\$0")}/**"), []) :
    trimprefix("/${found}", abspath(path))
  ] }

  digests = merge(
    { for path, text in local.texts : (path == "-" ? "(content)" : path) => sha256(text) },
    { for path, names in local.inside : path => try(filesha256(path), sha256(jsonencode({
      for name in names : name => filesha256("${path}${name}") if !contains(split("/", name), ".git")
    }))) },
  )
}
