import type { Finding } from "../../model/finding.ts";
import type { CloudFacts } from "../../model/snapshot.ts";
import type { Launch } from "./walk.ts";
import { describe } from "./wording.ts";

/** For a fact that a launch needs and that is missing. `causes` are the readings that it would have come from. */
export function unknown(code: string, launch: Launch, fact: string, cloud: CloudFacts, causes: string[]): Finding {
  const reason = cloud.unread.find(({ what }) => causes.includes(what))?.reason;
  return {
    code,
    severity: "unknown",
    objects: [launch.group.name],
    message: `${describe(launch)}, and ${fact} is not known.${reason ? ` ${reason}` : ""}`,
    fix: reason ? "Let daytwo read it, or check it yourself." : "Check it yourself.",
  };
}
