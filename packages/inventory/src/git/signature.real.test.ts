import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Secret } from "@hostwright/core";
import { available } from "@hostwright/lab/process";
import { describe, expect, it, onTestFinished } from "vitest";
import { commit, env, git, repository, sshKey } from "../../test/git.ts";
import { accounts, folder, host, hostNames, whyUnreadable } from "../../test/inventory.ts";
import { providers } from "../../test/providers.ts";
import { createLoader, openSource } from "../index.ts";

const installed = (program: string) => !spawnSync(program, ["--help"]).error;

function fleet(more: Record<string, string> = {}) {
  const dir = repository(folder(), { "accounts.yaml": accounts, "a.yaml": host("a") });
  let trusted: Secret | undefined;
  const source = openSource({
    location: `file://${dir}`,
    cacheDir: folder(),
    env: { ...env, ...more },
    signatures: () => trusted,
  });
  const loader = createLoader(providers);
  const trusting = (keys: Secret | undefined) => {
    trusted = keys;
    return loader.load(source);
  };
  return { dir, trusting };
}

describe.skipIf(!available(installed("ssh-keygen"), "Install openssh-client."))("SSH signatures", () => {
  it("accepts only a commit that a listed key signed", async () => {
    const { dir, trusting } = fleet();
    const path = join(folder(), "key");
    const good = { allowed_signers: `ops@example.com ${sshKey(path).publicKey}` };
    const other = { allowed_signers: `ops@example.com ${sshKey(`${path}2`).publicKey}` };
    git(dir, ["-c", "gpg.format=ssh", "commit", "--amend", "--no-edit", `--gpg-sign=${path}`]);
    expect(hostNames(await trusting(good))).toEqual(["a"]);
    expect(whyUnreadable(await trusting(other))).toContain("no valid signature by a trusted key");
    expect(whyUnreadable(await trusting(undefined))).toContain("neither an allowed_signers nor a *.asc key");
    expect(hostNames(await trusting(good))).toEqual(["a"]);
    commit(dir, { "b.yaml": host("b") });
    expect(whyUnreadable(await trusting(good))).toContain("is not signed");
  });
});

describe.skipIf(!available(installed("gpg") && installed("gpg-agent"), "Install gnupg."))("GPG signatures", () => {
  it("accepts a listed key, and none from the user's own keyring", async () => {
    const home = { GNUPGHOME: folder() };
    const run = (program: string, ...args: string[]) =>
      execFileSync(program, args, { env: { ...env, ...home }, stdio: "pipe" }).toString();
    onTestFinished(() => void run("gpgconf", "--kill", "gpg-agent"));
    const [good = "", other = ""] = ["good@example.com", "other@example.com"].map((id) => {
      run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", id, "ed25519", "sign");
      return run("gpg", "--armor", "--export", id);
    });
    const { dir, trusting } = fleet(home);
    git(dir, ["commit", "--amend", "--no-edit", "--gpg-sign=good@example.com"], home);
    expect(hostNames(await trusting({ "a.asc": other, "b.asc": good }))).toEqual(["a"]);
    expect(whyUnreadable(await trusting({ "a.asc": other }))).toContain("no valid signature by a trusted key");
    expect(whyUnreadable(await trusting({ "a.asc": "nonsense" }))).toContain("cannot import a.asc");
  });
});
