import { gunzipSync, gzipSync } from "node:zlib";
import type { V1Secret } from "@kubernetes/client-node";
import type { Ref } from "../../model/blueprint/inventory.ts";
import { DaytwoError } from "../../model/errors.ts";
import { unlessMissing } from "../../model/trouble.ts";
import type { Kube } from "../client.ts";

// Helm 3 and 4 keep each revision of a release in a Secret, as JSON that is gzipped and then in base64 twice.

export interface Revision {
  readonly status: string;
  readonly createdAt: number;
  readonly secret: V1Secret;
}

const secretsOf = (namespace = ""): string => `/api/v1/namespaces/${namespace}/secrets`;
const pathOf = ({ secret: { metadata } }: Revision): string => `${secretsOf(metadata?.namespace)}/${metadata?.name}`;

/** The newest first. */
export async function revisionsOf(kube: Kube, { namespace, name }: Ref): Promise<Revision[]> {
  const labelSelector = `owner=helm,name=${name},status!=superseded`;
  const secrets = await kube.list<V1Secret>(secretsOf(namespace), { labelSelector });
  return secrets
    .sort((a, b) => Number(b.metadata?.labels?.version) - Number(a.metadata?.labels?.version))
    .map((secret) => ({
      status: secret.metadata?.labels?.status ?? "",
      createdAt: new Date(secret.metadata?.creationTimestamp ?? 0).getTime(),
      secret,
    }));
}

/** Helm then goes on from the revision before, and takes up what the forgotten one had made. */
export async function forgetRevision(kube: Kube, revision: Revision): Promise<void> {
  const { uid, resourceVersion } = revision.secret.metadata ?? {};
  await unlessMissing(kube.send("DELETE", pathOf(revision), { preconditions: { uid, resourceVersion } }));
}

function releaseIn({ secret }: Revision): { manifest?: string } {
  try {
    return JSON.parse(gunzipSync(Buffer.from(atob(secret.data?.release ?? ""), "base64")).toString());
  } catch {
    const { namespace, name } = secret.metadata ?? {};
    throw new DaytwoError(`Helm's record in the Secret ${namespace}/${name} is damaged. Restore it, or delete it.`);
  }
}

/** What helm takes the revision to have installed, and so would delete. */
export const manifestIn = (revision: Revision): string => releaseIn(revision).manifest ?? "";

export async function replaceManifest(kube: Kube, revision: Revision, manifest: string): Promise<void> {
  const release = btoa(gzipSync(JSON.stringify({ ...releaseIn(revision), manifest })).toString("base64"));
  const { resourceVersion } = revision.secret.metadata ?? {};
  await kube.send("PATCH", pathOf(revision), { metadata: { resourceVersion }, data: { release } });
}
