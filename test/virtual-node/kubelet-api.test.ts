import { generate } from "selfsigned";
import { expect, test } from "vitest";
import { exchange } from "../../src/kube/exchange.ts";
import { clientCertificate, loopbackCertificate } from "../../src/sandbox/kubernetes/certificate.ts";
import { credentialsFrom } from "../../src/virtual-node/api/credentials.ts";
import { serveKubeletApi } from "../../src/virtual-node/api/server.ts";
import { scratch } from "../support/files.ts";
import { podOf, runtimeOf } from "./stage.ts";

const NODE = { nodeName: "edge", ip: "127.0.0.1" };
const LOG = "/containerLogs/shop/gate/sensor";

async function kubeletApi(files = {}, authority = async () => (await loopbackCertificate()).cert) {
  const [reviews, requests] = [[], []];
  const kube = {
    authority,
    async send(_method, _path, { spec }) {
      reviews.push(spec);
      return spec.user === "unlucky"
        ? Promise.reject(new Error("Away."))
        : { status: { allowed: spec.groups.includes("admins") } };
    },
  };
  const provider = { getContainerLogs: async (request) => requests.push(request) && "one\ntwo\n" };
  const pods = () => [{ ...podOf("gate"), status: { phase: "Running" } }, podOf("waiting")];
  const credentials = await credentialsFrom(kube, files, NODE);
  const runtime = runtimeOf(kube, { clock: { now: () => 60_000, sleep: () => new Promise(() => {}) } });
  const port = await serveKubeletApi(runtime, { ...NODE, host: "127.0.0.1", port: 0, provider, pods, credentials });
  const admin = await clientCertificate("api-server", "admins");
  const trust = files.cert ? { ca: (await loopbackCertificate()).cert } : { rejectUnauthorized: false };
  const ask = (path, caller = admin, method = "GET") =>
    exchange(new URL(`https://127.0.0.1:${port}${path}`), { ...caller, ...trust, method, agent: false });
  return { ask, admin, reviews, requests };
}

test("only a caller whom the authority has signed, and whom RBAC allows, gets anything", async () => {
  const { ask, admin, reviews, requests } = await kubeletApi();
  const subject = [
    { name: "commonName", value: "api-server" },
    { name: "organizationName", value: "admins" },
  ];
  const forged = await generate(subject, { keyType: "ec", algorithm: "sha256" });
  const callers = [
    {},
    { cert: forged.cert, key: forged.private },
    await clientCertificate("intern"),
    await clientCertificate("unlucky", "admins"),
  ];

  for (const path of [LOG, "/pods", "/nowhere"]) {
    expect((await Promise.all(callers.map((caller) => ask(path, caller)))).map(({ status }) => status)).toEqual([
      401, 401, 403, 503,
    ]);
  }
  expect(requests).toEqual([]);

  reviews.length = 0;
  const statuses = [
    await ask("/pods"),
    await ask("/stats/summary"),
    await ask("/metrics/resource"),
    await ask("/exec/a/b/c", admin, "POST"),
  ];
  expect(statuses.map(({ status }) => status)).toEqual([200, 501, 501, 501]);
  expect(
    reviews.map(({ resourceAttributes: { verb, subresource, name } }) => `${verb} ${subresource} ${name}`),
  ).toEqual([...["get proxy edge", "get stats edge", "get metrics edge", "create proxy edge"]]);
});

test("with no authority known, nobody gets in", async () => {
  expect((await (await kubeletApi({}, async () => undefined)).ask("/pods")).status).toBe(401);
});

test("pods and logs are served, with the options of kubectl logs", async () => {
  const { ask, requests } = await kubeletApi();
  const names = async (path) => JSON.parse((await ask(path)).text).items.map(({ metadata }) => metadata.name);
  expect([await names("/pods"), await names("/runningpods/")]).toEqual([["gate", "waiting"], ["gate"]]);

  expect((await ask(`${LOG}?tailLines=2&limitBytes=5&sinceSeconds=30&follow=true`)).text).toBe("one\nt");
  expect((await ask(`${LOG}?tailLines=0`)).text).toBe("");
  expect(requests).toEqual([
    { namespace: "shop", name: "gate", container: "sensor", tail: 2, since: "1970-01-01T00:00:30Z" },
  ]);
  const refused = [
    `${LOG}?tailLines=many`,
    `${LOG}?previous=true`,
    "/containerLogs/shop/gate/other",
    "/containerLogs/lab/gate/sensor",
  ];
  expect(await Promise.all(refused.map(async (path) => (await ask(path)).status))).toEqual([400, 501, 404, 404]);
});

test("certificates come from files, and files that are no good are named", async () => {
  const { write } = scratch();
  const { cert, key } = await loopbackCertificate();
  const files = { cert: write("tls.crt", cert), key: write("tls.key", key), ca: write("ca.crt", cert) };
  expect((await (await kubeletApi(files, async () => undefined)).ask("/healthz")).text).toBe("ok");

  await expect(kubeletApi({ cert: files.cert })).rejects.toThrow("or neither");
  await expect(kubeletApi({ ...files, key: files.cert })).rejects.toThrow("cannot be used");
  await expect(kubeletApi({ ...files, ca: write("empty", "") })).rejects.toThrow("holds no certificate");
});
