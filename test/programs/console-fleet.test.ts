import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { barePod } from "../sandbox/manifests.ts";
import { PHONE } from "../support/chromium.ts";
import { start } from "../support/cli.ts";
import { PROD, servedWith, tabOn } from "../support/console.ts";
import { registerCopies } from "../support/crowded-fleet.ts";
import { cluster, withWeb } from "../support/files.ts";
import { eventually, serverWith } from "../support/server.ts";

test("among 1,000 clusters, few rows are in the page, and the search and the filters are in its URL", async () => {
  const server = await servedWith(withWeb());
  await registerCopies(server.service, 999);
  const { page, button, link, shows, open, audit } = await tabOn(server.url);
  const names = () => page.getByRole("rowheader").allInnerTexts();

  await open("", server.admin.token);
  await shows("1000 clusters");
  expect(page.url()).toBe(`${server.url}/console/`);
  expect((await names()).length).toBeLessThan(50);
  await audit();
  await page.keyboard.press("End");
  await link("prod").waitFor();
  expect((await names()).length).toBeLessThan(50);

  await page.getByRole("searchbox").pressSequentially("FLEET-1");
  for (const label of ["env=prod", "team=team-1", "team=team-2", "env=prod", ""]) {
    await page.getByLabel("Filter by label").pressSequentially(label);
    await page.keyboard.press("Enter");
  }
  await button("Cluster").click();
  expect(decodeURIComponent(new URL(page.url()).search)).toBe(
    "?q=FLEET-1&label=env=prod&label=team=team-1&label=team=team-2&sort=-name",
  );
  await page.reload();
  await shows("2 of 1000 clusters");
  expect((await names()).map((name) => name.trim())).toEqual(["fleet-153", "fleet-102"]);

  await button("Remove the filter env=prod").click();
  await shows("4 of 1000 clusters");
  const heightOf = async (selector) => (await page.locator(selector).first().boundingBox()).height;
  await page.setViewportSize(PHONE);
  await page.getByRole("searchbox").fill("fleet-153");
  await expect.poll(async () => Math.abs((await heightOf("tbody")) - (await heightOf("tbody tr")))).toBeLessThan(2);
  await button("0 Drifted").click();
  await button("Clear the filters").click();
  await link("fleet-1").waitFor();
  expect(new URL(page.url()).search).toBe("");
});

test("markup in a label, a pod's name or an AWS error stays text, and the page may not make any", async () => {
  const markup = (word) => `<img src=x onerror=alert(1)><b id="made">${word}</b>`;
  const server = await serverWith(
    withWeb({ releaseVersion: "1.33.5-20251103" }),
    {},
    { workloads: [barePod("debug")] },
  );
  const [prod] = server.cloud.clustersNamed("prod");
  prod.tags["daytwo.io/label/env"] = markup("label");
  prod.issues = [{ code: "Ec2SubnetNotFound", message: `\`${markup("code")}\` ${markup("error")}` }];
  await server.admin.post("clusters", { name: "prod" });
  const { page, faults, button, link, region, shows, open } = await tabOn(server.url);
  // Kubernetes takes no such name, so it is put in on the way.
  await page.route(/\/plans\/pl-.*\?$/, async (route) => {
    const text = await (await route.fetch()).text();
    await route.fulfill({
      contentType: "application/json",
      body: text.replaceAll("debug", markup("pod").replaceAll('"', '\\"')),
    });
  });
  const showsAsText = async (word, within = undefined) => {
    await shows(markup(word), within);
    expect(await page.locator("#made, main img").count()).toBe(0);
  };

  await open("", server.admin.token);
  await showsAsText("label");
  await link("prod").click();
  await showsAsText("error");
  await link(`env=${markup("label")}`).click();
  await showsAsText("label", page.locator("search button"));
  await link("prod").click();
  await button("Upgrade web").click();
  await button("See the plan").click();
  await showsAsText("pod", region("The chosen pod"));
  expect(faults).toEqual([]);

  await expect(page.evaluate("document.body.innerHTML = '<b></b>'")).rejects.toThrow("TrustedHTML");
  await expect(page.evaluate("fetch('data:,')")).rejects.toThrow();
  await expect.poll(() => faults.join()).toContain("connect-src");
  page.removeAllListeners("console");
  faults.length = 0;
});

