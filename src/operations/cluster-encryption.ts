import { AssociateEncryptionConfigCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { digest } from "../model/digest.ts";
import { isUnread } from "../model/evidence.ts";
import { placeOf } from "../model/place.ts";
import { SECRETS_REWRITTEN_TAG } from "../model/records.ts";
import { plural } from "../model/words.ts";
import { KEY_FIELD, keyInUse, usableKey } from "./cluster/keys.ts";
import { lackOfRoom } from "./cluster/records.ts";
import { type RewriteMemo, rewriteSecrets } from "./cluster/rewrite-secrets.ts";
import { alreadyUpdating, describeCluster } from "./cluster/state.ts";
import { eksUpdate, type UpdateMemo } from "./framework/eks-update.ts";
import { ask, finding, type Outcome, operation, type Situation, step, unmanaged } from "./framework/operation.ts";
import { failed, succeeded, type TaskContext } from "./framework/task.ts";

const input = z.union([z.object({ keyArn: z.string() }), z.object({ mark: z.string() })]);
type Input = z.infer<typeof input>;

/** Puts the cluster's data under a customer's key, for good. On request, a second step rewrites the Secrets there are. */
export const clusterEncryption = operation({
  id: "cluster.encryption",
  input,

  *diff(situation) {
    const { desired, live } = situation;
    if (live.kmsKeyArn) yield* keyInUse(situation, live.kmsKeyArn);
    const keyArn = !live.kmsKeyArn && desired.kmsKeyArn ? yield* usableKey(situation, desired.kmsKeyArn) : undefined;
    if (keyArn) {
      yield step({
        target: live.identity.name,
        changes: [{ field: KEY_FIELD, to: keyArn }],
        input: { keyArn },
        stage: live.version,
        irreversible: true,
        stack: live.stack,
        notes: [
          "EKS can never change or remove this key. Disabling it stops the cluster, and deleting it ruins it.",
          ...(desired.encryptExistingSecrets
            ? []
            : ["Existing Secrets are not written again; encryptExistingSecrets does that."]),
        ],
      });
    }
    if (desired.encryptExistingSecrets) yield* existingSecrets(situation);
  },

  task(context: TaskContext<Input, UpdateMemo & RewriteMemo>) {
    const { input } = context;
    return "mark" in input ? rewriteSecrets(context, input.mark) : associate({ ...context, input });
  },

  async reap(context) {
    if (!("mark" in context.input)) return context.probe();
    if ((await describeCluster(context)).tags?.[SECRETS_REWRITTEN_TAG]) {
      return { status: "succeeded", found: "Every Secret had been written again." };
    }
    const { seen } = context.memo;
    const state = seen ? `It had got through ${plural(seen, "Secret")} or more` : "It had not got through the Secrets";
    return { status: "reaped", found: `${state}. The next apply skips those that were written again.` };
  },
});

function* existingSecrets(situation: Situation): Generator<Outcome<Input>> {
  const { desired, live, evidence } = situation;
  const place = placeOf(desired, "secretsEncryption.encryptExistingSecrets");
  if (!live.kmsKeyArn && !desired.kmsKeyArn) {
    return yield unmanaged(place, `There is no key to write existing Secrets under. Name one in ${KEY_FIELD}.`);
  }
  if (live.kmsKeyArn && live.tags[SECRETS_REWRITTEN_TAG]) return;

  yield* lackOfRoom(situation, place, [SECRETS_REWRITTEN_TAG]);
  yield ask({ secretsAdmission: true });
  const { secretsAdmission: admission = { missing: [] } } = evidence;
  if (isUnread(admission) || admission.missing.length > 0) {
    const why = isUnread(admission)
      ? admission.unread
      : `Kubernetes does not let you ${admission.missing.join(" or ")}.`;
    yield finding({
      code: "secrets-out-of-reach",
      severity: "risk",
      objects: [live.identity.name],
      message: `Existing Secrets could not be written again from here. ${why}`,
      fix: "Run daytwo where it can reach the cluster, as an identity that may list and patch Secrets in every namespace.",
    });
  }
  yield step({
    target: live.identity.name,
    changes: [{ field: "secretsEncryption.encryptExistingSecrets", to: "true" }],
    // A Secret that was restored from another cluster has another mark.
    input: { mark: digest([live.identity.arn, live.createdAt]).slice(0, 16) },
    stage: live.version,
    needsWorker: true,
    notes: ["Every Secret gets an annotation, which makes Kubernetes store it under the key. Its data is not read."],
  });
}

const associate = eksUpdate<{ keyArn: string }>({
  type: "AssociateEncryptionConfig",
  of: "cluster",

  async look(context) {
    const { aws, target: clusterName, input } = context;
    const { status, encryptionConfig: [present] = [] } = await describeCluster(context);
    if (status === "UPDATING") return alreadyUpdating;
    if (present?.provider?.keyArn === input.keyArn) return succeeded;
    if (present) return failed(`The cluster has been given another key, ${present.provider?.keyArn}. Plan again.`);
    const request = { clusterName, encryptionConfig: [{ resources: ["secrets"], provider: input }] };
    return {
      send: (clientRequestToken) =>
        aws.eks.send(new AssociateEncryptionConfigCommand({ ...request, clientRequestToken })),
    };
  },
});
