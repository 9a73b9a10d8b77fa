import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { canGetPrograms, ensurePrograms, howToGetMicromamba } from "./conda.ts";
import { available } from "./process.ts";

const packages = { kustomize: ["kustomize=5.8.1"], sops: ["go-sops=3.13.1", "age"] };

export function repositoryToolsAvailable(): boolean {
  const present = Object.entries(packages).every(([name, wanted]) => canGetPrograms(name, wanted));
  return available(present, howToGetMicromamba);
}

export interface RepositoryTools {
  readonly kustomize: string;
  readonly sops: string;
  /** The caller's PATH, with both in front. */
  readonly PATH: string;
  newAgeKey(): { readonly key: string; readonly recipient: string };
  /** Encrypts the values of the Secrets in some YAML, as Flux's manual advises. */
  encrypt(yaml: string, recipient: string): string;
}

/** Kustomize and SOPS, which are fetched the first time. */
export async function repositoryTools(): Promise<RepositoryTools> {
  const [ofKustomize, ofSops] = await Promise.all([
    ensurePrograms("kustomize", packages.kustomize),
    ensurePrograms("sops", packages.sops),
  ]);
  const PATH = `${ofKustomize}:${ofSops}:${process.env.PATH}`;
  const shell = (script: string, input: string, ...args: string[]): string =>
    execFileSync("sh", ["-c", script, "sh", ...args], { input, env: { PATH }, encoding: "utf8", stdio: "pipe" });
  return {
    kustomize: join(ofKustomize, "kustomize"),
    sops: join(ofSops, "sops"),
    PATH,
    newAgeKey() {
      const key = shell("age-keygen", "");
      return { key, recipient: shell("age-keygen -y", key).trim() };
    },
    encrypt: (yaml, recipient) =>
      shell(
        `cat | sops --encrypt --age "$1" --encrypted-regex '^(data|stringData)$' --input-type yaml --output-type yaml /dev/stdin`,
        yaml,
        recipient,
      ),
  };
}