test("each view says when it is loading, empty or cannot be read, and a revoked token is signed out", async () => {
  const server = await serverWith(cluster());
  const operator = await server.as("operator");
  const { page, button, link, region, shows, open, audit } = await tabOn(server.url);
  const views = {
    "": ["the fleet", "No cluster that your token can see is registered"],
    tasksets: ["the tasksets", "There is no taskset yet"],
    approvals: ["the plans", "No plan awaits approval"],
    [PROD]: ["the cluster", /It has no node group.*daytwo has not changed this cluster yet/s],
    "plans/pl-0": ["the plan", "The server has no plan pl-0"],
    "tasksets/ts-0": ["the taskset", "There is no taskset ts-0"],
  };

  for (const [path, [what, outcome]] of Object.entries(views)) {
    let fail;
    const failing = new Promise((resolve) => {
      fail = resolve;
    });
    await page.route(/\/api\/v1\/(?!me)/, async (route) => {
      await failing;
      await route.fulfill({ status: 502, json: { error: "AWS is away.", kind: "failed" } });
    });
    await open(path, operator.token);
    await shows(`Loading ${what}…`);
    fail();
    await shows(/^(?!.*Loading).*AWS is away/s);
    await page.unrouteAll({ behavior: "wait" });
    await button("Try again").click();
    await shows(outcome);
  }
  await audit();

  server.inject({ kind: "deny", action: "ListAddons" });
  await open(PROD);
  await shows(/Not everything could be read.*ListAddons/s, region("Add-ons"));
  await shows(/Health\s+unread/);

  // A proxy that gives up on one slow route is no outage.
  let asked = 0;
  await page.route(/addons/, (route) => ++asked && route.fulfill({ status: 504, body: "<h1>Timeout</h1>" }));
  await open(PROD);
  await shows("The server did not answer", region("Add-ons"));
  expect([asked, await page.getByText("Reconnecting").count()]).toEqual([2, 0]);

  await open("nowhere");
  await shows("There is no such page");

  await server.admin.send("DELETE", `tokens/${operator.id}`);
  await link("Tasksets").click();
  await shows("You have been signed out.");
  expect(await page.evaluate("sessionStorage.length + localStorage.length")).toBe(0);
});

test("npm run console has something to see in each view", async () => {
  // Its script, without the build before it, which would take the program away from the other tests.
  const demo = start("sh", ["-c", `exec ${manifest.scripts.console}`], {
    cwd: fileURLToPath(new URL("../..", import.meta.url)),
  });
  const stop = () => demo.child.kill("SIGINT") && demo;
  onTestFinished(stop);
  const [, url, token] = await eventually(() => {
    expect(demo.output.stdout, demo.output.stderr).toContain("As a viewer");
    return /(http:[^ ]+)\/console\/#token=(\w+)/.exec(demo.output.stdout);
  }, 150_000);
  const { page, link, shows, open, audit } = await tabOn(url);

  await open("", token);
  await shows(/10 clusters.*running.*drifted/s);
  await audit();
  await link("Tasksets").click();
  await shows(/shop-staging.*running.*reaped.*succeeded/s);
  await link("Approvals 1").click();
  await link("payments-prod").click();
  await page.getByRole("option", { name: /blocks$/ }).waitFor();

  expect(await stop()).toMatchObject({ code: 0, stderr: "" });
  await expect(fetch(url)).rejects.toThrow();
});

test("a file is for whoever typed it, and signing out forgets it and every token", async () => {
  const server = await servedWith(withWeb());
  const { page, button, editor, shows, open } = await tabOn(server.url);
  const signIn = async () => {
    await page.getByLabel("Token").fill(server.admin.token);
    await page.getByLabel("Stay signed in").check();
    await button("Sign in").click();
  };
  const isGuarded = () => page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))");
  await open(`${PROD}/file`);
  await signIn();
  await button("Import as eksctl").click();
  await shows("ClusterConfig", editor);
  await expect.poll(isGuarded).toBe(true);

  const other = await page.context().newPage();
  await other.goto(server.url);
  await other.getByRole("link", { name: "prod" }).waitFor();
  await other.close();

  await open(`${PROD}/file`, (await server.as("viewer")).token);
  await shows(/viewer.*checked as you type/s);
  expect(page.url()).not.toContain("token");

  await button("Sign out").click();
  expect(await page.evaluate("sessionStorage.length + localStorage.length")).toBe(0);
  await signIn();
  await shows("Paste an eksctl", editor);
  expect(await isGuarded()).toBe(false);
});
