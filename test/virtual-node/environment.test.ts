import { expect, test } from "vitest";
import { KubeError } from "../../src/kube/client.ts";
import { withEnvironment } from "../../src/virtual-node/pods/environment.ts";
import { serviceLinksIn, withoutServiceLinks } from "../../src/virtual-node/service-links.ts";
import { sourcesIn } from "../../src/virtual-node/sources.ts";
import { kubeWith, podOf } from "./stage.ts";

const OBJECTS = {
  "configmaps/settings": { data: { UNIT: "C", RAW: "$(UNIT)" } },
  "secrets/login": { data: { password: Buffer.from("pässword").toString("base64") } },
};

async function resolve(container, links = new Map()) {
  const skipped = [];
  const pod = podOf("gate", { nodeName: "edge", containers: [{ name: "sensor", ...container }] });
  const surroundings = { read: sourcesIn(kubeWith(OBJECTS)), links, onSkip: (message) => skipped.push(message) };
  const [{ env = [], ...rest }] = (await withEnvironment(pod, surroundings)).spec.containers;
  return { ...rest, skipped, values: Object.fromEntries(env.map(({ name, value }) => [name, value])) };
}
const from = (name, valueFrom) => ({ name, valueFrom });
const field = (name, fieldPath) => from(name, { fieldRef: { fieldPath } });

test("sources come in order, env wins, and only a plain value is expanded", async () => {
  const { values, args, envFrom } = await resolve(
    {
      envFrom: [{ configMapRef: { name: "settings" } }, { prefix: "DB_", secretRef: { name: "login" } }],
      env: [
        { name: "UNIT", value: "°$(UNIT)" },
        { name: "TEXT", value: "$(UNIT) $$(UNIT) $$$(UNIT) $(LATER) $(LINK) $UNIT $(" },
        from("LATER", { configMapKeyRef: { name: "settings", key: "RAW" } }),
        { name: "EMPTY" },
      ],
      args: ["--unit=$(UNIT)"],
    },
    new Map([["LINK", "l"]]),
  );
  expect(values).toEqual({
    ...{ LINK: "l", UNIT: "°C", RAW: "$(UNIT)", DB_password: "pässword", LATER: "$(UNIT)", EMPTY: "" },
    TEXT: "°C $(UNIT) $°C $(LATER) l $UNIT $(",
  });
  expect([args, envFrom]).toEqual([["--unit=°C"], undefined]);
});

test("the pod's own fields are filled in, and what a virtual node lacks is skipped with a word", async () => {
  const { values, skipped } = await resolve({
    env: [
      field("NAME", "metadata.name"),
      field("NODE", "spec.nodeName"),
      field("APP", "metadata.labels['app.kubernetes.io/name']"),
      field("NONE", "metadata.annotations['constructor']"),
      field("IP", "status.podIP"),
      from("CPU", { resourceFieldRef: { resource: "limits.cpu" } }),
      from("MAYBE", { secretKeyRef: { name: "login", key: "toString", optional: true } }),
    ],
    envFrom: [{ configMapRef: { name: "gone", optional: true } }],
  });
  expect(values).toEqual({ NAME: "gate", NODE: "edge", APP: "gate", NONE: "" });
  expect(skipped.join()).toMatch(/ConfigMap gone.*status.podIP.*resourceFieldRef.*key toString/);
});

test.each([
  [{ envFrom: [{ secretRef: { name: "gone" } }] }, "the Secret gone, which does not exist"],
  [
    { env: [from("A", { configMapKeyRef: { name: "settings", key: "gone" } })] },
    "the key gone of the ConfigMap settings",
  ],
  [{ env: [{ name: "A", value: "ha" }, ...Array(40).fill({ name: "A", value: "$(A)$(A)" })] }, "limit of 128 KiB"],
])("case %# cannot be resolved", async (container, words) => {
  await expect(resolve(container)).rejects.toThrow(words);
});

test("links to Services are as a kubelet makes them, can be told again, and need no right to read Services", async () => {
  const service = (name, clusterIP, ports) => ({ metadata: { name }, spec: { clusterIP, ports } });
  const kube = {
    get: async () => service("kubernetes", "fd00::1", [{ port: 443, protocol: "TCP" }]),
    list: async () => [
      service("my-dns", "10.0.0.2", [{ name: "dns", port: 53, protocol: "UDP" }]),
      service("headless", "None", []),
    ],
  };
  const links = await serviceLinksIn(kube)(podOf("gate"));
  expect(Object.fromEntries(links)).toMatchObject({
    ...{ KUBERNETES_PORT: "tcp://[fd00::1]:443", MY_DNS_SERVICE_HOST: "10.0.0.2", MY_DNS_SERVICE_PORT_DNS: "53" },
    MY_DNS_PORT_53_UDP_PROTO: "udp",
  });
  expect([links.size, withoutServiceLinks([...links].map(([name, value]) => ({ name, value })))]).toEqual([15, []]);
  expect((await serviceLinksIn(kube)(podOf("gate", { enableServiceLinks: false }))).size).toBe(7);

  let asked = 0;
  const denied = serviceLinksIn({ get: async () => Promise.reject(new KubeError(`${++asked}`, "denied", 403)) });
  expect([(await denied(podOf("a"))).size, (await denied(podOf("b"))).size, asked]).toEqual([0, 0, 1]);
});
