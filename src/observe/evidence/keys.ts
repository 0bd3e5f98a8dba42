import { DescribeKeyCommand } from "@aws-sdk/client-kms";
import type { Aws } from "../../aws/clients.ts";
import { given } from "../../aws/errors.ts";
import type { Evidence, KmsKey } from "../../model/evidence.ts";
import { hasTrouble, unlessMissing } from "../../model/trouble.ts";
import { readEach } from "./unread.ts";

export function observeKeys(aws: Aws, arns: readonly string[]): Promise<Evidence["keys"]> {
  return readEach(arns, (arn) =>
    unlessMissing(describeKey(aws, arn)).catch((error: unknown) => {
      if (!hasTrouble(error, "denied", "rejected")) throw error;
      return { unread: error.message };
    }),
  );
}

async function describeKey({ kms }: Aws, KeyId: string): Promise<KmsKey> {
  const { KeyMetadata: key } = await kms.send(new DescribeKeyCommand({ KeyId }));
  return {
    arn: given(key?.Arn, "the key's ARN"),
    state: given(key?.KeyState, "the key's state"),
    spec: given(key?.KeySpec, "the key's spec"),
    usage: given(key?.KeyUsage, "the key's usage"),
  };
}
