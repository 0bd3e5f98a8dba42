import { type Command, InvalidArgumentError, Option } from "commander";
import { clusterName, lazily, matching, repeated } from "./parts.ts";

/** Commander hands a bare `--cluster` the next word, which may have been meant as a file. */
function nameOfCluster(value: string, earlier?: string | true): string {
  const { existsSync, statSync } = process.getBuiltinModule("node:fs");
  const isFile = existsSync(value) && statSync(value).isFile() && !process.argv.includes(`--cluster=${value}`);
  if (isFile || /^-$|^(?!arn:).*[./]/.test(value)) {
    throw new InvalidArgumentError(
      "That looks like a file, and --cluster reads none. Leave one of them out, or name a cluster as --cluster=NAME.",
    );
  }
  if (earlier !== undefined && earlier !== value) throw new InvalidArgumentError("Give --cluster only once.");
  return clusterName(value);
}

const forClusters = (flags: string, description: string): Option =>
  new Option(flags, description).conflicts(["write", "keepOld", "file"]);

export function addTolerationsCommand(program: Command): void {
  program
    .command("migrate-tolerations")
    .description("move workloads from the IoT Edge node's old taint to its new one; shows a diff unless told to write")
    .argument("[file...]", "manifests or Helm values, as YAML or JSON; - is standard input")
    .option("-f, --file <file>", "the same, as a flag", repeated)
    .addOption(new Option("--write", "rewrite the files; standard input goes to standard output").conflicts("check"))
    .option("--check", "exit with 1 if anything still needs the change")
    .option("--keep-old", "add the new toleration beside the old one, for a switch with no gap")
    .addOption(
      forClusters(
        "--cluster [name]",
        "list the live workloads that need it, in an EKS cluster or by kubeconfig",
      ).argParser(nameOfCluster),
    )
    .addOption(forClusters("--kubeconfig <file>", "list them by this kubeconfig"))
    .addOption(forClusters("--context <name>", "list them by this context"))
    .addOption(
      forClusters("-n, --namespace <name>", "list only this namespace's").argParser(
        matching(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, "Give a namespace's name, in lower case."),
      ),
    )
    .action(lazily(async () => (await import("../commands/migrate-tolerations.ts")).migrateTolerationsCommand));
}
