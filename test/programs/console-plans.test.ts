import { expect, test } from "vitest";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { barePod, budget, deployment } from "../sandbox/manifests.ts";
import { PROD, servedWith, tabOn } from "../support/console.ts";
import { STUCK } from "../support/draining.ts";
import { withWeb, yamlOf } from "../support/files.ts";
import { repositoryWith, watching } from "../support/git.ts";

const OLD = { releaseVersion: "1.33.5-20251103" };
const lineOf = (text, words) => text.split("\n").findIndex((line) => line.includes(words)) + 1;
const groupIn = ({ cloud }) => cloud.clustersNamed("prod")[0].nodeGroups.get("web");

test("an operator signs in, meets a blocked forecast, fixes the file, applies it and watches it finish", async () => {
  // No two of these fit on one node.
  const workloads = [deployment("api", 3, { requests: { cpu: "1500m" } }), budget("api", { minAvailable: 3 })];
  const server = await servedWith(withWeb({ desiredCapacity: 3 }), {}, { workloads, updateTimeMs: 500 });
  const { page, button, link, region, heading, editor, shows, paste, apply, audit } = await tabOn(server.url);

  await page.goto(server.url);
  await page.getByLabel("Token").fill(`daytwo_${"0".repeat(64)}`);
  await button("Sign in").click();
  await shows(/token/, page.getByRole("alert"));
  await audit();
  await page.getByLabel("Token").fill(` ${(await server.as("operator", { name: "ana" })).token} `);
  await button("Sign in").click();
  await link("prod").click();
  await shows(/web\s+active\s+3/, region("Node groups"));
  await shows("coredns", region("Add-ons"));
  await audit();

  await link("Edit the cluster file").click();
  const misspelt = yamlOf(withWeb({ desiredCapacity: 2, lables: {} }));
  await paste(misspelt);
  await shows(new RegExp(`Line ${lineOf(misspelt, "lables")}: error.*labels`, "s"), region("Problems"));
  expect((await page.locator(".cm-lintRange-error").allInnerTexts()).join("")).toContain("lables");
  await audit();

  await paste(yamlOf(withWeb({ desiredCapacity: 2 })));
  await button("See the plan").click();
  await shows(/blocked.*1 pod cannot be evicted/s, region("Forecast"));
  await page.getByRole("option", { name: /shop\/api-.*: blocks/ }).click();
  await shows(/shop\/api-.*Why\s+Budget shop\/api.*Fix for pdb-blocks-eviction\s+Run 4/s, region("The chosen pod"));
  await shows(/us-west-2[abc] 1 node/, region("Forecast"));
  expect(await button("Apply").isDisabled()).toBe(true);
  await audit();

  await link("Edit the file").click();
  await shows("desiredCapacity: 2", editor);
  await editor.getByText("desiredCapacity").click();
  for (const key of ["End", "Backspace", "4"]) await page.keyboard.press(key);
  await button("See the plan").click();
  await shows("desiredCapacity: 3 → 4", region("Changes"));
  expect(server.changes()).toEqual([]);

  const mend = server.inject({ kind: "stall-update", action: "UpdateNodegroupConfig" });
  await apply();
  await shows("running", heading);
  mend();
  await shows("succeeded", heading);
  await shows(/applied.*ana .*via console/s, region("History"));
  await audit();
  expect(groupIn(server).autoScalingGroup.instances).toHaveLength(4);
  await link("prod").click();
  await shows(/web\s+active\s+4/, region("Node groups"));
  await shows(/scale to 4\s+succeeded/, region("History"));
});

