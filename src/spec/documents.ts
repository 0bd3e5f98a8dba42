import { EKSCTL_API } from "./eksctl.ts";
import { RAFAY_V1_API } from "./rafay-v1.ts";
import { RAFAY_V3_API } from "./rafay-v3.ts";
import { slipIn, slipInLine } from "./yaml/slips.ts";
import { isBlank, peek, peekText, type Reporter, type Tree } from "./yaml/tree.ts";
import { nearestOf } from "./yaml/unknown-keys.ts";

/** A `companion` is one of Rafay's definitions that a cluster refers to by name. */
export type Role = "eksctl" | "rafay-v3" | "rafay-v3-envelope" | "rafay-v1-envelope" | "rafay-v1-body" | "companion";

const COMPANIONS = ["blueprint", "blueprintversion", "addon", "addonversion", "credentials"];

const quoted = (text = ""): string => JSON.stringify(text.slice(0, 80));

/** JSON has no `---`, so there several documents come as a list. */
export function unlisted(document: Tree): readonly Tree[] {
  const isList = document.kind === "list" && document.items.length > 0;
  return isList && document.items.every((item) => peek(item, "kind")) ? document.items : [document];
}

/** What a document is, by its `kind` and `apiVersion`. Reports why if it is nothing that daytwo reads. */
export function roleOf(document: Tree, report: Reporter): Role | undefined {
  const refuse = (key: string, message: string): undefined => {
    report.error(peek(document, ...key.split(".")) ?? document, message);
  };
  if (document.kind !== "map") {
    const slip = document.kind === "scalar" ? slipInLine(document.text) : undefined;
    return refuse("", `A cluster file is a map with apiVersion, kind and metadata. ${slip ?? "This is not a map."}`);
  }
  const written = { kind: peekText(document, "kind"), api: peekText(document, "apiVersion") };
  const [kind, api] = [written.kind?.toLowerCase(), written.api?.toLowerCase()];
  const slipped = document.entries
    .flatMap(({ key, value }) => (/^(kind|apiVersion)$/i.test(key.text) ? [value] : [key]))
    .flatMap((node) => (node.kind === "scalar" ? [{ node, slip: slipIn(node.text) }] : []))
    .find(({ slip }) => slip);

  if (kind === "clusterconfig" && api === EKSCTL_API) return "eksctl";
  if (kind === "clusterconfig" && api === RAFAY_V1_API) return "rafay-v1-body";
  if (kind && COMPANIONS.includes(kind)) return "companion";
  if (slipped?.slip) return void report.error(slipped.node, slipped.slip);
  if (!kind) return refuse("", "kind is missing or misspelt. Add kind: ClusterConfig, or kind: Cluster for Rafay.");
  if (kind === "clusterconfig") {
    const found = written.api ? `apiVersion ${quoted(written.api)} is not known` : "apiVersion is missing or misspelt";
    return refuse("apiVersion", `${found}. Use ${EKSCTL_API}, or ${RAFAY_V1_API} for Rafay.`);
  }
  if (kind === "cluster") {
    if (api && api !== RAFAY_V3_API && api !== RAFAY_V1_API) {
      return refuse(
        "apiVersion",
        `apiVersion ${quoted(written.api)} is not known. Rafay's Cluster has ${RAFAY_V3_API}.`,
      );
    }
    const type = peekText(document, "spec", "type");
    if (type && !/^(aws-)?eks$/i.test(type)) {
      return refuse(
        "spec.type",
        slipIn(type) ?? `spec.type is ${quoted(type)}. daytwo changes only EKS clusters (aws-eks).`,
      );
    }
    if (api !== RAFAY_V3_API) return "rafay-v1-envelope";
    const config = peek(document, "spec", "config");
    return config && !isBlank(config) ? "rafay-v3" : "rafay-v3-envelope";
  }
  const { name, close } = nearestOf([
    "ClusterConfig",
    "Cluster",
    "Blueprint",
    "BlueprintVersion",
    "Addon",
    "AddonVersion",
    "Credentials",
  ])(kind);
  // Skipping what is really part of a cluster would lose its settings.
  if (close || api === EKSCTL_API || api === RAFAY_V1_API || !/^\w+$/.test(kind)) {
    return refuse("kind", `kind ${quoted(written.kind)} is not known. Did you mean ${name}?`);
  }
  report.warn(document, `A document of kind ${quoted(written.kind)} is no part of a cluster file, so it is skipped.`);
  return undefined;
}
