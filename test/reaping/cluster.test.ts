import { CLUSTER } from "../crashes/cases.ts";
import { budget, deployment } from "../sandbox/manifests.ts";
import { cluster, group } from "../support/files.ts";
import { FULL, reapedAtEveryCall } from "./every-call.ts";

const one = (name) => group(name, { desiredCapacity: 1, availabilityZones: ["us-west-2a"] });
const at = (version) =>
  cluster({ version, managedNodeGroups: [one("a"), one("b")], nodeGroups: FULL ? [one("own")] : [] });

reapedAtEveryCall({
  ...CLUSTER,
  "an upgrade with several groups": {
    workloads: [deployment("api", 2), budget("api", { maxUnavailable: 1 })],
    options: { upgradeNodeGroups: true },
    files: () => [at("1.33"), at("1.34")],
  },
});
