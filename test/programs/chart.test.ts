import { readFileSync } from "node:fs";
import { devNull } from "node:os";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { kubeconfig } from "../../src/sandbox/kubernetes/access.ts";
import { startControlPlane } from "../../src/sandbox/kubernetes/real/control-plane.ts";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { start } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const CHART = fileURLToPath(new URL("../../charts/daytwo", import.meta.url));
const ROLE = "arn:aws:iam::111122223333:role/daytwo";
const PATIENCE = { timeout: 60_000, interval: 200 };
const SHARED = { replicas: 3, database: { secretName: "postgres" }, encryption: { secretName: "key" } };
const EVERYTHING = {
  ...SHARED,
  imagePullSecrets: [{ name: "pull" }],
  serviceAccount: { name: "server", roleArn: ROLE, annotations: { team: "platform" } },
  ...{ region: "us-west-2", expiry: "2h", rateLimit: 2_000_000, sourceAddress: "192.0.2.1" },
  chartRepositories: ["https://charts.invalid/", "oci://charts.invalid/team/"],
  tls: { secretName: "certificate" },
  service: { port: 443, annotations: { team: "platform" } },
  ingress: { host: "daytwo.invalid", className: "alb", tlsSecretName: "certificate", annotations: { a: "true" } },
  env: [{ name: "GIT_SSH_COMMAND", value: "ssh -i /etc/git/key" }],
  volumes: [{ name: "git", secret: { secretName: "git" } }],
  volumeMounts: [{ name: "git", mountPath: "/etc/git" }],
  podAnnotations: { a: "1" },
  podLabels: { team: "platform", "app.kubernetes.io/name": "other" },
  nodeSelector: { role: "system" },
  tolerations: [{ operator: "Exists" }],
  affinity: { podAntiAffinity: {} },
  priorityClassName: "system-cluster-critical",
};

function helm(args, values, KUBECONFIG = devNull) {
  const { path, write } = scratch();
  const file = write("values.yaml", { image: { repository: "daytwo" }, ...values });
  return start("helm", [...args, CHART, "--values", file], { env: { KUBECONFIG, HOME: path } });
}

/** The chart's objects, by kind. */
async function render(values) {
  const { code, stdout, stderr } = await helm(["template", "daytwo"], values);
  expect(code, stderr).toBe(0);
  return Object.fromEntries(parseAllDocuments(stdout).map((document) => [document.get("kind"), document.toJS()]));
}

test("the chart passes the linter, and names the image of this version", async () => {
  for (const values of [{}, EVERYTHING]) expect(await helm(["lint", "--strict"], values)).toMatchObject({ code: 0 });

  const { containers, securityContext } = (await render({})).Deployment.spec.template.spec;

  expect(containers[0].image).toBe(`daytwo:${manifest.version}`);
  const dockerfile = readFileSync(new URL("../../Dockerfile", import.meta.url), "utf8");
  expect(dockerfile).toContain(`\nUSER ${securityContext.runAsUser}:${securityContext.runAsGroup}\n`);
});

