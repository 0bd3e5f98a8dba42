import { z } from "zod";
import { hexId } from "../cloud/ids.ts";
import { letsAssume } from "../iam/policies.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formInteger } from "../wire/form.ts";
import { queryProtocol, validationError } from "../wire/query.ts";
import { handler, type Service } from "../wire/service.ts";

const HOUR_S = 3600;

export const sts: Service = {
  name: "sts",
  ...queryProtocol("https://sts.amazonaws.com/doc/2011-06-15/", {
    GetCallerIdentity: handler(z.strictObject({}), (_, { region, session }) => {
      const Arn = session?.arn ?? region.callerArn;
      return { Account: Arn.split(":")[4], Arn, UserId: session?.userId ?? `AIDA${hexId(17, Arn).toUpperCase()}` };
    }),

    AssumeRole: handler(
      z.strictObject({
        RoleArn: z.string().min(20),
        RoleSessionName: z.string().regex(/^[\w+=,.@-]{2,64}$/),
        ExternalId: z
          .string()
          .regex(/^[\w+=,.@:/-]{2,1224}$/)
          .optional(),
        DurationSeconds: formInteger(900, 12 * HOUR_S).default(HOUR_S),
      }),
      ({ RoleArn, RoleSessionName, ExternalId, DurationSeconds }, { cloud, region, session: caller, now }) => {
        const role = cloud.roles.get(RoleArn);
        // A role that does not exist and a wrong external id are refused alike.
        if (!role || role.visibleAt > now || !letsAssume(role, caller?.roleArn ?? region.callerArn, ExternalId)) {
          const who = caller?.arn ?? region.callerArn;
          throw new AwsError(
            403,
            "AccessDenied",
            `User: ${who} is not authorized to perform: sts:AssumeRole on resource: ${RoleArn}`,
          );
        }
        if (DurationSeconds > (caller ? HOUR_S : (role.maxSessionDuration ?? HOUR_S))) {
          throw validationError("The requested DurationSeconds exceeds the session limit for this role.");
        }
        const { arn, userId, keyId, expiresAt } = cloud.sessions.open(RoleArn, RoleSessionName, DurationSeconds);
        return {
          AssumedRoleUser: { Arn: arn, AssumedRoleId: userId },
          Credentials: {
            AccessKeyId: keyId,
            SecretAccessKey: hexId(40, keyId, "secret"),
            SessionToken: hexId(64, keyId, "token"),
            Expiration: expiresAt,
          },
        };
      },
    ),
  }),
};
