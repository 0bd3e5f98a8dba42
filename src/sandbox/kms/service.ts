import { z } from "zod";
import { uuid } from "../cloud/ids.ts";
import { AwsError } from "../wire/aws-error.ts";
import { JSON_ERRORS, jsonProtocol } from "../wire/json.ts";
import { type Call, handler, type Service } from "../wire/service.ts";
import { addKey, findKey } from "./keys.ts";
import type { Key } from "./records.ts";

const DAY_MS = 86_400_000;
const ofKey = z.strictObject({ KeyId: z.string().min(1).max(2048) });

function keyNamed({ region, now }: Call, id: string): Key {
  const key = findKey(region, id, now);
  if (!key)
    throw new AwsError(400, "NotFoundException", `${id.includes("alias/") ? "Alias" : "Key"} ${id} is not found.`);
  return key;
}

/** Only DescribeKey takes an alias, and a key on its way out takes no change. */
function changeable(call: Call, id: string): Key {
  if (id.includes("alias/"))
    throw new AwsError(400, "InvalidArnException", "Key Aliases are not supported for this operation.");
  const key = keyNamed(call, id);
  if (key.state === "PendingDeletion")
    throw new AwsError(400, "KMSInvalidStateException", `${key.arn} is pending deletion.`);
  return key;
}

const describeKey = ({ arn, state, spec, usage, createdAt }: Key): object => ({
  KeyMetadata: {
    AWSAccountId: arn.split(":")[4],
    KeyId: arn.split("/").at(-1),
    Arn: arn,
    CreationDate: createdAt,
    Enabled: state === "Enabled",
    KeyState: state,
    KeySpec: spec,
    KeyUsage: usage,
    KeyManager: "CUSTOMER",
    Origin: "AWS_KMS",
  },
});

const setState = (state: Key["state"]): ReturnType<typeof handler> =>
  handler(ofKey, ({ KeyId }, call) => {
    changeable(call, KeyId).state = state;
    return {};
  });

export const kms: Service = {
  name: "kms",
  ...jsonProtocol({
    DescribeKey: handler(ofKey, ({ KeyId }, call) => describeKey(keyNamed(call, KeyId))),

    CreateKey: handler(
      z.strictObject({
        Description: z.string().optional(),
        KeySpec: z
          .string()
          .regex(/^(SYMMETRIC_DEFAULT|(RSA|ECC|HMAC)_\w+)$/)
          .default("SYMMETRIC_DEFAULT"),
        KeyUsage: z.enum(["ENCRYPT_DECRYPT", "SIGN_VERIFY", "GENERATE_VERIFY_MAC"]).default("ENCRYPT_DECRYPT"),
      }),
      ({ KeySpec: spec, KeyUsage: usage }, { region, now }) =>
        describeKey(
          addKey(region, region.arn("kms", `key/${uuid(region.name, region.keys.size)}`), now, { spec, usage }),
        ),
    ),

    CreateAlias: handler(
      z.strictObject({ AliasName: z.string().regex(/^alias\/(?!aws\/)[\w/-]+$/), TargetKeyId: z.string() }),
      ({ AliasName, TargetKeyId }, call) => {
        const arn = call.region.arn("kms", AliasName);
        if (call.region.keys.has(arn))
          throw new AwsError(400, "AlreadyExistsException", `An alias with the name ${arn} already exists`);
        call.region.keys.set(arn, changeable(call, TargetKeyId));
        return {};
      },
    ),

    EnableKey: setState("Enabled"),
    DisableKey: setState("Disabled"),

    ScheduleKeyDeletion: handler(
      ofKey.extend({ PendingWindowInDays: z.number().int().min(7).max(30).default(30) }),
      ({ KeyId, PendingWindowInDays }, call) => {
        const key = changeable(call, KeyId);
        key.state = "PendingDeletion";
        const DeletionDate = new Date(call.now.getTime() + PendingWindowInDays * DAY_MS);
        return { KeyId: key.arn, KeyState: key.state, PendingWindowInDays, DeletionDate };
      },
    ),
  }),
  errors: JSON_ERRORS,
};
