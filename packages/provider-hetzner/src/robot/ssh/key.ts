import { createHash } from "node:crypto";
import type { Secret } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { SshKey } from "../shell.ts";

/** As `ssh-keygen -l` prints it. */
export function hostKeyFingerprint(blob: Buffer): string {
  return `SHA256:${createHash("sha256").update(blob).digest("base64").replace(/=+$/, "")}`;
}

/** MD5 in colon hex, by which Robot knows a key. */
export function robotFingerprint(blob: Buffer): string {
  return createHash("md5").update(blob).digest("hex").replace(/..\B/g, "$&:");
}

export async function readKey(secret: Secret): Promise<Result<SshKey>> {
  const { default: ssh2 } = await import("ssh2");
  const privateKey = (secret.sshPrivateKey ?? "").trim().replaceAll("\r\n", "\n");
  const parsed = ssh2.utils.parseKey(privateKey);
  if (!parsed || parsed instanceof Error || !parsed.isPrivateKey()) {
    const message = 'the key "sshPrivateKey" is not an OpenSSH private key without a passphrase';
    return fail(fault("Credentials", "read secret", message));
  }
  const blob = parsed.getPublicSSH();
  const fingerprint = robotFingerprint(blob);
  return ok({ privateKey, publicKey: `${parsed.type} ${blob.toString("base64")}`, fingerprint });
}
