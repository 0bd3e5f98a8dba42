import { check } from "../../engine/files.ts";
import type { Problem } from "../../model/place.ts";
import { plural } from "../../model/words.ts";
import { type FileFlags, type GlobalFlags, pathsOf } from "../flags.ts";
import { type Colors, EXIT, printResult } from "../output.ts";
import { columns } from "../render/columns.ts";
import { paragraphs } from "../render/paragraphs.ts";
import { renderProblems } from "../render/problems.ts";

interface Report {
  readonly clusters: readonly {
    readonly name: string;
    readonly region: string;
    readonly version: string | null;
    readonly format: string;
    readonly nodeGroups: readonly { readonly name: string; readonly kind: string }[];
  }[];
  readonly problems: readonly Problem[];
}

const errorsIn = ({ problems }: Report): number => problems.filter(({ severity }) => severity === "error").length;

export async function checkCommand(paths: readonly string[], flags: GlobalFlags & FileFlags): Promise<number> {
  const { clusters, problems } = await check(pathsOf(paths, flags));
  const report: Report = {
    clusters: clusters.map(({ name, region, version = null, format, nodeGroups }) => ({
      name,
      region,
      version,
      format,
      nodeGroups: nodeGroups.map(({ name, kind }) => ({ name, kind })),
    })),
    problems,
  };
  await printResult(flags.output, report, render, (data) => data);
  return errorsIn(report) > 0 ? EXIT.failed : EXIT.done;
}

function render(report: Report, colors: Colors): string {
  const { clusters, problems } = report;
  const errors = errorsIn(report);
  const rows = clusters.map(({ name, region, version, format, nodeGroups }) => [
    name,
    region,
    version ?? "not given",
    format,
    nodeGroups.map(({ name, kind }) => (kind === "managed" ? name : `${name} (${kind})`)).join(", ") || "none",
  ]);
  const head = ["CLUSTER", "REGION", "VERSION", "FORMAT", "NODE GROUPS"].map(colors.bold);
  return paragraphs(
    rows.length > 0 ? columns([head, ...rows]) : [],
    problems.length > 0 ? [renderProblems(problems, colors)] : [],
    [
      problems.length > 0
        ? `${plural(errors, "error")}, ${plural(problems.length - errors, "warning")}.`
        : "No problems.",
    ],
  );
}
