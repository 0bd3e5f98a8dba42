import type { CredentialsReply, TokenReply } from "../../api/access.ts";
import type { ClusterReply } from "../../api/clusters.ts";
import type { Colors } from "../output.ts";
import { type Layout, table } from "./table.ts";
import { utc } from "./taskset.ts";

// What an admin has registered with a server.

function admitted({ trust }: TokenReply): string {
  if (!trust) return "its holder";
  const claims = Object.entries({ sub: trust.subject, aud: trust.audience, ...trust.claims });
  return `${trust.issuer} ${claims.map(([claim, pattern]) => `${claim}=${pattern}`).join(" ")}`;
}

export function describeToken(token: TokenReply): string {
  const { id, name, role, clusters, trust, expiresAt, revokedAt } = token;
  const what = trust ? `trust ${id} (${name}) in ${admitted(token)}` : `token ${id} (${name})`;
  const until = revokedAt ? "" : `, until ${expiresAt ? utc(expiresAt, "minutes") : "it is revoked"}`;
  return `${what}: ${role} of ${clusters?.join(", ") ?? "every cluster"}${until}`;
}

function stateOf({ revokedAt, expiresAt }: TokenReply, { dim, green }: Colors): string {
  if (revokedAt) return dim("revoked");
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? dim("expired") : green("valid");
}

export function renderTokens(tokens: readonly TokenReply[], colors: Colors, { plain }: Layout): string {
  if (tokens.length === 0) return "There are no tokens yet. `daytwo token create --role admin` makes one.";
  const rows = tokens.map((token) => [
    token.id,
    token.name,
    token.role,
    stateOf(token, colors),
    token.expiresAt ? utc(token.expiresAt, "minutes") : "never",
    token.clusters?.join(" ") ?? "all",
    admitted(token),
    token.createdBy,
  ]);
  const head = ["ID", "NAME", "ROLE", "STATE", "EXPIRES", "CLUSTERS", "ADMITS", "MADE BY"];
  return table(head, rows, colors, { plain, spare: ["MADE BY"] }).join("\n");
}

export function renderCredentials(all: readonly CredentialsReply[], colors: Colors, { plain }: Layout): string {
  if (all.length === 0) return "No credentials are registered, so the server uses only its own identity.";
  const rows = all.map(({ name, profile, roleArn, hasExternalId, createdBy }) => [
    name,
    profile ?? "-",
    roleArn ?? "-",
    hasExternalId ? "set" : "-",
    createdBy,
  ]);
  return table(["NAME", "PROFILE", "ROLE", "EXTERNAL ID", "ADDED BY"], rows, colors, {
    plain,
    spare: ["ADDED BY"],
  }).join("\n");
}

export function renderClusters(clusters: readonly ClusterReply[], colors: Colors, { plain }: Layout): string {
  if (clusters.length === 0)
    return "There are no registered clusters to list. `daytwo cluster register` adds one, as an apply does.";
  const rows = clusters.map(({ name, region, account, version, status, project, credentials, activeTaskset }) => [
    name,
    region,
    account,
    version || "-",
    status || "-",
    project ?? "-",
    credentials ?? "-",
    activeTaskset ? `${activeTaskset.id} ${activeTaskset.status}` : "-",
  ]);
  const head = ["CLUSTER", "REGION", "ACCOUNT", "VERSION", "STATUS", "PROJECT", "CREDENTIALS", "TASKSET"];
  return table(head, rows, colors, { plain, spare: ["PROJECT", "CREDENTIALS"] }).join("\n");
}
