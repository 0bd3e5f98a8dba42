// Pod templates, with the bulk of real ones: environment, probes, mounts and a security context.

const SETTINGS = [
  "LOG_LEVEL",
  "DATABASE_HOST",
  "CACHE_URL",
  "QUEUE_URL",
  "TRACE_ENDPOINT",
  "FEATURE_FLAGS",
  "AWS_ROLE_ARN",
  "AUTH_ISSUER",
  "METRICS_SINK",
  "BUCKET",
  "SMTP_HOST",
  "SEARCH_URL",
];

export const labelsOf = ({ name, namespace, hash }) => ({
  "app.kubernetes.io/instance": `${namespace}-${name}`,
  "app.kubernetes.io/managed-by": "Helm",
  "app.kubernetes.io/name": name,
  "app.kubernetes.io/version": `1.${Number.parseInt(hash.slice(0, 2), 16)}.0`,
  team: namespace,
});

const probe = (path) => ({
  failureThreshold: 3,
  httpGet: { path, port: 8080, scheme: "HTTP" },
  periodSeconds: 10,
  successThreshold: 1,
  timeoutSeconds: 1,
});

const containerOf = (name, image, cpu, memory, rest) => ({
  ...rest,
  image: `000000000000.dkr.ecr.us-west-2.amazonaws.com/${image}`,
  imagePullPolicy: "IfNotPresent",
  name,
  resources: { limits: { memory: `${2 * memory}Mi` }, requests: { cpu: `${cpu}m`, memory: `${memory}Mi` } },
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] }, readOnlyRootFilesystem: true },
  terminationMessagePath: "/dev/termination-log",
  terminationMessagePolicy: "File",
});

function placementOf({ kind, name, group, apart, spread }) {
  if (kind === "DaemonSet") return { tolerations: [{ operator: "Exists" }] };
  const labelSelector = { matchLabels: { "app.kubernetes.io/name": name } };
  const term = { labelSelector, topologyKey: "kubernetes.io/hostname" };
  const terms = [apart === "required" ? term : { podAffinityTerm: term, weight: 100 }];
  return {
    affinity: apart && { podAntiAffinity: { [`${apart}DuringSchedulingIgnoredDuringExecution`]: terms } },
    nodeSelector: { "eks.amazonaws.com/nodegroup": group, "kubernetes.io/os": "linux" },
    topologySpreadConstraints: spread && [
      { labelSelector, maxSkew: 1, topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: spread },
    ],
  };
}

export function templateOf(workload) {
  const { kind, name, namespace, hash, cpu, memory, sidecar } = workload;
  const main = containerOf("main", `${namespace}/${name}:${hash}`, cpu, memory, {
    args: ["--config=/etc/app/config.yaml", "--listen=:8080"],
    env: [
      ...SETTINGS.map((setting) => ({
        name: setting,
        value: `${setting.toLowerCase()}.${name}.${namespace}.internal`,
      })),
      { name: "POD_NAME", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } },
      { name: "API_KEY", valueFrom: { secretKeyRef: { key: "api-key", name } } },
    ],
    livenessProbe: probe("/healthz"),
    ports: [{ containerPort: 8080, name: "http", protocol: "TCP" }],
    readinessProbe: probe("/readyz"),
    volumeMounts: [
      { mountPath: "/etc/app", name: "config", readOnly: true },
      { mountPath: "/tmp", name: "tmp" },
    ],
  });
  const spec = {
    ...placementOf(workload),
    containers: [main],
    dnsPolicy: "ClusterFirst",
    initContainers: sidecar
      ? [containerOf("proxy", "mesh/proxy:2.4.1", 50, 64, { restartPolicy: "Always" })]
      : undefined,
    restartPolicy: kind === "Job" ? "Never" : "Always",
    schedulerName: "default-scheduler",
    securityContext: { fsGroup: 1000, runAsNonRoot: true, runAsUser: 1000 },
    serviceAccountName: name,
    terminationGracePeriodSeconds: 30,
    volumes: [
      { configMap: { defaultMode: 420, name }, name: "config" },
      { emptyDir: {}, name: "tmp" },
    ],
  };
  return { metadata: { labels: labelsOf(workload) }, spec };
}
