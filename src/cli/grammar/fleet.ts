import { type Command, Option } from "commander";
import { acrossRegions, lazily, onCluster, oneOf, repeated, withReadingFlags } from "./parts.ts";

export function addFleetCommands(program: Command): void {
  withReadingFlags(acrossRegions(program.command("status")))
    .description("show every cluster's version, support, stale AMIs, add-ons and health")
    .argument("[pattern]", "only the clusters with this in their names")
    .option("--all-profiles", "every AWS profile; or repeat --profile")
    .option("--forecast", "say whether each stale group would roll safely")
    .addOption(
      new Option("--sort <column>", "(default: cluster)").choices(["cluster", "region", "version", "support", "stale"]),
    )
    .option("--desc", "in reverse order")
    .option("--detailed-exitcode", "exit with 2 if anything is stale, unhealthy or past standard support")
    .action(lazily(async () => (await import("../commands/status.ts")).statusCommand));

  const status = oneOf("PASSING", "WARNING", "ERROR", "UNKNOWN");
  withReadingFlags(onCluster(program.command("upgrade-check")))
    .description("show what stands between a cluster and the next Kubernetes version")
    .option(
      "--category <category>",
      "of the insights (default: UPGRADE_READINESS)",
      oneOf("UPGRADE_READINESS", "MISCONFIGURATION", "ROLLBACK_READINESS"),
    )
    .option("--status <status>", "only the insights with it; repeatable", (value, earlier?: string[]) =>
      repeated(status(value), earlier),
    )
    .option("--show-passing", "list the insights that pass too")
    .option("--id <insight>", "show one insight in full, by its id, the start of that, or a part of its name")
    .option("--detailed-exitcode", "exit with 2 if the cluster is not ready")
    .action(lazily(async () => (await import("../commands/upgrade-check.ts")).upgradeCheckCommand));
}
