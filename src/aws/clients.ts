import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { CloudFormationClient } from "@aws-sdk/client-cloudformation";
import { EC2Client } from "@aws-sdk/client-ec2";
import { EKSClient } from "@aws-sdk/client-eks";
import { IAMClient } from "@aws-sdk/client-iam";
import { KMSClient } from "@aws-sdk/client-kms";
import { ServiceQuotasClient } from "@aws-sdk/client-service-quotas";
import { SSMClient } from "@aws-sdk/client-ssm";
import { STSClient } from "@aws-sdk/client-sts";
import { DaytwoError } from "../model/errors.ts";
import type { RoleToAssume } from "../model/sign-in.ts";
import { explain } from "./errors.ts";
import { assuming } from "./sign-in.ts";

/** What is not given here comes from the standard chain: the environment, the shared files, the machine's role. */
export interface AwsSettings {
  readonly region?: string;
  readonly profile?: string;
  readonly endpoint?: string;
}

/** The SDK's own clients. They differ only in throwing `ServiceError`. */
export interface Aws {
  readonly region: string;
  readonly eks: EKSClient;
  readonly ec2: EC2Client;
  readonly autoscaling: AutoScalingClient;
  readonly cloudformation: CloudFormationClient;
  readonly iam: IAMClient;
  readonly kms: KMSClient;
  readonly quotas: ServiceQuotasClient;
  readonly ssm: SSMClient;
  readonly sts: STSClient;
}

/** The SDK's three attempts give up within a second or two of throttling. */
const MAX_ATTEMPTS = 6;
/** A call that hangs is dropped after this long, and tried again. */
const TIMEOUTS = { connectionTimeout: 10_000, requestTimeout: 30_000, throwOnRequestTimeout: true };

/** Each of `roles` is assumed with the one before it, and the first with what `settings` lead to. */
export async function connect(settings: AwsSettings, roles: readonly RoleToAssume[] = []): Promise<Aws> {
  const base = {
    ...settings,
    maxAttempts: process.env.AWS_MAX_ATTEMPTS ? undefined : MAX_ATTEMPTS,
    requestHandler: TIMEOUTS,
  };
  let sts = explaining("sts", new STSClient(base));
  const region = await sts.config.region().catch(() => {
    throw new DaytwoError("No valid AWS region is set. Give --region, or set AWS_REGION.");
  });
  for (const role of roles) sts = explaining("sts", new STSClient({ ...base, credentials: assuming(sts, role) }));
  // One provider for all, so that a role is assumed, or a credential process run, only once.
  const config = { ...base, region, credentials: sts.config.credentials };
  return {
    region,
    sts,
    eks: explaining("eks", new EKSClient(config)),
    ec2: explaining("ec2", new EC2Client(config)),
    autoscaling: explaining("autoscaling", new AutoScalingClient(config)),
    cloudformation: explaining("cloudformation", new CloudFormationClient(config)),
    iam: explaining("iam", new IAMClient(config)),
    kms: explaining("kms", new KMSClient(config)),
    quotas: explaining("servicequotas", new ServiceQuotasClient(config)),
    ssm: explaining("ssm", new SSMClient(config)),
  };
}

type Middleware = <Args, Result>(
  next: (args: Args) => Promise<Result>,
  context: { commandName?: string },
) => (args: Args) => Promise<Result>;

function explaining<
  Client extends { middlewareStack: { add(middleware: Middleware, at: { step: "initialize" }): void } },
>(service: string, client: Client): Client {
  const middleware: Middleware = (next, context) => (args) =>
    next(args).catch((error: Error) => {
      // The call may have failed in signing in, which is explained already.
      if (error instanceof DaytwoError) throw error;
      throw explain(error, `${service}:${context.commandName?.replace(/Command$/, "")}`);
    });
  client.middlewareStack.add(middleware, { step: "initialize" });
  return client;
}
