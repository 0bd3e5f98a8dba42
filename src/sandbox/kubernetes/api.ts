export interface ApiRequest {
  readonly method: string;
  /** With its query, as in `/api/v1/pods?limit=2`. */
  readonly path: string;
  readonly body?: unknown;
  /** By default JSON, or for a PATCH a JSON merge patch. */
  readonly contentType?: string;
}

export interface ApiReply {
  readonly status: number;
  readonly body: unknown;
}

export const MERGE_PATCH = "application/merge-patch+json";
export const APPLY_PATCH = "application/apply-patch+yaml";
export const STRATEGIC_PATCH = "application/strategic-merge-patch+json";

export const contentTypeOf = ({ method, contentType }: ApiRequest): string =>
  contentType ?? (method === "PATCH" ? MERGE_PATCH : "application/json");

export const succeeded = ({ status }: ApiReply): boolean => status < 300;

/** The body of a reply that must have succeeded. What an API server sends is taken on trust. */
export function bodyOf<Body>(reply: ApiReply): Body {
  if (succeeded(reply)) return reply.body as Body;
  throw new Error((reply.body as { message?: string } | undefined)?.message ?? `Kubernetes answered ${reply.status}`);
}
