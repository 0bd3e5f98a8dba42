import { parse as parseToml } from "smol-toml";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import type { TextMap } from "../../../model/desired.ts";
import type { Image } from "../../ec2/records.ts";
import type { NodeTaint } from "../../kubernetes/schemas.ts";
import type { Cluster } from "../records.ts";

// What an instance makes of its user data when EKS adds none of its own.

/** What its kubelet registers with. */
export interface Bootstrap {
  readonly labels: TextMap;
  readonly taints: readonly NodeTaint[];
}

const taintSchema = z.object({
  key: z.string(),
  value: z.string().optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
});

/** Each is `key=value:Effect`, or `key:Effect`. */
function taintsOf(items: readonly string[]): NodeTaint[] {
  return items.map((item) => {
    const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(.*)$/.exec(item) ?? [];
    return taintSchema.parse({ key, value: value || undefined, effect });
  });
}

function ofFlags(flags: string): Bootstrap {
  const values = (flag: string): string[] =>
    [...flags.matchAll(new RegExp(`--${flag}=([^\\s"']+)`, "g"))].flatMap(([, list = ""]) => list.split(","));
  return {
    labels: Object.fromEntries(values("node-labels").map((pair) => pair.split("="))),
    taints: taintsOf(values("register-with-taints")),
  };
}

const nodeConfigSchema = z.object({
  apiVersion: z.literal("node.eks.aws/v1alpha1"),
  kind: z.literal("NodeConfig"),
  spec: z.object({
    cluster: z.record(z.string(), z.unknown()).optional(),
    kubelet: z.object({ flags: z.array(z.string()).optional() }).optional(),
  }),
});

/** nodeadm reads the parts of its own type. Later ones win, and their flags add up. */
function byNodeadm(text: string, cluster: Cluster): Bootstrap | undefined {
  const boundary = /boundary="?([^"\s]+)/.exec(text)?.[1];
  const bodies = boundary
    ? text
        .split(`\n--${boundary}`)
        .flatMap((part) => /^\s*Content-Type: application\/node\.eks\.aws.*?\n\r?\n(.*)/s.exec(part)?.[1] ?? [])
    : [text];
  const specs = bodies.flatMap((body) =>
    parseAllDocuments(body).map((each) => nodeConfigSchema.parse(each.toJS()).spec),
  );
  const told = Object.assign({}, ...specs.map((spec) => spec.cluster));
  const isRight =
    told.name === cluster.name &&
    told.apiServerEndpoint === cluster.endpoint &&
    told.certificateAuthority === cluster.certificateAuthority &&
    told.cidr === cluster.serviceCidr;
  return isRight ? ofFlags(specs.flatMap(({ kubelet }) => kubelet?.flags ?? []).join(" ")) : undefined;
}

const bottlerocketSchema = z.object({
  settings: z.object({
    kubernetes: z.object({
      "cluster-name": z.string(),
      "api-server": z.string(),
      "cluster-certificate": z.string(),
      "node-labels": z.record(z.string(), z.string()).default({}),
      "node-taints": z.record(z.string(), z.union([z.string(), z.array(z.string())])).default({}),
    }),
  }),
});

function byBottlerocket(text: string, cluster: Cluster): Bootstrap | undefined {
  const told = bottlerocketSchema.parse(parseToml(text)).settings.kubernetes;
  const isRight =
    told["cluster-name"] === cluster.name &&
    told["api-server"] === cluster.endpoint &&
    told["cluster-certificate"] === cluster.certificateAuthority;
  const taints = Object.entries(told["node-taints"]).flatMap(([key, all]) =>
    [all].flat().map((each) => `${key}=${each}`),
  );
  return isRight ? { labels: told["node-labels"], taints: taintsOf(taints) } : undefined;
}

/** EKS's older scripts need only the cluster's name, and ask EKS for the rest. */
function byScript(text: string, cluster: Cluster): Bootstrap | undefined {
  const call = /(?:\/etc\/eks\/bootstrap\.sh|-EKSClusterName) +["']?([\w-]+)(.*)/.exec(text.replaceAll("\\\n", " "));
  return call?.[1] === cluster.name ? ofFlags(call[2] ?? "") : undefined;
}

/** A custom image may be of any family. */
function readersOf({ name }: Image): (typeof byScript)[] {
  if (name.includes("-al2023-")) return [byNodeadm];
  if (name.startsWith("bottlerocket-")) return [byBottlerocket];
  return name.startsWith("amazon-eks-") ? [byScript] : [byNodeadm, byBottlerocket, byScript];
}

/** The kubelet gives up on a label under these, but for a few. */
const FORBIDDEN_LABEL = /^(?!([^/]*\.)?(node|kubelet|topology|beta)\.kubernetes\.io\/)([^/]*\.)?(kubernetes|k8s)\.io\//;

/** Undefined if the instance would never join the cluster. */
export function bootstrapOf(userData: string, image: Image, cluster: Cluster): Bootstrap | undefined {
  const text = Buffer.from(userData, "base64").toString();
  for (const read of readersOf(image)) {
    try {
      const found = read(text, cluster);
      if (found && !Object.keys(found.labels).some((key) => FORBIDDEN_LABEL.test(key))) return found;
    } catch {
      // It is not written for this reader.
    }
  }
  return undefined;
}
