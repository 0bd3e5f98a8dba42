/** All that a client needs to reach one API server. */
export interface Access {
  readonly url: string;
  /** In PEM. */
  readonly ca: string;
  readonly token: string;
}

/** A kubeconfig with a context for each name, the first being current. JSON is YAML too. */
export function kubeconfig(contexts: ReadonlyMap<string, Access>): string {
  const all = [...contexts];
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": all[0]?.[0],
    contexts: all.map(([name]) => ({ name, context: { cluster: name, user: name } })),
    clusters: all.map(([name, { url, ca }]) => ({
      name,
      cluster: { server: url, "certificate-authority-data": btoa(ca) },
    })),
    users: all.map(([name, { token }]) => ({ name, user: { token } })),
  };
  return `${JSON.stringify(config, undefined, 2)}\n`;
}
