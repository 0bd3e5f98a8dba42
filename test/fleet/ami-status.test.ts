import { expect, test } from "vitest";
import { amiVerdictOf } from "../../src/fleet/ami-status.ts";

const NEWEST = { id: "ami-new", release: "1.33.9-20260601" };
const running = (...ids) => ({ instances: ids.map((ImageId) => ({ ImageId })) });

test.each([
  ["is being rolled", { status: "UPDATING", ...running("ami-old") }, NEWEST, "Updating"],
  [
    "is ahead of the recommended release",
    { releaseVersion: "1.33.10-20260701", ...running("ami-next") },
    NEWEST,
    "Latest",
  ],
  [
    "is ahead only in part",
    { releaseVersion: "1.33.10-20260701", ...running("ami-next", "ami-old") },
    NEWEST,
    "Outdated",
  ],
  ["would launch an earlier image", { launches: "ami-old", ...running("ami-new") }, NEWEST, "Outdated"],
  ["has an instance too new for EC2 to show", running("ami-new", undefined), NEWEST, "Latest"],
  ["has no image published for it", running("ami-old"), "none", "Unknown"],
  ["has neither instance nor release", running(), NEWEST, "Unknown"],
])("a group that %s", (_, group, newest, status) => {
  const lineage = { amiType: "AL2023_x86_64_STANDARD", version: "1.33" };
  expect(amiVerdictOf({ status: "ACTIVE", ...group }, lineage, newest).amiStatus).toBe(status);
});
