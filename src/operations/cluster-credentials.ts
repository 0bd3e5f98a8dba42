import { z } from "zod";
import { BASIC_RIGHTS, missingRights } from "../kube/rights.ts";
import { type Admission, isUnread } from "../model/evidence.ts";
import { type LiveCluster, partitionOf } from "../model/live.ts";
import { placeOf } from "../model/place.ts";
import { CREDENTIALS_TAG } from "../model/records.ts";
import { describeSignIn, type SignIn } from "../model/sign-in.ts";
import { lackOfRoom, record, unfitTags } from "./cluster/records.ts";
import { describeCluster } from "./cluster/state.ts";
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
import { failed, succeeded } from "./framework/task.ts";

/**
 * Records the name of the credentials that the cluster is changed with. The plan and its tasks use the new identity
 * already, so all other steps wait until that is proved to work.
 */
export const clusterCredentials = operation({
  id: "cluster.credentials",
  input: z.object({ name: z.string(), endpoint: z.string().optional(), proves: z.boolean() }),

  *diff(situation) {
    const { desired, live, evidence } = situation;
    const { signIn, admission, confirmed } = evidence;
    const [from, to] = [live.recorded?.credentials, desired.credentials];
    yield* whoIsUsed(situation);
    if (to === undefined || to === from) return;

    const place = placeOf(desired, "credentials");
    yield* unfitTags(place, { [CREDENTIALS_TAG]: to });
    yield* lackOfRoom(situation, place, [CREDENTIALS_TAG]);
    // A first name that has no definition changes no identity.
    const proves = from !== undefined || signIn !== undefined;
    if (proves) yield ask({ admission: true });
    const problem = proves && admission && notAdmitted(admission, signIn, live);
    if (problem) yield refuse(place, problem);
    if (from !== undefined && confirmed === false) {
      yield finding({
        code: "cluster-not-confirmed",
        severity: "risk",
        objects: [live.identity.name],
        message: `Only the new credentials can see ${live.identity.arn}, so nothing shows that it is the cluster that ${from} reached.`,
        fix: `Pin the account with the annotation daytwo.io/account or with --account, or give the definition of ${from} too.`,
      });
    }
    yield step({
      target: live.identity.name,
      changes: [{ field: "credentials", from, to }],
      input: { name: to, endpoint: live.joining?.endpoint, proves },
      stage: OPENING.signIn,
      endsStage: true,
      notes: [`Only the name is stored, in the cluster's tag ${CREDENTIALS_TAG}.`],
    });
  },

  async task(context) {
    const { cluster, kube, input, remember } = context;
    const { arn, endpoint, tags } = await describeCluster(context);
    if (arn !== cluster.arn || endpoint !== input.endpoint) {
      return failed(
        `The credentials ${input.name} reach ${arn} at ${endpoint}, not the cluster that was planned for. Plan again.`,
      );
    }
    if (tags?.[CREDENTIALS_TAG] === input.name) return succeeded;
    const missing = input.proves ? await missingRights(kube, BASIC_RIGHTS) : [];
    if (missing.length > 0) {
      return failed(
        `Kubernetes no longer lets the credentials ${input.name} ${missing.join(", ")}. Plan again to see what to grant.`,
      );
    }
    await remember({});
    await record(context, { [CREDENTIALS_TAG]: input.name });
    return succeeded;
  },
});

function* whoIsUsed({ desired, live, evidence: { signIn } }: Situation): Generator<Outcome> {
  const name = desired.credentials ?? live.recorded?.credentials;
  const origin = desired.credentials === undefined ? ", which the cluster records," : "";
  if (signIn) {
    const whose = signIn.name === name ? origin : ", which the cluster is registered with,";
    return yield note(`The credentials ${signIn.name}${whose} are used: ${describeSignIn(signIn)}.`);
  }
  if (name !== undefined) {
    const why = "No Credentials document of type Role, or AWS profile, of that name is in use";
    yield note(`The credentials ${name}${origin} fall back to the standard chain, that is, your own. ${why}.`);
  }
  if (desired.crossAccountRoleARN) {
    yield unmanaged(
      placeOf(desired, "crossAccountRoleARN"),
      "It is assumed only from credentials that have a definition.",
    );
  }
}

function notAdmitted(admission: Admission, signIn: SignIn | undefined, live: LiveCluster): string | undefined {
  const who = describeSignIn(signIn);
  const principal = signIn?.roles.at(-1)?.arn ?? "ITS_ROLE_OR_USER_ARN";
  const { name, region } = live.identity;
  const names = `--region ${region} --cluster-name ${name} --principal-arn ${principal}`;
  const policy = `arn:${partitionOf(live.identity)}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`;
  const associate = `\`aws eks associate-access-policy ${names} --policy-arn ${policy} --access-scope type=cluster\``;
  const byMap = live.authenticationMode === "CONFIG_MAP";
  if (!isUnread(admission)) {
    if (admission.missing.length === 0) return undefined;
    const fix = byMap ? "Grant that with RBAC" : `Grant that with RBAC, or with ${associate}`;
    return `Kubernetes does not let ${who} ${admission.missing.join(", ")}. ${fix}.`;
  }
  if (!admission.isStranger) return `It cannot be shown that Kubernetes admits ${who}. ${admission.unread}`;
  const fix = byMap
    ? `The cluster takes no access entries, so map ${principal} in the ConfigMap kube-system/aws-auth`
    : `Add an access entry with \`aws eks create-access-entry ${names}\`, then ${associate}`;
  return `Kubernetes does not admit ${who}. ${fix}.`;
}
