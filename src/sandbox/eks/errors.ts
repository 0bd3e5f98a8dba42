import { AwsError } from "../wire/aws-error.ts";

export const invalidParameter = (message: string): AwsError => new AwsError(400, "InvalidParameterException", message);
export const invalidRequest = (message: string): AwsError => new AwsError(400, "InvalidRequestException", message);
export const notFound = (message: string): AwsError => new AwsError(404, "ResourceNotFoundException", message);
export const inUse = (message: string): AwsError => new AwsError(409, "ResourceInUseException", message);
export const accessDenied = (message: string): AwsError => new AwsError(403, "AccessDeniedException", message);
export const limitExceeded = (message: string): AwsError =>
  new AwsError(400, "ResourceLimitExceededException", message);

/** What the tagging calls say in place of `InvalidParameterException`. */
export const badRequest = (message: string): AwsError => new AwsError(400, "BadRequestException", message);
