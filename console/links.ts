import { path } from "./api/client.ts";
import type { Place } from "./api/types.ts";

// The address of each page, below /console.

export const placeOf = ({ cluster: name, region, account }: { cluster: string } & Omit<Place, "name">): Place => ({
  name,
  region,
  account,
});

export const clusterLink = ({ account, region, name }: Place): string => path`/clusters/${account}/${region}/${name}`;
export const fileLink = (place: Place): string => `${clusterLink(place)}/file`;
export const planLink = (id: string): string => path`/plans/${id}`;
export const tasksetLink = (id: string): string => path`/tasksets/${id}`;
