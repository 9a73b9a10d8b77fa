import type { Provider } from "@hostwright/core";
import { keysName } from "./cluster/inventory.ts";
import type { Site } from "./cluster/site.ts";

const firstInstall = `
   A machine that Hostwright does not know may hold data, so \`sync\` holds it before its first install, and ends with
   status 2. Run \`hostwright approve\` and sync again. For a whole new rack, put \`overwriteUntil: YYYY-MM-DD\`, a day or
   two ahead, in \`provider.yaml\`.
`;

function fleetSteps(kind: Provider["kind"], name: string): string {
  return `2. Adopt the servers that you have, or edit the sample in \`hosts.yaml\`. Adoption reboots and reinstalls nothing.

   \`\`\`sh
   hostwright import . --provider ${name} >> hosts.yaml
   \`\`\`

3. Check the files, see what would change, and make it so.

   \`\`\`sh
   hostwright validate .
   hostwright plan .
   hostwright sync . --timeout 30m
   \`\`\`
${kind === "physical" ? firstInstall : ""}
4. Run \`hostwright status\` to see the fleet, and \`hostwright explain HOST\` to learn what a host waits for.
   \`hostwright run .\` keeps the fleet in step until you stop it.

`;
}

function clusterSteps({ advice }: Site): string {
  return `2. ${advice.replaceAll("\n", "\n   ")}

3. Copy \`.hostwright/secrets/${keysName}/\` to a safe place. It holds the cluster's authorities: whoever has them owns
   the cluster, and nobody can make them again.

4. See what would be made, build the cluster, and log in.

   \`\`\`sh
   hostwright plan .
   hostwright sync . --timeout 1h
   (umask 077 && hostwright kubeconfig main > .hostwright/kubeconfig)
   KUBECONFIG=.hostwright/kubeconfig kubectl get nodes
   \`\`\`

5. To upgrade, raise \`version\` in \`cluster.yaml\` and sync again. \`hostwright explain cluster/main\` says where it stands.
   \`hostwright run .\` keeps the cluster in step, and repairs it, until you stop it.

`;
}

/**
 * @param name The HostProvider's, and its secret's.
 * @param site Given for a cluster's repository.
 */
export function readme({ kind, title, secretKeys }: Provider, name: string, site?: Site): string {
  const keys = secretKeys.map(
    ({ key, required, description }) => `| \`${key}\` | ${required ? "yes" : "no"} | ${description} |`,
  );
  return `# Fleet

The servers at ${title}, as Hostwright keeps them. Every YAML file here is part of the inventory.

## Next steps

1. Make the secret: one file for each key, in \`.hostwright/secrets/${name}/\`. Git ignores that folder.

   | Key | Needed | What it is |
   |---|---|---|
   ${keys.join("\n   ")}

${site ? clusterSteps(site) : fleetSteps(kind, name)}## Pull requests

The job in \`.github/workflows/hostwright.yaml\` validates each pull request, and writes what it changes to the job's
summary, for each Kustomize overlay if there are any. It uses no secrets.
Set the repository variable \`HOSTWRIGHT_PACKAGE\` (Settings, Secrets and variables,
Actions, Variables) to what \`npm install\` should fetch, such as the URL of Hostwright's tarball.

## Editors

The first line of each file points editors at \`hostwright.schema.json\`. After an upgrade, renew it:

\`\`\`sh
hostwright schema > hostwright.schema.json
\`\`\`
`;
}
