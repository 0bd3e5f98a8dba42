/** The EC2 instance that a node's provider id names. */
export const instanceIdOf = (providerId: string | null | undefined): string | undefined =>
  providerId?.match(/^aws:.*\/(i-\w+)$/)?.[1];
