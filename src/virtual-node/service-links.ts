import type { Kube } from "../kube/client.ts";
import { hasTrouble, unlessMissing } from "../model/trouble.ts";
import type { Pod, Variable } from "./pod.ts";

// The variables by which a container finds Services, such as REDIS_SERVICE_HOST.

interface Service {
  readonly metadata: { readonly name: string };
  readonly spec: {
    readonly clusterIP?: string;
    readonly ports?: readonly { readonly name?: string; readonly port: number; readonly protocol: string }[];
  };
}

export type ServiceLinks = (pod: Pod) => Promise<ReadonlyMap<string, string>>;

const shouted = (name: string): string => name.toUpperCase().replaceAll("-", "_");

function* linksTo({ metadata, spec: { clusterIP, ports = [] } }: Service): Generator<[string, string]> {
  if (!clusterIP || clusterIP === "None") return;
  const prefix = shouted(metadata.name);
  yield [`${prefix}_SERVICE_HOST`, clusterIP];
  for (const [index, { name, port, protocol }] of ports.entries()) {
    const url = `${protocol.toLowerCase()}://${clusterIP.includes(":") ? `[${clusterIP}]` : clusterIP}:${port}`;
    if (index === 0) yield [`${prefix}_SERVICE_PORT`, `${port}`];
    if (index === 0) yield [`${prefix}_PORT`, url];
    if (name) yield [`${prefix}_SERVICE_PORT_${shouted(name)}`, `${port}`];
    const parts = { "": url, _PROTO: protocol.toLowerCase(), _PORT: `${port}`, _ADDR: clusterIP };
    for (const [suffix, value] of Object.entries(parts)) yield [`${prefix}_PORT_${port}_${protocol}${suffix}`, value];
  }
}

/** A kubelet that may not read Services gives none, and does not ask again. */
export function serviceLinksIn(kube: Kube): ServiceLinks {
  let mayRead = true;
  return async ({ metadata, spec }) => {
    if (!mayRead) return new Map();
    try {
      const api = await unlessMissing(kube.get<Service>("/api/v1/namespaces/default/services/kubernetes"));
      const path = `/api/v1/namespaces/${metadata.namespace}/services`;
      const near = spec.enableServiceLinks === false ? [] : await kube.list<Service>(path);
      return new Map([...(api ? [api] : []), ...near].flatMap((service) => [...linksTo(service)]));
    } catch (error) {
      if (!hasTrouble(error, "denied")) throw error;
      mayRead = false;
      return new Map();
    }
  };
}

/** A user's own DB_SERVICE_HOST stays: only a kubelet also sets DB_PORT to a URL of that address. */
export function withoutServiceLinks(variables: readonly Variable[]): Variable[] {
  const values = new Map(variables.map(({ name, value = "" }) => [name, value]));
  const isService = (prefix: string): boolean => {
    const [, host] = /^(?:tcp|udp|sctp):\/\/\[?(.+?)\]?:\d+$/.exec(values.get(`${prefix}_PORT`) ?? "") ?? [];
    return host !== undefined && host === values.get(`${prefix}_SERVICE_HOST`);
  };
  const link = /^(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)?)$/;
  return variables.filter(
    ({ name }) =>
      ![...name.matchAll(/_(?=SERVICE_|PORT)/g)].some(
        ({ index }) => link.test(name.slice(index + 1)) && isService(name.slice(0, index)),
      ),
  );
}
