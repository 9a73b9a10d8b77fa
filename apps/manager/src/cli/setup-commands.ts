import { Option } from "commander";
import type { Define } from "./define.ts";
import { durationFlag, sourceHelp, withExamples, withSourceFlags, withStateFlags, withStoreFlags } from "./flags.ts";

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export const defineSetupCommands: Define = (program, bind) => {
  program.commandsGroup("Set a fleet up:");

  const init = program
    .command("init")
    .summary("write a starter repository")
    .description("Write a starter repository. A file that exists is kept as it is.")
    .argument("[dir]", "the repository's folder", ".")
    .option("--provider <type>", "the type of provider; leave it out to see the choices")
    .option("--cluster", "describe a whole Kubernetes cluster, and make its keys");
  withExamples(
    init,
    "hostwright init fleet --provider hetznerCloud",
    "hostwright init fleet --provider ironic --cluster",
  );
  bind(init, async () => (await import("../commands/init/init.ts")).init);

  const keys = program
    .command("keys")
    .summary("make the secret with a cluster's authorities")
    .description(
      "Make the secret with a new cluster's authorities, or with those of one that runs. It never overwrites.",
    )
    .argument("<name>", "the secret's name, as in the HostCluster's kubeadm.keysSecretRef")
    .option(
      "--from <path>",
      "a copy of /etc/kubernetes/pki, or a file with Cluster API's Secrets; - is standard input",
    );
  withExamples(
    withStateFlags(keys),
    "hostwright keys main-keys",
    "hostwright keys main-keys --from ./pki",
    "kubectl get secrets main-ca main-proxy main-etcd main-sa -o yaml | hostwright keys main-keys --from -",
  );
  bind(keys, async () => (await import("../commands/keys/keys.ts")).keys);

  const kubeconfig = program
    .command("kubeconfig")
    .description("print a short-lived administrator's kubeconfig")
    .argument("<cluster>", "a HostCluster with `kubeadm`")
    .option("--user <name>", "who you are in the cluster's audit log", "admin")
    .option("--duration <duration>", "how long it is valid, up to 30d", durationFlag, "12h");
  withExamples(withStateFlags(kubeconfig), "(umask 077 && hostwright kubeconfig main > ~/.kube/main)");
  bind(kubeconfig, async () => (await import("../commands/kubeconfig.ts")).kubeconfig);

  const importer = program
    .command("import")
    .summary("print documents that adopt running servers and their networks")
    .description(
      "Print documents that adopt an account's unmanaged servers, networks, firewalls and load balancers, or convert Metal3's and CAPH's hosts. It changes nothing. Exits 2 when a machine could not be imported.",
    )
    .argument("[source]", sourceHelp)
    .option("--provider <name>", "the HostProvider that the Hosts name")
    .option("--pool <name>", "adopt the servers as members of a new pool")
    .option("--match <pattern>", "only servers with this id or name, where * is any text; can be repeated", collect)
    .option("--servers-only", "leave networks, firewalls and load balancers to whatever manages them now")
    .addOption(
      new Option(
        "--from <file>",
        "convert BareMetalHost and HetznerBareMetalHost manifests; - is standard input",
      ).conflicts(["pool", "match", "serversOnly"]),
    );
  withExamples(
    withStateFlags(withSourceFlags(importer)),
    "hostwright import . --provider hetzner-cloud >> imported.yaml",
    "hostwright import . --provider hetzner-cloud --pool workers --match 'worker-*' >> workers.yaml",
    "kubectl get baremetalhosts -o yaml | hostwright import --from - --provider ironic",
    "hostwright import . --provider robot --from hetznerbaremetalhosts.yaml",
  );
  bind(importer, async () => (await import("../commands/import/import.ts")).importHosts);

  const move = program
    .command("move-state")
    .summary("move the state between the embedded store and a cluster")
    .description(
      "Move the state between the embedded store and a cluster. Stop the managers first. No provider is called, and the old store then refuses to act. If it is interrupted, run it again.",
    )
    .addOption(
      new Option("--to <store>", "where the state goes").choices(["kubernetes", "embedded"]).makeOptionMandatory(),
    )
    .option("--copy-secrets", "copy the secrets that the objects name and the new place lacks");
  withExamples(withStoreFlags(move), "hostwright move-state --to kubernetes --namespace hostwright --copy-secrets");
  bind(move, async () => (await import("../commands/move/move.ts")).moveState);

  const schema = program.command("schema").description("print the JSON Schema of an inventory, for editors");
  schema.option("--kustomize", "print which fields name other objects, for a kustomization's `configurations`");
  withExamples(
    schema,
    "hostwright schema > hostwright.schema.json",
    "hostwright schema --kustomize > base/name-references.yaml",
  );
  bind(schema, async () => (await import("../commands/schema.ts")).printSchema);
};
