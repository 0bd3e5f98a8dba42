import type { TLSSocket } from "node:tls";
import type { Kube } from "../../kube/client.ts";
import { refusal } from "../serving.ts";

const VERBS: Readonly<Record<string, string>> = {
  GET: "get",
  HEAD: "get",
  POST: "create",
  PUT: "update",
  PATCH: "patch",
  DELETE: "delete",
};

/** As a real kubelet does it: a certificate says who is calling, and the API server says whether they may. */
export async function admit(
  kube: Kube,
  nodeName: string,
  { socket, method, route }: { readonly socket: TLSSocket; readonly method: string; readonly route: string },
): Promise<void> {
  const { CN: user, O: groups = [] } = (socket.authorized && socket.getPeerCertificate().subject) || {};
  if (typeof user !== "string")
    throw refusal(401, "Show a client certificate that the cluster's authority has signed.");
  const subresource = /^\/(stats|metrics)\b/.exec(route)?.[1] ?? "proxy";
  const verb = VERBS[method] ?? "create";
  const resourceAttributes = { verb, version: "v1", resource: "nodes", subresource, name: nodeName };
  const { status } = await kube
    .send<{ status?: { allowed?: boolean } }>("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {
      spec: { user, groups: [groups, "system:authenticated"].flat(), resourceAttributes },
    })
    .catch((error: Error) => Promise.reject(refusal(503, `The caller's rights cannot be checked. ${error.message}`)));
  if (status?.allowed !== true) throw refusal(403, `${user} may not ${verb} nodes/${subresource} of ${nodeName}.`);
}
