const TOKEN = /^k8s-aws-v1\.([\w-]+)$/;
const MAX_LENGTH = 4096;
const LIFE_MS = 15 * 60_000;
const REQUIRED = ["algorithm", "credential", "date", "expires", "signature", "signedheaders"].map(
  (key) => `x-amz-${key}`,
);
const ALLOWED = ["action", "version", "x-amz-security-token", "x-amz-user-agent", ...REQUIRED];

/**
 * Checks all that EKS does of a presigned GetCallerIdentity, but for its scheme, host and signature. Gives the
 * credential that a sound one was signed with.
 */
export function signerOf(token: string, now: number): string | undefined {
  const text = Buffer.from(TOKEN.exec(token)?.[1] ?? "", "base64url").toString();
  if (token.length > MAX_LENGTH || !URL.canParse(text)) return undefined;
  const { pathname, searchParams } = new URL(text);
  const query = new Map([...searchParams].map(([key, value]) => [key.toLowerCase(), value]));
  const date = query.get("x-amz-date") ?? "";
  const signedAt = Date.parse(date.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)$/, "$1-$2-$3:$4:$5"));
  const expires = Number(query.get("x-amz-expires"));
  const isSound =
    pathname === "/" &&
    query.size === searchParams.size &&
    [...query.keys()].every((key) => ALLOWED.includes(key)) &&
    REQUIRED.every((key) => query.get(key)) &&
    query.get("action") === "GetCallerIdentity" &&
    (query.get("x-amz-signedheaders") ?? "").toLowerCase().split(";").includes("x-k8s-aws-id") &&
    expires >= 0 &&
    expires * 1000 <= LIFE_MS &&
    Math.abs(now - signedAt) <= LIFE_MS;
  return isSound ? query.get("x-amz-credential") : undefined;
}
