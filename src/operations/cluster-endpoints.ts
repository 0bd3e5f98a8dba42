import { type Cluster, UpdateClusterConfigCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { nodeNetworkOf, nodeNetworkSchema, readEgress } from "../aws/egress.ts";
import { canonical } from "../model/digest.ts";
import {
  type Access,
  accessOf,
  accessSchema,
  isDualStack,
  narrows,
  presentAccess,
  wantedAccess,
} from "../model/endpoint-access.ts";
import { isUnread } from "../model/evidence.ts";
import { stopping } from "../model/finding.ts";
import { placeOf } from "../model/place.ts";
import type { Change } from "../model/plan.ts";
import { hasTrouble } from "../model/trouble.ts";
import { nodeFindings, ownFindings, vpcConfigOf } from "./cluster/lockout.ts";
import { rangeRefusals, widest } from "./cluster/ranges.ts";
import { alreadyUpdating, describeCluster } from "./cluster/state.ts";
import { type AnswerMemo, stillAnswers } from "./cluster/still-answers.ts";
import { eksUpdate } from "./framework/eks-update.ts";
import {
  ask,
  finding,
  note,
  OPENING,
  type Outcome,
  operation,
  refuse,
  type Situation,
  step,
  unmanaged,
} from "./framework/operation.ts";
import { failed, type TaskContext } from "./framework/task.ts";

/** `nodes` is set where they will have only the public endpoint. */
const input = z.object({
  from: accessSchema,
  to: accessSchema,
  nodes: nodeNetworkSchema.extend({ dualStack: z.boolean() }).optional(),
});
type Context = TaskContext<z.infer<typeof input>, AnswerMemo>;

const same = (a: Access, b: Access): boolean => canonical(a) === canonical(b);

/** Changes who can reach the control plane. What opens a way comes before the other steps, and what closes one last. */
export const clusterEndpoints = operation({
  id: "cluster.endpoints",
  input,

  *diff(situation) {
    const { desired, live, evidence, options, finalVersion } = situation;
    const [present, wanted] = [presentAccess(live), wantedAccess(desired, live)];
    if (!wanted.public && desired.publicAccessCIDRs?.length) {
      yield unmanaged(
        placeOf(desired, "vpc.publicAccessCIDRs"),
        "These mean nothing while the public endpoint is off.",
      );
    }
    if (same(present, wanted)) return;
    if (!wanted.public && !wanted.private) {
      const place = placeOf(
        desired,
        `vpc.clusterEndpoints.${desired.publicAccess === false ? "public" : "private"}Access`,
      );
      return yield refuse(place, "The other endpoint is off, so nothing could reach the cluster. Turn that one on.");
    }
    yield* rangeRefusals(situation, present, wanted);
    yield ask({ access: wanted });
    yield* dnsProblems(situation);

    const middle = widest(present, wanted);
    const common = { target: live.identity.name, endsStage: true, stack: live.stack };
    if (!same(present, middle)) {
      const changes = changesOf(present, middle);
      yield step({ ...common, changes, input: { from: present, to: middle }, stage: OPENING.access });
    }
    if (same(middle, wanted)) return;

    const { egress, reachedBy } = evidence.endpoints ?? {};
    const dualStack = isDualStack(live);
    if (egress) yield* nodeFindings(live.identity.name, wanted, egress, dualStack).map(finding);
    yield* ownFindings(live.identity, [present, wanted], reachedBy, options.sourceAddress).map(finding);
    yield step({
      ...common,
      changes: changesOf(middle, wanted),
      input: { from: middle, to: wanted, nodes: egress && { ...nodeNetworkOf(live), dualStack } },
      stage: finalVersion,
      needsWorker: true,
      notes: ["This closes a way in, so it comes last. Afterwards daytwo checks that Kubernetes still answers."],
    });
  },

  task: (context: Context) =>
    update(context).catch((error: unknown) => {
      if (hasTrouble(error, "rejected") && /already at the desired/i.test(error.message)) return stillAnswers(context);
      throw error;
    }),

  // The task also waits for Kubernetes to answer, which the change may have been meant to stop.
  async reap(context) {
    const cluster = await describeCluster(context);
    if (cluster.status === "UPDATING" || !same(accessIn(cluster), context.input.to)) return context.probe();
    return { status: "succeeded", found: "The endpoints are as planned." };
  },
});

function accessIn({ resourcesVpcConfig: vpc }: Cluster): Access {
  const ranges = vpc?.publicAccessCidrs?.length ? vpc.publicAccessCidrs : ["0.0.0.0/0"];
  return accessOf(!!vpc?.endpointPublicAccess, !!vpc?.endpointPrivateAccess, ranges);
}

function* dnsProblems({ desired, live, evidence }: Situation): Generator<Outcome> {
  const off = evidence.endpoints?.dnsOff ?? [];
  if (isUnread(off))
    yield note(`The VPC's DNS attributes, which the private endpoint needs, were not checked. ${off.unread}`);
  else if (off.length > 0 && !live.privateAccess) {
    yield refuse(
      placeOf(desired, "vpc.clusterEndpoints.privateAccess"),
      `Nodes could not look up the private endpoint, as ${live.vpcId} has ${off.join(" and ")} off. Turn that on with \`aws ec2 modify-vpc-attribute\`.`,
    );
  }
}

function changesOf(from: Access, to: Access): Change[] {
  const shown = (access: Access): Record<string, string | undefined> => ({
    publicAccess: String(access.public),
    privateAccess: String(access.private),
    publicAccessCIDRs: access.ranges.join(", ") || undefined,
  });
  const [before, after] = [shown(from), shown(to)];
  return Object.keys(after).flatMap((field) =>
    before[field] === after[field] ? [] : [{ field, from: before[field], to: after[field] }],
  );
}

const update = eksUpdate<z.infer<typeof input>, AnswerMemo>({
  type: "EndpointAccessUpdate",
  of: "cluster",

  async look(context) {
    const { aws, target: name, input, accepted } = context;
    const { from, to, nodes } = input;
    const cluster = await describeCluster(context);
    if (cluster.status === "UPDATING") return alreadyUpdating;
    const present = accessIn(cluster);
    if (same(present, to)) return stillAnswers(context);
    if (!same(present, from))
      return failed("Someone else has changed the cluster's endpoints since the plan. Plan again.");

    if (nodes) {
      // The steps before this one may have brought nodes with other addresses.
      const egress = await readEgress(aws, name, nodes).catch((error: unknown) => {
        if (!hasTrouble(error, "denied")) throw error;
        return { unread: error.message };
      });
      const findings = stopping(nodeFindings(name, to, egress, nodes.dualStack), accepted);
      if (findings.length > 0)
        return { status: "paused", reason: "Narrowing the endpoints now could lock nodes out.", findings };
    }
    const request = { name, resourcesVpcConfig: vpcConfigOf(to) };
    return {
      partial: narrows(from, to),
      send: (clientRequestToken) => aws.eks.send(new UpdateClusterConfigCommand({ ...request, clientRequestToken })),
    };
  },
});
