import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";

// Helm hands what it has rendered to a program of the caller's, before it changes anything. That program is a relay to
// this process, so the manifests and their secrets pass through no file.

const RELAY = `const socket = require("node:net").connect(process.argv[2]);
let answered = false;
process.stdin.pipe(socket).on("data", () => { answered = true; }).pipe(process.stdout);
socket.on("close", () => { process.exitCode = answered ? 0 : 1; });
`;

export type PostRender = (rendered: string) => Promise<string>;

export interface PostRenderer {
  readonly args: readonly string[];
  /** What `render` threw. Helm then stops, having changed nothing. */
  readonly errors: readonly unknown[];
  close(): void;
}

/** `folder` is private, and `plugins` in it is where Helm 4 looks for plugins. */
export async function servePostRenderer(folder: string, major: number, render: PostRender): Promise<PostRenderer> {
  const [relay, socketPath] = [join(folder, "relay.cjs"), join(folder, "socket")];
  const plugin = {
    apiVersion: "v1",
    type: "postrenderer/v1",
    name: "daytwo",
    version: "1.0.0",
    runtime: "subprocess",
    runtimeConfig: { platformCommand: [{ command: process.execPath }] },
  };
  await writeFile(relay, RELAY);
  if (major > 3) {
    await mkdir(join(folder, "plugins", plugin.name), { recursive: true });
    await writeFile(join(folder, "plugins", plugin.name, "plugin.yaml"), JSON.stringify(plugin));
  }

  const errors: unknown[] = [];
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let rendered = "";
    socket.setEncoding("utf8").on("error", () => socket.destroy());
    socket.on("data", (text) => {
      rendered += text;
    });
    socket.on("end", () =>
      render(rendered).then(
        // Helm takes an empty answer for a failure.
        (changed) => socket.end(`${changed}\n# Passed through daytwo.\n`),
        (error: unknown) => {
          errors.push(error);
          socket.end();
        },
      ),
    );
  });
  await once(server.listen(socketPath), "listening");
  return {
    args: [
      `--post-renderer=${major > 3 ? plugin.name : process.execPath}`,
      ...[relay, socketPath].map((arg) => `--post-renderer-args=${arg}`),
    ],
    errors,
    close: () => void server.close(),
  };
}
