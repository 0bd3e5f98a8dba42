/** Where something is written. `path` reads like `managedNodeGroups[web].labels`. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly path: string;
}

/** Where a cluster, node group or add-on is written, and each of its fields, by dotted name (`iam.instanceRoleARN`). */
export interface Source {
  readonly place: Place;
  readonly fields: ReadonlyMap<string, Place>;
}

/** The place of a field or, if the file leaves it out, of the thing that would hold it. */
export function placeOf({ source }: { readonly source: Source }, field: string): Place {
  return source.fields.get(field) ?? source.place;
}

/** Something to say about one place in a file. */
export interface Remark extends Place {
  readonly message: string;
}

/** What reading a file found wrong. One error makes the file unusable; warnings do not. */
export interface Problem {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly severity: "error" | "warning";
  readonly message: string;
}
