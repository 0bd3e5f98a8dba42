import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../../src/server/server.ts";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { barePod, budget, deployment } from "../sandbox/manifests.ts";
import { PROD, servedWith, tabOn } from "../support/console.ts";
import { cordoned, STUCK } from "../support/draining.ts";
import { withWeb, yamlOf } from "../support/files.ts";
import { clockAhead } from "../support/git.ts";
import { eventually } from "../support/server.ts";

const HOUR_MS = 3_600_000;
const OLD = { releaseVersion: "1.33.5-20251103" };
const loosen = (kube, name) => kube.send("DELETE", `/apis/policy/v1/namespaces/shop/poddisruptionbudgets/${name}`);

test("a stuck taskset shows its pod and its expiry, is reaped before the user's eyes, and is retried", async () => {
  const clock = clockAhead();
  const workloads = [deployment("api", 2), budget("api", { maxUnavailable: 0 })];
  const server = await servedWith(withWeb(), { clock }, { workloads });
  const kube = clientOf(server.kubernetesOf("prod"));
  await server.admin.post("clusters/prod/nodegroups/web/scale", {
    desired: 1,
    accept: ["all"],
    drainTimeout: 24 * HOUR_MS,
  });
  const { page, button, buttons, link, region, heading, shows, open, apply, audit } = await tabOn(server.url);

  await open("", (await server.as("viewer")).token);
  await page.getByRole("link", { name: /^Taskset on prod/ }).click();
  await shows(/shop\/api-\S+ cannot be evicted: the budget shop\/api allows no disruption/, region("Steps"));
  await shows(/Time until expiry\s+4h 5\dm/);
  expect(await page.getByRole("option", { name: /held up/ }).count()).toBe(1);
  expect(await buttons()).toEqual([]);
  await audit();

  clock.ahead = 5.1 * HOUR_MS;
  await server.admin.post("tasksets/reap");
  await shows("reaped", heading);
  await shows(/The reaper found: It had cordoned 1 node.*It did: Uncordoned ip-/s, region("Steps"));
  expect(await cordoned({ kube })).toEqual([]);
  expect(await buttons()).toEqual([]);

  await loosen(kube, "api");
  await button("Sign out").click();
  await page.getByLabel("Token").fill(server.admin.token);
  await button("Sign in").click();
  await button("Retry").waitFor();
  await audit();
  await button("Retry").click();
  await shows(/Retry: 2 steps\s+safe/, heading);
  await apply();
  await shows("succeeded", heading);
  await shows(/Retry of\s+ts-/);
  expect(await kube.nodes()).toHaveLength(1);
  await link("Tasksets").click();
  await shows(/succeeded.*reaped/s, page.getByRole("table"));
  await audit();
});

test("a roll's nodes turn over, and cancelling it claims no more than is so", async () => {
  // The sandbox's EKS gets further only as far as this is put forward. The first nodes are a minute old.
  const clock = Object.assign(clockAhead(), { ahead: -60_000 });
  const server = await servedWith(
    withWeb({ ...OLD, desiredCapacity: 3 }),
    {},
    { workloads: STUCK, clock, updateTimeMs: 600_000 },
  );
  const { page, button, region, heading, shows, open, apply } = await tabOn(server.url);

  clock.ahead = 0;
  await open(PROD, server.admin.token);
  await button("Upgrade web").click();
  await page.getByRole("checkbox", { name: "--skip-health-check" }).check();
  await button("See the plan").click();
  await page.getByRole("checkbox", { name: "Waive" }).check();
  await apply();
  await shows(/0 of 3 nodes replaced.*from before\s+3/s, region("Steps"));
  clock.ahead = 70_000;
  await shows(/0 of 3 nodes replaced.*held up\s+1\s+cordoned\s+2\s+new\s+6.*shop\/mesh-/s, region("Steps"));

  await loosen(clientOf(server.kubernetesOf("prod")), "mesh");
  clock.ahead = 250_000;
  await shows(/2 of 3 nodes replaced.*cordoned\s+1\s+new\s+8/s, region("Steps"));

  await button("Cancel").click();
  await shows("EKS cannot stop a roll", page.getByRole("dialog"));
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect((await server.admin.get("tasksets")).body.items).toMatchObject([{ status: "running", ending: null }]);
  await button("Cancel").click();
  await button("Cancel the taskset").click();
  await shows(/cancelled\s+Retry/, heading);
  await shows("was not stopped", region("Steps"));
});

