import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { kubeletSettingsIn } from "../../src/observe/kubelet-settings.ts";

const read = (text) => kubeletSettingsIn(Buffer.from(text).toString("base64"), false);
const mime = (...parts) =>
  `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="//"\n\n${parts.map((part) => `--//\n${part}\n`).join("")}--//--\n`;
const shell = (script) => `Content-Type: text/x-shellscript\n\n#!/bin/bash\n${script}`;
const nodeConfig = (kubelet) =>
  `Content-Type: application/node.eks.aws\n\n---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet: ${JSON.stringify(kubelet)}`;

const FLAGS = ["--node-labels=team=data,tier=", "--register-with-taints=a=1:NoSchedule,b:NoExecute"];
const TAINTS = [
  { key: "a", value: "1", effect: "NoSchedule" },
  { key: "b", value: "", effect: "NoExecute" },
];
const BOOTSTRAP = `/etc/eks/bootstrap.sh prod \\\n  --use-max-pods false --kubelet-extra-args '${FLAGS.join(" ")} --max-pods=42'`;

test.each([
  ["bootstrap.sh", mime(shell(`# --node-labels=old=1\nyum install -y htop\n${BOOTSTRAP}`))],
  ["a compressed script", gzipSync(`#!/bin/bash\n${BOOTSTRAP}`)],
  ["a part in base64", mime(`Content-Transfer-Encoding: base64\n\n${btoa(BOOTSTRAP)}`)],
  ["Windows line ends", mime(shell(BOOTSTRAP)).replaceAll("\n", "\r\n")],
  [
    "two NodeConfigs",
    mime(nodeConfig({ config: { maxPods: 9 }, flags: FLAGS }), nodeConfig({ config: { maxPods: 42 } })),
  ],
  ["a kubelet config", mime(nodeConfig({ config: { maxPods: 42, registerWithTaints: TAINTS }, flags: [FLAGS[0]] }))],
  [
    "Bottlerocket's settings",
    '[settings.kubernetes]\nmax-pods = 42\nnode-labels = { team = "data", tier = "" }\nnode-taints = { a = "1:NoSchedule", b = [":NoExecute"] }',
  ],
])("labels, taints and max pods are read from %s", (_, userData) => {
  expect(read(userData)).toEqual({ labels: { team: "data", tier: "" }, taints: TAINTS, maxPods: 42, opaque: false });
});

test.each([
  ["a variable", mime(shell('/etc/eks/bootstrap.sh prod --kubelet-extra-args "--node-labels=id=$ID"'))],
  ["a script from elsewhere", mime(shell("curl https://example.com/join | bash"))],
  ["an edit of the kubelet's files", mime(shell("sed -i s/110/20/ /etc/kubernetes/kubelet/config.json"))],
  ["a formula for max pods", mime(nodeConfig({ maxPodsExpression: "default_enis * 2" }))],
  ["two ways to join", mime(shell("if true; then\n/etc/eks/bootstrap.sh a\nelse\n/etc/eks/bootstrap.sh b\nfi"))],
  ["an include", "#include\nhttps://example.com/join"],
  ["a broken NodeConfig", mime(`${nodeConfig({})}\n  : [`)],
  ["a bootstrap container", '[settings.bootstrap-containers.setup]\nmode = "once"'],
])("user data with %s is opaque", (_, userData) => {
  expect(read(userData)).toEqual({ labels: {}, taints: [], opaque: true });
});

test("no user data, or a script that leaves the kubelet alone, hides nothing unless the image is a custom one", () => {
  expect(read(mime(shell("sysctl -w vm.max_map_count=262144"))).opaque).toBe(false);
  expect(kubeletSettingsIn(undefined, false).opaque).toBe(false);
  expect(kubeletSettingsIn(undefined, true).opaque).toBe(true);
});

test("without EKS's formula, max pods is the kubelet's default", () => {
  expect(read("#!/bin/bash\n/etc/eks/bootstrap.sh prod --use-max-pods false").maxPods).toBe(110);
});
