const written = { source: { place: { file: "cluster.yaml", line: 1, path: "" }, fields: new Map() }, unmanaged: [] };

export const cluster = (fields = {}) => ({
  ...written,
  format: "eksctl",
  name: "prod",
  region: "us-west-2",
  version: "1.33",
  nodeGroups: [],
  addons: [],
  ...fields,
});

export const managed = (name, fields = {}) => ({ ...written, name, kind: "managed", ...fields });
export const selfManaged = (name, fields = {}) => ({ ...written, name, kind: "self-managed", ...fields });
export const addon = (name, fields = {}) => ({ ...written, name, ...fields });
