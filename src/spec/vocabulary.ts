import { z } from "zod";
import type { TextMap } from "../model/desired.ts";
import { list, map, type Reader, scalar } from "./yaml/readers.ts";
import { matching, text } from "./yaml/values.ts";

// The spelling of names, versions, labels and tags in AWS and Kubernetes.

export const clusterName: Reader<string> = matching(
  /^[0-9A-Za-z][\w-]{0,99}$/,
  "is not a cluster name. Use at most 100 letters, digits, hyphens and underscores.",
);

export const region: Reader<string> = scalar(
  z
    .string()
    .toLowerCase()
    .regex(/^[a-z]{2,4}(-[a-z]+){1,2}-\d+$/, "is not an AWS region. Write one such as us-west-2."),
);

export const zones: Reader<string[]> = list(scalar(z.string().toLowerCase()));

export const addressRange: Reader<string> = scalar(
  z
    .string()
    .refine(
      (range) => [z.regexes.cidrv4, z.regexes.cidrv6].some((form) => form.test(range)),
      "is not an address range. Write one such as 1.2.3.0/24.",
    ),
);

export const kubernetesVersion: Reader<string> = scalar(
  z
    .string()
    .toLowerCase()
    .regex(
      /^(?!1\.\d$)/,
      'is no EKS version. A tool that saved it as a number may have lost a zero: quote it, as "1.30".',
    )
    .regex(/^(v?1\.[1-9]\d|latest|auto|default)$/, 'is not a Kubernetes version. Write a minor such as "1.34".')
    .transform((version) => (version === "default" ? "auto" : version.replace(/^v/, ""))),
);

export const instanceType: Reader<string> = scalar(
  z
    .string()
    .toLowerCase()
    .regex(/^([a-z][a-z0-9-]*\.[a-z0-9-]+|mixed)$/, "is not an instance type. Write one such as m5.large."),
);

export const arn: Reader<string> = matching(/^arn:[^\s:]+:\S+$/, "is not an ARN. Write it whole, from arn: on.");

export const roleArn: Reader<string> = matching(
  /^arn:[\w-]+:iam::\d{12}:role\/\S+$/,
  "is not a role's ARN. Write one such as arn:aws:iam::111122223333:role/NAME.",
);

const NAME = "[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?";
const NAME_RULE = "at most 63 letters, digits, dots, hyphens and underscores, with a letter or digit at each end";
export const labelKey: Reader<string> = matching(
  new RegExp(`^([a-z0-9][a-z0-9.-]{0,252}/)?${NAME}$`),
  `is not a Kubernetes key. After an optional lower-case prefix and slash, use ${NAME_RULE}.`,
);
export const labelValue: Reader<string> = matching(
  new RegExp(`^${NAME}$`),
  `is not a Kubernetes value. Use ${NAME_RULE}.`,
);

export const labels: Reader<TextMap> = map(labelKey, labelValue, "");
export const textMap: Reader<TextMap> = map(text, text, "");
export const tags: Reader<TextMap> = map(
  scalar(z.string().max(128, "is longer than the 128 characters that AWS allows a tag key. Shorten it.")),
  scalar(z.string().max(256, "is longer than the 256 characters that AWS allows a tag value. Shorten it.")),
  "",
);
