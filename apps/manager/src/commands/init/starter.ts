import type { Provider, Providers } from "@hostwright/core";
import { documentOf, resourceOf, usualName } from "../import/documents.ts";
import { schemaText } from "../schema.ts";
import { clusterInventory } from "./cluster/inventory.ts";
import type { Site } from "./cluster/site.ts";
import { readme } from "./readme.ts";
import { workflow } from "./workflow.ts";

const schemaFile = "hostwright.schema.json";

const firstInstall = [
  "An unknown machine is held before its first install. Release it with `hostwright approve`, or with",
  "`overwriteUntil: YYYY-MM-DD`, a day or two ahead. To keep what it runs, say `adopt: {}` instead.",
];

function inventoryFile(comment: readonly string[], document: string): string {
  return [`yaml-language-server: $schema=./${schemaFile}`, ...comment].map((line) => `# ${line}\n`).join("") + document;
}

function sampleHost(provider: Provider, name: string): string {
  const host = resourceOf(
    "Host",
    { name: "example" },
    { provider: name, state: "Absent", [provider.type]: provider.example },
  );
  const outcome =
    provider.kind === "cloud" ? "to have the server made, and billed" : "to have the machine wiped and installed";
  return inventoryFile(
    [
      "With `state: Absent` this sample has no server. Put your own values in, then remove that line",
      `${outcome}. Putting it back destroys what is on the server.`,
      ...(provider.kind === "physical" ? firstInstall : []),
    ],
    documentOf(host),
  );
}

function clusterFiles(site: Site, name: string): Record<string, string> {
  const files = Object.entries(clusterInventory(site, name));
  return Object.fromEntries(files.map(([path, text]) => [path, inventoryFile([], text)]));
}

/** The files of a new repository, by path. With a site, it describes a whole cluster. */
export function starterFiles(provider: Provider, providers: Providers, site?: Site): Record<string, string> {
  const name = usualName(provider);
  const hostProvider = resourceOf(
    "HostProvider",
    { name },
    { type: provider.type, fleet: "prod", secretRef: { name } },
  );
  return {
    "provider.yaml": inventoryFile(
      ["`fleet` marks the servers as yours. It cannot change once hosts are bound."],
      documentOf(hostProvider),
    ),
    ...(site ? clusterFiles(site, name) : { "hosts.yaml": sampleHost(provider, name) }),
    [schemaFile]: schemaText(providers),
    ".gitignore": "# The state and the secrets.\n/.hostwright/\n/secrets/\n",
    // It holds even where the repository has a .gitignore of its own, which is kept.
    ".hostwright/.gitignore": "*\n",
    "README.md": readme(provider, name, site),
    ".github/workflows/hostwright.yaml": workflow,
  };
}
