import { chmodSync, readFileSync } from "node:fs";
import { STS } from "@aws-sdk/client-sts";
import { afterEach, expect, test, vi } from "vitest";
import { runTaskset, showTaskset } from "../../src/engine/tasksets.ts";
import { addonMaker, blueprint } from "../support/blueprints.ts";
import { cluster, group, rafay, scratch } from "../support/files.ts";
import { API } from "../support/self-managed.ts";
import { desiredOf, worldOf } from "../support/world.ts";

const MINUTE = 60_000;
const ARN = "arn:aws:iam::111122223333:role/ops";
const ROLE = {
  apiVersion: "infra.k8smgmt.io/v3",
  kind: "Credentials",
  metadata: { name: "ops" },
  spec: { provider: "aws", type: "ClusterProvisioning", credentials: { type: "Role", arn: ARN } },
};
const asOps = (file) => [rafay(file, { cloudCredentials: "ops" }), ROLE];
const fileOf = (kind, version) =>
  cluster({ [kind]: [group("web", { version, desiredCapacity: 3, availabilityZones: ["us-west-2a"] })] });

/** The profile `work`, by where its one-hour sessions come from. */
const PROFILES = {
  "a role that the file names": () => "aws_access_key_id = a\naws_secret_access_key = b",
  "a profile's role_arn": () => `role_arn = ${ARN}\nsource_profile = user`,
  "a credential_process": (path) => `credential_process = cat ${path}/session.json`,
  "a credentials file that is rewritten": () => "",
};

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

/**
 * A roll that takes two hours, of the system's clock too, by an identity that has nothing without a session. Another
 * tool signs in every half hour while `tool.isRunning`.
 */
async function longRoll(kind, source) {
  const isManaged = kind === "managedNodeGroups";
  const world = await worldOf(asOps(fileOf(kind, "1.32")), {
    workloads: API,
    updateTimeMs: isManaged ? 125 * MINUTE : 1000,
  });
  const { clock, endpoint } = world;
  const began = clock.now();
  vi.useFakeTimers({ toFake: ["Date"] });
  const pass = (ms) => {
    world.pass(ms);
    vi.setSystemTime(Date.now() + ms);
  };

  const { path, write } = scratch();
  const tool = {
    isRunning: true,
    at: 0,
    async signIn() {
      const sts = new STS({ endpoint, region: "us-west-2", credentials: { accessKeyId: "a", secretAccessKey: "b" } });
      const { Credentials } = await sts.assumeRole({ RoleArn: ARN, RoleSessionName: "tool" });
      const { AccessKeyId, SecretAccessKey, SessionToken } = Credentials;
      const keys = `aws_access_key_id = ${AccessKeyId}\naws_secret_access_key = ${SecretAccessKey}`;
      write("session.json", JSON.stringify({ Version: 1, ...Credentials }));
      write("credentials", source.includes("rewritten") ? `[work]\n${keys}\naws_session_token = ${SessionToken}` : "");
      tool.at = clock.now();
    },
  };
  await tool.signIn();
  const user = "[profile user]\naws_access_key_id = a\naws_secret_access_key = b";
  vi.stubEnv("AWS_CONFIG_FILE", write("config", `${user}\n[profile work]\n${PROFILES[source](path)}`));
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", `${path}/credentials`);

  const after = fileOf(kind, "1.33");
  const id = await world.submit(source.includes("the file names") ? asOps(after) : after);
  world.confineUser();
  vi.stubEnv("AWS_ACCESS_KEY_ID", "");
  let isSlow = true;
  clock.sleep = async (ms) => {
    pass(isManaged && world.changes().length > 0 ? 10 * MINUTE : ms);
    if (tool.isRunning && clock.now() - tool.at >= 30 * MINUTE) await tool.signIn();
  };
  world.onRequest(({ action }) => {
    // Once for each node, however often its termination is sent.
    isSlow ||= action === "UpdateAutoScalingGroup";
    if (action !== "TerminateInstanceInAutoScalingGroup" || !isSlow) return;
    isSlow = false;
    pass(41 * MINUTE);
  });
  const context = world.newContext({ profile: "work" });
  const minors = async () => (await world.kube.nodes()).map(({ status }) => status.nodeInfo.kubeletVersion.slice(1, 5));
  return { world, id, context, tool, minors, minutes: () => (clock.now() - began) / MINUTE };
}

