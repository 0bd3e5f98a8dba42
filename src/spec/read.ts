import type { DesiredCluster } from "../model/desired.ts";
import type { Place, Problem } from "../model/place.ts";
import { type Role, roleOf, unlisted } from "./documents.ts";
import { readEksctl } from "./eksctl.ts";
import { type InputFile, MAX_FILE_BYTES, TOO_LARGE } from "./input.ts";
import { gatherProblems } from "./problems.ts";
import { RAFAY_V1_API, readRafayV1 } from "./rafay-v1.ts";
import { RAFAY_V3_API, readRafayV3 } from "./rafay-v3.ts";
import { parseDocuments } from "./yaml/parse.ts";
import type { Context } from "./yaml/readers.ts";
import { type Position, peekText, type Reporter, type Tree } from "./yaml/tree.ts";

export { isError } from "./problems.ts";

const START: Position = { line: 1, column: 1 };

export interface Reading {
  /** Not to be acted on if any problem is an error. */
  readonly clusters: readonly DesiredCluster[];
  /** Rafay's `Blueprint`, `Addon` and `Credentials` documents. */
  readonly companions: readonly Place[];
  readonly problems: readonly Problem[];
}

/** Reads one file of any format, and finds all of its problems at once. */
export function readFile(input: InputFile): Reading {
  const { result, problems } = gatherProblems(input.name, (report, hasErrors) => {
    if (Buffer.byteLength(input.text) <= MAX_FILE_BYTES) return readDocuments(input, report, hasErrors);
    return void report.error(START, TOO_LARGE);
  });
  return { clusters: [], companions: [], ...result, problems };
}

function readDocuments(
  { name: file, text }: InputFile,
  report: Reporter,
  hasErrors: () => boolean,
): Omit<Reading, "problems"> {
  const contextAt = (at: Position, dialect: Context["dialect"]): Context => {
    return { file, report, dialect, at, key: "", path: "", field: "", fields: new Map(), unmanaged: [] };
  };

  const documents = parseDocuments(text, report)
    .flatMap(unlisted)
    .map((tree) => ({ tree, role: roleOf(tree, report) }));
  const all = (wanted: Role): Tree[] => documents.filter(({ role }) => role === wanted).map(({ tree }) => tree);
  const unreadable = hasErrors();
  if (!unreadable && !documents.some(({ role }) => role)) {
    const cause = documents.length === 0 ? "is empty, so it describes" : "describes";
    report.error(START, `The file ${cause} no cluster. \`daytwo import CLUSTER\` writes one that does.`);
  }

  const [envelopes, bodies] = [all("rafay-v1-envelope"), all("rafay-v1-body")];
  for (const lone of unreadable ? [] : envelopes.slice(bodies.length)) {
    const fix = `Add a ClusterConfig document of ${RAFAY_V1_API} after it or, if it holds spec.config, apiVersion: ${RAFAY_V3_API}.`;
    report.error(lone, `This Cluster document has no body. ${fix}`);
  }
  const clusters = [
    ...all("eksctl").map((tree) => readEksctl(tree, contextAt(tree, "eksctl"))),
    ...all("rafay-v3").map((tree) => readRafayV3(tree, contextAt(tree, "rafay"))),
    ...bodies.map((tree, index) => readRafayV1(tree, envelopes[index], contextAt(tree, "rafay"))),
  ].filter((cluster) => cluster !== undefined);

  const companions = all("companion").map((tree) => {
    return {
      file,
      line: tree.line,
      path: `${peekText(tree, "kind")} ${peekText(tree, "metadata", "name") ?? ""}`.trim(),
    };
  });
  return { clusters, companions };
}
