import type { DesiredCluster } from "../model/desired.ts";
import type { Place, Problem } from "../model/place.ts";
import { type Role, roleOf } from "./documents.ts";
import { readEksctl } from "./eksctl.ts";
import type { InputFile } from "./input.ts";
import { RAFAY_V1_API, readRafayV1 } from "./rafay-v1.ts";
import { RAFAY_V3_API, readRafayV3 } from "./rafay-v3.ts";
import { parseDocuments } from "./yaml/parse.ts";
import type { Context } from "./yaml/readers.ts";
import { type Position, peekText, type Reporter, type Tree } from "./yaml/tree.ts";

const MAX_PROBLEMS_PER_FILE = 500;

export interface Reading {
  /** Not to be acted on if any problem is an error. */
  readonly clusters: readonly DesiredCluster[];
  /** Rafay's `Blueprint`, `Addon` and `Credentials` documents. */
  readonly companions: readonly Place[];
  readonly problems: readonly Problem[];
}

export const isError = (problem: Problem): boolean => problem.severity === "error";

/** Reads one file of any format, and finds all of its problems at once. */
export function readFile({ name: file, text }: InputFile): Reading {
  const problems: Problem[] = [];
  const add = (severity: Problem["severity"]) => (at: Position, message: string) => {
    problems.push({ file, line: at.line, column: at.column, severity, message });
  };
  const report: Reporter = { error: add("error"), warn: add("warning") };
  const contextAt = (at: Position, schemaIsComplete: boolean): Context => {
    return { file, report, schemaIsComplete, at, path: "", field: "", fields: new Map(), unmanaged: [] };
  };

  const documents = parseDocuments(text, report).map((tree) => ({ tree, role: roleOf(tree, report) }));
  const all = (wanted: Role): Tree[] => documents.filter(({ role }) => role === wanted).map(({ tree }) => tree);
  const unreadable = problems.some(isError);
  if (!unreadable && !documents.some(({ role }) => role)) {
    report.error(
      { line: 1, column: 1 },
      "The file describes no cluster. `daytwo import CLUSTER` writes one that does.",
    );
  }

  const [envelopes, bodies] = [all("rafay-v1-envelope"), all("rafay-v1-body")];
  for (const lone of unreadable ? [] : envelopes.slice(bodies.length)) {
    const fix = `Add a ClusterConfig document of ${RAFAY_V1_API} after it or, if it holds spec.config, apiVersion: ${RAFAY_V3_API}.`;
    report.error(lone, `This Cluster document has no body. ${fix}`);
  }
  const clusters = [
    ...all("eksctl").map((tree) => readEksctl(tree, contextAt(tree, true))),
    ...all("rafay-v3").map((tree) => readRafayV3(tree, contextAt(tree, false))),
    ...bodies.map((tree, index) => readRafayV1(tree, envelopes[index], contextAt(tree, false))),
  ].filter((cluster) => cluster !== undefined);

  const companions = all("companion").map((tree) => {
    return {
      file,
      line: tree.line,
      path: `${peekText(tree, "kind")} ${peekText(tree, "metadata", "name") ?? ""}`.trim(),
    };
  });
  return { clusters, companions, problems: shortlist(problems) };
}

/** In the order of the file. Past the limit, errors come before warnings, and the last entry counts the rest. */
function shortlist(problems: readonly Problem[]): Problem[] {
  const ranked = [...problems.filter(isError), ...problems.filter((problem) => !isError(problem))];
  const kept = ranked.slice(0, MAX_PROBLEMS_PER_FILE).sort((a, b) => a.line - b.line || a.column - b.column);
  const next = ranked[MAX_PROBLEMS_PER_FILE];
  const message = `${ranked.length - kept.length} more problems are not shown. Fix those above first.`;
  return next ? [...kept, { ...next, message }] : kept;
}
