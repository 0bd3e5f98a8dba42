import { Writable } from "node:stream";
import { pino } from "pino";
import { expect, onTestFinished, vi } from "vitest";
import { startServer } from "../../src/server/server.ts";
import { issueToken } from "../../src/service/tokens.ts";
import { daytwo, shellWith } from "./cli.ts";
import { yamlOf } from "./files.ts";

/** Waits, in real time, until a check stops throwing. */
export const eventually = (check, timeout = 60_000) => vi.waitFor(check, { timeout, interval: 50 });

/** The API as the holder of a token uses it. A path without a leading slash is below /api/v1. */
export function clientOf(url, token) {
  const send = async (method, path, body = undefined, headers = {}) => {
    const reply = await fetch(new URL(path, `${url}/api/v1/`), {
      method,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
    });
    const text = await reply.text();
    const isJson = reply.headers.get("content-type")?.includes("json");
    return { status: reply.status, headers: reply.headers, body: isJson ? JSON.parse(text) : text };
  };
  return {
    token,
    send,
    get: (path) => send("GET", path),
    post: (path, body = undefined, headers = {}) => send("POST", path, body, headers),
    apply: (file, query = "", headers = {}) => send("POST", `tasksets?${query}`, yamlOf(file), headers),
    /** The taskset, once it has paused or ended. */
    settled: (id) =>
      eventually(async () => {
        const { body } = await send("GET", `tasksets/${id}`);
        expect(body.status).not.toMatch(/pending|running/);
        return body;
      }),
  };
}

/**
 * A sandbox in real time, and a server on it in this process, with a new SQLite database unless `databaseUrl` is among
 * the settings. `admin` is a client, `as` makes others, and `remote` runs the built program with an admin's token.
 */
export async function serverWith(document, settings = {}, sandboxOptions = {}) {
  const shell = await shellWith(document, sandboxOptions);
  const logged = [];
  const sink = new Writable({
    write(line, _, done) {
      logged.push(JSON.parse(line));
      done();
    },
  });
  const own = { endpoint: shell.endpoint, region: "us-west-2", home: shell.path, host: "127.0.0.1", port: 0 };
  const { url, service, close } = await startServer({ ...own, rateLimit: 1e6, ...settings }, pino(sink));
  let closing;
  const stop = () => (closing ??= close());
  onTestFinished(stop);
  const as = async (role, rest = {}) => {
    const { id, token } = await issueToken(service.context, { role, ...rest });
    return { id, ...clientOf(url, token) };
  };
  const admin = await as("admin");
  // It has no way to AWS, and no database, of its own.
  const remoteEnv = { DAYTWO_SERVER: url, DAYTWO_TOKEN: admin.token, DAYTWO_HOME: `${shell.path}/client` };
  const remote = (...args) => daytwo(args, { env: remoteEnv });
  // With a database of its own, so that the server learns of its changes only from AWS.
  const elsewhere = (...args) => daytwo(args, { env: { ...shell.env, DAYTWO_HOME: `${shell.path}/elsewhere` } });
  return { ...shell, url, service, stop, logged, as, admin, remoteEnv, remote, elsewhere };
}
