import { onTestFinished } from "vitest";
import { ApiClient } from "../../src/sandbox/kubernetes/real/client.ts";
import { sandboxOf } from "./harness.ts";
import { EVICTION_CASES } from "./manifests.ts";
import { cluster, managed } from "./seeds.ts";

export const PODS = "/api/v1/namespaces/shop/pods";

export function clientOf(access) {
  const client = new ApiClient(access);
  onTestFinished(() => client.close());
  const send = (method, path, body = undefined, contentType = undefined) =>
    client.send({ method, path, body, contentType });
  const get = async (path) => (await send("GET", path)).body;
  const pods = async (app) => (await get(`${PODS}?labelSelector=app%3D${app}`)).items;
  const evict = ({ metadata: { name } }, deleteOptions = {}, query = "") =>
    send("POST", `${PODS}/${name}/eviction${query}`, {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name },
      deleteOptions,
    });
  return {
    send,
    get,
    pods,
    evict,
    nodes: async () => (await get("/api/v1/nodes")).items,
    phases: async (app) => (await pods(app)).map(({ status }) => status.phase).sort(),
    async tryEvictions() {
      const answers = {};
      for (const app of Object.keys(EVICTION_CASES)) {
        answers[app] = (await evict((await pods(app))[0], {}, "?dryRun=All")).status;
      }
      return answers;
    },
  };
}

/** A sandbox whose cluster `prod` runs some workloads, with clients for both AWS and Kubernetes. */
export async function running(workloads, nodeGroups = [managed("web")], options = {}) {
  const aws = await sandboxOf(cluster({ nodeGroups }), { workloads, ...options });
  return { ...aws, ...clientOf(aws.kubernetesOf("prod")) };
}

export const namesOf = (items) => items.map(({ metadata }) => metadata.name);
export const instanceOf = (node) => node.spec.providerID.split("/").at(-1);
