import { apiPath, type Kind, SCALABLE_KINDS } from "../kinds.ts";

const VERBS = ["create", "delete", "get", "list", "patch", "update"];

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
export function discover(pathname: string, minor: number, kinds: readonly Kind[]): object | undefined {
  const apiVersions = [...new Set(kinds.map(({ apiVersion }) => apiVersion))];
  if (pathname === "/version") return { major: "1", minor: String(minor), gitVersion: `v1.${minor}.0-sandbox` };
  if (pathname === "/api") return { kind: "APIVersions", versions: ["v1"] };
  if (pathname === "/apis") {
    return {
      kind: "APIGroupList",
      apiVersion: "v1",
      groups: apiVersions.filter((each) => each !== "v1").map(describeGroup),
    };
  }
  const groupVersion = apiVersions.find((each) => apiPath(each) === pathname);
  if (!groupVersion) return undefined;
  const resources = kinds.filter(({ apiVersion }) => apiVersion === groupVersion).flatMap(describe);
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
}
