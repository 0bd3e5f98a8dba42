import type { DesiredCluster } from "../model/desired.ts";
import type { Place, Problem } from "../model/place.ts";
import { type Open, openOnDisk } from "./blueprint/disk.ts";
import { COMPANION_READERS } from "./companion-readers.ts";
import type { CompanionReader, Objections } from "./companions.ts";
import { type Role, roleOf, unlisted } from "./documents.ts";
import { readEksctl } from "./eksctl.ts";
import { type Envelope, wrapByName } from "./envelope.ts";
import { type InputFile, MAX_FILE_BYTES, TOO_LARGE } from "./input.ts";
import { gatherProblems, isError, printable } from "./problems.ts";
import { readRafayV1, v1Envelope } from "./rafay-v1.ts";
import { readRafayV3, v3Envelope } from "./rafay-v3.ts";
import { parseDocuments } from "./yaml/parse.ts";
import type { Context } from "./yaml/readers.ts";
import { type Position, peekText, type Reporter, type Tree } from "./yaml/tree.ts";

export { isError };

const START: Position = { line: 1, column: 1 };

export interface Reading {
  /** Not to be acted on if any problem is an error. */
  readonly clusters: readonly DesiredCluster[];
  readonly problems: readonly Problem[];
}

/** One file's share. `envelopes` are the `Cluster` documents that found no body in it. */
interface Part extends Reading {
  readonly envelopes: readonly Envelope[];
  readonly companions: readonly { readonly reader: CompanionReader; readonly definition: unknown }[];
}

/** Reads files of any format together, and finds all of their problems at once. */
export function readFiles(inputs: readonly InputFile[], open: Open = openOnDisk): Reading {
  const parts = inputs.map(readPart);
  const own = parts.flatMap(({ problems }) => problems);
  const { clusters, problems } = wrapByName(
    parts.flatMap((part) => part.clusters),
    parts.flatMap((part) => part.envelopes),
  );
  // A body or a definition that could not be read is not also called missing.
  if (own.some(isError)) return { clusters, problems: own };

  const add = (severity: Problem["severity"]) => (place: Place, message: string) => {
    const shown = printable(place.path ? `${place.path}: ${message}` : message);
    problems.push({ file: place.file, line: place.line, column: 1, severity, message: shown });
  };
  const objections: Objections = { error: add("error"), warn: add("warning") };
  const companions = parts.flatMap((part) => part.companions);
  const links = COMPANION_READERS.map((reader) => {
    const definitions = companions.filter((found) => found.reader === reader).map(({ definition }) => definition);
    return reader.link(definitions, objections, { clusters, open });
  });
  const linked = clusters.map((cluster) => Object.assign({}, cluster, ...links.map((link) => link(cluster))));
  return { clusters: linked, problems: [...own, ...problems] };
}

export function readPart(input: InputFile): Part {
  const { result, problems } = gatherProblems(input.name, (report, hasErrors) => {
    if (Buffer.byteLength(input.text) <= MAX_FILE_BYTES) return readDocuments(input, report, hasErrors);
    return void report.error(START, TOO_LARGE);
  });
  return { clusters: [], companions: [], envelopes: [], ...result, problems };
}

function readDocuments(
  { name: file, text }: InputFile,
  report: Reporter,
  hasErrors: () => boolean,
): Omit<Part, "problems"> {
  const contextAt = (at: Position, dialect: Context["dialect"]): Context => {
    return { file, report, dialect, at, key: "", path: "", field: "", fields: new Map(), unmanaged: [] };
  };

  const documents = parseDocuments(text, report)
    .flatMap(unlisted)
    .map((tree) => ({ tree, role: roleOf(tree, report) }));
  const all = (wanted: Role): Tree[] => documents.filter(({ role }) => role === wanted).map(({ tree }) => tree);
  if (!hasErrors() && !documents.some(({ role }) => role)) {
    const cause = documents.length === 0 ? "is empty, so it describes" : "describes";
    report.error(START, `The file ${cause} no cluster. \`daytwo import CLUSTER\` writes one that does.`);
  }

  const [envelopes, bodies] = [all("rafay-v1-envelope"), all("rafay-v1-body")];
  const lone = [
    ...envelopes.slice(bodies.length).map((tree) => v1Envelope(tree, contextAt(tree, "rafay"))),
    ...all("rafay-v3-envelope").map((tree) => v3Envelope(tree, contextAt(tree, "rafay"))),
  ].filter((envelope) => envelope !== undefined);
  const clusters = [
    ...all("eksctl").map((tree) => readEksctl(tree, contextAt(tree, "eksctl"))),
    ...all("rafay-v3").map((tree) => readRafayV3(tree, contextAt(tree, "rafay"))),
    ...bodies.map((tree, index) => readRafayV1(tree, envelopes[index], contextAt(tree, "rafay"))),
  ].filter((cluster) => cluster !== undefined);

  const companions = all("companion").flatMap((tree) => {
    const reader = COMPANION_READERS.find(({ kinds }) => kinds.includes(peekText(tree, "kind")?.toLowerCase() ?? ""));
    const definition = reader?.read(tree, contextAt(tree, "rafay"));
    return reader && definition !== undefined ? [{ reader, definition }] : [];
  });
  return { clusters, companions, envelopes: lone };
}
