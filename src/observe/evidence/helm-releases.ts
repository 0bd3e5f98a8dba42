import { gunzipSync } from "node:zlib";
import { z } from "zod";
import type { Kube } from "../../kube/client.ts";
import type { HelmRelease } from "../../model/evidence.ts";

interface Stored {
  readonly metadata: { readonly namespace: string; readonly name: string; readonly labels?: Record<string, string> };
  readonly data?: { readonly release?: string };
}

const MAX_RELEASE_BYTES = 64 * 2 ** 20;
const releaseSchema = z.object({ manifest: z.string().default("") });

/** The revisions that Helm's next upgrade starts from. Of each, only the kinds of its objects are kept. */
export async function observeHelmReleases(kube: Kube): Promise<HelmRelease[]> {
  const releases: HelmRelease[] = [];
  for await (const page of kube.pages<Stored>("/api/v1/secrets", { labelSelector: "owner=helm,status=deployed" })) {
    for (const { metadata, data } of page) {
      const name = `${metadata.namespace}/${metadata.labels?.name ?? metadata.name}`;
      releases.push({ name, objects: objectsIn(data?.release ?? "") });
    }
  }
  return releases;
}

/** Helm gzips JSON and puts it in base64, and a Secret does the latter once more. */
function objectsIn(stored: string): HelmRelease["objects"] {
  try {
    const zipped = Buffer.from(atob(stored), "base64");
    const { manifest } = releaseSchema.parse(
      JSON.parse(gunzipSync(zipped, { maxOutputLength: MAX_RELEASE_BYTES }).toString()),
    );
    return manifest.split(/^---.*$/m).flatMap((document) => {
      const [apiVersion, kind] = [topLevel(document, "apiVersion"), topLevel(document, "kind")];
      return apiVersion && kind ? [{ apiVersion, kind }] : [];
    });
  } catch {
    // A parser's own message may quote the release, which holds its values.
    return { unread: "It is not stored as Helm 3 and 4 store releases." };
  }
}

/** Parsing whole manifests would take seconds where they hold large CustomResourceDefinitions. */
function topLevel(document: string, key: string): string | undefined {
  const indent = /^( *)["\w]/m.exec(document)?.[1] ?? "";
  return new RegExp(`^${indent}"?${key}"?\\s*:\\s*["']?([\\w./-]+)`, "m").exec(document)?.[1];
}
