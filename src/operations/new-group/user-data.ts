import { stringify as toToml } from "smol-toml";
import { flatten } from "../../model/configuration.ts";
import type { DesiredNodeGroup, FreeForm } from "../../model/desired.ts";
import { digest } from "../../model/digest.ts";
import { messageOf } from "../../model/errors.ts";
import { placeOf } from "../../model/place.ts";
import { type Outcome, refuse } from "../framework/operation.ts";

// EKS merges this user data with its own, which is what joins the node to the cluster.

const MAX_BYTES = 16 * 1024;

/** Bottlerocket settings that EKS or eksctl write from the cluster and from the group's other fields. */
export const GENERATED_SETTINGS: readonly string[] = [
  "cluster-name",
  "api-server",
  "cluster-certificate",
  "cluster-dns-ip",
  "node-labels",
  "node-taints",
].map((key) => `kubernetes.${key}`);

export const isUnder = (path: string, parents: readonly string[]): boolean =>
  parents.some((parent) => path === parent || path.startsWith(`${parent}.`));

/** In base64. Undefined if the group needs none. */
export function* userDataOfNew(group: DesiredNodeGroup, amiType: string): Generator<Outcome, string | undefined> {
  const text = yield* amiType.startsWith("BOTTLEROCKET_") ? bottlerocket(group) : amazonLinux(group, amiType);
  if (text && Buffer.byteLength(text) > MAX_BYTES) {
    const field = group.bottlerocket?.settings ? "bottlerocket.settings" : "preBootstrapCommands";
    yield refuse(placeOf(group, field), "EC2 takes at most 16 KB of user data. Shorten this.");
  }
  return text && Buffer.from(text).toString("base64");
}

function* amazonLinux(group: DesiredNodeGroup, amiType: string): Generator<Outcome, string | undefined> {
  const {
    preBootstrapCommands = [],
    overrideBootstrapCommand: override,
    maxPodsPerNode: maxPods,
    bottlerocket,
  } = group;
  const at = (field: string, message: string): Outcome => refuse(placeOf(group, field), message);
  if (bottlerocket?.enableAdminContainer || Object.keys(bottlerocket?.settings ?? {}).length > 0) {
    yield at("bottlerocket", "This needs amiFamily: Bottlerocket. Add that, or remove this.");
  }
  const hasNodeadm = amiType.startsWith("AL2023_");
  if (maxPods && !hasNodeadm) {
    yield at("maxPodsPerNode", "daytwo cannot set this on AmazonLinux2. Use AmazonLinux2023.");
  }
  if (override && !(hasNodeadm && /^kind:\s*["']?NodeConfig/m.test(override))) {
    yield at(
      "overrideBootstrapCommand",
      "On EKS's own images this has to be a NodeConfig, for AmazonLinux2023. Move scripts to preBootstrapCommands.",
    );
  }

  const nodeConfig = {
    apiVersion: "node.eks.aws/v1alpha1",
    kind: "NodeConfig",
    spec: { kubelet: { config: { maxPods } } },
  };
  const parts = [
    ...preBootstrapCommands.map((command) => [
      'text/x-shellscript; charset="utf-8"',
      command.startsWith("#!") ? command : `#!/bin/bash\n${command}`,
    ]),
    ...[maxPods ? JSON.stringify(nodeConfig) : [], override ?? []]
      .flat()
      .map((config) => ["application/node.eks.aws", config]),
  ];
  if (parts.length === 0) return undefined;
  // A digest of the parts cannot occur in them, so no script can end its part early.
  const boundary = digest(parts).slice(0, 40);
  const body = parts.map(([type, content]) => `--${boundary}\nContent-Type: ${type}\n\n${content}\n`).join("");
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n\n${body}--${boundary}--\n`;
}

function* bottlerocket(group: DesiredNodeGroup): Generator<Outcome, string | undefined> {
  const at = (field: string, message: string): Outcome => refuse(placeOf(group, field), message);
  for (const field of ["preBootstrapCommands", "overrideBootstrapCommand"] as const) {
    if (group[field]?.length) {
      yield at(field, "Bottlerocket runs no scripts. Use bootstrap-containers in its settings.");
    }
  }
  const settings = bottlerocketSettings(group);
  const paths = [...flatten(settings)];
  if (paths.length === 0) return undefined;
  for (const [path, value] of paths) {
    if (isUnder(path, GENERATED_SETTINGS)) yield at("bottlerocket.settings", `EKS writes ${path} itself. Remove it.`);
    if (value === null) yield at("bottlerocket.settings", `${path} has no value. Give it one, or remove it.`);
  }
  try {
    const toml = toToml({ settings });
    if (/\\"|^\[.*"/m.test(toml)) {
      yield at(
        "bottlerocket.settings",
        "EKS cannot merge a value with quotes in it, or a map under a key with dots. Remove it.",
      );
    }
    return toml;
  } catch (error) {
    yield at("bottlerocket.settings", `This cannot be written as TOML: ${messageOf(error)}. Correct it.`);
    return undefined;
  }
}

/** The file's settings, with those that the group's other fields stand for. */
export function bottlerocketSettings({ bottlerocket, maxPodsPerNode }: DesiredNodeGroup): FreeForm {
  let settings = bottlerocket?.settings ?? {};
  if (maxPodsPerNode) settings = withValue(settings, ["kubernetes", "max-pods"], maxPodsPerNode);
  const admin = bottlerocket?.enableAdminContainer;
  return admin === undefined ? settings : withValue(settings, ["host-containers", "admin", "enabled"], admin);
}

function withValue(map: FreeForm, [key = "", ...rest]: readonly string[], value: unknown): FreeForm {
  return { ...map, [key]: rest.length === 0 ? value : withValue(Object(map[key]), rest, value) };
}
