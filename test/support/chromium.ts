import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

/** The `chromium` on PATH. It can resolve no name, so it reaches nothing but 127.0.0.1. */
export const launchChromium = () =>
  chromium.launch({
    executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });

export const [LAPTOP, PHONE] = [
  { width: 1366, height: 800 },
  { width: 360, height: 740 },
];
