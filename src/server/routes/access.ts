import { z } from "zod";
import {
  byName,
  credentialsSchema,
  issuedSchema,
  newCredentialsSchema,
  newTokenSchema,
  principalSchema,
  tokenSchema,
} from "../../api/access.ts";
import { pageSchema, pagingShape } from "../../api/paging.ts";
import { byId } from "../../api/values.ts";
import { listCredentials, putCredentials, removeCredentials } from "../../service/credentials.ts";
import { issueToken, listTokens, revokeToken } from "../../service/tokens.ts";
import { UNLIMITED_ADMIN, VIEWER } from "../access.ts";
import { API, type App } from "../app.ts";

const admin = { ...UNLIMITED_ADMIN, tags: ["access"] };
const querystring = z.strictObject(pagingShape);

export function accessRoutes(app: App): void {
  app.get(
    `${API}/me`,
    {
      schema: {
        ...VIEWER,
        tags: ["access"],
        operationId: "getMe",
        summary: "What your token allows",
        response: { 200: principalSchema },
      },
    },
    ({ principal }) => principal,
  );

  app.get(
    `${API}/tokens`,
    {
      schema: {
        ...admin,
        operationId: "listTokens",
        summary: "List tokens and OIDC trusts",
        querystring,
        response: { 200: pageSchema(tokenSchema) },
      },
    },
    (request) => listTokens(request.call().context, request.query),
  );
  app.post(
    `${API}/tokens`,
    {
      schema: {
        ...admin,
        operationId: "createToken",
        summary: "Make a token, or trust an OIDC issuer",
        body: newTokenSchema,
        response: { 201: issuedSchema },
      },
    },
    async (request, reply) => reply.code(201).send(await issueToken(request.call().context, request.body)),
  );
  app.delete(
    `${API}/tokens/:id`,
    {
      schema: {
        ...admin,
        operationId: "revokeToken",
        summary: "Revoke a token or a trust",
        params: byId,
        response: { 200: tokenSchema },
      },
    },
    (request) => revokeToken(request.call().context, request.params.id),
  );

  app.get(
    `${API}/credentials`,
    {
      schema: {
        ...admin,
        operationId: "listCredentials",
        summary: "List the identities that files may name",
        querystring,
        response: { 200: pageSchema(credentialsSchema) },
      },
    },
    (request) => listCredentials(request.call().context, request.query),
  );
  const named = { ...admin, params: byName, response: { 200: credentialsSchema } };
  app.put(
    `${API}/credentials/:name`,
    {
      schema: {
        ...named,
        operationId: "putCredentials",
        summary: "Register a role or a profile",
        body: newCredentialsSchema,
      },
    },
    (request) => putCredentials(request.call().context, request.params.name, request.body),
  );
  app.delete(
    `${API}/credentials/:name`,
    { schema: { ...named, operationId: "removeCredentials", summary: "Let no new work use an identity" } },
    (request) => removeCredentials(request.call().context, request.params.name),
  );
}
