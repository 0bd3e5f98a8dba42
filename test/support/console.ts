import axe from "axe-core";
import { expect, onTestFinished } from "vitest";
import { LAPTOP, launchChromium, PHONE } from "./chromium.ts";
import { serverWith } from "./server.ts";

const PATIENCE_MS = 60_000;
export const PROD = "clusters/111122223333/us-west-2/prod";

/** A server whose cluster `prod` is registered. */
export async function servedWith(...args) {
  const server = await serverWith(...args);
  expect((await server.admin.post("clusters", { name: "prod" })).status).toBe(201);
  return server;
}

/** A tab on a server. The test fails if a script throws, the security policy is broken, or another host is asked. */
export async function tabOn(url) {
  const browser = await launchChromium();
  const page = await (await browser.newContext({ viewport: LAPTOP, permissions: ["clipboard-write"] })).newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(request.url()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });

  const button = (name) => page.getByRole("button", { name, exact: true });
  const shows = (wanted, within = page.locator("body")) =>
    expect.poll(() => within.innerText(), { timeout: PATIENCE_MS, interval: 100 }).toMatch(wanted);
  return {
    page,
    faults,
    button,
    shows,
    link: (name) => page.getByRole("link", { name, exact: true }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    heading: page.locator(".page-heading"),
    editor: page.getByRole("textbox", { name: "Cluster file" }),
    buttons: () => page.locator("main button").allInnerTexts(),
    /** Without a token, as whoever has signed in. */
    open: (path, token = undefined) => page.goto(`${url}/console/${path}${token ? `#token=${token}` : ""}`),
    async paste(text) {
      await page.getByRole("textbox", { name: "Cluster file" }).focus();
      await page.keyboard.press("Control+a");
      await page.evaluate((own) => navigator.clipboard.writeText(own), text);
      await page.keyboard.press("Control+v");
    },
    async apply(verb = "Apply") {
      await button(verb).click();
      await button(`${verb} to prod`).click();
    },
    /** Presses Tab until something has the focus. */
    async tabTo(target) {
      await target.waitFor();
      for (let presses = 0; !(await target.evaluate((element) => element.matches(":focus"))); presses++) {
        expect(presses, "presses of Tab").toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
    },
    /** Expects axe to find nothing serious, and no sideways scrolling: on a phone in the dark, and a laptop in the light. */
    async audit() {
      if (await page.evaluate("!window.axe")) await page.evaluate(axe.source);
      for (const [size, colorScheme] of [
        [PHONE, "dark"],
        [LAPTOP, "light"],
      ]) {
        await page.setViewportSize(size);
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        expect(
          serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
          colorScheme,
        ).toEqual([]);
        expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(size.width);
      }
    },
  };
}
