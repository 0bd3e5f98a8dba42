import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { registrationIn } from "../../src/observe/user-data.ts";

const NAME = "alpha.eksctl.io/nodegroup-name";
const REGISTERED = { labels: { [NAME]: "own", team: "data" }, taints: ["a=1:NoSchedule", "b=:NoExecute"] };

test.each([
  [
    "kubelet flags",
    `flags:\n- --node-labels=${NAME}=own,team=data\n- --register-with-taints=a=1:NoSchedule,b:NoExecute\n`,
  ],
  [
    "a compressed cloud-config",
    gzipSync(
      `kubelet --node-labels=x=y\n    NODE_LABELS=${NAME}=own,team=data\n    NODE_TAINTS=a=1:NoSchedule,b=:NoExecute\n`,
    ),
  ],
  [
    "Bottlerocket's TOML",
    `[settings.kubernetes.node-labels]\n"${NAME}" = "own"\nteam = "data"\n[settings.kubernetes.node-taints]\na = "1:NoSchedule"\nb = [":NoExecute"]`,
  ],
])("a self-managed group's labels and taints are read from %s", (_, userData) => {
  expect(registrationIn(Buffer.from(userData).toString("base64"))).toEqual(REGISTERED);
});

test("user data that no known tool wrote tells nothing", () => {
  expect(registrationIn(btoa("/etc/eks/bootstrap.sh prod --kubelet-extra-args --node-labels=a=1"))).toEqual({});
  expect(registrationIn(undefined)).toEqual({});
});
