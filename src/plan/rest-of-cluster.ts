import { isOwnedLabel } from "../model/ownership.ts";
import { type Place, placeOf } from "../model/place.ts";
import { note, type Outcome, refuse, type Situation, unmanaged } from "../operations/framework/operation.ts";
import { compare, compareMaps, NOT_MANAGED, NOT_YET } from "./comparison.ts";

/** Everything about the cluster and its add-ons that no operation covers. */
export function* restOfCluster(situation: Situation): Generator<Outcome> {
  const { desired, live } = situation;
  const at = (field: string): Place => placeOf(desired, field);

  if (live.status === "UPDATING") yield note("The cluster is being updated now. An apply waits for that to end.");
  else if (live.status !== "ACTIVE") {
    yield refuse(at("metadata.name"), `The cluster is ${live.status}, and takes no changes.`);
  }

  yield* compare(at("vpc.clusterEndpoints.publicAccess"), desired.publicAccess, live.publicAccess, NOT_YET);
  yield* compare(at("vpc.clusterEndpoints.privateAccess"), desired.privateAccess, live.privateAccess, NOT_YET);
  // The ranges mean nothing while the public endpoint is off, and to eksctl an empty list means the default.
  if (live.publicAccess && desired.publicAccessCIDRs) {
    const ranges = desired.publicAccessCIDRs.length > 0 ? desired.publicAccessCIDRs : ["0.0.0.0/0"];
    yield* compare(at("vpc.publicAccessCIDRs"), ranges, live.publicAccessCIDRs, NOT_YET);
  }
  if (desired.withOIDC && live.hasOidcProvider === undefined) {
    yield unmanaged(at("iam.withOIDC"), "Comparing this needs the IAM action iam:GetOpenIDConnectProvider.");
  } else if (desired.withOIDC) yield* compare(at("iam.withOIDC"), true, live.hasOidcProvider, NOT_YET);
  else if (desired.withOIDC === false && live.hasOidcProvider) {
    yield unmanaged(at("iam.withOIDC"), "The cluster has an IAM OIDC provider, and daytwo never removes one.");
  }
  if (live.kmsKeyArn && desired.kmsKeyArn?.includes(":alias/") && desired.kmsKeyArn !== live.kmsKeyArn) {
    yield unmanaged(at("secretsEncryption.keyARN"), `An alias is not compared with the key in use, ${live.kmsKeyArn}.`);
  } else {
    const why = live.kmsKeyArn ? "EKS cannot replace the key. Write the one in use." : NOT_YET;
    yield* compare(at("secretsEncryption.keyARN"), desired.kmsKeyArn, live.kmsKeyArn ?? "none", why);
  }
  yield* rafayRecords(situation);

  for (const place of desired.unmanaged) yield unmanaged(place, NOT_MANAGED);
  for (const field of ["metadata.tags", "availabilityZones", "vpc.subnets"]) {
    if (desired.source.fields.has(field)) {
      yield unmanaged(at(field), "This is not compared; it matters only to new node groups.");
    }
  }
  if (desired.disableDefaultAddons || desired.disableEBSCSIDriver) yield unmanaged(at("addonsConfig"), NOT_MANAGED);

  for (const addon of desired.addons) {
    const present = live.addons.find(({ name }) => name === addon.name);
    if (!present || present.status === "CREATE_FAILED") continue;
    if (present.status.startsWith("DELET")) {
      yield refuse(addon.source.place, `The add-on is ${present.status}. Plan again once it is gone.`);
    } else if (present.status !== "ACTIVE") yield note(`The add-on ${addon.name} is ${present.status}.`);
    for (const place of addon.unmanaged) yield unmanaged(place, NOT_MANAGED);
    if (addon.tags) yield unmanaged(placeOf(addon, "tags"), "This matters only when the add-on is created.");
  }
}

/** Rafay keeps these in its own controller. They can be compared only where the cluster's tags record them. */
function* rafayRecords({ desired, live: { recorded } }: Situation): Generator<Outcome> {
  const wanted = {
    labels: desired.labels,
    credentials: desired.credentials,
  };
  for (const field of ["labels", "credentials"] as const) {
    const place = placeOf(desired, field);
    if (wanted[field] === undefined) continue;
    if (!recorded) yield unmanaged(place, "Only Rafay's controller knows the present value, so it is not compared.");
    else if (field !== "labels") yield* compare(place, wanted[field], recorded[field] ?? "none", NOT_YET);
    else yield* compareMaps(place, wanted.labels, recorded.labels, isOwnedLabel);
  }
  if (desired.credentials) {
    yield note(`AWS is reached with your own credentials, not with Rafay's ${desired.credentials}.`);
  }
}
