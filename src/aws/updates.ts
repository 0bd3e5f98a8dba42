import { DescribeUpdateCommand, paginateListUpdates, type Update } from "@aws-sdk/client-eks";
import { type EksUpdate, isUnderWay } from "../model/updates.ts";
import type { Aws } from "./clients.ts";
import { given } from "./errors.ts";
import { collect } from "./paging.ts";

/** A cluster, or one of its groups or add-ons. */
export interface UpdateScope {
  readonly name: string;
  readonly nodegroupName?: string;
  readonly addonName?: string;
}

export type DescribedUpdate = EksUpdate & Pick<Update, "errors">;

const AT_ONCE = 8;

/** In no order. */
export const listUpdates = ({ eks }: Aws, scope: UpdateScope): Promise<string[]> =>
  collect(paginateListUpdates({ client: eks }, { ...scope }), (page) => page.updateIds);

export function fromEksUpdate(update: Update | undefined): DescribedUpdate {
  const { id, type, status, params = [], createdAt, errors } = given(update, "the update");
  return {
    id: given(id, "the update's id"),
    type,
    status,
    params: Object.fromEntries(params.flatMap((each) => (each.type && each.value ? [[each.type, each.value]] : []))),
    startedAt: createdAt?.getTime() ?? 0,
    errors,
  };
}

export const describeUpdate = async ({ eks }: Aws, scope: UpdateScope, updateId: string): Promise<DescribedUpdate> =>
  fromEksUpdate((await eks.send(new DescribeUpdateCommand({ ...scope, updateId }))).update);

/** Describes `atOnce` at a time, and no more once one is `enough`. */
export async function describeUpdates(
  aws: Aws,
  scope: UpdateScope,
  ids: readonly string[],
  enough: (update: EksUpdate) => boolean = () => false,
  atOnce = AT_ONCE,
): Promise<DescribedUpdate[]> {
  const updates: DescribedUpdate[] = [];
  for (let at = 0; at < ids.length && !updates.some(enough); at += atOnce) {
    updates.push(...(await Promise.all(ids.slice(at, at + atOnce).map((id) => describeUpdate(aws, scope, id)))));
  }
  return updates;
}

export async function updateUnderWay(aws: Aws, scope: UpdateScope): Promise<EksUpdate | undefined> {
  return (await describeUpdates(aws, scope, await listUpdates(aws, scope), isUnderWay)).find(isUnderWay);
}
