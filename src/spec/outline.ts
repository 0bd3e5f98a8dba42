import type { DesiredCluster } from "../model/desired.ts";
import type { Problem } from "../model/place.ts";
import type { Ties } from "./companions.ts";
import { unlisted } from "./documents.ts";
import type { InputFile } from "./input.ts";
import { gatherProblems, isError } from "./problems.ts";
import { readPart } from "./read.ts";
import { parseDocuments } from "./yaml/parse.ts";
import { peekText, type Tree } from "./yaml/tree.ts";

/** What part one file plays among those of a folder. */
export interface Outline extends Ties {
  /** A `foreign` one is something else, such as a manifest. */
  readonly role: "cluster" | "definitions" | "foreign";
  readonly cluster?: Pick<DesiredCluster, "name" | "region" | "account">;
  /** Its first error. */
  readonly problem?: Problem;
}

const OUR_API = /\b(eksctl\.io|rafay\.io|infra\.k8smgmt\.io)\/v\d/i;
const OUR_KIND = /^(cluster|blueprint|addon|credentials)(config|version)?$/i;
const NO_TIES: Ties = { defines: [], needs: [], named: [] };

/** Other projects have kinds named `Cluster` and `Addon` too. */
function isOurs(document: Tree): boolean {
  const [api, kind = ""] = [peekText(document, "apiVersion"), peekText(document, "kind")];
  return /^clusterconfig$/i.test(kind) || (api ? OUR_API.test(api) : OUR_KIND.test(kind));
}

const valuesOf = (text: string, key: string): string[] =>
  [...text.matchAll(new RegExp(`\\b(?:${key})["']? *: *["']?([\\w.:/=+@-]+)`, "gi"))].map(([, value = ""]) => value);

/** A broken file may define any name in it. Left out, it could let an older version pass for the newest. */
function guessAt(text: string, problem: Problem): Outline {
  const written = valuesOf(text, "kind").flatMap((kind) => OUR_KIND.exec(kind)?.[0].toLowerCase() ?? []);
  const kinds = new Set(written.map((kind) => kind.replace(/version$/, "")));
  if (kinds.has("clusterconfig") || (kinds.has("cluster") && /\bconfig["']? *:/i.test(text))) {
    return { ...NO_TIES, role: "cluster", problem };
  }
  const names = valuesOf(text, "name|blueprint|addon");
  const defines = [...kinds].flatMap((kind) => names.map((name) => `${kind} ${name}`));
  return { ...NO_TIES, role: kinds.size > 0 || OUR_API.test(text) ? "definitions" : "foreign", defines, problem };
}

/** Reads a file by itself, and opens none that it names. */
export function outlineOf(file: InputFile): Outline {
  // It may be a Secret's manifest.
  const parsed = gatherProblems(file.name, (report) => parseDocuments(file.text, report, true));
  const flaw = parsed.problems.find(isError);
  if (flaw) return guessAt(file.text, flaw);
  if (!parsed.result?.flatMap(unlisted).some(isOurs)) return { ...NO_TIES, role: "foreign" };

  const { clusters, envelopes, companions, problems } = readPart(file);
  const problem = problems.find(isError);
  if (problem) return guessAt(file.text, problem);
  const ties = companions.map(({ reader, definition }) => reader.tiesOf(definition));
  const wanted = [...clusters, ...envelopes].flatMap(({ blueprint, credentials }) => [
    ...(blueprint ? [`blueprint ${blueprint}`] : []),
    ...(credentials ? [`credentials ${credentials}`] : []),
  ]);
  const [cluster] = clusters;
  return {
    role: cluster ? "cluster" : "definitions",
    cluster: cluster && { name: cluster.name, region: cluster.region, account: cluster.account },
    defines: [...envelopes.map(({ name }) => `cluster ${name}`), ...ties.flatMap(({ defines }) => defines)],
    needs: [...wanted, ...ties.flatMap(({ needs }) => needs)],
    named: ties.flatMap(({ named }) => named),
  };
}
