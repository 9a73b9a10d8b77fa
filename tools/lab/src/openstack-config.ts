import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const assets = fileURLToPath(new URL("../assets/openstack", import.meta.url));
export const region = "RegionOne";
export const password = "lab-password";

type Sections = Readonly<Record<string, Readonly<Record<string, string | number | boolean>>>>;

function ini(...layers: Sections[]): string {
  const lines = layers
    .flatMap((layer) => Object.entries(layer))
    .flatMap(([name, values]) => [`[${name}]`, ...Object.entries(values).map(([key, value]) => `${key} = ${value}`)]);
  return `${lines.join("\n")}\n`;
}

function writeTokenKeys(dir: string): string {
  const folder = join(dir, "keys");
  mkdirSync(folder, { mode: 0o700 });
  for (const name of ["0", "1"]) writeFileSync(join(folder, name), `${randomBytes(32).toString("base64url")}=`);
  return folder;
}

/** Octavia signs a certificate for each amphora, even one that it never boots. */
function writeAuthority(dir: string): { ca_certificate: string; ca_private_key: string } {
  const [ca_certificate, ca_private_key] = [join(dir, "octavia.crt"), join(dir, "octavia.key")];
  const request = "req -x509 -nodes -subj /CN=octavia -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" ");
  execFileSync("openssl", [...request, "-out", ca_certificate, "-keyout", ca_private_key], { stdio: "pipe" });
  return { ca_certificate, ca_private_key };
}

/** Writes each service's `.conf` file: SQLite for a database, and no message broker. */
export function writeOpenStackConfig(dir: string, authUrl: string, pageSize: number): void {
  const paste = join(assets, "paste.ini");
  const keys = { key_repository: writeTokenKeys(dir) };
  const authority = writeAuthority(dir);
  const database = (name: string): Sections[string] => ({
    connection: `sqlite:///${join(dir, name)}.db?timeout=60`,
    sqlite_synchronous: false,
  });
  const admin = {
    auth_type: "password",
    auth_url: authUrl,
    username: "admin",
    password,
    project_name: "admin",
    user_domain_id: "default",
    project_domain_id: "default",
  };
  const common = {
    DEFAULT: { transport_url: "fake://", host: "localhost", state_path: dir },
    oslo_concurrency: { lock_path: dir },
    keystone_authtoken: { ...admin, www_authenticate_uri: authUrl, interface: "public" },
  };
  const services: Record<string, Sections> = {
    keystone: {
      database: database("keystone"),
      cache: { backend: "oslo_cache.dict" },
      identity: { password_hash_rounds: 4 },
      fernet_tokens: keys,
      fernet_receipts: keys,
      credential: keys,
    },
    placement: { placement_database: { ...database("placement"), sync_on_startup: true } },
    "glance-api": {
      database: database("glance"),
      glance_store: { filesystem_store_datadir: join(dir, "images") },
      paste_deploy: { config_file: paste },
    },
    neutron: {
      DEFAULT: {
        api_paste_config: paste,
        core_plugin: "ml2",
        service_plugins: "router",
        dhcp_agent_notification: false,
        // Nova still hears of floating IPs, which count as a change of a port's data.
        notify_nova_on_port_status_changes: false,
        send_events_interval: 0,
      },
      database: database("neutron"),
      ml2: {
        type_drivers: "local",
        tenant_network_types: "local",
        mechanism_drivers: "agentless",
        extension_drivers: "port_security",
      },
      nova: admin,
    },
    nova: {
      DEFAULT: { my_ip: "127.0.0.1", compute_driver: "fake.LabDriver" },
      api: { max_limit: pageSize },
      api_database: database("nova_api"),
      database: database("nova"),
      // With its cache on, Nova would take a revoked token for five more minutes.
      keystone_authtoken: { token_cache_time: -1 },
      neutron: admin,
      placement: admin,
      quota: { instances: 100, cores: 200 },
      wsgi: { api_paste_config: paste },
    },
    octavia: {
      api_settings: { enabled_provider_drivers: "amphora:Amphorae", pagination_max_limit: pageSize },
      certificates: { cert_manager: "local_cert_manager", ...authority },
      controller_worker: {
        amphora_driver: "amphora_noop_driver",
        client_ca: authority.ca_certificate,
        compute_driver: "compute_noop_driver",
        image_driver: "image_noop_driver",
        network_driver: "addresses_only",
      },
      database: database("octavia"),
      oslo_messaging: { topic: "octavia" },
      service_auth: admin,
    },
  };
  // Glance insists on this file, though its settings name another.
  writeFileSync(join(dir, "glance-api-paste.ini"), "");
  for (const [name, sections] of Object.entries(services)) {
    writeFileSync(join(dir, `${name}.conf`), ini(common, sections));
  }
}
