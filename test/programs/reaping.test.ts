import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { job } from "../sandbox/manifests.ts";
import { addonMaker, blueprint, clusterWith, configMap, shopOf } from "../support/blueprints.ts";
import { daytwo, shellWith } from "../support/cli.ts";

test("the reaper clears the release that a killed helm left pending, and the next apply installs it", async () => {
  const shell = await shellWith(clusterWith("minimal"), { kubernetes: "real" });
  const kube = clientOf(shell.kubernetesOf("prod"));
  const log = join(shell.path, "helm.log");
  chmodSync(shell.write("helm", `#!/bin/sh\necho $$ >'${log}'\nPATH="\${PATH#*:}" exec helm "$@"\n`), 0o755);
  const env = { ...shell.env, PATH: `${shell.path}:${process.env.PATH}` };
  const apply = (...templates) => {
    const file = [clusterWith("base v1"), ...blueprint("v1", addonMaker().chart("slow", templates))];
    return daytwo(["apply", shell.write("next.yaml", file), "--yes"], { env });
  };
  const revisions = async () =>
    (await kube.get(`${shopOf({ kube }).pathOf("secrets")}?labelSelector=owner%3Dhelm`)).items.map(
      ({ metadata }) => metadata.labels.status,
    );
  const endless = { ...job("hook"), metadata: { name: "hook", annotations: { "helm.sh/hook": "pre-install" } } };
  const dying = apply(endless, configMap("settings"));
  await expect.poll(() => kube.phases("hook"), { timeout: 90_000 }).toContain("Running");
  dying.child.kill("SIGKILL");
  const helm = Number(readFileSync(log, "utf8"));
  process.kill(helm, "SIGKILL");
  await dying;
  // An orphan stays on the list of processes until init has collected it.
  await vi.waitFor(() => expect(() => process.kill(helm, 0)).toThrow("ESRCH"), { timeout: 30_000 });
  expect(await revisions()).toEqual(["pending-install"]);

  const { stdout } = await shell.daytwo("taskset", "reap", "--expiry", "0");

  expect(stdout).toContain("Cleared the pending-install revision of the Helm release shop/slow");
  expect(await revisions()).toEqual([]);
  expect([(await apply(configMap("settings"))).code, await revisions()]).toEqual([0, ["deployed"]]);
}, 300_000);
