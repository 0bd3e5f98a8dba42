// What each act in the console costs Chromium's main thread on a large fleet and group, against a small one.
import "../test/support/no-real-cloud.ts";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { readOne } from "../src/engine/files.ts";
import { startSandbox } from "../src/sandbox/index.ts";
import { startServer } from "../src/server/server.ts";
import { issueToken } from "../src/service/tokens.ts";
import { barePod, deployment } from "../test/sandbox/manifests.ts";
import { LAPTOP, launchChromium } from "../test/support/chromium.ts";
import { registerCopies } from "../test/support/crowded-fleet.ts";
import { withWeb, yamlOf } from "../test/support/files.ts";

const SMALL = { clusters: 100, nodes: 45 };
const LARGE = { clusters: 1000, nodes: 450 };
const PODS_EACH = 30;
const RUNS = 21;
/** For ten times as much to show. */
const MOST_RATIO = 3;

async function stage({ clusters, nodes }) {
  const web = { desiredCapacity: nodes, maxSize: nodes, instanceType: "m5.2xlarge", releaseVersion: "1.33.5-20251103" };
  const apps = Array.from({ length: PODS_EACH }, (_, index) => deployment(`app-${index}`, nodes));
  const sandbox = await startSandbox({
    clusters: [readOne([{ name: "prod.yaml", text: yamlOf(withWeb(web)) }]).desired],
    workloads: [barePod("debug"), ...apps],
    latencyMs: 0,
    updateTimeMs: 3_600_000,
  });
  const home = mkdtempSync(join(tmpdir(), "daytwo-bench-"));
  const settings = {
    endpoint: sandbox.endpoint,
    region: "us-west-2",
    home,
    host: "127.0.0.1",
    port: 0,
    rateLimit: 1e6,
  };
  const server = await startServer(settings, pino({ level: "error" }));
  const { token } = await issueToken(server.service.context, { role: "admin" });
  const post = async (path, body) => {
    const reply = await fetch(`${server.url}/api/v1/${path}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  };
  await post("clusters", { name: "prod" });
  await registerCopies(server.service, clusters - 1);
  const close = async () => {
    await server.close();
    await sandbox.close();
    rmSync(home, { recursive: true });
  };
  return { url: server.url, token, post, close };
}

async function measure(browser, size) {
  const { url, token, post, close } = await stage(size);
  const page = await browser.newPage({ viewport: LAPTOP });
  page.setDefaultTimeout(300_000);
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () =>
    1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const drawn = () =>
    page.evaluate(
      "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => requestIdleCallback(done))))",
    );
  const costs = {};
  const time = async (name, act, runs = RUNS) => {
    const all = [];
    for (let run = 0; run < runs; run++) {
      const before = await busyMs();
      await act(run);
      await drawn();
      all.push((await busyMs()) - before);
    }
    costs[name] = all.sort((a, b) => a - b);
  };
  /** Within the page, as a link would. */
  const go = async (path, selector) => {
    await page.evaluate((to) => history.pushState(null, "", to), `/console/${path}`);
    await page.waitForFunction((wanted) => !!document.querySelector(wanted), selector, { polling: 100 });
  };
  const typeAndErase = (key) => (run) => page.keyboard.press(run % 2 ? "Backspace" : key);

  try {
    await page.goto(`${url}/console/nowhere#token=${token}`);
    await page.getByText("Go to the fleet").waitFor();
    await time("Fleet: open", () => go("", "tbody tr"), 1);
    await page.mouse.move(600, 500);
    await time("Fleet: scroll", () => page.mouse.wheel(0, 120));
    await page.getByRole("searchbox").focus();
    await time("Fleet: search, a key", typeAndErase("1"));

    const plan = await post("clusters/prod/nodegroups/web/upgrade", { dryRun: true });
    if (plan.pods.length <= size.nodes * PODS_EACH) throw new Error(`The forecast has only ${plan.pods.length} pods.`);
    await time("Plan: open", () => go(`plans/${plan.id}`, "[role=option]"), 1);
    await page.getByRole("option").first().focus();
    await time("Plan: choose a pod", () => page.keyboard.press("ArrowRight"));
    await page.getByRole("listbox", { name: "More nodes" }).first().getByRole("option").first().focus();
    await time("Plan: choose a node", (run) => page.keyboard.press(run % 2 ? "ArrowLeft" : "ArrowRight"));
    await page.getByRole("searchbox").focus();
    await time("Plan: search, a key", typeAndErase("7"));

    const { id } = await post(`plans/${plan.id}/apply`, { accept: ["all"] });
    await go(`tasksets/${id}`, "[role=option]");
    await page.getByRole("option").first().focus();
    await time("Roll: choose a node", (run) => page.keyboard.press(run % 2 ? "ArrowLeft" : "ArrowRight"));
    return costs;
  } finally {
    await page.close();
    await close();
  }
}

const browser = await launchChromium();
try {
  const [small, large] = [await measure(browser, SMALL), await measure(browser, LARGE)];
  const median = (sorted) => sorted[Math.floor(sorted.length / 2)];
  const rounded = (figure) => Number(figure.toFixed(1));
  const rows = Object.entries(large).map(([act, all]) => [
    act,
    {
      "small, ms": rounded(median(small[act])),
      "large, ms": rounded(median(all)),
      "at worst": rounded(all.at(-1)),
      ratio: rounded(median(all) / median(small[act])),
    },
  ]);
  console.log(
    `Chromium ${browser.version()} on ${cpus().length} cores of ${cpus()[0].model}. The target is a ratio of at most ${MOST_RATIO}.`,
  );
  console.table(Object.fromEntries(rows));
  process.exitCode = rows.every(([, { ratio }]) => ratio <= MOST_RATIO) ? 0 : 1;
} finally {
  await browser.close();
}
