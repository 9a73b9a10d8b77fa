import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { byType, group } from "@hostwright/core";
import { nameReferences, referenceMarkdown } from "@hostwright/inventory";
import { crds, nodeRbacRules, rbacRules } from "@hostwright/kubernetes";
import { builtInProviders } from "@hostwright/manager/providers";
import { stringify } from "yaml";
import { root, run, tool } from "./programs.ts";

type Files = Record<string, string>;

const header = "# Made by `pnpm generate`. Do not edit.\n";
const chart = "deploy/chart/";
const managerNamespace = "hostwright-system";

/** Deleting a CRD or the fleet's namespace deletes every Host object, so neither Helm, Flux nor Argo CD may. */
const keep = {
  "helm.sh/resource-policy": "keep",
  "kustomize.toolkit.fluxcd.io/prune": "disabled",
  "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
};

/** As YAML 1.1, which Helm and kubectl read. */
function yaml(...documents: object[]): string {
  const options = { aliasDuplicateObjects: false, lineWidth: 0, compat: "yaml-1.1" };
  return header + documents.map((document) => stringify(document, options)).join("---\n");
}

function readManifest(dir: string): { version: string; description: string } {
  return JSON.parse(readFileSync(join(root, dir, "package.json"), "utf8"));
}

/** What it takes to see that an object is being deleted, and to drop its finalizer. */
function finalizerRules(): object[] {
  return rbacRules.namespaced
    .filter(({ apiGroups, verbs }) => apiGroups.includes(group) && verbs.includes("watch"))
    .map((rule) => ({ ...rule, verbs: ["list", "watch", "patch"] }));
}

function chartFiles(): Files {
  const { version } = readManifest("apps/manager");
  const { description } = readManifest(".");
  const rules = {
    fleet: rbacRules.namespaced,
    crds: rbacRules.cluster,
    finalizers: finalizerRules(),
    nodes: nodeRbacRules.cluster,
    bootstrapTokens: nodeRbacRules.namespaces,
  };
  const definitions = crds(byType(builtInProviders())).map((crd) => ({
    ...crd,
    metadata: { ...crd.metadata, annotations: keep },
  }));
  return {
    [`${chart}Chart.yaml`]: yaml({ apiVersion: "v2", name: "hostwright", description, version, appVersion: version }),
    [`${chart}definitions/crds.yaml`]: yaml(...definitions),
    [`${chart}definitions/settings.yaml`]: yaml({ keep, rules }),
  };
}

async function kustomizeFiles(chartDir: string): Promise<Files> {
  const render = async (...templates: string[]): Promise<string> => {
    const only = templates.map((template) => `--show-only=templates/${template}.yaml`);
    const flags = [`--namespace=${managerNamespace}`, "--set=rbac.nodes=true,rbac.bootstrapTokens=true", ...only];
    return `${(await tool("helm", ["template", "hostwright", chartDir, ...flags])).trimEnd()}\n`;
  };
  const metadata = { name: managerNamespace, labels: { "pod-security.kubernetes.io/enforce": "restricted" } };
  const namespaces = yaml({ apiVersion: "v1", kind: "Namespace", metadata }) + (await render("namespace"));
  return {
    "deploy/kustomize/namespaces.yaml": namespaces,
    "deploy/kustomize/manager/manifests.yaml": header + (await render("rbac", "deployment")),
    "deploy/kustomize/nodes/manifests.yaml": header + (await render("rbac-nodes")),
    "deploy/kustomize/bootstrap-tokens/manifests.yaml": header + (await render("rbac-bootstrap-tokens")),
  };
}

async function formatted(files: Files): Promise<Files> {
  const biome = join(root, "node_modules/.bin/biome");
  const entries = Object.entries(files).map(async ([path, stdin]) => [
    path,
    await run(biome, ["format", `--stdin-file-path=${path}`], { stdin }),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** What each generated file should hold, by its path in the repository. It writes none of them. */
export async function generatedFiles(): Promise<Files> {
  const ofChart = chartFiles();
  const copy = mkdtempSync(join(tmpdir(), "hostwright-chart-"));
  try {
    cpSync(join(root, chart), join(copy, chart), { recursive: true });
    for (const [path, text] of Object.entries(ofChart)) writeFileSync(join(copy, path), text);
    const files = await formatted({
      ...ofChart,
      ...(await kustomizeFiles(join(copy, chart))),
      "docs/reference.md": referenceMarkdown(byType(builtInProviders())),
      "package.json": `${JSON.stringify({ ...readManifest("."), version: readManifest("apps/manager").version }, null, 2)}\n`,
    });
    // This one is just what `hostwright schema --kustomize` prints.
    return { ...files, "examples/fleet/base/name-references.yaml": nameReferences(byType(builtInProviders())) };
  } finally {
    rmSync(copy, { recursive: true });
  }
}
