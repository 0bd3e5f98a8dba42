import { createHmac } from "node:crypto";
import { HubError } from "./wire.ts";

export interface Policy {
  readonly host: string;
  readonly name: string;
  readonly key: Buffer;
}

const SCHEME = "SharedAccessSignature ";

export const connectionStringOf = ({ host, name, key }: Policy): string =>
  `HostName=${host};SharedAccessKeyName=${name};SharedAccessKey=${key.toString("base64")}`;

/** Throws unless the header holds a token of the policy that has not expired. */
export function authorize({ host, name, key }: Policy, header: string | undefined, now: number): void {
  const refusal = (why: string): HubError => new HubError(401, "IotHubUnauthorizedAccess", `Unauthorized: ${why}`);
  if (!header?.startsWith(SCHEME)) throw refusal("the request has no shared access signature");
  const token = new URLSearchParams(header.slice(SCHEME.length));
  const [resource, expiry] = [token.get("sr") ?? "", token.get("se") ?? ""];
  if (resource.toLowerCase() !== host) throw refusal("the token is for another host");
  if (token.get("skn") !== name) throw refusal("the token names no policy of this hub");
  const signed = `${encodeURIComponent(resource)}\n${expiry}`;
  if (token.get("sig") !== createHmac("sha256", key).update(signed).digest("base64")) {
    throw refusal("the signature is wrong");
  }
  if (!/^\d+$/.test(expiry) || Number(expiry) * 1000 <= now) throw refusal("the token has expired");
}
