import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/operations/index.ts";
import { CLUSTER, MANAGED, SELF_MANAGED } from "./cases.ts";

const lacking = (cases, applies) =>
  OPERATIONS.map(({ id }) => id).filter(
    (id) => applies(id) && !Object.values(cases).some(({ does }) => does.includes(id)),
  );
const isOfGroups = (id) => id.startsWith("nodegroup.");

test("the crash matrix has a case for every operation, on each kind of group that has it", () => {
  expect(lacking(CLUSTER, (id) => !isOfGroups(id))).toEqual([]);
  // A managed group moves to Spot by a replacement, and only EKS has settings to change in place.
  expect(lacking(MANAGED, isOfGroups)).toEqual(["nodegroup.spot"]);
  expect(lacking(SELF_MANAGED, isOfGroups)).toEqual(["nodegroup.config"]);
});
