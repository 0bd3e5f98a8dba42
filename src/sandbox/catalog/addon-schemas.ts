import { z } from "zod";

const texts = z.record(z.string(), z.string());
const amounts = z.looseObject({ cpu: z.string(), memory: z.string() }).partial();

const common = {
  nodeSelector: texts,
  podAnnotations: texts,
  podLabels: texts,
  resources: z.strictObject({ limits: amounts, requests: amounts }).partial(),
  tolerations: z.array(z.looseObject({})),
};

const OWN: Readonly<Record<string, z.ZodRawShape>> = {
  coredns: {
    autoScaling: z.strictObject({ enabled: z.boolean(), minReplicas: z.int(), maxReplicas: z.int() }).partial(),
    corefile: z.string(),
    replicaCount: z.int(),
  },
  "kube-proxy": { mode: z.enum(["iptables", "ipvs", "nftables"]) },
  "vpc-cni": { enableNetworkPolicy: z.string(), env: texts },
};

/** The common settings of the default add-ons. EKS knows every key, and rejects others; here those are let through. */
export const schemaOfAddon = (name: string): z.ZodType =>
  z.looseObject(Object.hasOwn(OWN, name) ? { ...common, ...OWN[name] } : {}).partial();
