import { z } from "zod";
import type { Cluster } from "../eks/records.ts";
import { hasExpired, type Sessions } from "../sts/sessions.ts";
import type { ApiReply } from "./api.ts";
import { StatusError } from "./status.ts";

interface Attributes {
  readonly verb: string;
  readonly resource?: string;
  readonly namespace?: string;
}

/** What a caller may do. */
export type Rights = (attributes: Attributes) => boolean;

export const EVERYTHING: Rights = () => true;

const reads = ({ verb }: Attributes): boolean => ["get", "list", "watch"].includes(verb);
const isNamespaced = ({ resource = "" }: Attributes): boolean =>
  !/^(nodes|persistentvolumes|storageclasses|priorityclasses|cluster.*|.*webhookconfigurations)$/.test(resource);

/** EKS's access policies, in outline. */
const POLICIES: Readonly<Record<string, Rights>> = {
  AmazonEKSClusterAdminPolicy: EVERYTHING,
  AmazonEKSAdminPolicy: isNamespaced,
  AmazonEKSEditPolicy: isNamespaced,
  AmazonEKSAdminViewPolicy: reads,
  AmazonEKSViewPolicy: (asked) => reads(asked) && isNamespaced(asked) && asked.resource !== "secrets",
};

const scopeSchema = z.object({ type: z.string(), namespaces: z.array(z.string()).default([]) });

/** The rights of whoever signed an EKS token. The sandbox's user made the cluster; a role needs an access entry. */
export function rightsOf(cluster: Cluster, sessions: Sessions, credential: string): Rights | undefined {
  const session = sessions.find(credential);
  if (!session) return sessions.userIsConfined ? undefined : EVERYTHING;
  const entry = cluster.accessEntries.get(session.roleArn);
  if (!entry || hasExpired(session)) return undefined;
  return (asked) =>
    [...entry.policies].some(([arn, { accessScope }]) => {
      const { type, namespaces } = scopeSchema.parse(accessScope);
      const inScope = type === "cluster" || namespaces.includes(asked.namespace ?? "");
      return inScope && POLICIES[arn.slice(arn.lastIndexOf("/") + 1)]?.(asked);
    });
}

const reviewSchema = z.object({
  spec: z.object({
    resourceAttributes: z.looseObject({
      verb: z.string(),
      resource: z.string().optional(),
      namespace: z.string().optional(),
    }),
  }),
});

/** Answers a SelfSubjectAccessReview. */
export function review(body: unknown, rights: Rights): ApiReply {
  const { data } = reviewSchema.safeParse(body);
  if (!data) throw new StatusError(422, "the sandbox reviews only spec.resourceAttributes, in JSON");
  const kind = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview" };
  return {
    status: 201,
    body: { ...kind, metadata: {}, ...data, status: { allowed: rights(data.spec.resourceAttributes) } },
  };
}
