import swagger from "@fastify/swagger";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import type { OpenAPIV3_1 } from "openapi-types";
import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { failureSchema } from "../api/failure.ts";
import { VIEWER } from "./access.ts";
import { API, type App } from "./app.ts";

type Operation = OpenAPIV3_1.OperationObject & { "x-takes-files"?: boolean };

/** A schema can only describe the bundle, which a file is turned into before it is checked. */
function allowFiles(operation: Operation): void {
  if (!operation["x-takes-files"]) return;
  const description = "A cluster file, in eksctl's or Rafay's format.";
  const file = (type: "string" | "object"): OpenAPIV3_1.SchemaObject => ({ type, description });
  const content = {
    "application/yaml": { schema: file("string") },
    "application/json": { schema: { anyOf: [{ $ref: "#/components/schemas/BundleInput" }, file("object")] } },
  };
  operation.requestBody = { required: true, content };
}

/** It has to come before the routes that it is to describe. */
export async function describeRoutes(app: App): Promise<void> {
  app.addHook("onRoute", ({ schema }) => {
    if (!schema) return;
    // A `?dryRun=true` that is passed over in silence would change a cluster.
    if (schema["x-role"] !== "none") schema.querystring ??= z.strictObject({});
    schema.response = { "4xx": failureSchema, "5xx": failureSchema, ...(schema.response as object) };
  });
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "daytwo", version: manifest.version, description: "x-role is the least role that a route needs." },
      components: {
        securitySchemes: {
          bearer: { type: "http", scheme: "bearer" },
          apiKey: { type: "apiKey", in: "header", name: "X-API-KEY" },
        },
      },
      security: [{ bearer: [] }, { apiKey: [] }],
    },
    transform: jsonSchemaTransform,
    transformObject(given) {
      const document = jsonSchemaTransformObject(given) as OpenAPIV3_1.Document;
      for (const path of Object.values(document.paths ?? {})) if (path?.post) allowFiles(path.post);
      return document;
    },
  });
  app.get(`${API}/openapi.json`, { schema: { ...VIEWER, operationId: "getOpenApi", summary: "This document" } }, () =>
    app.swagger(),
  );
}
