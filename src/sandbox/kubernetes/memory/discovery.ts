import { apiPath, KINDS, type Kind, SCALABLE_KINDS } from "../kinds.ts";

const VERBS = ["create", "delete", "get", "list", "patch", "update"];
const API_VERSIONS = [...new Set(KINDS.map(({ apiVersion }) => apiVersion))];

function describe({ kind, resource: name, namespaced, shortNames }: Kind): object[] {
  const part = { singularName: "", namespaced, version: "v1" };
  const eviction = { ...part, name: "pods/eviction", group: "policy", kind: "Eviction", verbs: ["create"] };
  const scale = {
    ...part,
    name: `${name}/scale`,
    group: "autoscaling",
    kind: "Scale",
    verbs: ["get", "patch", "update"],
  };
  return [
    { name, singularName: kind.toLowerCase(), kind, namespaced, shortNames, verbs: VERBS },
    ...(kind === "Pod" ? [eviction] : []),
    ...(SCALABLE_KINDS.some((each) => each === kind) ? [scale] : []),
  ];
}

function describeGroup(groupVersion: string): object {
  const [name, version] = groupVersion.split("/");
  return { name, versions: [{ groupVersion, version }], preferredVersion: { groupVersion, version } };
}

/** The document that tells clients what is served at or below a path, if there is one. */
export function discover(pathname: string, minor: number): object | undefined {
  if (pathname === "/version") return { major: "1", minor: String(minor), gitVersion: `v1.${minor}.0-sandbox` };
  if (pathname === "/api") return { kind: "APIVersions", versions: ["v1"] };
  if (pathname === "/apis") {
    return {
      kind: "APIGroupList",
      apiVersion: "v1",
      groups: API_VERSIONS.filter((each) => each !== "v1").map(describeGroup),
    };
  }
  const groupVersion = API_VERSIONS.find((each) => apiPath(each) === pathname);
  if (!groupVersion) return undefined;
  const resources = KINDS.filter(({ apiVersion }) => apiVersion === groupVersion).flatMap(describe);
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
}
