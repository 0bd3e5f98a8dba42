import { paginateDescribeImages } from "@aws-sdk/client-ec2";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { collect, inBatches } from "../aws/paging.ts";
import { type Ami, familyInName, minorInName } from "../model/ami.ts";
import { amiTypeInName } from "../model/images.ts";

/** By id. An image that is gone, or not shared with the account, is left out. */
export async function observeAmis({ ec2 }: Aws, ids: readonly string[]): Promise<Map<string, Ami>> {
  // As an id and not a filter, a missing image would fail the whole call.
  const images = await inBatches(ids, 100, (Values) => {
    const request = { Filters: [{ Name: "image-id", Values }], IncludeDeprecated: true };
    return collect(paginateDescribeImages({ client: ec2 }, request), (page) => page.Images);
  });
  return new Map(
    images.map(
      ({
        ImageId,
        Name: name = "",
        State,
        Architecture,
        RootDeviceName: rootDevice,
        ImageOwnerAlias,
        CreationDate = "",
      }) => [
        given(ImageId, "an image's id"),
        {
          name,
          state: given(State, "an image's state"),
          architecture: given(Architecture, "an image's architecture"),
          rootDevice,
          createdAt: Date.parse(CreationDate) || undefined,
          version: minorInName(name),
          family: familyInName(name),
          amiType: ImageOwnerAlias === "amazon" ? amiTypeInName(name, Architecture ?? "") : undefined,
        },
      ],
    ),
  );
}
