import type { Placement } from "../model/blueprint/placement.ts";
import type { DesiredCluster, TextMap } from "../model/desired.ts";
import type { Problem } from "../model/place.ts";
import type { Entity } from "./yaml/readers.ts";

/** What Rafay's `Cluster` document adds to a body: all that eksctl cannot say. */
export interface Envelope extends Entity {
  readonly name: string;
  readonly account?: string;
  readonly labels?: TextMap;
  readonly blueprint?: string;
  readonly blueprintVersion?: string;
  readonly placement?: Placement;
  readonly credentials?: string;
  readonly crossAccountRoleARN?: string;
  readonly encryptExistingSecrets?: boolean;
}

export function wrap(cluster: DesiredCluster, envelope: Envelope): DesiredCluster {
  const { source, account = envelope.account } = cluster;
  return {
    ...cluster,
    source: { place: source.place, fields: new Map([...envelope.source.fields, ...source.fields]) },
    account,
    labels: envelope.labels,
    blueprint: envelope.blueprint,
    blueprintVersion: envelope.blueprintVersion?.replace(/^latest$/i, "latest"),
    placement: envelope.placement,
    credentials: envelope.credentials,
    crossAccountRoleARN: envelope.crossAccountRoleARN,
    encryptExistingSecrets: cluster.encryptExistingSecrets ?? envelope.encryptExistingSecrets,
    unmanaged: [...envelope.unmanaged, ...cluster.unmanaged],
  };
}

/** Only an envelope gives a cluster the field `name`: a body has `metadata.name`. */
const isBare = ({ source }: DesiredCluster): boolean => !source.fields.has("name");

/** Gives each `Cluster` document that has no body of its own to the bare body of that name, from whichever file. */
export function wrapByName(
  bodies: readonly DesiredCluster[],
  envelopes: readonly Envelope[],
): { clusters: DesiredCluster[]; problems: Problem[] } {
  const clusters = [...bodies];
  const problems: Problem[] = [];
  for (const envelope of envelopes) {
    const { name, account, source } = envelope;
    const refuse = (message: string): void => {
      problems.push({ file: source.place.file, line: source.place.line, column: 1, severity: "error", message });
    };
    const [body, another] = clusters.filter((cluster) => cluster.name === name && isBare(cluster));
    if (!body) {
      const fix = `Add a ClusterConfig document named ${name}, here or in another file, or Rafay v3's apiVersion and spec.config.`;
      refuse(`This Cluster document has no body. ${fix}`);
    } else if (another) refuse(`Several ClusterConfig documents are named ${name}. Give one at a time.`);
    else if (account && body.account && account !== body.account) {
      refuse(`The body of ${name} pins another account, ${body.account}. Keep one.`);
    } else clusters[clusters.indexOf(body)] = wrap(body, envelope);
  }
  return { clusters, problems };
}
