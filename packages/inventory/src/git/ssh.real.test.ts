import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import type { Secret } from "@hostwright/core";
import { available, eventually, freePort, Sandbox } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { env, repository, sshKey } from "../../test/git.ts";
import { accounts, folder, host, hostNames, load, whyUnreadable, write } from "../../test/inventory.ts";

const sshd = "/usr/sbin/sshd";

describe.skipIf(!available(existsSync(sshd), "Install openssh-server."))("Git over SSH", () => {
  let sandbox: Sandbox;
  let port: number;
  let keys: Record<"host" | "user" | "other", ReturnType<typeof sshKey>>;

  beforeAll(async () => {
    sandbox = new Sandbox("git-ssh");
    const at = (name: string) => join(sandbox.dir, name);
    repository(at("fleet"), { "accounts.yaml": accounts, "a.yaml": host("a") });
    keys = { host: sshKey(at("host")), user: sshKey(at("user")), other: sshKey(at("other")) };
    port = await freePort();
    const config = [`ListenAddress 127.0.0.1:${port}`, `HostKey ${at("host")}`, `AuthorizedKeysFile ${at("user.pub")}`];
    writeFileSync(
      at("config"),
      [...config, "StrictModes no", "PidFile none", "AuthenticationMethods publickey"].join("\n"),
    );
    // Run by root, sshd insists on this folder, which the system's own service would have made.
    if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });
    sandbox.start("sshd", sshd, ["-D", "-e", "-f", at("config")]);
    await eventually("sshd", () => sandbox.log("sshd").includes("Server listening"));
  });

  afterAll(() => sandbox.stop());

  function read(secret: Secret, cacheDir = folder()) {
    const location = `ssh://${userInfo().username}@127.0.0.1:${port}${sandbox.dir}/fleet`;
    return load({ location, cacheDir, env, credentials: () => ({ sshPrivateKey: keys.user.privateKey, ...secret }) });
  }
  const line = (key: keyof typeof keys) => `[127.0.0.1]:${port} ${keys[key].publicKey}\n`;

  it("pins the host key at first contact, and then insists on it", async () => {
    const cacheDir = join(folder(), "a 100% 'odd' name");
    expect(hostNames(await read({}, cacheDir))).toEqual(["a"]);
    expect(readFileSync(join(cacheDir, "known_hosts"), "utf8")).toContain(keys.host.publicKey);
    write(cacheDir, { known_hosts: line("other") });
    expect(whyUnreadable(await read({}, cacheDir))).toContain("SSH host key is not the one");
  });

  it("trusts only the secret's known_hosts when it has one", async () => {
    const savedOnWindows = `\uFEFF${keys.user.privateKey.trim().replaceAll("\n", "\r\n")}`;
    expect(hostNames(await read({ known_hosts: line("host"), sshPrivateKey: savedOnWindows }))).toEqual(["a"]);
    expect(whyUnreadable(await read({ known_hosts: "" }))).toContain("SSH host key is not the one");
  });

  it("takes an scp-like address, and shows the key in no argument and no file", async () => {
    const bin = folder();
    // An scp-like address has no room for a port.
    const wrapper = `#!/bin/sh\nprintf '%s\\n' "$@" > ${bin}/args\nPATH=\${PATH#*:} exec ssh -p ${port} "$@"\n`;
    writeFileSync(join(bin, "ssh"), wrapper, { mode: 0o755 });
    const inventory = await load({
      location: `${userInfo().username}@127.0.0.1:${sandbox.dir}/fleet`,
      cacheDir: folder(),
      env: { ...env, PATH: `${bin}:${env.PATH}` },
      credentials: () => ({ sshPrivateKey: keys.user.privateKey }),
    });
    expect(hostNames(inventory)).toEqual(["a"]);
    const args = readFileSync(join(bin, "args"), "utf8");
    expect(args).not.toContain("PRIVATE KEY");
    expect(args).toContain("IdentityFile=");
    // The number of a descriptor may be in use again by now.
    const [, keyFile = ""] = /IdentityFile="(.+)"/.exec(args) ?? [];
    expect(existsSync(keyFile) && statSync(keyFile).isFile() && readFileSync(keyFile, "utf8")).not.toBe(
      keys.user.privateKey,
    );
  });

  it("says what is wrong with a key", async () => {
    expect(whyUnreadable(await read({ sshPrivateKey: keys.other.privateKey }))).toContain("Permission denied");
    expect(whyUnreadable(await read({ sshPrivateKey: "nonsense" }))).toContain("not a private key");
  });
});
