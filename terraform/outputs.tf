output "id" {
  description = "Is new after each run, and known only once that has succeeded. It is not the taskset's id."
  value       = terraform_data.apply.id
}
