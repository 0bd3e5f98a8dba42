import { AssumeRoleCommand, type STSClient } from "@aws-sdk/client-sts";
import { parseKnownFiles } from "@smithy/core/config";
import type { RoleToAssume } from "../model/sign-in.ts";
import { hasTrouble, ServiceError } from "../model/trouble.ts";
import { given } from "./errors.ts";
import type { Credentials } from "./keys.ts";

/** Those in the shared config and credentials files. Their other sections come with a prefix. */
export async function profileNames(): Promise<string[]> {
  const sections = Object.keys(await parseKnownFiles({ ignoreCache: true }));
  return sections.filter((name) => !/^(sso-session|services)\./.test(name));
}

export const hasProfile = async (name: string): Promise<boolean> => (await profileNames()).includes(name);

/** Each call opens a session, which lasts an hour. */
export function assuming(sts: STSClient, { arn, externalId }: RoleToAssume): () => Promise<Credentials> {
  return async () => {
    const request = { RoleArn: arn, ExternalId: externalId, RoleSessionName: "daytwo" };
    const { Credentials: session } = await sts.send(new AssumeRoleCommand(request)).catch((error: unknown) => {
      if (hasTrouble(error, "rejected", "not-found")) throw new ServiceError(error.message, "credentials");
      if (!hasTrouble(error, "denied")) throw error;
      const who = /User: (\S+)/.exec(error.message)?.[1] ?? "Your AWS identity";
      const condition = externalId ? "with this external id" : "without an external id";
      throw new ServiceError(
        `${who} may not assume the role ${arn}. Check that the role exists, that its trust policy admits that ` +
          `identity ${condition}, and that the identity has sts:AssumeRole.`,
        "credentials",
      );
    });
    return {
      accessKeyId: given(session?.AccessKeyId, "the role's keys"),
      secretAccessKey: given(session?.SecretAccessKey, "the role's keys"),
      sessionToken: session?.SessionToken,
      expiration: session?.Expiration,
    };
  };
}
