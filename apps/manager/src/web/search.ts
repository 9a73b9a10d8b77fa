import type { Listed } from "./rows.ts";

type Test = (listed: Listed) => boolean;

const fields = ["provider", "pool", "phase", "reason"] as const;

function hasTrait({ row }: Listed, trait: string): boolean {
  return trait === "held" || trait === "drifted" ? row[trait] : row.tone === trait;
}

function textOf({ host: { metadata, status }, row }: Listed): string {
  const labels = Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  const addresses = status?.addresses?.map(({ address }) => address) ?? [];
  const server = [status?.serverId, status?.providerID, status?.hostname, status?.location];
  return [row.name, row.provider, row.pool, row.phase, row.reason, row.message, ...server, ...addresses, ...labels]
    .join("\n")
    .toLowerCase();
}

function filterFor(term: string): Test | undefined {
  const [, key, value = ""] = /^(\w+):(.+)$/.exec(term) ?? [];
  if (key === "is") return (listed) => hasTrait(listed, value);
  const field = fields.find((name) => name === key);
  return field && (({ row }) => row[field]?.toLowerCase() === value);
}

/** Every term has to match: `field:value` exactly, `is:state`, and any other as a part of the host's text. */
export function matcher(query: string): Test {
  const terms = query.toLowerCase().match(/\S+/g) ?? [];
  const filters = terms.flatMap((term) => filterFor(term) ?? []);
  const words = terms.filter((term) => !filterFor(term));
  return (listed) => {
    if (!filters.every((filter) => filter(listed))) return false;
    const text = words.length > 0 ? textOf(listed) : "";
    return words.every((word) => text.includes(word));
  };
}
