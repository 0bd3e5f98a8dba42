/**
 * Text without what differs between any two runs: times, random ids, the sandbox's port, and the digests of user data,
 * which holds that port. A new launch template is named after one.
 */
export const normalised = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|\b1\d{12}\b/g, "TIME")
    .replace(/\b([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{10}|[0-9a-f]{32,64}|lt-[0-9a-f]{17})\b/g, "ID")
    .replace(/127\.0\.0\.1:\d+/g, "SANDBOX");

/** The sandbox's own bookkeeping, and Kubernetes's count of writes, since a repeated one does no harm. */
const NOT_STATE = ["tokens", "kubernetes", "images", "seededUserData", "unpropagated", "resourceVersion"];

const KINDS = [
  ...["nodes", "namespaces", "configmaps", "secrets"].map((resource) => `/api/v1/${resource}`),
  "/apis/apps/v1/deployments",
  "/apis/coordination.k8s.io/v1/leases",
  "/apis/policy/v1/poddisruptionbudgets",
];

/** A line for each value under `root`. An object that is met again is named by the path where it was first met. */
function linesOf(root) {
  const [lines, paths] = [[], new Map()];
  const queue = Object.entries(root);
  for (const [path, value] of queue) {
    if (value === undefined || NOT_STATE.includes(path.split(".").at(-1))) continue;
    if (value === null || typeof value !== "object" || value instanceof Date) {
      lines.push(`${path} = ${JSON.stringify(path.endsWith(".UserData") ? atob(value) : value)}`);
    } else if (paths.has(value)) lines.push(`${path} = ${paths.get(value)}`);
    else {
      paths.set(value, path);
      const entries = value instanceof Map ? value : Object.entries(value instanceof Set ? [...value] : value);
      for (const [key, child] of entries) queue.push([`${path}.${typeof key === "string" ? key : "key"}`, child]);
    }
  }
  return lines.map(normalised).sort();
}

/**
 * All that AWS and Kubernetes hold. For AWS that is the sandbox's own records, which also tell what no call does, such
 * as how many instances a group has ever launched.
 */
export async function endStateOf({ cloud, kube }) {
  const objects = {};
  for (const path of KINDS) {
    for (const item of (await kube.get(path)).items) {
      objects[`${path.split("/").at(-1)}.${item.metadata.namespace ?? ""}/${item.metadata.name}`] = item;
    }
  }
  // A pod's name is an id, and its node is the scheduler's choice.
  const pods = (await kube.get("/api/v1/pods")).items.map(({ metadata, status }) => metadata.labels.app + status.phase);
  const { roles, instanceProfiles, oidcProviders, regions } = cloud;
  return linesOf({ roles, instanceProfiles, oidcProviders, ...regions[0], ...objects, pods: pods.sort() });
}

/** What daytwo puts on a cluster only while it works. */
export const leftoversIn = (state) =>
  state.filter((line) =>
    /^leases\.|unschedulable|scale-down-disabled|daytwo\.io\/(roll|draining|cordoned|held|unfinished)\b/.test(line),
  );
