import { z } from "zod";
import { hexId } from "../cloud/ids.ts";
import { queryProtocol } from "../wire/query.ts";
import { handler, type Service } from "../wire/service.ts";

export const sts: Service = {
  name: "sts",
  ...queryProtocol("https://sts.amazonaws.com/doc/2011-06-15/", {
    GetCallerIdentity: handler(z.strictObject({}), (_, { region }) => ({
      Account: region.account,
      Arn: region.callerArn,
      UserId: `AIDA${hexId(17, region.callerArn).toUpperCase()}`,
    })),
  }),
};
