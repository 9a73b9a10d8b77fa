export type Json = Readonly<Record<string, unknown>>;

export interface Resource {
  readonly read?: Json;
  write?(body: Json): unknown;
  /** For an action that goes on after its reply. It gives the path of its task. */
  begin?(body: Json): Promise<string>;
}

export function link(path: string): Json {
  return { "@odata.id": `/redfish/v1/${path}` };
}

export function collection(paths: readonly string[]): Json {
  return { Members: paths.map(link), "Members@odata.count": paths.length };
}

export function action(path: string, name: string, more: Json = {}): Json {
  return { [`#${name}`]: { target: `/redfish/v1/${path}/Actions/${name}`, ...more } };
}
