import { type SourceStatus, sameData } from "@hostwright/core";
import { contentTypes, hasStatus } from "@hostwright/kube-watch";
import { namespacePath, sourceConfigMap } from "../paths.ts";
import type { Place } from "./objects.ts";
import { fieldManagers } from "./ownership.ts";

/** `problems` is a JSON list. */
type Data = Partial<Record<keyof SourceStatus, string>>;

// Together they keep the ConfigMap under its limit of 1 MiB.
const mostProblems = 100;
const longestProblem = 1000;

function pathOf({ namespace }: Place): string {
  return `${namespacePath(namespace)}/configmaps/${sourceConfigMap}`;
}

async function readData(place: Place): Promise<Data | undefined> {
  const result = await place.api.request<{ data?: Data }>({ path: pathOf(place) });
  if (result.kind === "ok") return result.body.data;
  if (hasStatus(result, 404)) return undefined;
  throw new Error(`cannot read the ConfigMap ${sourceConfigMap}: ${result.message}`);
}

export async function readSource(place: Place): Promise<SourceStatus | undefined> {
  const { source, revision, problems } = (await readData(place)) ?? {};
  if (source === undefined) return undefined;
  return { source, ...(revision !== undefined && { revision }), ...(problems && { problems: JSON.parse(problems) }) };
}

function abridged(problems: readonly string[]): string[] {
  const more = problems.length > mostProblems ? [`and ${problems.length - mostProblems} more`] : [];
  return [...problems.slice(0, mostProblems).map((problem) => problem.slice(0, longestProblem)), ...more];
}

export async function saveSource(place: Place, { source, revision, problems }: SourceStatus): Promise<void> {
  const data: Data = { source, revision, problems: problems && JSON.stringify(abridged(problems), null, 1) };
  if (sameData(data, await readData(place))) return;
  const result = await place.api.request({
    method: "PATCH",
    path: pathOf(place),
    query: { fieldManager: fieldManagers.inventory, force: true },
    contentType: contentTypes.apply,
    body: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: sourceConfigMap }, data },
  });
  if (result.kind !== "ok") throw new Error(`cannot write the ConfigMap ${sourceConfigMap}: ${result.message}`);
}
