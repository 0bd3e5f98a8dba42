import { createRemoteJWKSet, decodeJwt, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { isSecureUrl, type Trust } from "../api/access.ts";
import type { Frozen } from "../api/values.ts";
import { messageOf } from "../model/errors.ts";
import { fits } from "../model/patterns.ts";
import { ServiceError } from "../model/trouble.ts";
import { Rejection } from "./rejection.ts";

const PATIENCE_MS = 5000;
const CLOCK_SKEW = "30s";

const configurationSchema = z.object({ issuer: z.string(), jwks_uri: z.string().refine(isSecureUrl) });

async function discover(issuer: string): Promise<JWTVerifyGetKey> {
  const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const reply = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!reply.ok) throw new Error(`${url} answers ${reply.status}`);
  const { data } = configurationSchema.safeParse(await reply.json());
  if (data?.issuer !== issuer) throw new Error(`${url} names another issuer, or no https:// address for its keys`);
  return createRemoteJWKSet(new URL(data.jwks_uri), { timeoutDuration: PATIENCE_MS });
}

/** Whom a token says that it is from. Nothing is checked yet. */
export function claimedIssuer(token: string): string | undefined {
  try {
    return z.string().parse(decodeJwt(token).iss);
  } catch {
    return undefined;
  }
}

const isIssuersFault = (error: unknown): boolean =>
  !(error instanceof errors.JOSEError) || /^ERR_(JOSE_GENERIC|JWKS_TIMEOUT|JWKS_INVALID)$/.test(error.code);

/** Checks tokens against their issuers' published keys. Give it only issuers that an admin has named. */
export class Issuers {
  readonly #keys = new LRUCache<string, JWTVerifyGetKey>({ max: 100, ttl: 3_600_000, fetchMethod: discover });

  async verify(token: string, issuer: string, now: number): Promise<JWTPayload> {
    const options = { issuer, requiredClaims: ["exp", "sub"], clockTolerance: CLOCK_SKEW, currentDate: new Date(now) };
    try {
      return (await jwtVerify(token, await this.#keys.forceFetch(issuer), options)).payload;
    } catch (error) {
      if (!isIssuersFault(error)) {
        throw new Rejection("stranger", `The OIDC token is not valid: ${messageOf(error)}. Get a new one.`);
      }
      throw new ServiceError(`The keys of ${issuer} cannot be fetched: ${messageOf(error)}. Try again.`, "transient");
    }
  }
}

/** A claim that is a list, such as `groups`, matches if one of its members does. */
export function isTrusted(payload: JWTPayload, { audience, subject, claims = {} }: Frozen<Trust>): boolean {
  const has = ([name, pattern]: readonly [string, string]): boolean =>
    [payload[name]].flat().some((value) => /^(string|number|boolean)$/.test(typeof value) && fits(pattern, `${value}`));
  return [payload.aud].flat().includes(audience) && has(["sub", subject]) && Object.entries(claims).every(has);
}