test("by keyboard alone, each finding is waived by itself, and one that turns up later stops the apply", async () => {
  const workloads = [barePod("debug"), barePod("probe"), deployment("api", 4)];
  const server = await servedWith(withWeb(OLD), {}, { workloads });
  const { page, button, link, region, heading, shows, open, tabTo, audit } = await tabOn(server.url);
  const use = async (target, key = "Enter") => {
    await tabTo(target);
    await page.keyboard.press(key);
  };
  const waiver = (pod) => page.getByRole("checkbox", { name: `Waive pod-has-no-owner:shop/${pod}` });

  await open("", server.admin.token);
  await use(link("prod"));
  await use(button("Upgrade web"));
  await page.getByRole("dialog").waitFor();
  await audit();
  await use(button("See the plan"));
  await use(page.getByRole("option", { name: "shop/debug: lost" }));
  await shows(/shop\/debug.*no controller owns it/is, region("The chosen pod"));
  await page.keyboard.press("End");
  await shows(/shop\/api-.*moves/s, region("The chosen pod"));

  await use(waiver("debug"), "Space");
  await shows("1 finding stops this plan");
  await use(button("Apply"));
  expect(await page.getByRole("dialog").count()).toBe(0);
  await use(waiver("probe"), "Space");

  const late = await clientOf(server.kubernetesOf("prod")).send(
    "POST",
    "/api/v1/namespaces/shop/pods",
    barePod("late"),
  );
  expect(late.status).toBe(201);
  await use(button("Apply"));
  await use(button("Apply to prod"));
  await shows(/Nothing was changed.*1 finding stops this plan/);
  expect(server.changes()).toEqual(["create pods"]);

  await use(waiver("late"), "Space");
  await use(button("Apply"));
  await use(button("Apply to prod"));
  await shows("succeeded", heading);
  const [{ accepted }] = (await server.admin.get("tasksets")).body.items;
  expect(accepted.toSorted()).toEqual(["debug", "late", "probe"].map((pod) => `pod-has-no-owner:shop/${pod}`));
});

test("a viewer sees a held plan and drift with no control to change anything, and an operator approves", async () => {
  const server = await servedWith(withWeb(OLD), {}, { workloads: STUCK });
  const file = withWeb({ releaseVersion: "1.33.8-20260618", tags: {} });
  const sync = await watching(server.admin, repositoryWith({ "prod.yaml": file }));
  await sync.file("prod.yaml", "held");
  const { page, button, buttons, link, region, heading, shows, open, apply, audit } = await tabOn(server.url);

  await open(PROD, (await server.as("viewer")).token);
  await shows(/A plan of 1 step awaits approval.*outdated/s);
  expect(await buttons()).toEqual([]);
  await link("Plan a cluster file").click();
  await button("See the plan").waitFor();
  expect(await buttons()).toEqual(["Open a file", "See the plan"]);
  await link("Approvals 1").click();
  await shows(/prod.*group web.*blocked.*prod\.yaml/s);
  await audit();
  await link("prod").click();
  await shows(/Git sync is holding this plan.*It takes an operator/s);
  expect((await buttons()).filter((name) => !/^(blocks|stays)/.test(name))).toEqual(["Forecast again"]);
  expect(await page.getByRole("checkbox").count()).toBe(0);

  await button("Sign out").click();
  await page.getByLabel("Token").fill((await server.as("operator")).token);
  await button("Sign in").click();
  await shows("1 finding stops this plan");
  const mesh = "/apis/apps/v1/namespaces/shop/deployments/mesh";
  await clientOf(server.kubernetesOf("prod")).send(
    "PATCH",
    mesh,
    { spec: { replicas: 2 } },
    "application/merge-patch+json",
  );
  await button("Forecast again").click();
  await shows(/safe\s+2 pods move/, region("Forecast"));
  await apply("Approve and apply");
  await shows("succeeded", heading);
  await page.goBack();
  await shows("This plan has been applied.");
  expect(await button("Approve and apply").count()).toBe(0);

  await sync.file("prod.yaml", "synced");
  await server.admin.settled((await server.admin.apply(withWeb({ tags: { owner: "ana" } }))).body.id);
  await sync.run();
  await open("?show=drift");
  await shows("drifted", page.getByRole("table"));
  await link("prod").click();
  await shows(/It has drifted from prod\.yaml.*tags\.owner: ana/s);
});

test("the editor takes a file as people save it, and plans none that is for another cluster", async () => {
  const server = await servedWith(withWeb());
  const { page, button, region, heading, editor, shows, open, paste } = await tabOn(server.url);
  const choose = (buffer) =>
    page.locator("input[type=file]").setInputFiles({ name: "prod.yaml", mimeType: "text/yaml", buffer });
  await open(`${PROD}/file`, server.admin.token);

  for (const metadata of [
    { name: "staging" },
    { region: "eu-west-1" },
    { annotations: { "daytwo.io/account": "444455556666" } },
  ]) {
    await paste(yamlOf(withWeb({}, { metadata })));
    await button("See the plan").click();
    await shows(
      new RegExp(`describes .*${Object.values(metadata.annotations ?? metadata)[0]}.*this is the page of prod`),
      region("Problems"),
    );
  }
  expect((await server.admin.get("plans")).body.items).toEqual([]);

  const refused = yamlOf(withWeb({ spot: true }));
  await choose(Buffer.from(`\uFEFF${refused.replaceAll("\n", "\r\n")}`));
  await shows("spot: true", editor);
  await button("See the plan").click();
  await shows(new RegExp(`Line ${lineOf(refused, "spot")}: error.*--allow-replace`, "s"), region("Problems"));

  await choose(Buffer.from(yamlOf(withWeb({ tags: { owner: "José" } })), "latin1"));
  await shows("prod.yaml is not UTF-8");
  await choose(Buffer.alloc(6 * 2 ** 20, "#"));
  await shows("prod.yaml passes the limit of 5 MB");
  expect(await editor.innerText()).toContain("spot: true");

  await page.getByRole("checkbox", { name: "--allow-replace" }).check();
  await button("See the plan").click();
  await shows("part of a replacement", region("Changes"));
  await page.goBack();
  await button("Import as Rafay").click();
  await shows("infra.k8smgmt.io", editor);
  await button("See the plan").click();
  await shows("Plan: no changes", heading);
  expect(await page.evaluate("JSON.stringify([localStorage, sessionStorage])")).not.toContain("managedNodeGroups");
});

