import { once } from "node:events";
import { Agent, createServer } from "node:https";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { KubeClient } from "../../src/kube/client.ts";
import { loopbackCertificate } from "../../src/sandbox/kubernetes/certificate.ts";

/** An HTTPS server on loopback. `answer` gives a status and a body, or nothing to cut the connection. */
export async function serverThat(answer, tls = {}) {
  const { cert, key } = await loopbackCertificate();
  const seen = [];
  const server = createServer({ cert, key, ...tls }, async (request, response) => {
    const { method, headers, socket } = request;
    const call = { method, headers, socket, url: new URL(request.url, "https://host"), body: await text(request) };
    const [status, body] = answer(call, seen.push(call)) ?? [];
    if (!status) return socket.destroy();
    const plain = typeof body === "string" ? body : JSON.stringify(body);
    if (headers["accept-encoding"] !== "gzip") return response.writeHead(status).end(plain);
    return response.writeHead(status, { "content-encoding": "gzip" }).end(gzipSync(plain));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `https://127.0.0.1:${server.address().port}`, cert, key, seen };
}

/** A client whose waits take no time. Each sign-in gives the next token. */
export function clientOf({ url, cert = undefined }, listsAtOnce = undefined) {
  const clock = {
    time: 0,
    now: () => clock.time,
    sleep: async (ms) => {
      clock.time += ms;
    },
  };
  const agent = new Agent({ ca: cert, keepAlive: true });
  let tokens = 0;
  const signIn = async () => ({ server: url, options: { agent, headers: { authorization: `Bearer ${++tokens}` } } });
  return Object.assign(new KubeClient(signIn, clock, listsAtOnce), { clock });
}

/** Lists objects as the API server does, without their kind. A resource in `denied` may not be listed. */
export const listing =
  (objects, denied = []) =>
  ({ url }) => {
    const resource = url.pathname.split("/").at(-1);
    if (denied.includes(resource)) return [403, { message: `${resource} is forbidden` }];
    const listed = objects.filter(({ kind }) => new RegExp(`^${kind}e?s$`, "i").test(resource));
    return [200, { items: listed.map(({ kind: _, apiVersion: __, ...item }) => item) }];
  };

export const kubeconfigOf = ({ url, cert }, user = { token: "t" }) => ({
  "current-context": "here",
  contexts: [{ name: "here", context: { cluster: "c", user: "u" } }],
  clusters: [{ name: "c", cluster: { server: url, "certificate-authority-data": btoa(cert) } }],
  users: [{ name: "u", user }],
});
