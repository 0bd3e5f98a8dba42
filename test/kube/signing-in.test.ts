import { createHash, createHmac } from "node:crypto";
import { delimiter } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/aws/clients.ts";
import { eksToken } from "../../src/aws/eks-token.ts";
import { kubeFromKubeconfig } from "../../src/kube/kubeconfig.ts";
import { loopbackCertificate } from "../../src/sandbox/kubernetes/certificate.ts";
import { scratch } from "../support/files.ts";
import { kubeconfigOf, serverThat } from "./server.ts";

const ok = () => [200, {}];
const open = (config, context = undefined) =>
  kubeFromKubeconfig({ kubeconfig: scratch().write("config", config), context });
const plugin = (script) => ({ exec: { command: process.execPath, args: ["-e", script] } });

test("an EKS token is a call to STS whose signature covers the cluster's name", async () => {
  const token = await eksToken(await connect({ region: "eu-west-1" }), "prod");
  const url = new URL(Buffer.from(token.replace(/^k8s-aws-v1\./, ""), "base64url").toString());
  const { "X-Amz-Signature": signature, "X-Amz-Date": date } = Object.fromEntries(url.searchParams);
  url.searchParams.delete("X-Amz-Signature");
  url.searchParams.sort();

  const hash = (text) => createHash("sha256").update(text).digest("hex");
  const request = `GET\n/\n${url.searchParams}\nhost:127.0.0.1:1\nx-k8s-aws-id:prod\n\nhost;x-k8s-aws-id\n${hash("")}`;
  const scope = [date.slice(0, 8), "eu-west-1", "sts", "aws4_request"];
  const signed = [...scope, `AWS4-HMAC-SHA256\n${date}\n${scope.join("/")}\n${hash(request)}`];
  const expected = signed.reduce((key, text) => createHmac("sha256", key).update(text).digest(), "AWS4dummy");
  expect(signature).toBe(expected.toString("hex"));
  expect([...url.searchParams.keys()].join(" ").replaceAll("X-Amz-", "")).toBe(
    "Action Version Algorithm Credential Date Expires SignedHeaders",
  );
});

test("a kubeconfig's plugin runs once for many calls, which share connections", async () => {
  const server = await serverThat(ok);
  const kube = await open(
    kubeconfigOf(server, plugin('console.log(JSON.stringify({status:{token:"p"+process.pid}}))')),
  );
  await Promise.all([kube.get("/version"), kube.get("/version")]);
  await kube.get("/version");
  expect([...new Set(server.seen.map(({ headers }) => headers.authorization))]).toEqual([
    expect.stringMatching(/^Bearer p\d+$/),
  ]);
  expect(new Set(server.seen.map(({ socket }) => socket)).size).toBe(2);
});

test("a client certificate is presented", async () => {
  const { cert, key } = await loopbackCertificate();
  const presented = ({ socket }) => [200, { pem: socket.getPeerX509Certificate()?.toString() }];
  const server = await serverThat(presented, { requestCert: true, rejectUnauthorized: false });
  const kube = await open(
    kubeconfigOf(server, { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) }),
  );
  expect((await kube.get("/version")).pem.replace(/\s/g, "")).toBe(cert.replace(/\s/g, ""));
});

test("of the files in KUBECONFIG, the first to give a name wins", async () => {
  const server = await serverThat(ok);
  const { write, path } = scratch();
  const files = ["first", "second"].map((token) => write(token, kubeconfigOf(server, { token })));
  vi.stubEnv("KUBECONFIG", [`${path}/missing`, ...files].join(delimiter));
  onTestFinished(() => vi.unstubAllEnvs());
  await (await kubeFromKubeconfig({ context: "here" })).get("/version");
  expect(server.seen[0].headers.authorization).toBe("Bearer first");
});

test("what is wrong with a kubeconfig is said without quoting it", async () => {
  const server = await serverThat(ok);
  await expect(open(kubeconfigOf(server), "there")).rejects.toThrow(
    "no context there. Choose one with --context: here.",
  );
  await expect(open("")).rejects.toThrow("has no current context");
  await expect(open("token: hunter2\n  a: b\n")).rejects.toThrow(/^(?!.*hunter2).*line 2/s);
  const kube = await open(kubeconfigOf(server, plugin('console.log("hunter2")')));
  await expect(kube.get("/version")).rejects.toThrow(/^(?!.*hunter2).*no ExecCredential/s);
});
