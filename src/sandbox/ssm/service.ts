import { z } from "zod";
import { NEWEST_AMIS, type StockAmi } from "../catalog/amis.ts";
import type { Region } from "../cloud/region.ts";
import { AwsError } from "../wire/aws-error.ts";
import { JSON_ERRORS, jsonProtocol } from "../wire/json.ts";
import { handler, type Service } from "../wire/service.ts";

const PUBLISHED_AT = new Date("2026-06-18");

/** The parameters that AWS publishes about an image, by name. */
function parametersOf(ami: StockAmi, image_id: string): Map<string, string> {
  const { parameterPath: path, family, release } = ami;
  const under = (leaves: Record<string, string>): Map<string, string> =>
    new Map(Object.entries(leaves).map(([leaf, value]) => [`${path}/${leaf}`, value]));
  if (family === "Windows") return under({ image_id });
  if (family === "Bottlerocket") return under({ image_id, image_version: release });
  const leaves = { image_id, image_name: ami.imageName, release_version: release, schema_version: "2" };
  return under(leaves).set(path, JSON.stringify(leaves));
}

function findParameter(name: string, region: Region): object | undefined {
  const ami = NEWEST_AMIS.get(name) ?? NEWEST_AMIS.get(name.slice(0, name.lastIndexOf("/")));
  const value = ami && parametersOf(ami, region.publish(ami)).get(name);
  if (value === undefined) return undefined;
  return {
    Name: name,
    Type: "String",
    DataType: "text",
    Value: value,
    Version: 1,
    LastModifiedDate: PUBLISHED_AT,
    ARN: `arn:${region.partition}:ssm:${region.name}::parameter${name}`,
  };
}

const reading = z.strictObject({ WithDecryption: z.boolean().optional() });

export const ssm: Service = {
  name: "ssm",
  ...jsonProtocol({
    GetParameter: handler(reading.extend({ Name: z.string().min(1) }), ({ Name }, { region }) => {
      const Parameter = findParameter(Name, region);
      if (!Parameter) throw new AwsError(400, "ParameterNotFound", `Parameter ${Name} not found.`);
      return { Parameter };
    }),

    GetParameters: handler(reading.extend({ Names: z.array(z.string()).min(1).max(10) }), ({ Names }, { region }) => {
      // SSM answers in alphabetical order, not in the order asked.
      const results = [...new Set(Names)].sort().map((name) => ({ name, parameter: findParameter(name, region) }));
      return {
        Parameters: results.flatMap(({ parameter }) => parameter ?? []),
        InvalidParameters: results.filter(({ parameter }) => !parameter).map(({ name }) => name),
      };
    }),
  }),
  errors: JSON_ERRORS,
};
