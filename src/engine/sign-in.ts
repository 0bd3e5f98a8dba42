import type { Aws } from "../aws/clients.ts";
import { hasProfile } from "../aws/sign-in.ts";
import type { Kube } from "../kube/client.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { DaytwoError, messageOf } from "../model/errors.ts";
import { placeOf } from "../model/place.ts";
import { CREDENTIALS_TAG } from "../model/records.ts";
import { describeSignIn, type SignIn } from "../model/sign-in.ts";
import { hasTrouble } from "../model/trouble.ts";
import type { FoundCluster } from "../observe/find-cluster.ts";
import { type Caller, Forbidden } from "./caller.ts";

export interface Reached extends FoundCluster {
  readonly aws: Aws;
  readonly kube: Kube;
  readonly signIn?: SignIn;
  /** False if only the identity that the file names has seen the cluster, which might therefore be a namesake. */
  readonly confirmed?: boolean;
}

type ReachAs = (signIn: SignIn | undefined) => Promise<Reached>;

interface Settings {
  readonly profile?: string;
  readonly account?: string;
  readonly caller?: Caller;
}

/** Reaches a cluster as the identity that its file names or, if it names none, that the cluster records. */
export async function reachAsNamed(desired: DesiredCluster, reachAs: ReachAs, settings: Settings): Promise<Reached> {
  if (desired.credentials === undefined) return reachAsRecorded(desired, reachAs, settings);
  const signIn = await definitionOf(desired.credentials, desired, settings);
  const isPinned = !!(desired.account ?? settings.account);
  const [reached, [plain]] = await Promise.all([
    reachAs(signIn).catch(blame(desired, signIn)),
    Promise.allSettled(signIn && !isPinned ? [reachAs(undefined)] : []),
  ]);
  if (isPinned) return { ...reached, confirmed: true };

  // A role of another account may lead to a cluster of the same name, so those who knew the cluster before are asked.
  const recorded = recordedOn(reached);
  const former = recorded === desired.credentials ? undefined : await definitionOf(recorded, desired, settings);
  const seen =
    (former && (await reachAs(former).catch(unlessBlind))) ??
    (plain?.status === "rejected" ? unlessBlind(plain.reason) : plain?.value);
  if (seen) return sameAs(desired, seen, reached);
  return { ...reached, confirmed: !signIn };
}

async function reachAsRecorded(desired: DesiredCluster, reachAs: ReachAs, settings: Settings): Promise<Reached> {
  const usual = await settings.caller?.defaultFor(desired);
  let plain: Reached;
  try {
    plain = await reachAs(usual);
  } catch (error) {
    unlessBlind(error);
    // The record cannot be read without a role, so it has to name the role that has read it.
    for (const { name } of desired.roleDefinitions ?? []) {
      const reached = await reachAs(await definitionOf(name, desired, settings)).catch(unlessBlind);
      if (reached && recordedOn(reached) === name) return reached;
    }
    throw error;
  }
  const signIn = await definitionOf(recordedOn(plain), desired, settings);
  if (!signIn || (signIn.profile && settings.profile)) return plain;
  return sameAs(desired, plain, await reachAs(signIn).catch(blame(desired, signIn)));
}

const recordedOn = ({ described }: Reached): string | undefined => described.tags?.[CREDENTIALS_TAG];

async function definitionOf(
  name: string | undefined,
  desired: DesiredCluster,
  { caller }: Settings,
): Promise<SignIn | undefined> {
  if (name === undefined) return undefined;
  if (caller) return caller.definitionOf(name, desired);
  const onward = desired.crossAccountRoleARN ? [{ arn: desired.crossAccountRoleARN }] : [];
  const role = desired.roleDefinitions?.find((definition) => definition.name === name);
  if (role) return { name, roles: [{ arn: role.arn, externalId: role.externalId }, ...onward] };
  return (await hasProfile(name)) ? { name, profile: name, roles: onward } : undefined;
}

/** An identity that cannot sign in, or sees no such cluster, has nothing to tell. */
function unlessBlind(error: unknown): undefined {
  if (!(error instanceof DaytwoError) || hasTrouble(error, "transient")) throw error;
}

function refusal(desired: DesiredCluster, message: string): DaytwoError {
  const unplanned = { cluster: desired.name, refusal: { ...placeOf(desired, "credentials"), message } };
  return new DaytwoError(message, "refused", { unplanned });
}

function sameAs(desired: DesiredCluster, witness: Reached, reached: Reached): Reached {
  const shown = ({ identity, described }: Reached): string => `${identity.arn} at ${described.endpoint}`;
  if (shown(witness) === shown(reached)) return { ...reached, confirmed: true };
  throw refusal(
    desired,
    `Two clusters are named ${reached.identity.name}: ${describeSignIn(reached.signIn)} reaches ${shown(reached)}, ` +
      `but ${describeSignIn(witness.signIn)} reaches ${shown(witness)}. Correct the credentials, or say which ` +
      "is meant with the annotation daytwo.io/account, or with --account.",
  );
}

/** Says which identity failed, and why it was the one used. */
function blame(desired: DesiredCluster, signIn: SignIn | undefined): (error: unknown) => never {
  return (error) => {
    if (!signIn || error instanceof Forbidden) throw error;
    unlessBlind(error);
    const { file, line } = placeOf(desired, "credentials");
    const origin = desired.credentials ? `${file}:${line} names` : "The cluster records";
    const lead = `${origin} the credentials ${signIn.name} (${describeSignIn(signIn)}), which do not reach the cluster.`;
    throw refusal(desired, `${lead} ${messageOf(error)}`);
  };
}
