import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensurePrograms } from "@hostwright/lab/conda";
import { kubeAvailable } from "@hostwright/lab/kube";
import { available, Sandbox } from "@hostwright/lab/process";
import { World } from "@hostwright/simulation";
import { describe, expect, onTestFinished, test } from "vitest";

const python = "/usr/bin/python3";
const hasCloudInit = spawnSync(python, ["-c", "import cloudinit.user_data"]).status === 0;
const taints = [{ key: "example.com/dedicated", value: "db", effect: "NoSchedule" }];

const splitAsCloudInitDoes = `
import json, sys
from cloudinit import handlers, helpers, user_data
parts = []
def take(data, filename, payload, headers):
    parts.append({"name": filename, "type": headers["Content-Type"], "text": payload})
handlers.walk(user_data.UserDataProcessor(helpers.Paths({})).process(sys.stdin.buffer.read()), take, None)
print(json.dumps(parts))
`;

/** The user data that a vendor is sent for a host with `join: kubeadm`. */
async function sentFor(inline?: string) {
  const world = new World();
  const account = world.addAccount("hetznerCloud");
  world.addCluster();
  world.writeHost(account, "web-1", {
    userData: inline && { inline },
    node: { cluster: "main", join: "kubeadm", taints },
  });
  await world.commit();
  await world.until(() => account.simulator.servers().length > 0);
  const [{ token }] = world.cluster.tokens.values();
  return { userData: account.simulator.servers()[0].userData, token };
}

const partsOf = (input) => JSON.parse(execFileSync(python, ["-c", splitAsCloudInitDoes], { input, encoding: "utf8" }));

describe.skipIf(!kubeAvailable())("the real kubeadm", () => {
  /** Runs the script with a `kubeadm` whose `join` only validates, after `edit` has had its way with the file. */
  async function validate(script, edit = "") {
    const bin = process.env.KUBEBUILDER_ASSETS || (await ensurePrograms("kubelet", ["kubernetes-node=1.34.3"]));
    const sandbox = new Sandbox("kubeadm");
    onTestFinished(() => sandbox.stop());
    const { dir } = sandbox;
    const standIn = `#!/bin/sh\nsed '${edit}' "$3" >seen.json\nexec "$REAL" config validate --config seen.json\n`;
    writeFileSync(join(dir, "kubeadm"), standIn, { mode: 0o755 });
    const env = { PATH: `${dir}:/usr/bin:/bin`, TMPDIR: dir, REAL: join(bin, "kubeadm") };
    const { status, stderr } = spawnSync("sh", ["-c", script], { cwd: dir, env, encoding: "utf8" });
    return { status, stderr, seen: JSON.parse(readFileSync(join(dir, "seen.json"), "utf8")) };
  }

  test("accepts the ready-made join's configuration, and would refuse a wrong one", async () => {
    const { userData, token } = await sentFor();
    expect(await validate(userData)).toMatchObject({
      status: 0,
      seen: { discovery: { bootstrapToken: { token } }, nodeRegistration: { name: "web-1", taints } },
    });
    expect(await validate(userData, "s/caCertHashes/caHashes/")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("caHashes"),
    });
  });
});

describe.skipIf(!available(hasCloudInit, "Install Debian's cloud-init."))("cloud-init", () => {
  test.for([
    ["text/cloud-config", "#cloud-config\nwrite_files: [{path: /etc/motd, content: Grüße}]\n"],
    ["text/x-shellscript", "#!/bin/sh\necho '\n--hostwright_part--\n'\n"],
    ["text/jinja2", "## template: jinja\n#cloud-config\nfqdn: {{ v1.local_hostname }}\n"],
  ])("gets the user's %s as it was written, and then the join", async ([type, text]) => {
    const [own, joining, ...rest] = partsOf((await sentFor(text)).userData);
    expect([own, rest]).toEqual([expect.objectContaining({ type, text }), []]);
    expect(joining).toMatchObject({ type: "text/x-shellscript", text: expect.stringContaining("kubeadm join") });
    // Scripts run in the order of their names, and a cloud-config's commands become the script `runcmd`.
    expect([joining.name, own.name, "runcmd"].sort().at(-1)).toBe(joining.name);
  });

  test("gets every part of user data that is multipart itself", async () => {
    const multipart = `Content-Type: multipart/mixed; boundary="own"
MIME-Version: 1.0

--own
Content-Type: text/cloud-config

packages: [containerd]
--own
Content-Type: text/x-shellscript

#!/bin/sh
--own--
`;
    const types = partsOf((await sentFor(multipart)).userData).map(({ type }) => type);
    expect(types).toEqual(["text/cloud-config", "text/x-shellscript", "text/x-shellscript"]);
  });
});
