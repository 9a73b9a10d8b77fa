import { dirname, join } from "node:path";

const provider = ["core", "provider-kit", "keystone"];

/** What each package's source may import of the others, besides `errors`. The manager may import them all. */
const allowed: Readonly<Record<string, readonly string[]>> = {
  errors: [],
  core: [],
  proxy: [],
  inventory: ["core"],
  "control-plane": ["core"],
  engine: ["core", "control-plane"],
  autoscaler: ["core"],
  "store-sqlite": ["core"],
  "kube-watch": ["proxy"],
  kubernetes: ["core", "kube-watch"],
  "csr-approver": ["kube-watch"],
  kubeadm: ["core", "kube-watch"],
  "provider-kit": ["core", "proxy"],
  keystone: ["core", "provider-kit"],
  "provider-equinix": provider,
  "provider-hetzner": provider,
  "provider-ironic": provider,
  "provider-openstack": provider,
  testkit: ["core"],
  simulation: [
    "core",
    "engine",
    "testkit",
    "provider-equinix",
    "provider-hetzner",
    "provider-ironic",
    "provider-openstack",
  ],
};

function mayImport(name: string, other: string): boolean {
  return name === "manager" ? other in allowed : other === "errors" || (allowed[name]?.includes(other) ?? false);
}

/** @param path A source file, such as `packages/core/src/mark.ts`. */
export function wrongImports(path: string, text: string): string[] {
  const [top, name = ""] = path.split("/");
  return [...text.matchAll(/\b(?:from |import[ (]\s*)"([^"]+)"/g)].flatMap(([, specifier = ""]) => {
    if (specifier.startsWith(".")) {
      const target = join(dirname(path), specifier);
      const inside = target.startsWith(`${top}/${name}/src/`) || target === `${top}/${name}/package.json`;
      return inside ? [] : [`${path}: ${specifier} is outside the package's source`];
    }
    const other = /^@hostwright\/([^/]+)/.exec(specifier)?.[1];
    return other === undefined || mayImport(name, other) ? [] : [`${path}: ${name} may not import ${other}`];
  });
}
