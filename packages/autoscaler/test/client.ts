// A client of the protocol that shares no definition with the server, and uses the autoscaler's own names.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, credentials } from "@grpc/grpc-js";
import protobuf from "protobufjs";

const service = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider";

/** Each field is `NUMBER NAME TYPE`. A type with `[]` is repeated, and one with `{}` is a map from strings. */
const messages = {
  NodeGroup: "1 id string, 2 minSize int32, 3 maxSize int32, 4 debug string",
  ExternalGrpcNode: "1 providerID string, 2 name string, 3 labels {}string, 4 annotations {}string",
  Instance: "1 id string, 2 status InstanceStatus",
  InstanceStatus: "1 instanceState int32, 2 errorInfo ErrorInfo",
  ErrorInfo: "1 errorCode string, 2 errorMessage string, 3 instanceErrorClass int32",
  Duration: "1 seconds int64, 2 nanos int32",
  Options:
    "1 scaleDownUtilizationThreshold double, 2 scaleDownGpuUtilizationThreshold double, 6 zeroOrMaxNodeScaling bool, 7 ignoreDaemonSetsUtilization bool, 8 scaleDownUnneededDuration Duration, 9 scaleDownUnreadyDuration Duration, 10 MaxNodeProvisionDuration Duration",
  Node: "1 metadata ObjectMeta, 2 spec NodeSpec, 3 status NodeStatus",
  ObjectMeta: "1 name string, 11 labels {}string, 12 annotations {}string",
  NodeSpec: "5 taints []Taint",
  Taint: "1 key string, 2 value string, 3 effect string",
  NodeStatus: "1 capacity {}Quantity, 2 allocatable {}Quantity, 4 conditions []NodeCondition",
  Quantity: "1 string string",
  NodeCondition: "1 type string, 2 status string",
};
/** The fields of each call's request and reply. */
const methods = {
  Refresh: ["", ""],
  Cleanup: ["", ""],
  GPULabel: ["", "1 label string"],
  GetAvailableGPUTypes: ["", "1 gpuTypes {}bytes"],
  PricingNodePrice: ["1 node ExternalGrpcNode", "1 price double"],
  NodeGroups: ["", "1 nodeGroups []NodeGroup"],
  NodeGroupForNode: ["1 node ExternalGrpcNode", "1 nodeGroup NodeGroup"],
  NodeGroupTargetSize: ["1 id string", "1 targetSize int32"],
  NodeGroupIncreaseSize: ["1 delta int32, 2 id string", ""],
  NodeGroupDecreaseTargetSize: ["1 delta int32, 2 id string", ""],
  NodeGroupDeleteNodes: ["1 nodes []ExternalGrpcNode, 2 id string", ""],
  NodeGroupNodes: ["1 id string", "1 instances []Instance"],
  NodeGroupTemplateNodeInfo: ["1 id string", "2 nodeBytes bytes"],
  NodeGroupGetOptions: ["1 id string, 2 defaults Options", "1 nodeGroupAutoscalingOptions Options"],
};

function ownDefinitions() {
  const root = new protobuf.Root();
  const define = (name, fields) => {
    const type = new protobuf.Type(name);
    for (const [, id, field, shape, kind] of fields.matchAll(/(\d+) (\w+) (\[]|\{})?(\w+)/g)) {
      const rule = shape ? "repeated" : undefined;
      type.add(
        shape === "{}" ? new protobuf.MapField(field, +id, "string", kind) : new protobuf.Field(field, +id, kind, rule),
      );
    }
    root.add(type);
    return type;
  };
  for (const [name, fields] of Object.entries(messages)) define(name, fields);
  const types = Object.entries(methods).map(([name, both]) => [name, both.map((it, side) => define(name + side, it))]);
  return { types: new Map(types), node: root.lookupType("Node") };
}

function upstreamDefinitions(dir) {
  const root = new protobuf.Root();
  root.resolvePath = (_from, path) =>
    path.startsWith("google/") ? new URL(path, import.meta.resolve("protobufjs")).pathname : join(dir, path);
  root.loadSync(["externalgrpc.proto", "k8s.io/api/core/v1/generated.proto"], { keepCase: true }).resolveAll();
  const types = root
    .lookupService(service)
    .methodsArray.map((it) => [it.name, [it.resolvedRequestType, it.resolvedResponseType]]);
  return { types: new Map(types), node: root.lookupType("k8s.io.api.core.v1.Node") };
}

const upstream = process.env.HOSTWRIGHT_PROTOS;
const { types, node } = upstream ? upstreamDefinitions(upstream) : ownDefinitions();

export const decodeNode = (bytes) => node.toObject(node.decode(bytes));

/** @param keys With `cert`, `key` and `ca`. Without them the client speaks in the clear. */
export function connect(address, keys?) {
  const [ca, key, cert] = [keys?.ca, keys?.key, keys?.cert].map((pem) => pem && Buffer.from(pem));
  const options = {
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_http_proxy": 0,
    "grpc.ssl_target_name_override": "localhost",
  };
  const client = new Client(
    address,
    keys ? credentials.createSsl(ca, key, cert) : credentials.createInsecure(),
    options,
  );
  /** The longest that each call has taken, in milliseconds. */
  const slowest: Record<string, number> = {};
  function call(name, request = {}) {
    const [sent, received] = types.get(name);
    const startedAt = performance.now();
    return new Promise((resolve, reject) => {
      client.makeUnaryRequest(
        `/${service}/${name}`,
        (value) => Buffer.from(sent.encode(sent.fromObject(value)).finish()),
        (bytes) => received.toObject(received.decode(bytes), { defaults: true, longs: Number }),
        request,
        { deadline: Date.now() + 5000 },
        (error, reply) => {
          slowest[name] = Math.max(slowest[name] ?? 0, performance.now() - startedAt);
          return error ? reject(error) : resolve(reply);
        },
      );
    });
  }
  return { call, slowest, close: () => client.close() };
}

/** A new authority, the manager's secret under it, and a client's keys for each name. */
export function makeKeys(...clients) {
  const dir = mkdtempSync(join(tmpdir(), "hostwright-keys-"));
  function issue(name, ...more) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.crt`, ...more];
    execFileSync("openssl", args, { cwd: dir, stdio: "ignore" });
    const [cert, privateKey] = ["crt", "key"].map((part) => readFileSync(join(dir, `${name}.${part}`), "utf8"));
    return { cert, key: privateKey };
  }
  const ca = issue("authority").cert;
  const signed = ["-CA", "authority.crt", "-CAkey", "authority.key", "-addext", "basicConstraints=CA:FALSE"];
  const server = issue("manager", ...signed, "-addext", "subjectAltName=DNS:localhost");
  const keys = clients.map((name) => ({ ...issue(name, ...signed), ca }));
  rmSync(dir, { recursive: true });
  return { secret: { "tls.crt": server.cert, "tls.key": server.key, "ca.crt": ca }, clients: keys };
}
