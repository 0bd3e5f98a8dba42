variable "file" {
  description = "The path of an eksctl or Rafay cluster file."
  type        = string
  default     = null
}

variable "content" {
  description = "The text of a cluster file, in place of `file` or beside it. Paths in it start at the working directory."
  type        = string
  default     = null

  validation {
    # In base64, since Linux limits a variable's bytes and `length` counts characters.
    condition     = var.content == null ? true : length(base64encode(var.content)) <= 160000
    error_message = "The content travels in an environment variable, and may have 120,000 bytes. Put the rest in `more_files`."
  }
}

variable "more_files" {
  description = "The paths of further files, with Blueprint, Addon or Credentials documents."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "prune" {
  description = "Drain and delete the node groups that the file leaves out."
  type        = bool
  default     = false
  nullable    = false
}

variable "allow_replace" {
  description = "Replace a managed group for what EKS cannot change in place."
  type        = bool
  default     = false
  nullable    = false
}

variable "upgrade_node_groups" {
  description = "Bring each group that has no version of its own to the cluster's."
  type        = bool
  default     = false
  nullable    = false
}

variable "upgrade_latest" {
  description = "Let `latest` and `auto` move what exists already."
  type        = bool
  default     = false
  nullable    = false
}

variable "parallel" {
  description = "Disturb up to this many groups at once. Default 1."
  type        = number
  default     = null
}

variable "force_eviction" {
  description = "Delete a pod whose disruption budget does not let it go."
  type        = bool
  default     = false
  nullable    = false
}

variable "drain_timeout" {
  description = "Give a drain up once no pod has left for this long. Default 15m."
  type        = string
  default     = null
}

variable "source_address" {
  description = "The public address that daytwo comes from, to check new endpoint ranges against."
  type        = string
  default     = null
}

variable "accept" {
  description = "The findings to waive, each as CODE, CODE:OBJECT or all."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "account" {
  description = "Refuse a cluster in any other AWS account."
  type        = string
  default     = null
}

variable "region" {
  description = "The AWS region, where no file gives it."
  type        = string
  default     = null
}

variable "profile" {
  description = "The AWS profile."
  type        = string
  default     = null
}

variable "expiry" {
  description = "Reap the taskset once it has made no progress for this long. Default 5h."
  type        = string
  default     = null
}

variable "server" {
  description = "The URL of a daytwo server. Default: DAYTWO_SERVER, and without that the taskset runs on this machine."
  type        = string
  default     = null
}

variable "token" {
  description = "An operator's token for the server. Default: DAYTWO_TOKEN, which keeps it out of saved plans too."
  type        = string
  default     = null
  sensitive   = true
}

variable "environment" {
  description = "More environment variables for daytwo, such as AWS credentials. A change to them applies nothing."
  type        = map(string)
  default     = {}
  nullable    = false
  sensitive   = true
}

variable "triggers" {
  description = "Any values. The file is applied again when one of them changes."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "program" {
  description = "How to start daytwo, as a program and its first arguments."
  type        = list(string)
  default     = ["daytwo"]
  nullable    = false
}
