import { stringify as toToml } from "smol-toml";
import { MAX_USER_DATA_BYTES } from "../../aws/launch-templates.ts";
import { GENERATED_SETTINGS, isUnder } from "../../model/bottlerocket.ts";
import { flatten } from "../../model/configuration.ts";
import type { DesiredNodeGroup, FreeForm } from "../../model/desired.ts";
import { digest } from "../../model/digest.ts";
import { messageOf } from "../../model/errors.ts";
import type { LiveCluster } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import { type Outcome, refuse } from "../framework/operation.ts";
import { type Bootstrap, bootstrapOf, bottlerocketKubernetes, nodeadmSpec } from "./bootstrap.ts";
import type { NewImage } from "./image.ts";

// On its own images in a managed group, EKS merges this user data with what joins the node. Elsewhere it is the whole.

/** In base64. Undefined if the group needs none. */
export function* userDataOfNew(
  group: DesiredNodeGroup,
  { family, id }: NewImage,
  live: LiveCluster,
): Generator<Outcome, string | undefined> {
  const bootstrap = id ? bootstrapOf(group, live) : undefined;
  if (id && !bootstrap) {
    yield refuse(
      group.source.place,
      "EKS does not show the cluster's endpoint, certificate and service range, which these nodes need. Plan again once the cluster is active.",
    );
    return undefined;
  }
  const text = yield* family.startsWith("Bottlerocket")
    ? bottlerocket(group, bootstrap)
    : cloudInit(group, family, bootstrap);
  if (text && Buffer.byteLength(text) > MAX_USER_DATA_BYTES) {
    const field = group.bottlerocket?.settings ? "bottlerocket.settings" : "preBootstrapCommands";
    yield refuse(placeOf(group, field), "EC2 takes at most 16 KB of user data. Shorten this.");
  }
  return text && Buffer.from(text).toString("base64");
}

type Part = readonly [type: string, content: string];

const scriptPart = (script: string): Part => [
  'text/x-shellscript; charset="utf-8"',
  script.startsWith("#!") ? script : `#!/bin/bash\n${script}`,
];

function* nodeadmParts(group: DesiredNodeGroup, bootstrap: Bootstrap | undefined): Generator<Outcome, Part[]> {
  const { overrideBootstrapCommand: override, maxPodsPerNode: maxPods } = group;
  if (override && !/^kind:\s*["']?NodeConfig/m.test(override)) {
    yield refuse(
      placeOf(group, "overrideBootstrapCommand"),
      "On AmazonLinux2023 this has to be a NodeConfig. Move scripts to preBootstrapCommands.",
    );
  }
  const { cluster, flags } = bootstrap ? nodeadmSpec(bootstrap) : {};
  const nodeConfig = {
    apiVersion: "node.eks.aws/v1alpha1",
    kind: "NodeConfig",
    spec: { cluster, kubelet: { config: maxPods ? { maxPods } : undefined, flags } },
  };
  const configs = [bootstrap || maxPods ? JSON.stringify(nodeConfig) : [], override || []].flat();
  return configs.map((config) => ["application/node.eks.aws", config]);
}

/** daytwo writes no bootstrap for the other families. Where EKS does not either, the user's script has to do it all. */
function* ownScript(group: DesiredNodeGroup, family: string, needed: boolean): Generator<Outcome, Part[]> {
  const { overrideBootstrapCommand: script } = group;
  const at = (field: string, message: string): Outcome => refuse(placeOf(group, field), message);
  const toKubelet = {
    maxPodsPerNode: group.maxPodsPerNode,
    ...(group.kind === "self-managed" && { labels: Object.keys(group.labels ?? {})[0], taints: group.taints?.[0] }),
  };
  for (const [field] of Object.entries(toKubelet).filter(([, value]) => value)) {
    const instead = needed ? "Pass it to the kubelet in overrideBootstrapCommand, or use" : "Use";
    yield at(field, `daytwo cannot set this on ${family}. ${instead} AmazonLinux2023.`);
  }
  if (needed && !script) {
    yield at(
      "amiFamily",
      `daytwo cannot make ${family} nodes join. Add an overrideBootstrapCommand that does, or use AmazonLinux2023 or Bottlerocket.`,
    );
  } else if (script && !needed) {
    yield at(
      "overrideBootstrapCommand",
      `EKS bootstraps its own ${family} images. Move scripts to preBootstrapCommands.`,
    );
  } else if (script && /\/(etc|scripts)\/eksctl\//.test(script)) {
    yield at("overrideBootstrapCommand", "This uses files that only eksctl puts on a node. Write out their values.");
  }
  return script ? [scriptPart(script)] : [];
}

function* cloudInit(
  group: DesiredNodeGroup,
  family: string,
  bootstrap: Bootstrap | undefined,
): Generator<Outcome, string | undefined> {
  const { preBootstrapCommands = [], bottlerocket } = group;
  if (bottlerocket?.enableAdminContainer || Object.keys(bottlerocket?.settings ?? {}).length > 0) {
    yield refuse(placeOf(group, "bottlerocket"), "This needs amiFamily: Bottlerocket. Add that, or remove this.");
  }
  const last = yield* family === "AmazonLinux2023"
    ? nodeadmParts(group, bootstrap)
    : ownScript(group, family, !!bootstrap);
  const parts = [...preBootstrapCommands.map(scriptPart), ...last];
  if (parts.length === 0) return undefined;
  // A digest of the parts cannot occur in them, so no script can end its part early.
  const boundary = digest(parts).slice(0, 40);
  const body = parts.map(([type, content]) => `--${boundary}\nContent-Type: ${type}\n\n${content}\n`).join("");
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n\n${body}--${boundary}--\n`;
}

function* bottlerocket(
  group: DesiredNodeGroup,
  bootstrap: Bootstrap | undefined,
): Generator<Outcome, string | undefined> {
  const at = (field: string, message: string): Outcome => refuse(placeOf(group, field), message);
  for (const field of ["preBootstrapCommands", "overrideBootstrapCommand"] as const) {
    if (group[field]?.length) {
      yield at(field, "Bottlerocket runs no scripts. Use bootstrap-containers in its settings.");
    }
  }
  const settings = bottlerocketSettings(group);
  const paths = [...flatten(settings)];
  if (paths.length === 0 && !bootstrap) return undefined;
  for (const [path, value] of paths) {
    if (isUnder(path, GENERATED_SETTINGS))
      yield at("bottlerocket.settings", `${path} comes from the cluster or the group's other fields. Remove it.`);
    if (value === null) yield at("bottlerocket.settings", `${path} has no value. Give it one, or remove it.`);
  }
  try {
    if (bootstrap) {
      const kubernetes = { ...Object(settings.kubernetes), ...bottlerocketKubernetes(bootstrap) };
      return toToml({ settings: { ...settings, kubernetes } });
    }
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
