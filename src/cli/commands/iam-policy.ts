import { iamPolicy } from "../../engine/iam-policy.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printData } from "../output.ts";

/** IAM takes JSON, so that is also what people get. */
export async function iamPolicyCommand(_: undefined, flags: GlobalFlags & { readOnly?: boolean }): Promise<number> {
  await printData(flags.output === "yaml" ? "yaml" : "json", iamPolicy(!!flags.readOnly));
  return EXIT.done;
}
