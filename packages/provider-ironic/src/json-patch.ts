export type Patch = readonly { readonly op: "add" | "remove"; readonly path: string; readonly value?: unknown }[];

/** Sets keys of the object at `parent`, removes those that are undefined, and leaves the rest. It can be repeated. */
export function setAll(parent: string, values: Readonly<Record<string, unknown>>): Patch {
  return Object.entries(values).flatMap(([key, value]): Patch => {
    const path = `${parent}/${key}`;
    if (value !== undefined) return [{ op: "add", path, value }];
    // Removing a key that is not there is an error.
    return [
      { op: "add", path, value: "" },
      { op: "remove", path },
    ];
  });
}