test("in a large group the worst nodes are open, and any other is a key press away", async () => {
  const sizes = { desiredCapacity: 36, maxSize: 40 };
  const server = await servedWith(
    withWeb({ ...OLD, ...sizes }),
    {},
    { workloads: [deployment("api", 108), barePod("debug")], latencyMs: 0 },
  );
  const { body: plan } = await server.admin.post("clusters/prod/nodegroups/web/upgrade", { dryRun: true });
  const { page, button, region, shows, open, audit } = await tabOn(server.url);
  const [pods, folded] = [/^Pods on/, /^More nodes/].map((name) => page.getByRole("listbox", { name }));

  await open(`plans/${plan.id}`, server.admin.token);
  await shows(/shop\/debug\s+lost/, region("The chosen pod"));
  expect([await pods.count(), await folded.getByRole("option").count()]).toEqual([9, 27]);
  await audit();

  await folded.last().getByRole("option").first().focus();
  await page.keyboard.press("End");
  const node = (await page.locator(":focus").getAttribute("aria-label")).split(":")[0];
  await shows(node, region("The chosen pod"));
  expect(
    await page
      .getByRole("listbox", { name: `Pods on ${node}` })
      .getByRole("option")
      .count(),
  ).toBe(plan.pods.filter((pod) => pod.node === node).length);

  await button("lost 1").click();
  await expect.poll(() => page.getByRole("option").count()).toBe(1);
  await page.getByRole("searchbox").fill("api");
  await shows("No pod matches.");
  await button("lost 1").click();
  await page.getByRole("searchbox").fill(plan.pods.at(-1).name);
  await shows(plan.pods.at(-1).name, region("The chosen pod"));
});

test("findings that one waiver would cover are each ticked, and a retry asks for them again", async () => {
  const limits = { freeAddresses: { "us-west-2a": 0, "us-west-2b": 0, "us-west-2c": 0 } };
  const server = await servedWith(withWeb(OLD), {}, { limits });
  const { id } = (await server.admin.post("clusters/prod/nodegroups/web/upgrade", { accept: ["all"] })).body;
  expect(await server.admin.settled(id)).toMatchObject({ status: "failed", accepted: ["subnet-addresses-short:web"] });
  const { page, button, shows, open } = await tabOn(server.url);

  await open(`tasksets/${id}`, server.admin.token);
  await button("Retry").click();
  await shows("3 findings stop this plan");
  await page.getByRole("checkbox").first().check();

  await shows("2 findings stop this plan");
  expect(await page.getByRole("checkbox", { checked: true }).count()).toBe(1);
  expect(await button("Apply").isDisabled()).toBe(true);
});

test("an apply whose dialog is hidden is still shown, and a plan that is out of date is no longer offered", async () => {
  const server = await servedWith(withWeb());
  const { id } = (await server.admin.post("plans", yamlOf(withWeb({ labels: { tier: "front" } })))).body;
  const { page, button, link, shows, open, apply } = await tabOn(server.url);
  const held = new Promise((resolve) => page.route(/\/apply/, resolve));
  await open(`plans/${id}`, server.admin.token);

  await apply();
  await button("Hide").click();
  await shows("It is being applied…");
  expect(await button("Apply").isDisabled()).toBe(true);
  await server.admin.settled((await server.admin.apply(withWeb({ labels: { tier: "back" } }))).body.id);
  await (await held).continue();

  await shows(/plan again/i, page.getByRole("alert"));
  expect([await button("Apply").count(), await link("Start again").count()]).toEqual([0, 1]);
});
