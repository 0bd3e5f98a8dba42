// What `npm run console` runs inside the sandbox: a server, something to see in each view, and a browser.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import open from "open";
import { setScenes } from "./scenes.js";

const DAYTWO = "dist/daytwo.js";

const server = spawn(process.execPath, [DAYTWO, "serve", "--port", "0", "--log-level", "error"], {
  stdio: ["ignore", "pipe", "inherit"],
});
server.on("exit", (code) => process.exit(code ?? 1));
process.on("exit", () => server.kill());
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => server.kill());

const [announcement] = await once(createInterface(server.stdout), "line");
const url = /http\S+/.exec(announcement)[0];
const tokenFor = (role) =>
  execFileSync(process.execPath, [DAYTWO, "token", "create", "--role", role, "--name", "demo"], { stdio: "pipe" })
    .toString()
    .trim();
const [admin, viewer] = ["admin", "viewer"].map(tokenFor);

await setScenes(url, admin);

console.log(`The console is open on a sandbox, where an update takes a minute. Ctrl-C ends it.

  As an admin:  ${url}/console/#token=${admin}
  As a viewer:  ${url}/console/#token=${viewer}
`);
// Where there is no browser to open, the links do.
if (process.stdout.isTTY) await open(`${url}/console/#token=${admin}`).catch(() => undefined);
