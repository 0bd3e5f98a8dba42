import { z } from "zod";
import { VCPU_QUOTAS } from "../catalog/quotas.ts";
import { vcpuLimit } from "../limits.ts";
import { AwsError } from "../wire/aws-error.ts";
import { JSON_ERRORS, jsonProtocol } from "../wire/json.ts";
import { handler, type Service } from "../wire/service.ts";

export const serviceQuotas: Service = {
  name: "servicequotas",
  ...jsonProtocol({
    GetServiceQuota: handler(
      z.strictObject({ ServiceCode: z.string().min(1), QuotaCode: z.string().min(1) }),
      ({ ServiceCode, QuotaCode }, { region }) => {
        const quota = VCPU_QUOTAS.find(({ code }) => ServiceCode === "ec2" && code === QuotaCode);
        if (!quota) throw new AwsError(400, "NoSuchResourceException", "The specified quota does not exist.");
        return {
          Quota: {
            ServiceCode,
            ServiceName: "Amazon Elastic Compute Cloud (Amazon EC2)",
            QuotaArn: region.arn("servicequotas", `ec2/${QuotaCode}`),
            QuotaCode,
            QuotaName: quota.name,
            Value: vcpuLimit(region),
            Unit: "None",
            Adjustable: true,
            GlobalQuota: false,
          },
        };
      },
    ),
  }),
  errors: {
    ...JSON_ERRORS,
    throttled: new AwsError(400, "TooManyRequestsException", "Rate exceeded"),
    serverError: new AwsError(500, "ServiceException", "Something went wrong."),
    invalidInput: (message) => new AwsError(400, "IllegalArgumentException", message),
  },
};
