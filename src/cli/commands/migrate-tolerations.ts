import { DaytwoError } from "../../model/errors.ts";
import { type ClusterReport, kubeFromKubeconfig, strandedWorkloads } from "../../tolerations/cluster.ts";
import { hasError, migrateFiles } from "../../tolerations/files.ts";
import { type FileFlags, type GlobalFlags, pathsOf } from "../flags.ts";
import { colorsFor, EXIT, end, printResult, show, warn } from "../output.ts";
import { renderProblems } from "../render/problems.ts";
import { diffForTerminal, forTerminal, renderFiles, renderWorkloads } from "../render/tolerations.ts";

interface Flags extends GlobalFlags, FileFlags {
  readonly write?: boolean;
  readonly check?: boolean;
  readonly keepOld?: boolean;
  readonly cluster?: string | true;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
}

export async function migrateTolerationsCommand(paths: readonly string[], flags: Flags): Promise<number> {
  if ((flags.cluster ?? flags.kubeconfig ?? flags.context) === undefined) {
    if (flags.namespace) throw new DaytwoError("--namespace is for live workloads. Add --cluster, or leave it out.");
    return inFiles(pathsOf(paths, flags), flags);
  }
  if (paths.length > 0) throw new DaytwoError("Files and a cluster cannot be read in one run. Leave one of them out.");
  const report = await readCluster(flags);
  for (const { resource, reason } of report.unread) warn(`The list lacks ${resource}. ${reason}`);
  await printResult(flags.output, report, (data, colors) => renderWorkloads(data, colors, flags.plain));
  return report.unread.length > 0 || (flags.check && report.workloads.length > 0) ? EXIT.failed : EXIT.done;
}

async function inFiles(paths: readonly string[], { write, check, keepOld = false, output }: Flags): Promise<number> {
  const mode = write ? "write" : check ? "check" : "diff";
  const report = await migrateFiles(paths, mode, keepOld);
  const { stdout, stderr } = process;
  if (output === "table") {
    for (const { diff, text } of report.files) {
      if (diff) stdout.write(stdout.isTTY ? diffForTerminal(diff, colorsFor(stdout)) : diff);
      if (text) stdout.write(stdout.isTTY ? forTerminal(text) : text);
    }
    show(stderr, report.problems, renderProblems);
    // A diff or a manifest has standard output to itself.
    const isTaken = mode === "diff" || (mode === "write" && paths.includes("-"));
    const changed = report.files.map(({ file, changes }) => ({ file, changes }));
    show(isTaken ? stderr : stdout, { ...report, files: changed }, (data) => renderFiles(data, mode));
  }
  const isPending = check && (report.problems.length > 0 || report.files.some(({ changes }) => changes.length > 0));
  return end(output, { code: isPending || hasError(report.problems) ? EXIT.failed : EXIT.done, data: report });
}

async function readCluster(flags: Flags): Promise<ClusterReport> {
  const { cluster, kubeconfig, context, namespace } = flags;
  if (typeof cluster === "string") {
    if ((kubeconfig ?? context) !== undefined) {
      throw new DaytwoError("Name the cluster in one way: with --cluster NAME for EKS, or by kubeconfig and context.");
    }
    // Only this way needs the AWS SDK.
    const { withContext } = await import("../with-context.ts");
    return withContext(flags, async (aws) => strandedWorkloads((await aws.reach({ name: cluster })).kube, namespace));
  }
  if (kubeconfig === "" || context === "") {
    throw new DaytwoError("--kubeconfig or --context is empty. Give it a value, or leave it out.");
  }
  if (flags.account ?? flags.region ?? flags.profile) {
    throw new DaytwoError(
      "--account, --region and --profile do not apply to a kubeconfig. Give --cluster a name, or leave them out.",
    );
  }
  const kube = await kubeFromKubeconfig({ kubeconfig, context });
  show(process.stderr, `Reading the context ${kube.context}, at ${new URL(kube.server).origin}.`, (line) => line);
  return strandedWorkloads(kube, namespace);
}
