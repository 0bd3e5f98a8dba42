import { isUnread } from "../../model/evidence.ts";
import { placeOf } from "../../model/place.ts";
import { ask, type Outcome, refuse, type Situation, unmanaged } from "../framework/operation.ts";

export const KEY_FIELD = "secretsEncryption.keyARN";

const isAlias = (arn: string): boolean => arn.includes(":alias/");

/** Gives the ARN of the key that the file names, if EKS can use it. */
export function* usableKey(
  { desired, live, evidence }: Situation,
  wanted: string,
): Generator<Outcome, string | undefined> {
  const no = (message: string): Outcome => refuse(placeOf(desired, KEY_FIELD), message);
  const { region } = live.identity;
  const itsRegion = /^arn:[\w-]+:kms:([\w-]+):\d+:(key|alias)\/./.exec(wanted)?.[1];
  if (!itsRegion)
    return void (yield no("This is not the ARN of a KMS key or alias. `aws kms list-aliases` shows those."));
  if (itsRegion !== region)
    return void (yield no(`The key is in ${itsRegion}, and EKS needs one in ${region}. Name another.`));

  yield ask({ key: wanted });
  if (!evidence.keys) return wanted;
  const key = evidence.keys.get(wanted);
  if (!key) yield no("KMS has no such key or alias. `aws kms list-aliases` shows those that it has.");
  else if (isUnread(key))
    yield no(`The key cannot be checked, and EKS too needs you to be able to read it. ${key.unread}`);
  else if (key.spec !== "SYMMETRIC_DEFAULT" || key.usage !== "ENCRYPT_DECRYPT") {
    yield no(
      `The key is ${key.spec} for ${key.usage}, and EKS needs a symmetric one that encrypts and decrypts. Name another.`,
    );
  } else if (key.state !== "Enabled") yield no(`The key is ${key.state}. Enable it, or name another.`);
  else return key.arn;
  return undefined;
}

/** EKS has no call that changes or removes a key, so the file has to name the one in use. */
export function* keyInUse({ desired, live, evidence }: Situation, present: string): Generator<Outcome> {
  const wanted = desired.kmsKeyArn;
  if (wanted === undefined || wanted === present) return;
  const place = placeOf(desired, KEY_FIELD);
  const fix = `Write the key in use, ${present}, or leave the field out.`;
  if (wanted === "") return yield refuse(place, `EKS cannot turn encryption off or remove its key. ${fix}`);

  const arns: (string | undefined)[] = [];
  for (const name of [wanted, present]) {
    if (!isAlias(name) || name.split(":")[3] !== live.identity.region) {
      arns.push(name);
      continue;
    }
    yield ask({ key: name });
    const key = evidence.keys?.get(name);
    if (isUnread(key)) return yield unmanaged(place, `An alias cannot be compared with the key in use. ${key.unread}`);
    arns.push(key?.arn ?? name);
  }
  if (arns[0] !== arns[1]) yield refuse(place, `EKS cannot replace the key of a cluster. ${fix}`);
}
