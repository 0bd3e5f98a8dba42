import type { DesiredCluster, Format, NamedSubnet } from "../model/desired.ts";
import { type Place, placeOf, type Source } from "../model/place.ts";
import { minorOf, pinned } from "../model/versions.ts";
import { bodyShape } from "./body-schema.ts";
import { type Envelope, wrap } from "./envelope.ts";
import { type Context, type Entity, entity, type Fields, fail, failAt, object, type Reader } from "./yaml/readers.ts";
import { peek, peekText, type Tree } from "./yaml/tree.ts";

export type Body = Fields<typeof bodyShape> & Entity;
export const body: Reader<Body> = entity(object(bodyShape));

/** Joins a body and its envelope, if it has one, into the model, and checks the whole. */
export function clusterOf(
  format: Format,
  body: Body,
  context: Context,
  envelope?: Envelope,
): DesiredCluster | undefined {
  const { metadata, vpc, source } = body;
  const problem = (field: string, message: string): undefined => failAt(context, placeOf({ source }, field), message);

  const name = metadata?.name ?? envelope?.name;
  if (envelope && envelope.name !== name) {
    const other = `line ${placeOf(envelope, "name").line} names ${envelope.name}`;
    problem("metadata.name", `this names the cluster ${name}, but ${other}. Make them the same.`);
  }
  const account = metadata?.annotations?.account ?? envelope?.account;
  if (envelope?.account && envelope.account !== account) {
    problem("metadata.annotations", `the Cluster document pins another account, ${envelope.account}. Keep one.`);
  }
  if (vpc?.clusterEndpoints?.publicAccess === false && vpc.clusterEndpoints.privateAccess === false) {
    problem("vpc.clusterEndpoints", "nothing could reach the cluster. Turn on publicAccess or privateAccess.");
  }

  const nodeGroups = [...(body.managedNodeGroups ?? []), ...(body.nodeGroups ?? [])];
  const addons = body.addons ?? [];
  reportTwins(nodeGroups, context);
  reportTwins(addons, context);
  const version = pinned(metadata?.version);
  for (const group of nodeGroups) {
    const own = pinned(group.version);
    if (version && own && minorOf(own) > minorOf(version)) {
      failAt(context, placeOf(group, "version"), `nodes cannot be newer than the cluster, ${version}. Change either.`);
    }
  }
  if (!name || !metadata?.region) return undefined;

  const cluster: DesiredCluster = {
    source,
    format,
    name,
    region: metadata.region,
    account,
    version: metadata.version,
    tags: metadata.tags,
    availabilityZones: body.availabilityZones,
    subnets: vpc?.subnets && [...named(vpc.subnets.public, true), ...named(vpc.subnets.private, false)],
    publicAccess: vpc?.clusterEndpoints?.publicAccess,
    privateAccess: vpc?.clusterEndpoints?.privateAccess,
    publicAccessCIDRs: vpc?.publicAccessCIDRs,
    authenticationMode: body.accessConfig?.authenticationMode,
    withOIDC: body.iam?.withOIDC,
    kmsKeyArn: body.secretsEncryption?.keyARN,
    encryptExistingSecrets:
      body.secretsEncryption?.encryptExistingSecrets ?? metadata.annotations?.encryptExistingSecrets,
    disableDefaultAddons: body.addonsConfig?.disableDefaultAddons,
    disableEBSCSIDriver: body.addonsConfig?.disableEBSCSIDriver,
    nodeGroups,
    addons,
    unmanaged: body.unmanaged,
  };
  return envelope ? wrap(cluster, envelope) : cluster;
}

type SubnetMap = Readonly<Record<string, Omit<NamedSubnet, "name" | "public">>>;
const named = (subnets: SubnetMap | undefined, isPublic: boolean): NamedSubnet[] =>
  Object.entries(subnets ?? {}).map(([name, subnet]) => ({ ...subnet, name, public: isPublic }));

function reportTwins(things: readonly { name: string; source: Source }[], context: Context): void {
  const first = new Map<string, Place>();
  for (const thing of things) {
    const [place, twin] = [placeOf(thing, "name"), first.get(thing.name)];
    if (twin) failAt(context, place, `the name ${thing.name} is also used on line ${twin.line}. Keep only one.`);
    else first.set(thing.name, place);
  }
}

/** Apart from reading, so that a name which is there but wrong is not also called missing. */
export function requireMetadata(tree: Tree, context: Context, keys: readonly string[]): void {
  for (const key of keys.filter((key) => !peekText(tree, "metadata", key))) {
    fail(context, peek(tree, "metadata") ?? tree, `metadata.${key} is missing. Add the cluster's ${key}.`);
  }
}
