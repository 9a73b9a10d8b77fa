// Builds the boot lab, and runs its tests in namespaces that have no way out and end with them. Arguments go to Vitest.
import { spawnSync } from "node:child_process";
import { kubePrograms } from "../kube.ts";
import { build } from "./build.ts";

if (process.getuid?.() !== 0 || spawnSync("mmdebstrap", ["--version"]).status !== 0) {
  console.error("The boot lab needs root on Debian, with the packages mmdebstrap, e2fsprogs and iproute2.");
  process.exit(1);
}

build(await kubePrograms());

const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
const network = "ip link set lo up; ip link add rack up type bridge; ip address add 192.0.2.1/24 dev rack";
const vitest = ["vitest", "run", "--project", "boot", ...process.argv.slice(2)];
const { status } = spawnSync("unshare", [...namespaces, "sh", "-ec", `${network}; "$@"`, "sh", ...vitest], {
  stdio: "inherit",
});
process.exit(status ?? 1);
