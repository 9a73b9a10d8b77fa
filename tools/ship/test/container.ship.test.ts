import { cpSync, existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { available } from "@hostwright/lab/process";
import { repositoryTools, repositoryToolsAvailable } from "@hostwright/lab/repository-tools";
import { expect, test } from "vitest";
import { writeFiles } from "../../../apps/manager/test/command.ts";
import { root, run } from "../src/programs.ts";
import { installed, serveAccount, writeSecret } from "./accounts.ts";
import { commitAll, copyWorkTree, scratch, which } from "./scratch.ts";

const folder = scratch();
const programs = ["sh", "env", "install", "rm", "git", "git-upload-pack", "ssh", "gpg", "tini"];
const certificates = "/etc/ssl/certs/ca-certificates.crt";
const canBuild = process.getuid() === 0 && ["buildah", ...programs].every(which);

const storage = ["--storage-driver=vfs", `--root=${folder("images")}`, `--runroot=${folder("run")}`];
const buildah = async (...args) => (await run("buildah", [...storage, ...args])).trim();

/** Stands in for the official Node image, so that the test needs no image registry. */
async function makeBase() {
  const container = await buildah("from", "scratch");
  const rootfs = await buildah("mount", container);
  const copy = (from, to = from) => cpSync(realpathSync(from), join(rootfs, to), { recursive: true });
  for (const name of programs) copy(which(name), `/usr/bin/${name}`);
  copy(process.execPath, "/opt/node/bin/node");
  const libc = dirname(/\/\S+libc\.so\S*/.exec(await run("ldd", [which("sh")]))[0]);
  // npm's native addons need these, which Node itself may not.
  const forAddons = ["libdl.so.2", "libgcc_s.so.1", "libm.so.6", "libpthread.so.0", "librt.so.1"];
  for (const name of forAddons) copy(join(libc, name));
  for (const [, library] of (await run("ldd", [process.execPath, ...programs.map(which)])).matchAll(/(\/\S+) \(0x/g)) {
    // Some builds of Node bring libraries of their own, which they find relative to the program.
    copy(library, library.replace(`${dirname(process.execPath)}/`, "/opt/node/bin/"));
  }
  symlinkSync("/opt/node/bin/node", join(rootfs, "usr/bin/node"));
  copy(join(realpathSync(which("npm")), "../.."), "/usr/lib/npm");
  for (const name of ["npm", "npx"]) symlinkSync(`../lib/npm/bin/${name}-cli.js`, join(rootfs, "usr/bin", name));
  symlinkSync("usr/bin", join(rootfs, "bin"));
  copy(certificates);
  writeFiles(rootfs, {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n",
    "etc/group": "root:x:0:\nnode:x:1000:\n",
  });
  mkdirSync(join(rootfs, "tmp"));
  const env = ["PATH=/usr/bin", `NODE_EXTRA_CA_CERTS=${certificates}`];
  await buildah("config", ...env.map((setting) => `--env=${setting}`), container);
  await buildah("commit", "--rm", "--disable-compression", container, "localhost/base");
}

/** Stands in for the image of a program's makers. */
async function makeImage(name, program, path) {
  const container = await buildah("from", "scratch");
  await buildah("copy", container, realpathSync(program), path);
  await buildah("commit", "--rm", "--disable-compression", container, `localhost/${name}`);
  return `--build-arg=${name.toUpperCase()}=localhost/${name}`;
}

async function ownedByUser(dir) {
  await run("chown", ["-R", "1000:1000", dir]);
  return dir;
}

const howToBuild = "Install buildah, git, gpg, openssh-client and tini, and run as root.";

test.skipIf(!available(canBuild, howToBuild) || !repositoryToolsAvailable())(
  "the image converges an overlay with encrypted Secrets from Git, not as root, and writes only to its volumes",
  async () => {
    await makeBase();
    const context = await copyWorkTree(folder("context"));
    const flags = ["--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base"];
    const tools = await repositoryTools();
    flags.push(await makeImage("kustomize", tools.kustomize, "/app/kustomize"));
    flags.push(await makeImage("sops", tools.sops, "/usr/local/bin/sops"));
    await buildah("build", ...flags, "--tag=localhost/hostwright", context);
    const container = await buildah("from", "--pull-never", "localhost/hostwright");
    const { Entrypoint } = JSON.parse(await buildah("inspect", container)).OCIv1.config;

    const { simulator, secret } = await serveAccount("ironic");
    const { key, recipient } = tools.newAgeKey();
    writeSecret(folder("secrets"), "age", { key });
    cpSync(join(root, "examples/ironic"), folder("fleet/base"), { recursive: true });
    const account = { apiVersion: "v1", kind: "Secret", metadata: { name: "rack" }, stringData: secret };
    writeFiles(folder("fleet"), {
      "base/kustomization.yaml": "resources: [provider.yaml, hosts.yaml]",
      "prod/kustomization.yaml": "resources: [../base, rack.yaml]",
      "prod/rack.yaml": tools.encrypt(JSON.stringify(account), recipient),
    });
    await commitAll(folder("fleet"));
    const volumes = [
      `${await ownedByUser(folder("fleet"))}:/fleet:ro`,
      `${await ownedByUser(folder("secrets"))}:/secrets:ro`,
      `${await ownedByUser(folder("state"))}:/var/lib/hostwright`,
      `${await ownedByUser(folder("tmp"))}:/tmp`,
    ].map((volume) => `--volume=${volume}`);
    const inside = (...command) => buildah("run", "--isolation=chroot", ...volumes, container, "--", ...command);

    expect(await inside("node", "--print", "process.getuid()")).toBe("1000");
    const source = ["file:///fleet", "--path=prod", "--secrets=/secrets", "--age-secret=age"];
    const sync = () => inside(...Entrypoint, "sync", ...source, "--timeout=5m");
    await expect(sync()).rejects.toThrow("UnknownMachine");
    await inside(...Entrypoint, "approve", "--yes", "--wait=0s");
    await sync();
    expect(installed(simulator)).toHaveLength(8);
    expect(existsSync(join(folder("state"), "state.db"))).toBe(true);

    // buildah cannot mount the root read-only. It comes to the same if the user can write nowhere outside the volumes.
    const rootfs = await buildah("mount", container);
    const writable = ["(", "-uid", "1000", "-o", "-gid", "1000", "-o", "-perm", "-o=w", ")", "-printf", "/%P\n"];
    expect(await run("find", [rootfs, "!", "-type", "l", ...writable])).toBe("/var/lib/hostwright\n");
  },
);
