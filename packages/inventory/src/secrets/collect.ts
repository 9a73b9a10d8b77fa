import { bootSecretNames, dataFields, hostSpecOf, type Providers, type Resource } from "@hostwright/core";
import { type Complaint, complaintOf, spotOf } from "../entry.ts";
import { quote } from "../problem.ts";
import type { Snapshot } from "../sources/source.ts";
import { decode } from "../yaml/text.ts";
import type { FoundSecret } from "./found.ts";

/** A Secret of the inventory that SOPS encrypted. It is safe to store. */
export interface EncryptedSecret {
  /** As the inventory's objects know it, which is after any prefix. */
  readonly name: string;
  readonly file: string;
  /** The whole file, since SOPS authenticates it as a whole. */
  readonly text: string;
  /** Tells which of the file's Secrets it is. */
  readonly ciphertext: string;
  /** No object names it, but a placeholder inside another secret may. It can be for another key. */
  readonly optional?: true;
}

export interface SecretsCase {
  /** As they would be applied. */
  readonly final: readonly FoundSecret[];
  /** As they are in the files. The two differ only in a build. */
  readonly written: readonly FoundSecret[];
  readonly resources: readonly Resource[];
  readonly providers: Providers;
  readonly snapshot: Snapshot;
}

const inPlainText =
  "this Secret is in Git in plain text; replace the credential, and encrypt it with SOPS or keep it outside the repository";

function namesIn(value: unknown, field = ""): string[] {
  if (typeof value !== "object" || value === null) return [];
  if ((field === "secretRef" || field === "keysSecretRef") && "name" in value) return [String(value.name)];
  return Object.entries(value).flatMap(([key, inner]) => namesIn(inner, key));
}

/** The names of the secrets that these objects read. */
export function secretsNamedBy(resources: readonly Resource[], providers: Providers): Set<string> {
  const ofHosts = (resource: Resource): string[] => {
    const spec = hostSpecOf(resource);
    if (!spec) return [];
    const ofBlocks = [...providers.values()].flatMap((provider) => {
      const block = spec[provider.type];
      return block ? (provider.secretsOf?.(block) ?? []) : [];
    });
    return [...ofBlocks, ...bootSecretNames(spec, { get: () => undefined, locate: String })];
  };
  return new Set(resources.flatMap((resource) => [...namesIn(resource.spec), ...ofHosts(resource)]));
}

export async function checkPlainSecrets({ final, written, snapshot }: SecretsCase): Promise<Complaint[]> {
  const plain = [...written, ...final].filter((secret) => secret.plain);
  if (plain.length === 0) return [];
  // A generator may be fed a file that Git ignores.
  const filesOf = ({ origin: { file, base } }: FoundSecret): string[] => {
    const inputs = snapshot.kustomizations?.all.find(({ origin }) => origin.file === file)?.inputs ?? [];
    const fed = inputs.filter(({ at }) => at[0] === base[0] && at[1] === base[1]).map(({ path }) => path);
    return fed.length > 0 ? fed : [file];
  };
  const tracked = await snapshot.tracked?.(plain.flatMap(filesOf));
  return plain
    .filter((secret) => filesOf(secret).some((file) => tracked?.has(file)))
    .map(({ origin, plain: path = [] }) => complaintOf(origin, { path, onKey: true, message: inPlainText }));
}

/** The encrypted Secrets that the inventory's objects name, or may name through a secret. Those of other programs may be for other keys. */
export async function collectEncrypted(
  secretsCase: SecretsCase,
): Promise<{ encrypted: EncryptedSecret[]; complaints: Complaint[] }> {
  const { final, written, resources, providers, snapshot } = secretsCase;
  const candidates = final.filter(({ ciphertext }) => ciphertext);
  if (candidates.length === 0) return { encrypted: [], complaints: [] };
  const named = secretsNamedBy(resources, providers);
  const mayNameMore = resources.some((resource) =>
    dataFields.some((field) => hostSpecOf(resource)?.[field]?.secretRef),
  );
  const own = resources.find(({ metadata }) => metadata.namespace)?.metadata.namespace;
  const sources = new Map(written.map(({ ciphertext, origin }) => [ciphertext, origin.file]));
  const chosen = new Map<string, FoundSecret>();
  const complaints: Complaint[] = [];
  const at = ["metadata", "name"];
  for (const secret of candidates) {
    const { name, namespace = own, origin, plain, ciphertext } = secret;
    if (namespace !== (own ?? namespace)) continue;
    const first = chosen.get(name);
    if (!named.has(name)) {
      if (mayNameMore && secret.forHosts && !first && !plain && sources.has(ciphertext)) chosen.set(name, secret);
    } else if (first) {
      const message = `duplicate Secret ${quote(name)}, first defined`;
      complaints.push({ ...complaintOf(origin, { path: at, message }), other: spotOf(first.origin, at) });
    } else if (plain || !sources.has(ciphertext)) {
      // Otherwise a commit could send an encrypted token to an endpoint of its own.
      const message =
        "a Secret's values are all encrypted together; change them with sops, and not by hand or in a patch";
      complaints.push(complaintOf(origin, { path: plain ?? at, onKey: true, message }));
    } else chosen.set(name, secret);
  }

  const paths = new Set([...chosen.values()].map(({ ciphertext }) => sources.get(ciphertext)));
  const files = [...snapshot.files, ...(snapshot.kustomizations?.files ?? [])].filter(({ path }) => paths.delete(path));
  const texts = new Map<string, string>();
  for await (const [{ path }, bytes] of snapshot.read(files)) texts.set(path, decode(bytes));
  const encrypted = [...chosen.values()].map(({ name, ciphertext = "" }) => {
    const file = sources.get(ciphertext) ?? "";
    return {
      name,
      file,
      text: texts.get(file) ?? "",
      ciphertext,
      ...(!named.has(name) && { optional: true as const }),
    };
  });
  return { encrypted, complaints };
}
