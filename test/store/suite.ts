import { creatingTests } from "./creating.ts";
import { leaseTests } from "./leases.ts";
import { listingTests } from "./listing.ts";

/** What has to hold on every kind of database. */
export function storeTests(newDatabase) {
  for (const tests of [creatingTests, leaseTests, listingTests]) tests(newDatabase);
}
