/** An error as a service reports it. Handlers throw it, and the service's protocol encodes it. */
export class AwsError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const EXPIRED_TOKEN = "The security token included in the request is expired";
