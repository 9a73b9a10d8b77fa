import type { Host, Providers, References, Resource } from "@hostwright/core";
import { createLoader, type Source } from "@hostwright/inventory";

/** What an import has to print, and to say. */
export interface Harvest {
  readonly resources: Resource[];
  readonly notes: string[];
  /** Machines that were to be imported and could not be, each with the reason. */
  readonly failures: string[];
}

/** A Host, and what messages call the machine that it stands for. */
export interface Candidate {
  readonly label: string;
  readonly host: Host;
}

export function emptyHarvest(): Harvest {
  return { resources: [], notes: [], failures: [] };
}

/** With a file for each resource, named after its index, a problem says whose it is. */
function sourceOf(resources: readonly Resource[]): Source {
  const contents = resources.map((resource) => Buffer.from(JSON.stringify(resource)));
  const files = contents.map(({ length }, index) => ({ path: `${index}`, version: "", size: length }));
  return {
    description: "the imported documents",
    snapshot: async () => ({
      revision: "",
      files,
      refused: [],
      read: (wanted) => wanted.map((file) => [file, contents[Number(file.path)] as Buffer]),
    }),
  };
}

/** What `validate` would say of each resource that it would refuse. */
export async function problemsIn(providers: Providers, resources: readonly Resource[]): Promise<Map<Resource, string>> {
  const inventory = await createLoader(providers).load(sourceOf(resources));
  if (inventory.kind === "unreadable") throw new Error(inventory.message);
  const problems = inventory.kind === "invalid" ? inventory.problems : [];
  const named = (message: string): string =>
    message.replace(/\b(\d+):1:\d+/g, (place, index) => resources[Number(index)]?.metadata.name ?? place);
  return new Map(problems.map(({ file, message }) => [resources[Number(file)] as Resource, named(message)]));
}

/** The candidates that `validate` accepts. The rest become failures. */
export async function keepValid<C extends Candidate>(
  candidates: readonly C[],
  around: References,
  { failures }: Harvest,
): Promise<C[]> {
  const problems = await problemsIn(around.providers, [
    ...around.hostProviders.values(),
    ...candidates.map(({ host }) => host),
  ]);
  return candidates.filter(({ label, host }) => {
    if (problems.has(host)) failures.push(`${label}: its Host would not be valid: ${problems.get(host)}.`);
    return !problems.has(host);
  });
}