test.each([
  [{ image: {} }, "set image.repository"],
  [{ replicas: 2 }, "Several replicas need PostgreSQL"],
  [{ database: { secretName: "postgres" } }, "every pod needs the same key"],
  [{ database: { url: "postgres://user:password@127.0.0.1/daytwo" } }, "'url' not allowed"],
  [{ env: [{ name: "DAYTWO_KEY", value: "secret" }] }, "use encryption.secretName"],
  [{ env: [{ name: "AWS_SECRET_ACCESS_KEY", value: "dummy" }] }, "by valueFrom.secretKeyRef"],
  [{ serviceAccount: { create: false } }, "Set serviceAccount.name"],
  [{ serviceAccount: { create: false, name: "own", roleArn: ROLE } }, "Annotate it yourself"],
  [{ expiry: "5 hours" }, "/expiry"],
])("the chart refuses %j", async (values, words) => {
  expect(await helm(["template", "daytwo"], values)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
});

test("a claim and a service account that exist are used, and not made", async () => {
  const objects = await render({
    persistence: { existingClaim: "old" },
    serviceAccount: { create: false, name: "own" },
  });

  expect(Object.keys(objects).sort()).toEqual(["Deployment", "PodDisruptionBudget", "Service"]);
  const { serviceAccountName, volumes } = objects.Deployment.spec.template.spec;
  expect([serviceAccountName, volumes[0].persistentVolumeClaim.claimName]).toEqual(["own", "old"]);
});

test("a real Kubernetes admits the pods as restricted, on SQLite and after an upgrade to PostgreSQL", async () => {
  const { url, ca, adminToken: token, close } = await startControlPlane();
  onTestFinished(close);
  const kube = clientOf({ url, ca, token });
  const config = scratch().write("kubeconfig", kubeconfig(new Map([["test", { url, ca, token }]])));
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await kube.send("POST", "/api/v1/namespaces", { metadata: { name: "ops", labels } });
  const pathOf = (resource, api = "api/v1") => `/${api}/namespaces/ops/${resource}`;
  const install = async (values) => {
    const { code, stdout, stderr } = await helm(["upgrade", "--install", "--namespace=ops", "daytwo"], values, config);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  };
  // Found as the Service finds them.
  const pods = async () => {
    const selector = Object.entries((await kube.get(pathOf("services/daytwo"))).spec.selector).map((it) =>
      it.join("="),
    );
    return (await kube.get(pathOf(`pods?labelSelector=${encodeURIComponent(selector.join())}`))).items;
  };

  expect(await install({})).toContain("--namespace ops exec deployment/daytwo -- daytwo token create --role admin");

  await expect.poll(pods, PATIENCE).toHaveLength(1);
  const [{ spec }] = await pods();
  expect(spec).toMatchObject({
    enableServiceLinks: false,
    containers: [{ securityContext: { readOnlyRootFilesystem: true } }],
  });
  expect(spec.volumes[0].persistentVolumeClaim).toEqual({ claimName: "daytwo" });
  expect((await kube.get(pathOf("deployments/daytwo", "apis/apps/v1"))).spec.strategy).toEqual({ type: "Recreate" });
  const rooted = { metadata: { name: "rooted" }, spec: { ...spec, securityContext: {} } };
  expect((await kube.send("POST", pathOf("pods"), rooted)).body.message).toContain("violates PodSecurity");

  expect(await install(EVERYTHING)).toContain("DAYTWO_SERVER=https://daytwo.invalid");

  const newer = async () => (await pods()).find(({ metadata }) => metadata.labels.team === "platform");
  await expect.poll(newer, PATIENCE).toBeDefined();
  const { imagePullSecrets, nodeSelector, priorityClassName } = EVERYTHING;
  expect((await newer()).spec).toMatchObject({
    ...{ imagePullSecrets, nodeSelector, priorityClassName, serviceAccountName: "server" },
    containers: [
      {
        env: expect.arrayContaining([
          { name: "DAYTWO_DATABASE_URL", valueFrom: { secretKeyRef: { name: "postgres", key: "url" } } },
          { name: "DAYTWO_KEY", valueFrom: { secretKeyRef: { name: "key", key: "key" } } },
          { name: "DAYTWO_CHART_REPOSITORIES", value: "https://charts.invalid/,oci://charts.invalid/team/" },
          { name: "DAYTWO_RATE_LIMIT", value: "2000000" },
          ...EVERYTHING.env,
        ]),
      },
    ],
  });
  const annotations = (await kube.get(pathOf("serviceaccounts/server"))).metadata.annotations;
  expect(annotations).toMatchObject({ "eks.amazonaws.com/role-arn": ROLE, team: "platform" });
  const budget = () => kube.get(pathOf("poddisruptionbudgets/daytwo", "apis/policy/v1"));
  await expect.poll(budget, PATIENCE).toMatchObject({ status: { expectedPods: 3, desiredHealthy: 2 } });
  const [rule] = (await kube.get(pathOf("ingresses/daytwo", "apis/networking.k8s.io/v1"))).spec.rules;
  const [{ name }] = (await kube.get(pathOf("services/daytwo"))).spec.ports;
  expect(rule.http.paths[0].backend.service).toEqual({ name: "daytwo", port: { name } });
  const { kind, metadata } = await kube.get(pathOf("persistentvolumeclaims/daytwo"));
  expect([kind, metadata.deletionTimestamp]).toEqual(["PersistentVolumeClaim", undefined]);
});
