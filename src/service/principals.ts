import { type Principal, ROLES, type Role } from "../api/access.ts";
import { Forbidden } from "../engine/caller.ts";
import { fits } from "../model/patterns.ts";
import { claimedIssuer, isTrusted } from "./oidc.ts";
import { Rejection } from "./rejection.ts";
import type { Service } from "./service.ts";
import { iso, type TokenRow } from "./tables.ts";
import { hashOf, SECRET_PREFIX, tokenOf } from "./tokens.ts";

const NEXT = "An admin makes one with `daytwo token create`.";
const UNKNOWN = "The token is not one of this server's. It may be from another DAYTWO_HOME or DAYTWO_DATABASE_URL.";
const stranger = (message: string): Rejection => new Rejection("stranger", message);

function whyVoid({ revoked_at, expires_at }: TokenRow, now: number): string | undefined {
  if (revoked_at !== null) return `The token was revoked at ${iso(revoked_at)}.`;
  return expires_at !== null && expires_at <= now ? `The token expired at ${iso(expires_at)}.` : undefined;
}

/** Who holds a token. The database is asked each time, so that revoking works at once on every replica. */
export async function authenticate(service: Service, token: string | undefined): Promise<Principal> {
  if (!token) throw stranger(`This needs a token, sent as "Authorization: Bearer TOKEN". ${NEXT}`);
  if (!token.startsWith(SECRET_PREFIX)) return byOidc(service, token);
  const row = await service.db.selectFrom("tokens").selectAll().where("hash", "=", hashOf(token)).executeTakeFirst();
  const why = row ? whyVoid(row, service.context.clock.now()) : UNKNOWN;
  if (!row || why) throw stranger(`${why} ${NEXT}`);
  const { id, name, role, clusters } = tokenOf(row);
  return { id, user: `${name} (${id})`, role, clusters };
}

async function byOidc({ db, context, issuers }: Service, token: string): Promise<Principal> {
  const issuer = claimedIssuer(token);
  if (issuer === undefined) throw stranger(`The token is neither this server's nor an OIDC token. ${NEXT}`);
  const now = context.clock.now();
  const rows = await db.selectFrom("tokens").selectAll().where("issuer", "=", issuer).orderBy("id").execute();
  const trusts = rows.filter((row) => !whyVoid(row, now)).map(tokenOf);
  const next = "An admin admits it with `daytwo token trust`.";
  if (trusts.length === 0) throw stranger(`The OIDC token's issuer is not trusted. ${next}`);

  const payload = await issuers.verify(token, issuer, now);
  const matching = trusts.filter(({ trust }) => trust && isTrusted(payload, trust));
  // A lesser role's clusters must not widen a greater one.
  const role = ROLES.findLast((each) => matching.some((trust) => trust.role === each));
  const deciding = matching.filter((trust) => trust.role === role);
  if (!role) throw stranger(`No trust admits the subject ${payload.sub} with the audience ${payload.aud}. ${next}`);
  return {
    id: `${issuer} ${payload.sub}`,
    user: `${payload.sub} (${deciding.map(({ id }) => id).join(", ")})`,
    role,
    clusters: deciding.some(({ clusters }) => !clusters) ? null : deciding.flatMap(({ clusters }) => clusters ?? []),
  };
}

export function assertRole({ role }: Principal, needed: Role): void {
  if (ROLES.indexOf(role) >= ROLES.indexOf(needed)) return;
  throw new Forbidden(`This needs the role ${needed}, and your token has the role ${role}. Ask an admin for another.`);
}

/** For what would let a token that is limited to some clusters reach others. */
export function assertUnlimited({ clusters }: Principal): void {
  if (clusters) throw new Forbidden("This needs a token that is not limited to some clusters. Ask an admin for one.");
}

export function assertCovers({ clusters }: Principal, arn: string): void {
  if (!clusters || clusters.some((pattern) => fits(pattern, arn))) return;
  throw new Forbidden(`Your token is not for this cluster, but for ${clusters.join(", ")}. Ask an admin for another.`);
}
