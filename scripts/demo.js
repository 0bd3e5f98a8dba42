// What `npm start` runs inside the sandbox: the main job, as a user would type it.
import { spawnSync } from "node:child_process";
import { AppsV1Api, KubeConfig, PatchStrategy, setHeaderOptions } from "@kubernetes/client-node";
import picocolors from "picocolors";

const FILE = "examples/cluster-edited.yaml";
const STOPPED_BY_FORECAST = 3;

const announce = (why, command) => console.log(`\n${picocolors.dim(`# ${why}`)}\n${picocolors.bold(`$ ${command}`)}\n`);

function daytwo(why, args, expected = 0) {
  announce(why, `daytwo ${args.join(" ")}`);
  const { status } = spawnSync(process.execPath, ["dist/daytwo.js", ...args], { stdio: "inherit" });
  if (status !== expected) process.exit(status || 1);
}

/** Makes kubectl's request itself, since kubectl may not be installed. */
async function scale(why, namespace, name, replicas) {
  announce(why, `kubectl scale -n ${namespace} deployment/${name} --replicas ${replicas}`);
  const config = new KubeConfig();
  config.loadFromFile(process.env.KUBECONFIG);
  const asMerge = setHeaderOptions("Content-Type", PatchStrategy.MergePatch);
  const body = { spec: { replicas } };
  const { spec } = await config.makeApiClient(AppsV1Api).patchNamespacedDeployment({ namespace, name, body }, asMerge);
  console.log(`${namespace}/${name} has ${spec.replicas} replicas.`);
}

console.log("A local sandbox is standing in for AWS and Kubernetes, with the cluster of examples/cluster.yaml.");
daytwo("The file has been edited. The forecast sees that the roll would fail.", ["plan", FILE], STOPPED_BY_FORECAST);
await scale("Do as it says.", "shop", "mesh", 2);
daytwo("Apply shows the plan again, and then carries it out.", ["apply", FILE, "--yes"]);
daytwo("A second plan is empty.", ["plan", FILE, "--detailed-exitcode"]);
console.log(`\nTo try an edit of your own, open a shell in the sandbox:\n
  node dist/daytwo.js sandbox --from examples/cluster.yaml --workloads examples/workloads.yaml -- bash\n`);
