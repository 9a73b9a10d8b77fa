import type { Secret } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { withScratch } from "../scratch.ts";
import type { Repository } from "./repository.ts";

/** Rejects unless one of `keys` signed the commit. The keyring and the allowed signers of the user play no part. */
export async function verifySignature(repository: Repository, commit: string, keys: Secret): Promise<void> {
  const gpgKeys = Object.entries(keys).filter(([name]) => name.endsWith(".asc"));
  if (gpgKeys.length === 0 && !keys.allowed_signers) {
    throw new Error("signatures are to be checked, but there is neither an allowed_signers nor a *.asc key");
  }
  await withScratch(async (scratch) => {
    const env = { GNUPGHOME: scratch.folder() };
    for (const [name, key] of gpgKeys) {
      await repository
        .run("gpg", ["--batch", "--quiet", "--no-autostart", "--import"], { env }, key.trim())
        .catch((error: unknown) => Promise.reject(new Error(`cannot import ${name}: ${messageOf(error)}`)));
    }
    const config = {
      "gpg.ssh.allowedSignersFile": scratch.file(keys.allowed_signers ?? ""),
      // Being listed is what makes a GPG key trusted here.
      "gpg.minTrustLevel": "undefined",
    };
    const [headers = ""] = (await repository.git(["cat-file", "commit", commit])).split("\n\n");
    if (!/^gpgsig /m.test(headers)) throw new Error(`commit ${commit} is not signed`);
    await repository.git(["verify-commit", commit], { env, config }).catch((error: unknown) => {
      const reason = messageOf(error).split("\n").at(-1);
      throw new Error(`commit ${commit} has no valid signature by a trusted key (${reason})`);
    });
  });
}
