// Fetches the programs, and runs the tests in namespaces that have no way out and end with them. Arguments go to Vitest.
import { spawnSync } from "node:child_process";
import { sharedFiles } from "./programs.ts";

const packages = ["containerd", "runc", "cloud-init", "iproute2", "jq", "curl", "mmdebstrap"];
if (process.getuid?.() !== 0 || spawnSync("dpkg", ["--status", ...packages]).status !== 0) {
  console.error(`The kubeadm lab needs root on Debian, micromamba, and the packages ${packages.join(", ")}.`);
  process.exit(1);
}

await sharedFiles();

const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
const vitest = ["vitest", "run", "--project", "kubeadm", ...process.argv.slice(2)];
// The shell stays as the first process, and reaps what a killed machine leaves.
const { status } = spawnSync("unshare", [...namespaces, "sh", "-c", '"$@"; exit', "sh", ...vitest], {
  stdio: "inherit",
});
process.exit(status ?? 1);
