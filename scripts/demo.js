// What `npm start` runs inside the sandbox: the main job, as a user would type it.
import { spawnSync } from "node:child_process";
import picocolors from "picocolors";

const FILE = "examples/cluster-edited.yaml";

function daytwo(why, ...args) {
  console.log(`\n${picocolors.dim(`# ${why}`)}\n${picocolors.bold(`$ daytwo ${args.join(" ")}`)}\n`);
  const { status } = spawnSync(process.execPath, ["dist/daytwo.js", ...args], { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

console.log("A local sandbox is standing in for AWS, with the cluster of examples/cluster.yaml.");
daytwo("The file has been edited. Apply shows the plan, and then carries it out.", "apply", FILE, "--yes");
daytwo("A second plan is empty.", "plan", FILE, "--detailed-exitcode");
console.log(`\nTo try an edit of your own, open a shell in the sandbox:\n
  node dist/daytwo.js sandbox --from examples/cluster.yaml -- bash\n`);
