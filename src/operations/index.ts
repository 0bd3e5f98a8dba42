import { DaytwoError } from "../model/errors.ts";
import { addonCreate } from "./addon-create.ts";
import { addonUpdate } from "./addon-update.ts";
import { clusterBlueprint } from "./cluster-blueprint.ts";
import { clusterCredentials } from "./cluster-credentials.ts";
import { clusterEncryption } from "./cluster-encryption.ts";
import { clusterEndpoints } from "./cluster-endpoints.ts";
import { clusterLabels } from "./cluster-labels.ts";
import { clusterOidc } from "./cluster-oidc.ts";
import { clusterPlacement } from "./cluster-placement.ts";
import { clusterUpgrade } from "./cluster-upgrade.ts";
import { forBothKinds } from "./framework/both-kinds.ts";
import type { Operation } from "./framework/operation.ts";
import { nodegroupConfig } from "./nodegroup-config.ts";
import { nodegroupCreate } from "./nodegroup-create.ts";
import { nodegroupDelete } from "./nodegroup-delete.ts";
import { nodegroupDrain } from "./nodegroup-drain.ts";
import { nodegroupRoll } from "./nodegroup-roll.ts";
import { nodegroupScale } from "./nodegroup-scale.ts";
import { nodegroupTags } from "./nodegroup-tags.ts";
import { selfManagedCreate } from "./self-managed/create.ts";
import { selfManagedDelete } from "./self-managed/delete.ts";
import { selfManagedRoll } from "./self-managed/roll.ts";
import { selfManagedScale } from "./self-managed/scale.ts";
import { nodegroupSpot } from "./self-managed/spot.ts";
import { selfManagedTags } from "./self-managed/tags.ts";

const roll = forBothKinds(nodegroupRoll, selfManagedRoll);

/** Steps on the same resource, in the same stage, run in this order. */
export const OPERATIONS: readonly Operation[] = [
  clusterCredentials,
  clusterEndpoints,
  clusterOidc,
  clusterLabels,
  clusterEncryption,
  forBothKinds(nodegroupCreate, selfManagedCreate),
  forBothKinds(nodegroupTags, selfManagedTags),
  nodegroupDrain,
  forBothKinds(nodegroupScale, selfManagedScale),
  nodegroupConfig,
  addonCreate,
  addonUpdate,
  nodegroupSpot,
  roll,
  forBothKinds(nodegroupDelete, selfManagedDelete),
  clusterBlueprint(roll),
  clusterPlacement(roll),
  clusterUpgrade,
];

export function operationNamed(id: string): Operation {
  const found = OPERATIONS.find((operation) => operation.id === id);
  if (!found) throw new DaytwoError(`This version of daytwo does not have the operation ${id}. Upgrade daytwo.`);
  return found;
}
