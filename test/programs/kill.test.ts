import { expect, test } from "vitest";
import { endStateOf, leftoversIn } from "../crashes/end-state.ts";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { shellWith } from "../support/cli.ts";
import { withWeb } from "../support/files.ts";
import { API, withOwn } from "../support/self-managed.ts";

// The built program under a real SIGKILL, which leaves its lease, its cordons and perhaps a hot journal behind.

async function shellFor([before, after], options = {}) {
  const listeners = [];
  const onRequest = ({ action }) => listeners.map((listener) => listener(action));
  const shell = await shellWith(before, { workloads: API, latencyMs: 0, onRequest, ...options });
  const apply = () => shell.daytwo("apply", shell.write("after.yaml", after), "--yes");
  return {
    ...shell,
    apply,
    state: () => endStateOf({ cloud: shell.cloud, kube: clientOf(shell.kubernetesOf("prod")) }),
    /** The call takes effect, and the process never sees its reply. */
    async applyAndKillAt(fatal) {
      const running = apply();
      listeners.push((action) => action === fatal && running.child.kill("SIGKILL"));
      await running;
      expect(running.child.signalCode).toBe("SIGKILL");
    },
  };
}

const rolling = (file) => [file({ version: "1.32" }), file({ version: "1.33" })];
const EVICTION = "create pods/eviction";
const CASES = {
  "a managed roll": [rolling(withWeb), "UpdateNodegroupVersion"],
  "a drain": [[withWeb({ desiredCapacity: 3 }), withWeb({ desiredCapacity: 1 })], EVICTION],
  "a self-managed roll": [rolling(withOwn), "TerminateInstanceInAutoScalingGroup"],
};

// Most of each is the wait for a lease to run out, so they share that time.
test("after kill -9 in a managed roll, a drain or a self-managed roll, resume ends as an undisturbed apply does", () =>
  Promise.all(
    Object.entries(CASES).map(async ([name, [files, fatal]]) => {
      const [killed, undisturbed] = [await shellFor(files), await shellFor(files)];
      await killed.applyAndKillAt(fatal);

      const ends = await Promise.all([killed.daytwo("taskset", "resume"), undisturbed.apply()]);

      expect(ends, name).toMatchObject([{ code: 0 }, { code: 0 }]);
      expect(await killed.state(), name).toEqual(await undisturbed.state());
    }),
  ));

test("after kill -9 in a self-managed roll, the reaper gives the nodes back, and the same apply succeeds", async () => {
  const shell = await shellFor(rolling(withOwn));
  await shell.applyAndKillAt(EVICTION);
  expect(leftoversIn(await shell.state()).join()).toMatch(/leases.*unschedulable/);

  expect((await shell.daytwo("taskset", "reap", "-o", "json")).json()).toEqual([]);
  const reap = await shell.daytwo("taskset", "reap", "--expiry", "1ms", "-o", "json");

  expect([reap.code, reap.json()]).toMatchObject([0, [{ status: "reaped", tasks: [{ status: "reaped" }] }]]);
  // The new node runs a pod, so it stays, and the tag tells the next apply of it.
  expect(leftoversIn(await shell.state())).toEqual([expect.stringContaining("daytwo.io/roll")]);
  expect([(await shell.apply()).code, leftoversIn(await shell.state())]).toEqual([0, []]);
  expect(await shell.apply()).toMatchObject({ code: 0, stdout: expect.stringContaining("no changes") });
});
