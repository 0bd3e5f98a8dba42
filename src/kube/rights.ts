import type { Admission } from "../model/evidence.ts";
import { hasTrouble } from "../model/trouble.ts";
import type { Kube } from "./client.ts";

/** What forecasts and drains cannot do without. */
export const BASIC_RIGHTS: readonly string[] = ["list nodes", "list pods", "patch nodes", "create pods/eviction"];
export const SECRET_RIGHTS: readonly string[] = ["list secrets", "patch secrets"];

/** Those of some rights, over core resources in every namespace, that Kubernetes does not grant. */
export async function missingRights(kube: Kube, rights: readonly string[]): Promise<string[]> {
  const missing = rights.map(async (right) => {
    const [verb, resource, subresource] = right.split(/[ /]/);
    const { status } = await kube.send<{ status?: { allowed?: boolean } }>(
      "POST",
      "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
      {
        apiVersion: "authorization.k8s.io/v1",
        kind: "SelfSubjectAccessReview",
        spec: { resourceAttributes: { verb, resource, subresource } },
      },
    );
    return status?.allowed ? [] : right;
  });
  return (await Promise.all(missing)).flat();
}

export async function admissionFor(kube: Kube, rights: readonly string[]): Promise<Admission> {
  try {
    return { missing: await missingRights(kube, rights) };
  } catch (error) {
    if (!hasTrouble(error, "credentials", "denied", "transient", "rejected", "not-found")) throw error;
    return { unread: error.message, isStranger: error.trouble === "credentials" };
  }
}
