import { Command } from "commander";
import { expect, test } from "vitest";
import { addVirtualNodeCommands } from "../../src/cli/grammar/virtual-node.ts";
import { edgeSettingsOf } from "../../src/virtual-node/iotedge/settings.ts";
import { kubeletSettingsOf } from "../../src/virtual-node/settings.ts";
import { daytwo } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const HUB = "HostName=Hub.invalid;SharedAccessKeyName=owner;SharedAccessKey=c2VjcmV0cw==";

function settingsOf(args, env = {}) {
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  addVirtualNodeCommands(program);
  const command = program.commands[0].action(() => {}).parse(["--provider", "web", ...args], { from: "user" });
  const warnings = [];
  const settings = kubeletSettingsOf(command.opts(), { VKUBELET_POD_IP: "10.0.0.1", ...env }, (text) =>
    warnings.push(text),
  );
  return { ...settings, warnings, resyncMs: command.opts().fullResyncPeriod };
}

test("the defaults are virtual-kubelet's", () => {
  expect(settingsOf(["--namespace", ""])).toMatchObject({
    ...{ nodeName: "virtual-kubelet", namespace: "", os: "linux", port: 10250, workers: 10, warnings: [] },
    taint: { key: "virtual-kubelet.io/provider", value: "web", effect: "NoSchedule" },
  });
  expect(settingsOf(["--os", "Windows"], { DEFAULT_NODE_NAME: "edge", VKUBELET_POD_IP: "fd00::1" })).toMatchObject({
    os: "windows",
    nodeName: "edge",
    host: "::",
  });
});

test.each([
  [["--disable-taint"], false],
  [["--disable-taint", "--os", "linux"], false],
  [["--disable-taint", "true", "--os", "Linux"], false],
  [["--disable-taint=TRUE"], false],
  [["--disable-taint", "false"], true],
  [["--disable-taint=false"], true],
  [["--disable-taint=1", "--enable-node-lease", "--klog.v=2", "--full-resync-period=0"], false],
])("with %j, a taint is %s", (args, isTainted) => {
  expect(!!settingsOf(args).taint).toBe(isTainted);
});

test("a long resync period slows nothing down", () => {
  expect(["0", "5s", "1h"].map((period) => settingsOf(["--full-resync-period", period]).resyncMs)).toEqual([
    60_000, 5000, 60_000,
  ]);
});

test("the taint's key comes from its variable, then the alias, then the deprecated flag", () => {
  const keyOf = (env) => settingsOf(["--taint", "flag"], env).taint.key;
  expect(
    [{ VKUBELET_TAINT_KEY: "own", VK_TAINT_KEY: "alias" }, { VKUBELET_TAINT_KEY: "", VK_TAINT_KEY: "alias" }, {}].map(
      keyOf,
    ),
  ).toEqual(["own", "alias", "flag"]);
  expect(settingsOf(["--taint", "azure.com/iotedge"], { VKUBELET_TAINT_EFFECT: "noexecute" })).toMatchObject({
    taint: { key: "azure.com/iotedge", value: undefined, effect: "NoExecute" },
    warnings: [expect.stringContaining("--taint is deprecated")],
  });
});

test.each([
  [["--disable-taint", "yes"], {}, "Give true or false"],
  [["--os", "plan9"], {}, "one of linux, windows"],
  [["--nodename", ""], {}, '--nodename cannot be ""'],
  [["--namespace", "a,b"], {}, "Name one namespace"],
  [["--taint", "a=b:NoSchedule"], {}, "Give only a key"],
  [["--full-resync-period", "1ms"], {}, "at least 1s"],
  [[], { VKUBELET_TAINT_EFFECT: "Never" }, "one of NoSchedule"],
  [[], { VKUBELET_TAINT_VALUE: "a b" }, "VKUBELET_TAINT_VALUE"],
  [[], { KUBELET_PORT: "tcp://10.0.0.1:80" }, "KUBELET_PORT"],
  [[], { VKUBELET_POD_IP: "here" }, "VKUBELET_POD_IP"],
])("%j with %j is refused", (args, env, words) => {
  expect(() => settingsOf(args, env)).toThrow(words);
});

test.each([
  HUB,
  `${HUB};\r\n`,
  `"${HUB}"\n`,
  "sharedaccesskey=c2VjcmV0cw==; hostname=hub.invalid; SharedAccessKeyName = owner",
])("the connection string %j is read", (text) => {
  const { host, policy, key, endpoint } = edgeSettingsOf({ HUB_CONNECTION_STRING: text }).connection;
  expect([host, policy, `${key}`, `${endpoint}`]).toEqual(["hub.invalid", "owner", "secrets", "https://hub.invalid/"]);
});

test.each([
  [{ HUB_CONNECTION_STRING: "" }, "is not set"],
  [{ HUB_CONNECTION_STRING: "HostName=h;DeviceId=d;SharedAccessKey=c2VjcmV0cw==" }, "is a device's"],
  [{ HUB_CONNECTION_STRING: btoa(HUB) }, "has no HostName"],
  [{ HUB_CONNECTION_STRING: `${HUB}!` }, "SharedAccessKey that is not valid"],
  [{ HUB_ENDPOINT_URL: "http://hub.invalid" }, "https:// URL"],
  [{ HUB_OPERATIONS_PER_MINUTE: "0" }, "20 for each unit"],
  [{ EDGE_RUNTIME_TAG: "a:b" }, "an image's tag"],
])("%j is refused, and the key is not quoted", (env, words) => {
  const read = () => edgeSettingsOf({ HUB_CONNECTION_STRING: HUB, ...env });
  expect(read).toThrow(words);
  expect(read).not.toThrow("c2VjcmV0cw");
});

test("the commands end with one line when a setting is missing, or the API server stays away", async () => {
  const cluster = { name: "c", cluster: { server: "https://127.0.0.1:1" } };
  const config = {
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    clusters: [cluster],
    users: [{ name: "u", user: { token: "t" } }],
  };
  const env = {
    KUBECONFIG: scratch().write("config", config),
    KUBELET_ADDRESS: "127.0.0.1",
    KUBELET_PORT: "0",
    WEB_ENDPOINT_URL: "",
    HUB_CONNECTION_STRING: "",
  };
  const kubelet = ["virtual-kubelet", "--provider", "web"];
  const endings = await Promise.all([
    daytwo(kubelet, { env }),
    daytwo(["edge-provider", "--port", "0"], { env }),
    daytwo([...kubelet, "--startup-timeout", "1s", "--metrics-addr=:10255", "--log-level=warning"], {
      env: { ...env, WEB_ENDPOINT_URL: "http://127.0.0.1:1" },
    }),
  ]);
  expect(endings.map(({ code, stderr }) => [code, stderr.trim().split("\n").at(-1)])).toEqual([
    [1, expect.stringMatching(/^error: .*needs WEB_ENDPOINT_URL/)],
    [1, expect.stringMatching(/^error: HUB_CONNECTION_STRING is not set/)],
    [1, expect.stringMatching(/^error: .*--startup-timeout/)],
  ]);
  expect(endings[2].stderr).toContain("--metrics-addr does nothing");
});