test("a paused taskset goes on once its new finding is waived", async () => {
  const server = await servedWith(withWeb(OLD));
  const mend = server.inject({ kind: "stall-update", action: "UpdateClusterVersion" });
  const { id } = (await server.admin.apply(withWeb({ version: "1.34" }, { version: "1.34" }))).body;
  const kube = clientOf(server.kubernetesOf("prod"));
  await kube.send("POST", "/api/v1/namespaces", { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } });
  await kube.send("POST", "/api/v1/namespaces/shop/pods", barePod("debug"));
  const { page, button, region, heading, shows, open, audit } = await tabOn(server.url);

  await open(`tasksets/${id}`, server.admin.token);
  await shows(/running\s+control plane.*pending\s+group web.*after 1/s, region("Steps"));
  mend();
  await shows("pod-has-no-owner", region("Why it is paused"));
  await audit();
  await page.getByRole("checkbox", { name: "Waive" }).check();
  await button("Resume").click();

  await shows("succeeded", heading);
  await shows(/resumed.*Waived pod-has-no-owner:shop\/debug/s, region("History"));
});

test("a lost answer applies nothing twice, and the page finds the server again after a restart", async () => {
  const server = await servedWith(withWeb());
  const mend = server.inject({ kind: "stall-update", action: "UpdateNodegroupConfig" });
  const { id } = (await server.admin.post("plans", yamlOf(withWeb({ desiredCapacity: 3 })))).body;
  const { page, button, heading, shows, open, apply } = await tabOn(server.url);
  await page.route(/\/apply/, (route) => route.fetch().then(() => route.abort()), { times: 1 });

  await open(`plans/${id}`, server.admin.token);
  await apply();
  await shows("The server did not answer", page.getByRole("dialog"));
  await button("Apply to prod").click();
  await shows("running", heading);
  await page.evaluate("window.isSameLoad = true");

  await server.stop();
  await shows(/Reconnecting to the server.*running/s);
  mend();
  const settings = { endpoint: server.endpoint, home: server.path, host: "127.0.0.1", rateLimit: 1e6 };
  const again = await startServer({ ...settings, port: Number(new URL(server.url).port) }, pino({ level: "silent" }));
  onTestFinished(() => again.close());

  await shows("succeeded", heading);
  await page.getByText("Reconnecting").waitFor({ state: "detached" });
  expect(await page.evaluate("window.isSameLoad")).toBe(true);
  expect((await server.admin.get("tasksets")).body.items).toHaveLength(1);
  expect(server.changes()).toEqual(["UpdateNodegroupConfig"]);
});

test("scaling sends only the sizes that were edited, so an autoscaler's size stays", async () => {
  const server = await servedWith(withWeb());
  const { page, button, region, shows, open, audit } = await tabOn(server.url);
  await open(PROD, server.admin.token);
  await button("Scale web").click();
  await page.getByLabel("Minimum").fill("9");
  await button("See the plan").click();
  await shows(/9/, page.getByRole("alert"));
  await audit();

  expect((await server.elsewhere("nodegroup", "scale", "prod", "web", "--desired", "3", "--yes")).code).toBe(0);
  await page.getByLabel("Maximum").fill("6");
  await page.getByLabel("Minimum").fill("1");
  await button("See the plan").click();

  await shows("maxSize: 4 → 6", region("Changes"));
  expect(await region("Changes").innerText()).not.toContain("desiredCapacity");
});

test("a cancel that cannot uncordon says so, and can be sent again", async () => {
  const workloads = [deployment("api", 2), budget("api", { maxUnavailable: 0 })];
  const server = await servedWith(withWeb(), {}, { workloads });
  const kube = clientOf(server.kubernetesOf("prod"));
  const { id } = (await server.admin.post("clusters/prod/nodegroups/web/scale", { desired: 1, accept: ["all"] })).body;
  const { page, button, heading, shows, open } = await tabOn(server.url);
  await open(`tasksets/${id}`, server.admin.token);
  await shows("held up");

  const mend = server.inject({ kind: "deny", action: "patch nodes" });
  await button("Cancel").click();
  await button("Cancel the taskset").click();
  await shows(/cancelled\s+Retry/, heading);
  await shows("may still be cordoned", page.getByRole("alert"));
  mend();
  await button("Cancel again").click();

  await eventually(async () => expect(await cordoned({ kube })).toEqual([]));
});
