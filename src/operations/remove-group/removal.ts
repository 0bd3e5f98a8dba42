// The AWS half of deleting a node group.

export { type Removal, removalOf, removalSchema } from "./decision.ts";
export { type RemovalMemo, removeGroup } from "./remove.ts";
