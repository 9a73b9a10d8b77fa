import { availableParallelism } from "node:os";
import type { Secret } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { fileProblem, type InventoryProblem, quote } from "../problem.ts";
import type { Variables } from "../programs.ts";
import type { EncryptedSecret } from "./collect.ts";

export interface Decrypted {
  /** By name. */
  readonly secrets: ReadonlyMap<string, Secret>;
  readonly problems: readonly InventoryProblem[];
}

/** @param key One or more age private keys, as `age-keygen` writes them. */
export async function decryptSecrets(
  encrypted: readonly EncryptedSecret[],
  key: string,
  env: Variables,
): Promise<Decrypted> {
  const { decryptFile } = await import("./sops.ts");
  const secrets = new Map<string, Secret>();
  const problems: InventoryProblem[] = [];
  const files = new Map<string, ReturnType<typeof decryptFile>>();
  const queue = encrypted.values();

  async function work(): Promise<void> {
    for (const { name, file, text, ciphertext, optional } of queue) {
      const opened = files.get(text) ?? decryptFile(text, key, env);
      files.set(text, opened);
      try {
        secrets.set(name, (await opened)(ciphertext));
      } catch (error) {
        if (!optional)
          problems.push(fileProblem(file, `cannot decrypt the Secret ${quote(name)}: ${messageOf(error)}`));
      }
    }
  }

  await Promise.all(Array.from({ length: Math.min(availableParallelism(), 8) }, work));
  return { secrets, problems: problems.sort((a, b) => a.file.localeCompare(b.file)) };
}
