import { stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import { z } from "zod";
import type { DesiredNodeGroup, FreeForm } from "../../model/desired.ts";
import type { Cluster } from "../eks/records.ts";
import type { SeededImage } from "./images.ts";
import { nodeLabels, type Seed } from "./seed.ts";

interface Node {
  readonly cluster: Cluster;
  readonly group: DesiredNodeGroup;
  /** Set where EKS does not merge in its own user data, so that the node must be told how to join. */
  readonly joining?: { readonly labels: Readonly<Record<string, string>>; readonly flags: readonly string[] };
}

const BOUNDARY = "seeded-by-the-sandbox";
const table = z.record(z.string(), z.unknown()).catch({});

/** In base64, or undefined where the group needs none. */
export function userData(
  seed: Seed,
  cluster: Cluster,
  group: DesiredNodeGroup,
  image: SeededImage,
): string | undefined {
  const labels = nodeLabels(seed, group);
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const taints = (group.taints ?? []).map(({ key, value, effect }) => `${key}=${value}:${effect}`);
  const flags = [`--node-labels=${pairs}`, ...(taints.length > 0 ? [`--register-with-taints=${taints}`] : [])];
  const joinsByItself = group.kind === "self-managed" || image.customId !== undefined;
  const write = { AL2: amazonLinux2, AL2023: amazonLinux2023, Bottlerocket: bottlerocket, Windows: windows };
  const text = write[image.stock.family]({ cluster, group, joining: joinsByItself ? { labels, flags } : undefined });
  return text ? Buffer.from(text).toString("base64") : undefined;
}

const shellPart = (script: string): string =>
  `Content-Type: text/x-shellscript\n\n${script.startsWith("#!") ? "" : "#!/bin/bash\n"}${script}`;
const nodeConfigPart = (yaml: string): string => `Content-Type: application/node.eks.aws\n\n${yaml}`;

function multipart({ preBootstrapCommands = [] }: DesiredNodeGroup, bootstrap: readonly string[]): string {
  const parts = [...preBootstrapCommands.map(shellPart), ...bootstrap];
  if (parts.length === 0) return "";
  const header = `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${BOUNDARY}"\n`;
  return `${[header, ...parts].join(`\n--${BOUNDARY}\n`)}\n--${BOUNDARY}--\n`;
}

function amazonLinux2({ cluster, group, joining }: Node): string {
  const flags = [...(joining?.flags ?? []), ...(group.maxPodsPerNode ? [`--max-pods=${group.maxPodsPerNode}`] : [])];
  const standard = `/etc/eks/bootstrap.sh ${cluster.name} --kubelet-extra-args '${flags.join(" ")}'`;
  const script = group.overrideBootstrapCommand ?? (flags.length > 0 ? standard : undefined);
  return multipart(group, script ? [shellPart(script)] : []);
}

function amazonLinux2023({ cluster, group, joining }: Node): string {
  const { name, endpoint: apiServerEndpoint, certificateAuthority, serviceCidr: cidr } = cluster;
  const { maxPodsPerNode: maxPods, overrideBootstrapCommand: override } = group;
  const spec = {
    cluster: joining && { name, apiServerEndpoint, certificateAuthority, cidr },
    kubelet: { config: maxPods ? { maxPods } : undefined, flags: joining?.flags },
  };
  const nodeConfig = toYaml({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec });
  return multipart(group, [
    ...(joining || maxPods ? [nodeConfigPart(nodeConfig)] : []),
    ...(override ? [override.includes("NodeConfig") ? nodeConfigPart(override) : shellPart(override)] : []),
  ]);
}

function windows({ cluster, group, joining }: Node): string {
  const script = '& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"';
  const standard =
    joining && `${script} -EKSClusterName ${cluster.name} -KubeletExtraArgs "${joining.flags.join(" ")}"`;
  const lines = [...(group.preBootstrapCommands ?? []), group.overrideBootstrapCommand ?? standard ?? []].flat();
  return lines.length > 0 ? `<powershell>\n${lines.join("\n")}\n</powershell>\n` : "";
}

function bottlerocket({ cluster, group, joining }: Node): string {
  const { enableAdminContainer: enabled, settings: own = {} } = group.bottlerocket ?? {};
  const taints: Record<string, string[]> = {};
  for (const { key, value, effect } of group.taints ?? []) taints[key] = [...(taints[key] ?? []), `${value}:${effect}`];
  const additions = [
    enabled !== undefined && { "host-containers": { admin: { enabled } } },
    group.maxPodsPerNode !== undefined && { kubernetes: { "max-pods": group.maxPodsPerNode } },
    joining && {
      kubernetes: {
        "cluster-name": cluster.name,
        "api-server": cluster.endpoint,
        "cluster-certificate": cluster.certificateAuthority,
        "node-labels": joining.labels,
        "node-taints": taints,
      },
    },
  ];
  const settings = additions.reduce<FreeForm>((all, addition) => (addition ? merge(all, addition) : all), own);
  return Object.keys(settings).length > 0 ? toToml({ settings: withoutNulls(settings) }) : "";
}

const isTable = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);

function merge(base: FreeForm, addition: FreeForm): FreeForm {
  const merged = Object.entries(addition).map(([key, value]) => [
    key,
    isTable(value) ? merge(table.parse(base[key]), table.parse(value)) : value,
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** TOML has no null. Its writer skips one in a table, but throws on one in a list. */
const withoutNulls = (settings: FreeForm): unknown =>
  JSON.parse(JSON.stringify(settings), (_, value: unknown) =>
    Array.isArray(value) ? value.filter((item) => item !== null) : value,
  );