// The roles' managed rolls are further down, with an outage of STS.
const CASES = [
  ["managedNodeGroups", "a credential_process"],
  ["managedNodeGroups", "a credentials file that is rewritten"],
  ["nodeGroups", "a role that the file names"],
  ["nodeGroups", "a credentials file that is rewritten"],
];

test.each(CASES)("a two-hour roll of %s outlasts the one-hour sessions of %s", async (kind, source) => {
  const { id, context, minors, minutes } = await longRoll(kind, source);

  const { status, reason, tasks } = await runTaskset(context, id);

  expect([status, reason]).toEqual(["succeeded", null]);
  expect(minutes()).toBeGreaterThan(120);
  // Only Kubernetes can have said so, with a token that was good at the end.
  expect(tasks.at(-1).outcome).toMatchObject({ asForecast: true, workloads: [{ ready: 4 }] });
  expect(await minors()).toEqual(["1.33", "1.33", "1.33"]);
});

test.each(["a credential_process", "a credentials file that is rewritten"])(
  "when %s has no new session, a roll pauses, stays paused without one, and then follows the same update",
  async (source) => {
    const { world, id, context, tool, minutes } = await longRoll("managedNodeGroups", source);
    tool.isRunning = false;

    const paused = await runTaskset(context, id);
    const [, update] = /^Needs credentials\. .* Meanwhile (EKS update \S+) goes on\.$/.exec(paused.reason) ?? [];
    expect([paused.status, update, minutes() >= 60]).toEqual(["paused", expect.any(String), true]);

    const resume = (options = {}) => runTaskset(world.newContext({ profile: "work" }), id, options);
    await expect(resume()).rejects.toThrow(`Taskset ${id} stays paused. Needs credentials.`);
    expect(await showTaskset(context, id)).toEqual(paused);

    tool.isRunning = true;
    await tool.signIn();
    const details = [];
    expect((await resume({ onProgress: ({ tasks }) => details.push(tasks[0].detail) })).status).toBe("succeeded");
    expect(details[0]).toContain(update);
    expect(world.changes()).toEqual(["UpdateNodegroupVersion"]);
  },
);

test.each(["a role that the file names", "a profile's role_arn"])(
  "a two-hour roll outlasts the session of %s, though STS is away when that ends",
  async (source) => {
    const { world, id, context, tool, minutes } = await longRoll("managedNodeGroups", source);
    tool.isRunning = false;
    const details = new Set();
    let restore: () => void;
    const onProgress = ({ tasks }) => {
      details.add(tasks[0].detail);
      restore ??= world.inject({ action: "AssumeRole", kind: "drop" });
      if (minutes() > 80) restore();
    };

    expect((await runTaskset(context, id, { onProgress })).status).toBe("succeeded");
    expect([...details]).toContainEqual(expect.stringContaining("will try again. sts:AssumeRole did not get through"));
  },
);

test("helm gets a token whose keys outlast its longest run, and is run again if the token is refused", async () => {
  const file = (name) => rafay(cluster(), { cloudCredentials: "ops", blueprintConfig: { name, version: "v1" } });
  const world = await worldOf(asOps(cluster()));
  const { path, write } = scratch();
  const refuseOnce = `[ -e ${path}/ran ] || { touch ${path}/ran; echo 'Error: UPGRADE FAILED: Unauthorized' >&2; exit 1; }`;
  const script = `#!/bin/sh\n[ "$1" = version ] && exec echo v3.18.0\necho "$HELM_KUBETOKEN" >>${path}/tokens\n${refuseOnce}\n`;
  chmodSync(write("helm", script), 0o755);
  vi.stubEnv("PATH", `${path}:${process.env.PATH}`);
  const id = await world.submit([file("base"), ROLE, ...blueprint("v1", addonMaker().chart("app", []))]);
  const { aws } = await world.context.reach(desiredOf(asOps(cluster())));
  const { accessKeyId: ending } = await aws.keys.lasting();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 50 * MINUTE });
  world.pass(50 * MINUTE);

  expect((await runTaskset(world.context, id)).status).toBe("succeeded");

  const tokens = readFileSync(`${path}/tokens`, "utf8").trim().split("\n");
  const signers = tokens.map(
    (token) => /Credential=(\w+)/.exec(Buffer.from(token.split(".")[1], "base64url").toString())[1],
  );
  expect(signers).toEqual([expect.stringMatching(/^ASIA/), signers[0]]);
  expect(signers[0]).not.toBe(ending);
});
